"""What happens between updates: the budget, logs, evaluations, checkpoints and resuming."""

import dataclasses
import time
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from tqdm import tqdm

from meeplezoo.agents.base import Agent
from meeplezoo.agents.network import NetworkAgent
from meeplezoo.core.documents import Document
from meeplezoo.core.errors import real_number
from meeplezoo.evaluate.matches import play_match
from meeplezoo.models.checkpoint import Checkpoint, check_weights, save_checkpoint
from meeplezoo.models.tensors import read_tensors, write_tensors
from meeplezoo.train import distributed
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.league import League
from meeplezoo.train.optimizers import optimizer_tensors, wind_forward
from meeplezoo.train.ppo.learner import SelfPlayPPO
from meeplezoo.train.self_play import Tally

RESUME_FORMAT = 1
_ITERATIONS_PER_OPPONENT = 8


@dataclasses.dataclass
class Milestone:
    steps: int
    seconds: float
    #: Against `evaluate_against`, on seeds from the training range.
    win_rate: float


class Keeper(BaseCallback):
    """Only rank 0 writes. It also reads the clock for all, so that the ranks stop together."""

    def __init__(
        self,
        learner: SelfPlayPPO,
        folder: RunFolder,
        league: League,
        judge: Agent,
        progress_bar: bool,
    ) -> None:
        super().__init__()
        self.learner, self.folder, self.league = learner, folder, league
        self.milestones: list[Milestone] = []
        self.seconds = 0.0
        self.stop_requested = False
        self._settings, self._judge = learner.settings, judge
        self._leads = distributed.rank() == 0
        self._shows_bar = progress_bar and self._leads
        self._going = True
        self._lap = self._saved_at = self._ticked = 0.0

    @property
    def finished(self) -> bool:
        return self.learner.progress >= 1

    def _on_training_start(self) -> None:
        self._bar = tqdm(
            total=1000,
            desc="training",
            disable=not self._shows_bar,
            mininterval=1,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
            initial=int(1000 * min(1, self.learner.progress)),
        )
        self._saved_at = self.seconds

    def _on_rollout_start(self) -> None:
        learner, settings = self.learner, self._settings
        now = time.monotonic()
        lap = now - self._ticked if self._ticked else 0.0
        self._ticked = now
        laps, stops = zip(*distributed.gathered((lap, self.stop_requested)), strict=True)
        self.seconds += laps[0]
        self._lap = min(laps[0], 2 * self._lap) or laps[0]
        if settings.steps:
            learner.progress = learner.num_timesteps / settings.steps
        elif laps[0]:  # Stop before an iteration that would overrun.
            budget = 60 * (settings.minutes or 0)
            learner.progress = 1.0 if self.seconds + self._lap > budget else self.seconds / budget
        self._going = not (self.finished or any(stops))

        self._log()
        reached = learner.progress * settings.checkpoints >= len(self.milestones) + 1
        is_new = not self.milestones or self.milestones[-1].steps < learner.num_timesteps
        if milestone := (reached or self.finished) and is_new:
            self._reach_milestone()
        if milestone or not self._going or self.seconds - self._saved_at >= settings.save_seconds:
            self.save()
        if learner.iteration % _ITERATIONS_PER_OPPONENT == 0:
            self.league.pick(learner.random(2))

    def _on_step(self) -> bool:
        return self._going

    def _on_training_end(self) -> None:
        if self._going:  # Another callback ended the run.
            self.save()
        self.logger.dump(self.learner.num_timesteps)
        self._bar.close()

    def _log(self) -> None:
        learner, tallies = self.learner, [arena.tally for arena in self.learner.arenas]
        if games := sum(tally.games for tally in tallies):
            self.logger.record("rollout/ep_len_mean", sum(t.decisions for t in tallies) / games)
            self.logger.record("rollout/score_mean", sum(t.score for t in tallies) / games)
            self.logger.record("rollout/truncated", sum(t.truncated for t in tallies) / games)
        for arena in learner.arenas:
            arena.tally = Tally()
        notes = f"{learner.num_timesteps / 1e6:.1f}M decisions"
        if self.milestones and self._settings.evaluation_games:
            notes += f", {self.milestones[-1].win_rate:.0%} against {self._judge.name}"
        self._bar.set_postfix_str(notes, refresh=False)
        self._bar.update(int(1000 * min(1, learner.progress)) - self._bar.n)

    def _reach_milestone(self) -> None:
        learner, win_rate = self.learner, 0.0
        steps = learner.num_timesteps
        if self._leads:
            win_rate = self._evaluate()
            self._save_network(self.folder.checkpoint(steps))
            if win_rate >= max((milestone.win_rate for milestone in self.milestones), default=0):
                self._save_network(self.folder.best)
        self._add_milestone(Milestone(steps, self.seconds, distributed.gathered(win_rate)[0]))

    def _add_milestone(self, milestone: Milestone) -> None:
        self.milestones.append(milestone)
        if self._settings.past_selves:
            self.league.add(str(self.folder.checkpoint(milestone.steps)))

    def _evaluate(self) -> float:
        settings, arenas = self._settings, self.learner.arenas
        if settings.evaluation_games == 0:
            return 0.0
        self.learner.policy.set_training_mode(False)
        agent = NetworkAgent(self.learner.network, "learner", best_move=True)
        games = max(1, settings.evaluation_games // len(arenas))
        matches = [
            play_match(
                batch.setup,
                agent,
                self._judge,
                games,
                settings.seed,
                threads=batch.threads,
                held_out=False,
            )
            for batch in (arena.batch for arena in arenas)
        ]
        win_rate = sum(match.win_rate for match in matches) / len(matches)
        self.logger.record("eval/win_rate", win_rate)
        return win_rate

    def _save_network(self, path: Any) -> None:
        learner = self.learner
        options = learner.arenas[0].batch.setup.options
        save_checkpoint(path, Checkpoint(learner.network, options, learner.num_timesteps))

    def save(self) -> None:
        """All that resuming needs is one file, so it is always of one moment."""
        learner, self._saved_at = self.learner, self.seconds
        own = {"league": self.league.to_json(), "arenas": [a.to_json() for a in learner.arenas]}
        everyone = distributed.gathered(own)
        if not self._leads:
            return
        header = {
            "format": RESUME_FORMAT,
            "steps": learner.num_timesteps,
            "iteration": learner.iteration,
            "updates": learner._n_updates,
            "seconds": self.seconds,
            "progress": learner.progress,
            "milestones": [dataclasses.asdict(milestone) for milestone in self.milestones],
            "ranks": everyone,
        }
        self._save_network(self.folder.latest)
        write_tensors(self.folder.resume, self._tensors(), header)

    def _tensors(self) -> dict[str, torch.Tensor]:
        """The live ones, so that restoring can copy into them."""
        network = self.learner.network
        tensors = {f"network.{name}": tensor for name, tensor in network.state_dict().items()}
        return tensors | optimizer_tensors(self.learner.policy.optimizer, network)

    def restore(self) -> None:
        learner = self.learner
        tensors, header = read_tensors(self.folder.resume, "resume state", RESUME_FORMAT)
        learner._n_updates = header.integer("updates", 0, 2**62)
        wind_forward(learner.policy.optimizer, learner._n_updates)
        live = self._tensors()
        check_weights(header, tensors, live)
        for name, tensor in live.items():
            tensor.copy_(tensors[name])
        learner.num_timesteps = header.integer("steps", 0, 2**62)
        learner.iteration = header.integer("iteration", 0, 2**62)
        self.seconds = real_number(header.path("seconds"), header.get("seconds"), 0, 1e12)
        learner.progress = real_number(header.path("progress"), header.get("progress"), 0, 1e12)
        for fields in header.entries("milestones", 0, 10_000):
            entry = Document(fields, header.path("milestones"))
            seconds, rate = (
                real_number(entry.path(k), entry.get(k), 0, 1e12) for k in ("seconds", "win_rate")
            )
            self._add_milestone(Milestone(entry.integer("steps", 0, 2**62), seconds, rate))

        everyone = header.entries("ranks", 1, 100_000)
        header.require(
            len(everyone) == distributed.world_size(),
            f"resume it with {len(everyone)} ranks, as it began",
        )
        own = Document(everyone[distributed.rank()], header.path("ranks"))
        self.league.restore(own.part("league"))
        count = len(learner.arenas)
        for arena, fields in zip(learner.arenas, own.entries("arenas", count, count), strict=True):
            arena.restore(Document(fields, own.path("arenas")))
