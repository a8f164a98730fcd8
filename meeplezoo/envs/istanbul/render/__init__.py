"""Istanbul for people: pictures, text and narration."""
