"""Players: random, rule-based, tree search, networks, and users' own."""

from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.lookup import make_agent

__all__ = ["Agent", "Decisions", "make_agent"]
