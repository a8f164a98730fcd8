"""Matches, intervals, ratings and reports."""

from meeplezoo.evaluate.comparison import Comparison, compare
from meeplezoo.evaluate.evaluation import Evaluation, evaluate
from meeplezoo.evaluate.formats import as_csv, as_html, as_text
from meeplezoo.evaluate.rating import ScaleRating, rate
from meeplezoo.evaluate.results import Match
from meeplezoo.evaluate.tournament import Rating, Tournament, tournament

__all__ = [
    "Comparison",
    "Evaluation",
    "Match",
    "Rating",
    "ScaleRating",
    "Tournament",
    "as_csv",
    "as_html",
    "as_text",
    "compare",
    "evaluate",
    "rate",
    "tournament",
]
