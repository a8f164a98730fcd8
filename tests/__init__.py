"""A regular package, because some dependencies install a `tests` that would win otherwise."""
