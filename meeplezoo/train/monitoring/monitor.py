"""What a run reports as it goes: its logs, the progress bar, and evaluations."""

import contextlib
import statistics
import time
from typing import Any

from stable_baselines3.common.logger import Logger, configure

from meeplezoo.agents.base import Agent
from meeplezoo.core.contract import Setup
from meeplezoo.core.system.terminal import ProgressBar
from meeplezoo.evaluate.matches import play_match
from meeplezoo.evaluate.results import UNFINISHED, Match
from meeplezoo.train import distributed
from meeplezoo.train.clock import EVALUATING, Clock, EvaluationRecord
from meeplezoo.train.monitoring import rough_rating
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings.variants import variant_labels
from meeplezoo.train.signals import StopRequests
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.train.storage.metrics import Metrics, variant_column, win_rate_column

_BAR_STEPS = 1000
_SECONDS_BETWEEN_RATINGS = 45.0
#: Ratings between checkpoints take at most this share of a run's time.
_RATINGS_SHARE = 0.02
_EVALUATION_GAMES_PER_RATING_GAME = 4


class _CutShort(Exception):
    """Ends an evaluation that a stop cannot wait for."""


class Monitor:
    """Logged names are Stable-Baselines3's. Only rank 0 evaluates and reports."""

    def __init__(
        self,
        folder: RunFolder,
        games: SelfPlay,
        clock: Clock,
        opponents: dict[str, Agent],
        scale: rough_rating.RoughScale,
        metrics: Metrics,
        progress_bar: bool,
    ) -> None:
        self._games, self._clock, self._opponents = games, clock, opponents
        self._setups = [table.batch.setup for table in games.tables]
        self._setups += [self._setups[0].rules.setup(**own) for own in clock.settings.held_out]
        self._leads = distributed.rank() == 0
        self.logger = (
            configure(str(folder.logs), ["tensorboard"]) if self._leads else Logger(None, [])
        )
        if self._leads:
            self.logger.output_formats.append(metrics)
        self._bar = ProgressBar("training", _BAR_STEPS, progress_bar and self._leads, self._done())
        self._scale = scale
        has_games = clock.settings.evaluation_games >= rough_rating.FEWEST_GAMES
        self._rates = self._leads and has_games and bool(self._scale.ladder)
        self._rating: float | None = None
        self._next_rating_at = clock.seconds + _SECONDS_BETWEEN_RATINGS if clock.steps else 0.0

    def __enter__(self) -> "Monitor":
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.__exit__()
        self.logger.close()

    def _done(self) -> int:
        return int(_BAR_STEPS * min(1, self._clock.progress))

    def log(self, figures: dict[str, float]) -> None:
        clock, record = self._clock, self.logger.record
        for name, value in figures.items():
            record(f"train/{name}", value)
        if episodes := self._games.episodes:
            record("rollout/ep_rew_mean", statistics.fmean(e.reward for e in episodes))
            record("rollout/ep_len_mean", statistics.fmean(e.decisions for e in episodes))
            record("rollout/score_mean", statistics.fmean(e.mean_score for e in episodes))
            record("rollout/truncated", statistics.fmean(e.truncated for e in episodes))
        record("time/fps", clock.steps / max(clock.seconds, 1e-9))
        record("seconds", clock.seconds, exclude="tensorboard")
        self.logger.dump(clock.steps)
        note = f"{clock.steps / 1e6:.1f}M decisions"
        if clock.evaluations and clock.settings.evaluation_games:
            note += f", {clock.evaluations[-1].win_rate:.0%} against {next(iter(self._opponents))}"
        if self._rating is not None:
            note += f", {self._rating:,.0f} Elo"
        self._bar.advance(self._done() - self._bar.done, note)

    def evaluate(self, agent: Agent, stop: StopRequests) -> EvaluationRecord | None:
        """None if a request to stop could not wait for its end."""
        clock = self._clock
        rates: dict[str, float] | None = {}
        if self._leads and clock.settings.evaluation_games:
            clock.seed_globals(EVALUATING)
            try:
                played = {
                    name: self._play(agent, opponent, stop)
                    for name, opponent in self._opponents.items()
                }
                if self._rates:
                    self._rate(agent, {name: each[0] for name, each in played.items()}, stop)
                rates = self._log_matches(played)
            except _CutShort:
                rates = None
        if (rates := distributed.gathered(rates)[0]) is None:
            return None
        return EvaluationRecord(clock.steps, clock.seconds, next(iter(rates.values()), 0.0), rates)

    @property
    def is_rating_due(self) -> bool:
        """At step zero, and where checkpoints are too far apart to show that it learns."""
        return self._rates and self._clock.seconds >= self._next_rating_at

    def rate(self, agent: Agent, stop: StopRequests) -> None:
        self._clock.seed_globals(EVALUATING)
        with contextlib.suppress(_CutShort):
            self._rate(agent, {}, stop)
            self.logger.dump(self._clock.steps)

    def _rate(self, agent: Agent, played: dict[str, Match], stop: StopRequests) -> None:
        started = time.monotonic()
        games = self._clock.settings.evaluation_games // _EVALUATION_GAMES_PER_RATING_GAME

        def play(rung: Agent) -> Match:
            return self._match(self._setups[0], agent, rung, games, stop)

        self._rating = self._scale.rate(play, played)
        if self._rating is not None:
            self.logger.record(rough_rating.COLUMN, self._rating)
        pause = max(_SECONDS_BETWEEN_RATINGS, (time.monotonic() - started) / _RATINGS_SHARE)
        self._next_rating_at = self._clock.seconds + pause

    def _log_matches(self, played: dict[str, list[Match]]) -> dict[str, float]:
        record, rates, trained = self.logger.record, {}, len(self._games.tables)
        labels = variant_labels([setup.options for setup in self._setups])
        for name, matches in played.items():
            for label in filter(None, labels):
                own = (match for match, each in zip(matches, labels, strict=True) if each == label)
                record(variant_column(label, name), statistics.fmean(m.win_rate for m in own))
            matches = matches[:trained]
            rates[name] = statistics.fmean(match.win_rate for match in matches)
            record(win_rate_column(name), rates[name])
            truncated = ((match.outcomes == UNFINISHED).mean() for match in matches)
            record(f"eval/truncated/{name}", statistics.fmean(truncated))
        first = next(iter(played))
        record("eval/win_rate", rates[first])
        lengths = (match.lengths.mean() for match in played[first][:trained])
        record("eval/mean_ep_length", statistics.fmean(lengths))
        self.logger.dump(self._clock.steps)
        return rates

    def _play(self, agent: Agent, opponent: Agent, stop: StopRequests) -> list[Match]:
        """In each variant: first those that the run trains on."""
        games = self._clock.settings.evaluation_games // len(self._games.tables)
        return [self._match(setup, agent, opponent, games, stop) for setup in self._setups]

    def _match(
        self, setup: Setup, agent: Agent, opponent: Agent, games: int, stop: StopRequests
    ) -> Match:
        def check_for_stop(_: int) -> None:
            if stop.is_overdue:
                raise _CutShort

        return play_match(
            setup,
            agent,
            opponent,
            max(1, games),
            self._clock.settings.seed,
            threads=self._games.tables[0].batch.threads,
            held_out=False,
            on_games=check_for_stop,
        )
