"""The parts that results are told with: notes, the sections of a page, and short names."""
