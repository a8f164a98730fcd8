"""Basilica for people: pictures, text and narration."""
