"""A quick rating during a run. It moves long before the first win against `greedy`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM
from meeplezoo.agents.lookup import make_agent
from meeplezoo.core.contract import Setup
from meeplezoo.evaluate.placement import Ladder, fit_to_ladder, nearest_rung
from meeplezoo.evaluate.results import Match, deal_scores
from meeplezoo.evaluate.scale import ladders_of_scale_one

COLUMN = "eval/elo"
#: With fewer `evaluation_games`, a rating would be mostly noise.
FEWEST_GAMES = 100
_MOST_NEW_MATCHES = 3
#: A match whose result is nearer than this to none or all says little about the gap.
_LOPSIDED = 0.1


@dataclass(frozen=True)
class RoughScale:
    setup: Setup
    ladder: Ladder

    @classmethod
    def of(cls, setup: Setup) -> "RoughScale":
        """Scale 1 up to `greedy`, whose rungs are quick. Any other game has `random` alone."""
        rungs = ladders_of_scale_one(setup.rules).get(str(setup.num_players), {RANDOM: 0})
        return cls(setup, {name: elo for name, elo in rungs.items() if elo <= 0})

    def rate(self, play: Callable[[Agent], Match], played: Mapping[str, Match]) -> float:
        """`played` has the matches that are at hand already, by opponent."""
        matches = {name: match for name, match in played.items() if name in self.ladder}
        for _ in range(_MOST_NEW_MATCHES):
            if any(_is_telling(match) for match in matches.values()):
                break
            guess = self._fit(matches) if matches else self.ladder[RANDOM] / 2
            rung = nearest_rung(self.ladder, guess)
            if rung in matches:
                break
            matches[rung] = play(make_agent(rung, self.setup.rules))
        return self._fit(matches)

    def _fit(self, matches: Mapping[str, Match]) -> float:
        return fit_to_ladder(list(matches.values()), self.ladder)[0]


def _is_telling(match: Match) -> bool:
    return _LOPSIDED < deal_scores(match).mean() < 1 - _LOPSIDED
