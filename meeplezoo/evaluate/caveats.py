"""What a reader must be told about the games behind a result."""

from meeplezoo.evaluate.comparison import Comparison
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.results import UNFINISHED, count_of, is_one_deal_repeated
from meeplezoo.evaluate.scale import ScaleRating
from meeplezoo.evaluate.tournament import Tournament
from meeplezoo.render.captions import counted, listed

_MOST_NAMED = 5
_CONSEQUENCES = {
    "raise": "Each stopped the evaluation, and the resume gave its game another try.",
    "random": "A random move was played for each, and the results include those moves.",
    "forfeit": "Each lost its game at once, and the other seats shared the win. That game's "
    "margin, length and habits are those at the forfeit.",
}


def caveats(evaluation: Evaluation) -> list[str]:
    found = [_truncation(evaluation), _illegality(evaluation)]
    found += [_unrated(evaluation), _pairing(evaluation), _repetition(evaluation)]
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


def irregularities(evaluation: Evaluation) -> list[str]:
    """Short phrases, to stand beside a figure."""
    found, answers = [truncated_games(evaluation)], evaluation.answers().values()
    if evaluation.illegal == "forfeit" and (count := sum(own["forfeits"] for own in answers)):
        found.append(f"{counted(count, 'game')} forfeited")
    if evaluation.illegal != "forfeit" and (count := evaluation.illegal_answers):
        fate = "replaced by random moves" if evaluation.illegal == "random" else "before a resume"
        found.append(f"{counted(count, 'illegal answer')} {fate}")
    return list(filter(None, found))


def _illegality(evaluation: Evaluation) -> str:
    offenders = [name for name, counts in evaluation.answers().items() if counts["illegal"]]
    if not offenders:
        return ""
    consequence = _CONSEQUENCES[evaluation.illegal]
    forfeits = sum(counts["forfeits"] for counts in evaluation.answers().values())
    if evaluation.illegal == "forfeit" and forfeits < evaluation.illegal_answers:
        consequence += " But some stopped an earlier launch, and their games were played again."
    return f"There were illegal answers from {_some_of(offenders)}. {consequence}"


def _pairing(evaluation: Evaluation) -> str:
    unpaired = [f"{m.agent} against {m.opponent}" for m in evaluation.results if not m.paired]
    if len(unpaired) in (0, len(evaluation.results)):
        return ""
    return f"The deals of {_some_of(unpaired)} are not paired: a user's agent could remember one."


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
    repeated = filter(is_one_deal_repeated, evaluation.results)
    pairs = [f"{match.agent} against {match.opponent}" for match in repeated]
    if not pairs:
        return ""
    return (
        f"Every deal of {_some_of(pairs)} had the same result and length. If neither the game nor "
        "the agents use chance, that is one deal repeated, and the intervals are too narrow; "
        "add some with AGENT+noise:P or --sample."
    )


def agents_in(evaluation: Evaluation) -> list[str]:
    return list(dict.fromkeys(name for m in evaluation.results for name in (m.agent, m.opponent)))


def _some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more} more"] if more > 0 else names)
