"""`compare`: whether one agent is stronger than another, in as few games as will tell."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import real_number
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate import sequential
from meeplezoo.evaluate.arena import Arena, MatchSettings
from meeplezoo.evaluate.evaluation import EloEstimate, seat_agents
from meeplezoo.evaluate.matches import deals_for
from meeplezoo.evaluate.results import UNFINISHED, Match, deal_scores, has_ended_games, joined


@dataclass(frozen=True, repr=False)
class Comparison(EloEstimate):
    """The `Evaluation` that `compare` returns. Its `elo` is the new agent's lead."""

    title = "Comparison"

    new: str
    old: str
    #: Of the new agent: "stronger", "weaker", "equal" (within the margin) or "undecided".
    verdict: str
    margin: float

    def to_json(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("new", "old", "verdict", "games", "margin")}
        return super().to_json() | own | self._elo_for_json()

    def conclusion(self) -> str:
        new, old = self.new, self.old
        if math.isnan(self.elo):
            hidden = ", enough to hide a difference" if has_ended_games(self.results) else ""
            return f"No verdict on {new} and {old}: {self._why_no_elo()}{hidden}."
        finding = {
            "equal": f"{new} and {old} are equal to within {self.margin:g} Elo",
            "undecided": f"Whether {new} is stronger than {old} is undecided, and needs more games",
        }.get(self.verdict, f"{new} is {self.verdict} than {old}")
        return f"{finding}: {self._elo_in_words()}."

    def csv_cells(self, match: Match) -> dict[str, Any]:
        return {"verdict": self.verdict} | super().csv_cells(match)


def compare(
    game: str | Rules,
    new: Any,
    old: Any,
    *,
    margin: float = 20.0,
    games: int = 20_000,
    seed: int = 0,
    best_move: bool = True,
    threads: int | None = None,
    record: PathLike | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    illegal: str = "raise",
    resume: bool | str = False,
    **options: Any,
) -> Comparison:
    """Play until a sequential test knows, with both error rates at most 5%.

    The other arguments, and the errors, are those of `evaluate`.

    :param new: the agent that the verdict is about. Any agent will do, as for `old`.
    :param margin: the smallest difference that matters, in Elo.
    :param games: the most to play, rounded up to whole deals. Then the verdict is "undecided".
    """
    margin = real_number("margin", margin, 1, 400)
    settings = MatchSettings(seed, best_move, threads, record, resume, illegal, progress_bar)
    setup, agents = seat_agents(game, [new, old], best_move, device, options)
    seats = setup.num_players
    # With two seats, one match holds both ways round.
    pairs = [agents, agents[::-1]][: 1 if seats == 2 else 2]
    most_deals = deals_for(games, seats * len(pairs))
    most_games = most_deals * seats * len(pairs)
    request = {"command": "compare", "games": most_games, "margin": margin}

    rounds: list[list[Match]] = []
    leads, verdict = np.zeros(0), sequential.UNDECIDED
    with Arena(setup, agents, settings, request, most_games) as arena:
        for deals in sequential.looks(most_deals):
            matches = [
                arena.play_whole(number, agent, opponent, (deals - len(leads)) * seats, len(leads))
                for number, (agent, opponent) in enumerate(pairs)
            ]
            own = deal_scores(matches[0])
            leads = np.append(leads, own - (1 - own if seats == 2 else deal_scores(matches[1])))
            rounds.append(matches)
            if (verdict := sequential.verdict_on(leads, margin, seats)) != sequential.UNDECIDED:
                break
    elo, low, high = sequential.elo_and_interval(leads, seats)
    results = [joined(parts) for parts in zip(*rounds, strict=True)]
    if not has_ended_games(results) or (
        verdict == sequential.EQUAL and _could_hide_a_gap(results, float(leads.mean()), margin)
    ):
        verdict, elo, low, high = sequential.UNDECIDED, math.nan, -math.inf, math.inf
    return Comparison(
        results=results,
        new=agents[0].name,
        old=agents[1].name,
        verdict=verdict,
        elo=elo,
        interval=(low, high),
        margin=margin,
        **arena.conditions(),
    ).unless_interrupted()


def _could_hide_a_gap(results: list[Match], lead: float, margin: float) -> bool:
    """Whether the lead would reach the margin, had one side won every truncated game.

    The test takes such a game for a draw, so enough of them make any two agents look equal.
    """
    truncated = np.mean([(match.outcomes == UNFINISHED).mean() for match in results])
    gap = sequential.expected_lead(margin, results[0].num_players)
    return bool(abs(lead) + truncated >= gap)
