"""Self-play that looks ahead with the rules, and learns a value network by TD(λ)."""
