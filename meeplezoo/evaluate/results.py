"""The games between an agent and an opponent, and what they add up to."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import optional, printable
from meeplezoo.evaluate.intervals import mean_interval, share_interval
from meeplezoo.render.reports import notebook_table

# A draw is a win that the agent shares with any other seat.
OUTCOMES = ("wins", "draws", "losses", "truncated")
WIN, DRAW, LOSS, UNFINISHED = range(len(OUTCOMES))
#: Decisions that an agent was asked for, illegal answers that it gave, and games that it forfeited.
ANSWERS = ("asked", "illegal", "forfeits")
_DEALS_ALIKE = 10  # Fewer can end alike by chance.

#: The arrays of a `Match`, by name.
Columns = dict[str, NDArray[np.int64]]
#: A table, whose first row is its header.
Rows = list[list[str]]


@dataclass(frozen=True, repr=False)
class Match:
    """The games of an agent against one opponent.

    Arrays are (deals, seats): in each row, the agent played once from each seat.
    """

    #: Its name.
    agent: str
    #: The opponent's name.
    opponent: str
    outcomes: NDArray[np.int64]
    #: The agent's score less the best of the others'.
    margins: NDArray[np.int64]
    #: Decisions in the game, by all seats.
    lengths: NDArray[np.int64]
    #: (deals, seats, 2, habits): how often the agent, and its opponents together, did each.
    habits: NDArray[np.int64]
    #: The set of seats that won, as bits. It is 0 for a game that was not played to its end.
    winners: NDArray[np.int64]
    #: (deals, seats, 2, 3): decisions asked, illegal answers and forfeits, for the same two sides.
    answers: NDArray[np.int64]
    #: True if it was interrupted. It then holds only the deals that were played from every seat.
    partial: bool = False
    #: Digests of the weights that the agent and the opponent played with. None without a network.
    weights: tuple[str | None, str | None] = (None, None)
    #: Whether the games of a row were dealt alike. With a user's own agent they never are.
    paired: bool = True
    #: Everyone at a mixed table, where each has a match of their own. `opponent` lists the others.
    table: tuple[str, ...] = ()
    #: By agent: its first error, if errors forfeited games.
    errors: dict[str, str] = field(default_factory=dict)
    #: By agent: the seconds that were timed, and the decisions in them.
    times: dict[str, NDArray[np.float64]] = field(default_factory=dict)

    def __repr__(self) -> str:
        counts = ", ".join(
            f"{count_of([self], outcome):,} {name}" for outcome, name in enumerate(OUTCOMES)
        )
        return printable(f"<Match of {self.agent} against {self.opponent}: {counts}>")

    def _repr_html_(self) -> str:
        return notebook_table("Match", [match_rows([self])])

    @property
    def games(self) -> int:
        """How many were played."""
        return self.outcomes.size

    @property
    def num_players(self) -> int:
        return self.outcomes.shape[1]

    @property
    def sides(self) -> tuple[str, ...]:
        """Those whose habits and answers it accounts for."""
        return (self.agent,) if self.table else (self.agent, self.opponent)

    @property
    def win_rate(self) -> float:
        """The share of the games that the agent won outright."""
        return float((self.outcomes == WIN).sum() / max(1, self.games))

    @property
    def interval(self) -> tuple[float, float]:
        """Of the win rate, at 95%."""
        return share_interval((self.outcomes == WIN).mean(axis=1))

    def to_pandas(self) -> Any:
        """A `DataFrame` with a row for each game."""
        deals, seats = np.indices(self.outcomes.shape).reshape(2, -1)
        columns = {"agent": self.agent, "opponent": self.opponent, "deal": deals, "seat": seats}
        outcomes = np.array(["win", "draw", "loss", "truncated"])[self.outcomes.ravel()]
        figures = {"margin": self.margins.ravel(), "length": self.lengths.ravel()}
        return optional("pandas", "pandas").DataFrame(columns | {"outcome": outcomes} | figures)

    def to_json(self) -> dict[str, Any]:
        margin_interval = mean_interval(self.margins.mean(axis=1))
        return {
            "agent": self.agent,
            "opponent": self.opponent,
            **_counted(self.outcomes),
            "interval": list(self.interval),
            "equal_win_rate": 1 / self.num_players,
            "mean_margin": float(self.margins.mean()),
            "margin_interval": margin_interval and list(margin_interval),
            "mean_length": float(self.lengths.mean()),
            "by_seat": [
                {"seat": seat, **_counted(games)} for seat, games in enumerate(self.outcomes.T)
            ],
            "partial": self.partial,
        }


def blank_columns(rules: Rules, games: tuple[int, ...]) -> Columns:
    """`games` is the shape of an array with one entry for each game."""
    habits = len(rules.habits[0]) if rules.habits else 0
    shapes: dict[str, Any] = dict.fromkeys(("outcomes", "margins", "lengths", "winners"), ())
    shapes |= {"habits": (2, habits), "answers": (2, len(ANSWERS))}
    return {name: np.zeros(games + shape, np.int64) for name, shape in shapes.items()}


def joined(matches: Sequence[Match]) -> Match:
    """Matches of one pair, on different deals, as one."""
    fields = ("outcomes", "margins", "lengths", "habits", "winners", "answers")
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(m, name) for m in matches]) for name in fields
    }
    errors, times = first_errors(matches), _times(matches)
    return replace(matches[0], **arrays, partial=matches[-1].partial, errors=errors, times=times)


def distinct(matches: Sequence[Match]) -> list[Match]:
    """With each game once: the matches of one mixed table are all of the same games."""
    return [match for match in matches if match.table[:1] in ((), (match.agent,))]


def first_errors(matches: Sequence[Match]) -> dict[str, str]:
    return {name: error for match in matches[::-1] for name, error in match.errors.items()}


def seconds_per_decision(matches: Sequence[Match]) -> dict[str, float]:
    return {name: float(s / count) for name, (s, count) in _times(matches).items() if count}


def _times(matches: Sequence[Match]) -> dict[str, NDArray[np.float64]]:
    totals: dict[str, NDArray[np.float64]] = {}
    for match in matches:
        totals |= {name: totals.get(name, 0) + own for name, own in match.times.items()}
    return totals


def count_of(matches: Sequence[Match], outcome: int) -> int:
    return sum(int((match.outcomes == outcome).sum()) for match in matches)


def has_ended_games(matches: Sequence[Match]) -> bool:
    return any((match.outcomes != UNFINISHED).any() for match in matches)


def is_one_deal_repeated(match: Match) -> bool:
    """Whether it looks so, as when neither the game nor its players use chance."""
    cut_short = total_answers([match], "forfeits") + count_of([match], UNFINISHED)
    if len(match.outcomes) < _DEALS_ALIKE or cut_short == match.games:
        return False
    return all((each == each[0]).all() for each in (match.outcomes, match.margins, match.lengths))


def answers_of(match: Match) -> Columns:
    """Each total of `ANSWERS`, for the agent and for its opponents."""
    return dict(zip(ANSWERS, match.answers.sum(axis=(0, 1)).T, strict=True))


def total_answers(matches: Sequence[Match], name: str) -> int:
    return sum(counts[name] for counts in answers_by_agent(matches).values())


def answers_by_agent(matches: Sequence[Match]) -> dict[str, dict[str, int]]:
    totals: dict[str, Counter[str]] = {}
    for match in matches:
        for side, agent in enumerate(match.sides):
            counts = {name: int(sides[side]) for name, sides in answers_of(match).items()}
            totals.setdefault(agent, Counter()).update(counts)
    return {agent: dict(counts) for agent, counts in totals.items()}


def agents_in(matches: Sequence[Match]) -> list[str]:
    return list(dict.fromkeys(name for match in matches for name in match.sides))


def deal_scores(match: Match) -> NDArray[np.float64]:
    """Each deal's share of wins. A draw or a truncation counts as an equal player's result."""
    undecided = np.isin(match.outcomes, (DRAW, UNFINISHED)) / match.num_players
    return ((match.outcomes == WIN) + undecided).mean(axis=1)


def match_rows(matches: Sequence[Match]) -> Rows:
    crowded = any(match.num_players > 2 for match in matches)
    header = ["agent", "opponent", "games", *OUTCOMES, "win rate", "95% interval"]
    if crowded:
        header.append("equal player")
    rows = [[*header, "margin", "length", "by seat"]]
    for played in matches:
        match = played.to_json()
        low, high = match["interval"]
        row = [str(match[key]) for key in ("agent", "opponent", "games", *OUTCOMES)]
        row += [f"{match['win_rate']:.1%}", f"{low:.1%} to {high:.1%}"]
        if crowded:
            row.append(f"{match['equal_win_rate']:.1%}")
        by_seat = " ".join(f"{seat['win_rate']:.0%}" for seat in match["by_seat"])
        row += [f"{match['mean_margin']:+.1f}", f"{match['mean_length']:.0f}", by_seat]
        rows.append(row)
    return rows


def answer_rows(matches: Sequence[Match]) -> Rows:
    header = ["agent", "decisions asked", "time for each", "illegal answers", "legal share"]
    rows, times = [[*header, "forfeits"]], seconds_per_decision(matches)
    for agent, counts in answers_by_agent(matches).items():
        asked, illegal, forfeits = (counts[name] for name in ANSWERS)
        legal = f"{1 - illegal / asked:.1%}" if asked else ""
        time = f"{float(f'{1000 * times[agent]:.2g}'):,g} ms" if agent in times else ""
        rows.append([agent, f"{asked:,}", time, f"{illegal:,}", legal, f"{forfeits:,}"])
    return rows


def _counted(outcomes: NDArray[np.int64]) -> dict[str, Any]:
    counts = {name: int((outcomes == outcome).sum()) for outcome, name in enumerate(OUTCOMES)}
    return {"games": outcomes.size, **counts, "win_rate": counts["wins"] / outcomes.size}
