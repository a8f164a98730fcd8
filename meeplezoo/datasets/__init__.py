"""Games between agents as training data: for Minari, or as text for a language model."""
