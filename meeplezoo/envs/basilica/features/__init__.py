"""What a network reads of Basilica: the observation, engineered features and symmetries."""
