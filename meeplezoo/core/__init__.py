"""What a game is: its contract, its state, its random numbers and the kernels that run it."""
