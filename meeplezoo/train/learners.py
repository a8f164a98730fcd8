"""What the training loop asks of a learner, and the learner that drives an `Algorithm`."""

from typing import Any, Protocol

import torch

from meeplezoo.agents.base import Agent
from meeplezoo.agents.network import NetworkAgent
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.limits import require_memory
from meeplezoo.models.networks import Network, no_policy
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train import distributed
from meeplezoo.train.algorithm import Algorithm, OnStep
from meeplezoo.train.clock import ACTING, SHUFFLING, Clock
from meeplezoo.train.games import Games
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.own_state import OwnState
from meeplezoo.train.registry import algorithm_class
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

# The state itself, and its copies on the way into the file.
_COPIES_WHILE_SAVING = 6


class Learner(Protocol):
    """`ppo` and `lookahead` follow this directly, so that they can fill their arrays in place.

    They keep nothing from one iteration to the next but the network, the updater and the games,
    and take all their chance from the clock. So a rollout of theirs can be given up half way.
    """

    updater: Updater

    @property
    def network(self) -> Network: ...

    def __init__(self, network: Network, games: SelfPlay, settings: Settings) -> None: ...

    @staticmethod
    def bytes_needed(network: Network, settings: Settings) -> int:
        """Roughly, for a rollout and an update."""

    def collect(self, clock: Clock, on_step: OnStep) -> bool:
        """Play `settings.rollout` steps. False if `on_step` stopped it."""

    def update(self, clock: Clock) -> dict[str, float]:
        """Learn from that rollout. Returns the figures to log under train/."""

    def agent(self) -> Agent:
        """The network as it stands, at its strongest."""


class AlgorithmLearner:
    """It finishes every iteration, since half a rollout may be in the algorithm's own state."""

    def __init__(self, network: Network, games: SelfPlay, settings: Settings) -> None:
        if not network.has_policy:
            raise no_policy(settings.algorithm)
        self.network, self._self_play, self._name = network, games, settings.algorithm
        self._on_step: OnStep | None = None
        network.eval()
        own_class = algorithm_class(settings.algorithm)
        self._algorithm: Algorithm = own_class(network, Games(games, self._report_step), settings)
        if not hasattr(self._algorithm, "_updater"):
            raise InputError(f"{own_class.__name__}.__init__ must call super().__init__")
        self.updater = self._algorithm._updater
        self.state = OwnState(self._algorithm, self._algorithm.saved, self._algorithm.device)
        self._require_room_for_state()
        games.tables[0].batch.observe()  # Compiles, off the clock.

    def _require_room_for_state(self) -> None:
        size = self.state.size() * distributed.world_size()
        what = f"the saved state of {self._name} ({', '.join(self._algorithm.saved)})"
        if size > MAX_BYTES:
            raise InputError(
                f"{what} takes {size / 2**30:.1f} GiB, and a save is limited to {MAX_BYTES >> 30}"
            )
        require_memory(_COPIES_WHILE_SAVING * size, what)

    @staticmethod
    def bytes_needed(network: Network, settings: Settings) -> int:
        row = network.layout.size + len(network.rules.actions)
        return row * settings.games * settings.rollout

    def _report_step(self, report: dict[str, Any]) -> None:
        if self._on_step is None:
            raise InputError(f"{self._name} may call games.step only in collect")
        self._on_step(report)

    def collect(self, clock: Clock, on_step: OnStep) -> bool:
        self._algorithm.random, self._algorithm.progress = clock.random(ACTING), clock.annealed
        self.network.eval()
        self._on_step = on_step
        self._algorithm.collect()
        self._on_step = None
        if self._self_play.decisions == 0:
            raise InputError(f"the collect of {self._name} never called games.step")
        return True

    def update(self, clock: Clock) -> dict[str, float]:
        self._algorithm.random = clock.random(SHUFFLING)
        self.network.train()
        figures = self._algorithm.update() or {}
        try:
            return {name: _number(value) for name, value in figures.items()}
        except (AttributeError, TypeError, ValueError, RuntimeError):
            raise InputError(
                f"the update of {self._name} must return a dict of numbers, not {shown(figures)}"
            ) from None

    def agent(self) -> Agent:
        return NetworkAgent(self.network, "learner", best_move=True)


def _number(figure: Any) -> float:
    return float(figure.detach() if isinstance(figure, torch.Tensor) else figure)


def learner_class(algorithm: str) -> type[Learner]:
    registered: Any = algorithm_class(algorithm)
    return AlgorithmLearner if issubclass(registered, Algorithm) else registered


def own_state(learner: Learner) -> OwnState:
    if isinstance(learner, AlgorithmLearner):
        return learner.state
    return OwnState(learner, (), torch.device("cpu"))
