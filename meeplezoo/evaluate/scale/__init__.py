"""Fixed Elo scales: their ladders, how one is built, and how an agent finds its place."""
