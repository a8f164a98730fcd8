"""The games, one folder each, and the PettingZoo environment that runs any of them."""
