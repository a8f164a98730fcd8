"""Building a ladder from the players that any game has. The same game gives the same ladder."""

import itertools
from collections.abc import Sequence

from meeplezoo.agents.compiled import RANDOM
from meeplezoo.agents.lookup import make_agent
from meeplezoo.core.contract import Setup
from meeplezoo.core.errors import InputError
from meeplezoo.core.system.terminal import ProgressBar
from meeplezoo.evaluate.elo import duels_of, fit_ratings
from meeplezoo.evaluate.matches import play_match
from meeplezoo.evaluate.results import Match, has_ended_games, is_one_deal_repeated
from meeplezoo.evaluate.scale.ladders import FARTHEST, Rung, Scale, by_rating

#: Between two players: to choose the rungs, and then on other deals to rate them.
_CHOOSING_GAMES, _RATING_GAMES = 100, 400
_CHOOSING_SEED, _RATING_SEED = 0x5CA1E1, 0x5CA1E2
_SELF_PLAY_DEALS = 10
#: Between neighbours, in Elo. Past the widest, the weaker wins too seldom to measure the step.
_NARROWEST_STEP, _WIDEST_STEP = 60, 300
_FINEST_NOISE = 1 / 32
_NOISE_WITHOUT_CHANCE = 0.05
_SIMULATIONS = (10, 100, 1000)
#: Search costs about its simulations times the square of a game's length.
_MOST_SEARCH_WORK = 2_000_000


def build_scale(setup: Setup, threads: int | None, progress_bar: bool) -> Scale:
    builder = _Builder(setup, threads, progress_bar)
    anchor, *others = builder.candidates()
    pairs = list(itertools.combinations([anchor, *others], 2))
    rough = builder.ratings(pairs, anchor, _CHOOSING_GAMES, _CHOOSING_SEED, "choosing rungs")
    if not builder.has_seen_an_end:
        raise InputError(f"cannot build a scale: every game of {setup.rules.name} was truncated")
    kept = [anchor]
    for rung in others:
        if all(abs(rough[rung] - rough[other]) >= _NARROWEST_STEP for other in kept):
            kept.append(rung)
    kept.sort(key=rough.__getitem__)
    rungs = kept[:1]
    for lower, upper in itertools.pairwise(kept):
        rungs += [*builder.between(lower, upper, weakest_noise=1.0), upper]
    elos = {anchor: 0.0}
    if pairs := list(itertools.pairwise(rungs)):
        elos = builder.ratings(pairs, anchor, _RATING_GAMES, _RATING_SEED, "rating rungs")
    ladder = {rung.name: round(elo) for rung, elo in elos.items() if abs(elo) <= FARTHEST}
    return Scale(setup, by_rating(ladder), anchor.name)


class _Builder:
    def __init__(self, setup: Setup, threads: int | None, progress_bar: bool) -> None:
        self._setup, self._threads, self._progress_bar = setup, threads, progress_bar
        self._played: dict[tuple[Rung, Rung, int], Match] = {}

    @property
    def has_seen_an_end(self) -> bool:
        return has_ended_games(list(self._played.values()))

    def candidates(self) -> list[Rung]:
        """The anchor first, and the costliest last."""
        rules, rungs, lengths = self._setup.rules, [], []
        for name in dict.fromkeys([rules.baseline, RANDOM, *rules.policies]):
            games = _SELF_PLAY_DEALS * self._setup.num_players
            match = self._match(Rung(name), Rung(name), games, 0)
            lengths.append(match.lengths.mean())
            # Without chance in the game or the rung, an agent would play it one deal many times.
            is_rigid = name != RANDOM and is_one_deal_repeated(match)
            rungs.append(Rung(name, _NOISE_WITHOUT_CHANCE if is_rigid else 0.0))
        affordable = max(_SIMULATIONS[0], _MOST_SEARCH_WORK / max(1, lengths[0]) ** 2)
        return rungs + [Rung(f"mcts:{count}") for count in _SIMULATIONS if count <= affordable]

    def between(self, lower: Rung, upper: Rung, weakest_noise: float) -> list[Rung]:
        """The upper player with more noise, found by bisection, until no step is too wide."""
        if weakest_noise - upper.noise <= _FINEST_NOISE or self._lead(upper, lower) <= _WIDEST_STEP:
            return []
        middle = Rung(upper.player, round((upper.noise + weakest_noise) / 2, 2))
        if self._lead(middle, lower) < _NARROWEST_STEP:
            return self.between(lower, upper, middle.noise)
        below = self.between(lower, middle, weakest_noise)
        return [*below, middle, *self.between(middle, upper, middle.noise)]

    def _lead(self, upper: Rung, lower: Rung) -> float:
        return self.ratings([(lower, upper)], lower, _CHOOSING_GAMES, _CHOOSING_SEED)[upper]

    def ratings(
        self,
        pairs: Sequence[tuple[Rung, Rung]],
        anchor: Rung,
        games: int,
        seed: int,
        task: str = "",
    ) -> dict[Rung, float]:
        """With more than two seats, each of a pair plays half of the games alone."""
        rungs = list(dict.fromkeys(itertools.chain(*pairs)))
        ordered = [sorted(pair) for pair in pairs]
        if self._setup.num_players > 2:
            ordered, games = ordered + [pair[::-1] for pair in ordered], max(1, games // 2)
        matches = []
        with ProgressBar(task, len(ordered), self._progress_bar and bool(task)) as bar:
            for agent, opponent in ordered:
                matches.append(self._match(agent, opponent, games, seed))
                bar.advance(1)
        duels = duels_of(matches, [rung.name for rung in rungs])
        elos, _ = fit_ratings(duels, len(rungs), rungs.index(anchor), resamples=0)
        return dict(zip(rungs, elos.tolist(), strict=True))

    def _match(self, agent: Rung, opponent: Rung, games: int, seed: int) -> Match:
        key = agent, opponent, seed
        if key not in self._played:
            one, other = (make_agent(rung.name, self._setup.rules) for rung in (agent, opponent))
            self._played[key] = play_match(
                self._setup, one, other, games, seed, threads=self._threads
            )
        return self._played[key]
