"""The value networks of `lookahead`, which learn in torch and search in compiled code."""
