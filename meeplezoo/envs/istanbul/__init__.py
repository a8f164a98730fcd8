"""Istanbul, by Rüdiger Dorn: the base game."""
