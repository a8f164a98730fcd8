"""Players: random, rule-based, tree search, networks, and users' own."""

from meeplezoo.agents.lookup import make_agent
from meeplezoo.core.agent import Agent, Decisions

__all__ = ["Agent", "Decisions", "make_agent"]
