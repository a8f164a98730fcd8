"""Basilica, by Łukasz M. Pogoda."""
