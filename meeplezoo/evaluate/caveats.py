"""What a reader must be told about the games behind a result."""

from meeplezoo.evaluate.comparison import Comparison
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.results import UNFINISHED, Match, count_of
from meeplezoo.evaluate.scale import ScaleRating
from meeplezoo.evaluate.tournament import Tournament
from meeplezoo.render.captions import listed

_DEALS_ALIKE = 10  # Fewer can end alike by chance.
_MOST_NAMED = 5


def caveats(evaluation: Evaluation) -> list[str]:
    found = [_truncation(evaluation), _unrated(evaluation), _repetition(evaluation)]
    if evaluation.partial:
        found.append("Partial results: the run was interrupted.")
    return [sentence for sentence in found if sentence]


def truncated_games(evaluation: Evaluation) -> str:
    """Such as "12 of 200 games were truncated". Empty if none was."""
    truncated = count_of(evaluation.results, UNFINISHED)
    games = sum(match.games for match in evaluation.results)
    if not truncated:
        return ""
    if truncated == games:
        return f"all {games:,} games were truncated"
    return f"{truncated:,} of {games:,} games {'was' if truncated == 1 else 'were'} truncated"


def _truncation(evaluation: Evaluation) -> str:
    if not (how_many := truncated_games(evaluation)):
        return ""
    in_elo = ""
    if isinstance(evaluation, Comparison | ScaleRating | Tournament):
        in_elo = " In an Elo figure it counts as a draw, so agents look closer than they may be."
    return (
        f"{how_many.capitalize()}. Nobody wins such a game, and its margin, length and habits "
        f"are those at the cut.{in_elo}"
    )


def _unrated(evaluation: Evaluation) -> str:
    if not isinstance(evaluation, Tournament):
        return ""
    rated = {rating.agent for rating in evaluation.ratings} | {evaluation.anchor}
    unrated = [name for name in agents_in(evaluation) if name not in rated]
    if not unrated:
        return ""
    return (
        f"No rating for {_some_of(unrated)}: no game that ended leads to {evaluation.anchor}, "
        "directly or through other agents."
    )


def _repetition(evaluation: Evaluation) -> str:
    pairs = [f"{m.agent} against {m.opponent}" for m in evaluation.results if _is_repeated(m)]
    if not pairs:
        return ""
    return (
        f"Every deal of {_some_of(pairs)} had the same result and length. If neither the game nor "
        "the agents use chance, that is one deal repeated, and the intervals are too narrow; "
        "add some with AGENT+noise:P or --sample."
    )


def _is_repeated(match: Match) -> bool:
    if len(match.outcomes) < _DEALS_ALIKE or (match.outcomes == UNFINISHED).all():
        return False
    return all((each == each[0]).all() for each in (match.outcomes, match.margins, match.lengths))


def agents_in(evaluation: Evaluation) -> list[str]:
    return list(dict.fromkeys(name for m in evaluation.results for name in (m.agent, m.opponent)))


def _some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more} more"] if more > 0 else names)
