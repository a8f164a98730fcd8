"""Finds the mistakes in a game that compiled code would not report."""
