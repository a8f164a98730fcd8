"""Proximal policy optimisation (PPO) in self-play."""
