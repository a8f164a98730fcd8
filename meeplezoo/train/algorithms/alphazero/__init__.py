"""Gumbel AlphaZero."""
