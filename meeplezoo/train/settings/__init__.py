"""What a run is asked for: the settings, their defaults, and how a request is checked."""
