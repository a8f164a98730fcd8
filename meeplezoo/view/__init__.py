"""Pictures, replays, and the page to play on."""
