"""`rate`: one rating on a fixed scale, from fixed deals against a fixed ladder."""

import contextlib
import dataclasses
import functools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.agents.lookup import make_agents
from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError
from meeplezoo.core.files import read_json
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.registry import find_game
from meeplezoo.core.terminal import ProgressBar
from meeplezoo.evaluate.evaluation import Evaluation
from meeplezoo.evaluate.intervals import share_interval
from meeplezoo.evaluate.matches import deals_for, play_match
from meeplezoo.evaluate.ratings import elo_where, expected_share, whole_elo
from meeplezoo.evaluate.results import Match, deal_scores, has_ended_games, joined

#: A change to the ladders, their ratings, the deals or the method is a new scale.
SCALE = 1
SCALE_FILE = Path(__file__).with_name(f"scale-{SCALE}.json")
_SEED = 0x5CA1E
#: Games in each round. The short ones find the agent's level.
_ROUNDS = (20, 20, 20, 20, 60, 60, 120, 120, 280, 280)
_ADDED_DEALS = 0.25  # Won and lost, so that an unbeaten agent's rating is finite.


@dataclass(frozen=True, repr=False)
class ScaleRating(Evaluation):
    agent: str
    scale: int
    #: With `greedy` at 0. An end of the interval is infinite for an agent far off the ladder.
    #: The rating is NaN if every game was truncated.
    elo: float
    interval: tuple[float, float]

    @property
    def games(self) -> int:
        return sum(match.games for match in self.results)

    def to_json(self) -> dict[str, Any]:
        """Without the agent's name, which is often a path, so that it is the same for everyone."""
        unnamed = [dataclasses.replace(match, agent="agent") for match in self.results]
        return {
            **Evaluation(self.setup, self.seed, unnamed, self.partial).to_json(),
            "scale": self.scale,
            "elo": whole_elo(self.elo),
            "interval": [whole_elo(end) for end in self.interval],
            "games": self.games,
        }


def ladder_of(setup: Setup) -> dict[str, int]:
    """Each rung's rating, weakest first."""
    ladders, rules = read_json(SCALE_FILE, "scale")["ladders"], setup.rules
    if rules.name not in ladders:
        raise InputError(
            f"there is a scale for {' and '.join(ladders)}, not for {rules.name}; "
            "a tournament rates agents at any game"
        )
    return dict(ladders[rules.name][str(setup.num_players)])


def rate(
    game: str | Rules,
    agent: Any,
    *,
    num_players: int | None = None,
    threads: int | None = None,
    progress_bar: bool = False,
    device: str = "cpu",
) -> ScaleRating:
    """About 1,000 games with the game's default options, most against the two nearest rungs.

    :param num_players: each number has its own scale. By default, as the agent was trained.
    """
    rules, threads = find_game(game), checked_threads(threads)
    ladder_of(rules.setup())
    (player,) = make_agents([agent], rules, True, device)
    seats = player.trained_with.get("num_players") if num_players is None else num_players
    setup = rules.setup()
    if seats is not None and seats != setup.num_players:
        if "num_players" not in rules.option_names:
            raise InputError(f"{rules.name} is for {setup.num_players} players, not {seats}")
        setup = rules.setup(num_players=seats)
    ladder, seats = ladder_of(setup), setup.num_players
    opponent = functools.cache(lambda name: make_agent(name, rules, True))

    matches: list[Match] = []
    rung, dealt, partial = rules.baseline, 0, True
    total = seats * sum(deals_for(games, seats) for games in _ROUNDS)
    with contextlib.suppress(KeyboardInterrupt), ProgressBar("rating", total, progress_bar) as bar:
        for number, games in enumerate(_ROUNDS):
            match = play_match(
                *(setup, player, opponent(rung), games, _SEED),
                threads=threads,
                first_deal=dealt,
                on_games=bar.advance,
            )
            if match.partial:
                break
            matches.append(match)
            dealt += len(match.outcomes)
            rung = _rung_beside(fit_to_ladder(matches, ladder)[0], ladder, above=number % 2 == 0)
        else:
            partial = False
    if not matches:
        raise KeyboardInterrupt
    elo, low, high = fit_to_ladder(matches, ladder)
    if not has_ended_games(matches):
        elo, low, high = math.nan, -math.inf, math.inf
    by_rung = ([match for match in matches if match.opponent == name] for name in ladder)
    results = [joined(parts) for parts in by_rung if parts]
    return ScaleRating(setup, _SEED, results, partial, player.name, SCALE, elo, (low, high))


def fit_to_ladder(matches: list[Match], ladder: dict[str, int]) -> tuple[float, float, float]:
    """The likeliest rating is the one that expects the wins that there were. Also its interval."""
    scores = np.concatenate([deal_scores(match) for match in matches])
    rungs = np.concatenate([np.full(len(m.outcomes), ladder[m.opponent]) for m in matches])
    share = (scores.sum() + _ADDED_DEALS) / (len(scores) + 2 * _ADDED_DEALS)
    elo, low, high = (
        elo_where(lambda elo: expected_share(elo - rungs, matches[0].num_players).mean(), found)
        for found in (share, *share_interval(scores))
    )
    return elo, low, high


def _rung_beside(elo: float, ladder: dict[str, int], above: bool) -> str:
    """The nearest on one side, or beyond the ladder its end."""
    place = int(np.searchsorted(list(ladder.values()), elo)) - (not above)
    return list(ladder)[min(max(place, 0), len(ladder) - 1)]
