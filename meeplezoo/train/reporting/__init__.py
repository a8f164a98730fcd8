"""What runs and checkpoints say about themselves: learning curves, and `info`."""
