"""All that a run keeps on disk. Only `migrations.py` knows the older formats."""
