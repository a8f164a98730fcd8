"""What a network reads of Istanbul: the observation, engineered features and symmetries."""
