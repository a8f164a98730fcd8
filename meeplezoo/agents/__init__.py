"""Players: random, rule-based, tree search, networks, and users' own."""

from meeplezoo.agents.analysis import ActionAnalysis, Analysis
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.lookup import make_agent

__all__ = ["ActionAnalysis", "Agent", "Analysis", "Decisions", "make_agent"]
