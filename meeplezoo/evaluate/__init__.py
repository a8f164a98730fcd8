"""Matches, intervals, ratings and reports."""

from meeplezoo.evaluate.evaluation import Evaluation, evaluate
from meeplezoo.evaluate.results import Match
from meeplezoo.evaluate.tournament import Rating, Tournament, tournament

__all__ = ["Evaluation", "Match", "Rating", "Tournament", "evaluate", "tournament"]
