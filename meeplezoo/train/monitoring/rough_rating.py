"""A quick rating during a run. It moves long before the first win against `greedy`."""

import dataclasses
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from meeplezoo.agents.base import Agent
from meeplezoo.agents.compiled import RANDOM
from meeplezoo.agents.lookup import make_agent
from meeplezoo.core.contract import Setup
from meeplezoo.core.options import with_seats
from meeplezoo.evaluate.results import UNFINISHED, Match, deal_scores
from meeplezoo.evaluate.scale.ladders import ladders_of_scale_one
from meeplezoo.evaluate.scale.placement import Ladder, fit_to_ladder, nearest_rung

COLUMN = "eval/elo"
RANDOM_ALONE = {RANDOM: 0}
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
        """Scale 1 up to `greedy`, whose rungs are quick. Any other game has `random` alone.

        There are no rungs for options that scale 1 does not cover.
        """
        rules = setup.rules
        if not (ladders := ladders_of_scale_one(rules)):
            return cls(setup, RANDOM_ALONE)
        usual = rules.setup(**with_seats(rules, {}, setup.num_players))
        is_covered = setup.options == usual.options
        rungs = ladders[str(setup.num_players)] if is_covered else {}
        return cls(setup, {name: elo for name, elo in rungs.items() if elo <= 0})

    def rate(self, play: Callable[[Agent], Match], played: Mapping[str, Match]) -> float | None:
        """`played` has the matches that are at hand already, by opponent.

        None if most games were truncated, since those say nothing of who is stronger.
        """
        tried = {name: _finished(match) for name, match in played.items() if name in self.ladder}
        for _ in range(_MOST_NEW_MATCHES):
            matches = [match for match in tried.values() if match]
            if any(_is_telling(match) for match in matches):
                break
            guess = self._fit(matches) if matches else self.ladder[RANDOM] / 2
            rung = nearest_rung(self.ladder, guess)
            if rung in tried:
                break
            tried[rung] = _finished(play(make_agent(rung, self.setup.rules)))
        matches = [match for match in tried.values() if match]
        return self._fit(matches) if matches else None

    def _fit(self, matches: list[Match]) -> float:
        return fit_to_ladder(matches, self.ladder)


def _finished(match: Match) -> Match | None:
    """The outcomes of the deals that were played to their end from every seat, if most were."""
    is_finished = (match.outcomes != UNFINISHED).all(axis=1)
    if is_finished.mean() <= 0.5:
        return None
    return dataclasses.replace(match, outcomes=match.outcomes[is_finished])


def _is_telling(match: Match) -> bool:
    return _LOPSIDED < deal_scores(match).mean() < 1 - _LOPSIDED
