"""What a reader must be told about the games behind a result. Each is empty if nothing is."""

from meeplezoo.evaluate.results import (
    UNFINISHED,
    Match,
    answers_by_agent,
    count_of,
    distinct,
    first_errors,
    is_one_deal_repeated,
    total_answers,
)
from meeplezoo.render.captions import counted, listed

_MOST_NAMED = 5
_CONSEQUENCES = {
    "raise": "Each stopped the evaluation, and the resume gave its game another try.",
    "random": "A random move was played for each, and the results include those moves.",
    "forfeit": "Each lost its game at once, and the other seats shared the win. That game's "
    "margin, length and habits are those at the forfeit.",
}


def truncated_games(matches: list[Match]) -> str:
    """Such as "12 of 200 games were truncated"."""
    matches = distinct(matches)
    truncated, games = count_of(matches, UNFINISHED), sum(match.games for match in matches)
    if not truncated:
        return ""
    if truncated == games:
        return f"all {games:,} games were truncated"
    return f"{truncated:,} of {games:,} games {'was' if truncated == 1 else 'were'} truncated"


def irregularities(matches: list[Match], illegal: str) -> list[str]:
    """Short phrases, to stand beside a figure."""
    found = [truncated_games(matches)]
    if count := total_answers(matches, "forfeits"):
        found.append(f"{counted(count, 'game')} forfeited")
    if illegal != "forfeit" and (count := total_answers(matches, "illegal")):
        fate = "replaced by random moves" if illegal == "random" else "before a resume"
        found.append(f"{counted(count, 'illegal answer')} {fate}")
    return list(filter(None, found))


def on_truncation(matches: list[Match], has_elo: bool) -> str:
    in_elo = " In an Elo figure it counts as a draw, so agents look closer than they may be."
    how_many = truncated_games(matches)
    return how_many and (
        f"{how_many.capitalize()}. Nobody wins such a game, and its margin, length and habits "
        f"are those at the cut.{in_elo if has_elo else ''}"
    )


def on_illegal_answers(matches: list[Match], illegal: str) -> str:
    offenders = some_of([name for name, own in answers_by_agent(matches).items() if own["illegal"]])
    consequence = _CONSEQUENCES[illegal]
    unpunished = total_answers(matches, "illegal") - total_answers(matches, "forfeits")
    if illegal == "forfeit" and unpunished:
        consequence += " But some stopped an earlier launch, and their games were played again."
    return offenders and f"There were illegal answers from {offenders}. {consequence}"


def on_errors(matches: list[Match]) -> list[str]:
    return [
        f"{agent} failed, which counts as an illegal answer. Its first error was: {error}"
        for agent, error in first_errors(matches).items()
    ]


def on_pairing(matches: list[Match]) -> str:
    """Where all matches are alike, the conditions say it."""
    unpaired = [match for match in matches if not match.paired]
    if len(unpaired) in (0, len(matches)):
        return ""
    return f"The deals of {_pairs(unpaired)} are not paired: a user's agent could remember one."


def on_repetition(matches: list[Match]) -> str:
    pairs = _pairs(list(filter(is_one_deal_repeated, matches)))
    return pairs and (
        f"Every deal of {pairs} had the same result and length. If neither the game nor "
        "the agents use chance, that is one deal repeated, and the intervals are too narrow; "
        "add some with AGENT+noise:P or --sample."
    )


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more} more"] if more > 0 else names)


def _pairs(matches: list[Match]) -> str:
    return some_of([f"{match.agent} against {match.opponent}" for match in distinct(matches)])
