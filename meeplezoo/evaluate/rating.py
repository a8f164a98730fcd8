"""`rate`: one rating on a fixed scale, from fixed deals against a fixed ladder."""

import dataclasses
import functools
import math
from typing import Any

from meeplezoo.agents.lookup import make_agent, make_agents
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import whole_number
from meeplezoo.core.options import with_seats
from meeplezoo.core.registry import find_game
from meeplezoo.core.system.files import PathLike
from meeplezoo.evaluate.arena import Arena, MatchSettings
from meeplezoo.evaluate.evaluation import EloEstimate, Evaluation
from meeplezoo.evaluate.matches import MAX_GAMES, deals_for
from meeplezoo.evaluate.results import Match, has_ended_games, total_answers
from meeplezoo.evaluate.scale import placement, uncertainty
from meeplezoo.evaluate.scale.ladders import SCALE
from meeplezoo.evaluate.scale.lookup import find_scale, whole_deals

_SEED = 0x5CA1E
#: Games in each round. The short ones find the agent's level.
_ROUNDS = (20, 20, 20, 20, 60, 60, 120, 120, 280, 280)
#: Games against each of two further rungs. They only test the rating, and do not move it.
_PROBE = 100


@dataclasses.dataclass(frozen=True, repr=False)
class ScaleRating(EloEstimate):
    """The `Evaluation` that `rate` returns."""

    title = "Rating"

    agent: str
    #: 1, or the name of a scale that was built, which its contents decide.
    scale: int | str
    #: The rung whose rating is 0.
    anchor: str
    #: The two rungs that give clearly different ratings, if any do.
    disagreement: tuple[uncertainty.Level, uncertainty.Level] | None = None

    def to_json(self) -> dict[str, Any]:
        """Without times or the agent's name, often a path, so that it is the same for everyone."""
        unnamed = [
            dataclasses.replace(
                match,
                agent="agent",
                weights=(None, None),
                errors=dict.fromkeys(["agent"] if match.errors else [], "not shown here"),
                times={},
            )
            for match in self.results
        ]
        played = Evaluation(self.setup, self.seed, unnamed, self.partial, True, self.illegal)
        document = {**played.to_json(), "scale": self.scale, **self._elo_for_json()}
        if self.disagreement:
            document["notes"] = [*document.get("notes", []), *self._own_notes()]
        document["games"] = self.games
        if self.scale != SCALE:
            return document | {"anchor": self.anchor}
        # People compare this document whole, so it gains a key only where that tells something.
        if self.illegal == "raise" and not total_answers(self.results, "illegal"):
            del document["illegal"], document["answers"]
        if self.paired:
            del document["paired"]
        return document

    def conclusion(self) -> str:
        if math.isnan(self.elo):
            return f"No rating for {self.agent}: {self._why_no_elo()}."
        scale = f"on scale {self.scale}, where {self.anchor} is 0"
        return f"{self.agent}: {self._elo_in_words()}, {scale}."

    def csv_cells(self, match: Match) -> dict[str, Any]:
        return {"scale": self.scale} | super().csv_cells(match)

    def _own_notes(self) -> list[str]:
        if not self.disagreement:
            return []
        higher, lower = (f"{level.elo:+.0f} against {level.rung}" for level in self.disagreement)
        return [f"One number does not describe this agent: it plays like {higher}, but {lower}."]


def rate(
    game: str | Rules,
    agent: Any,
    *,
    num_players: int | None = None,
    threads: int | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
    scale: int | PathLike | None = None,
    games: int | None = None,
    illegal: str = "raise",
    record: PathLike | None = None,
    resume: bool | str = False,
    **options: Any,
) -> ScaleRating:
    """An Elo rating on a fixed scale, from 1,200 games against the nearest rungs of a ladder.

    The other arguments, and the errors, are those of `evaluate`.

    :param num_players: each number has its own scale. By default, as the agent was trained.
    :param scale: 1, or the file of a scale, which is built if it does not exist. By default it is
        scale 1 where that covers the game and its options, and else a file in the working folder.
    :param games: play at most this many, each against the rung that tells most.
    """
    settings = MatchSettings(_SEED, True, threads, record, resume, illegal, progress_bar)
    rules = find_game(game)
    options = with_seats(rules, options, num_players)
    rules.setup(**options)
    if games is not None:
        whole_number("games", games, 1, MAX_GAMES)
    (player,) = make_agents([agent], rules, True, device)
    chosen = find_scale(game, player, options, scale, games, settings)
    setup, ladder, seats = chosen.setup, chosen.ladder, chosen.setup.num_players
    opponent = functools.cache(lambda rung: make_agent(rung, setup.rules, best_move=True))

    def play(rung: str, deals: int, dealt: int) -> Match:
        number = list(ladder).index(rung)
        return arena.play_whole(number, player, opponent(rung), deals * seats, dealt)

    if games is None:
        deals = [deals_for(count, seats) for count in _ROUNDS]
        rounds = placement.in_fixed_rounds(play, ladder, chosen.anchor, deals)
    else:
        deals = [whole_deals(games, setup)]
        rounds = placement.within_budget(play, ladder, seats, deals[0])
    request = {"command": "rate", "scale": chosen.name, "games": games}
    matches: list[Match] = []
    further: list[Match] = []
    probed = deals_for(_PROBE, seats) if games is None else 0
    with Arena(setup, [player], settings, request, (sum(deals) + 2 * probed) * seats) as arena:
        for match in rounds:
            matches.append(match)
        if probed and has_ended_games(matches):
            found = placement.fit_to_ladder(matches, ladder)
            further += placement.probes(play, ladder, found, probed, sum(deals))
    if not matches:
        raise KeyboardInterrupt
    results = placement.by_rung(matches + further, ladder)
    elo, low, high, disagreement = math.nan, -math.inf, math.inf, None
    if has_ended_games(matches):
        elo = placement.fit_to_ladder(matches, ladder)
        low, high = uncertainty.interval_on_ladder(results, ladder, elo)
        disagreement = uncertainty.disagreement(results, ladder)
    return ScaleRating(
        results=results,
        disagreement=disagreement,
        agent=player.name,
        scale=chosen.name,
        elo=elo,
        interval=(low, high),
        anchor=chosen.anchor,
        **arena.conditions(),
    ).unless_interrupted()
