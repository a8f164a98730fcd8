"""Players: random, rule-based, tree search, networks, and users' own."""

from meeplezoo.agents.analysis import ActionAnalysis, Analysis
from meeplezoo.agents.base import Agent, Decisions
from meeplezoo.agents.lookup import make_agent
from meeplezoo.agents.sampling import sample
from meeplezoo.agents.search.gumbel import SearchResult, gumbel_search
from meeplezoo.agents.text import TextAgent

__all__ = [
    "ActionAnalysis",
    "Agent",
    "Analysis",
    "Decisions",
    "SearchResult",
    "TextAgent",
    "gumbel_search",
    "make_agent",
    "sample",
]
