"""Watching a run as it trains: logs, evaluations, ratings and users' callbacks."""
