"""Istanbul's rule-based players, and the evaluation and priors that search uses."""
