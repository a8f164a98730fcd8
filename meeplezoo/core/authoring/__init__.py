"""What completes a short game, and guards its kernels as they run."""
