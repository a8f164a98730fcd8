"""The base class of every training algorithm, ours and users' alike."""

import abc
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.agents.network import NetworkAgent, infer
from meeplezoo.core.errors import InputError
from meeplezoo.models.devices import is_quick_at_bfloat16
from meeplezoo.models.networks import Network, no_memory, no_policy
from meeplezoo.train import distributed
from meeplezoo.train.games import Games
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.settings.common import Settings


class Algorithm(abc.ABC):
    """A way to train. A run calls `collect` and `update` in turn, until its budget is spent.

    A resumed run is the same as an unbroken one if all that an iteration passes on to the next is
    in the network or named in `saved`, and all chance comes from `self.random` or from the global
    generators of torch, NumPy and Python.
    """

    #: Its settings are of this class, or of a subclass that it is registered with.
    settings_class: ClassVar[type[Settings]] = Settings
    #: The attributes that are saved with the run, on each rank. Each holds arrays, tensors,
    #: numbers and text, in any nesting of dicts, lists and tuples; or it has the methods
    #: `state_dict` and `load_state_dict`, as a torch module or optimiser does.
    saved: tuple[str, ...] = ()
    #: True if `collect` changes neither the network nor anything saved. A run that has to stop
    #: can then give a rollout up half way, and play it again when it resumes.
    can_replay_rollout: ClassVar[bool] = False
    #: False if it can train a network that has only a value.
    needs_policy: ClassVar[bool] = True
    #: True if it can train a network with a memory.
    carries_memory: ClassVar[bool] = False

    def __init__(self, network: Network, games: Games, settings: Any) -> None:
        if self.needs_policy and not network.has_policy:
            advice = "train it with the algorithm lookahead"
            raise InputError(f"{no_policy(settings.algorithm)}; {advice}")
        if network.memory_size and not self.carries_memory:
            raise no_memory(f"the algorithm {settings.algorithm}")
        #: The one that is trained, and saved in checkpoints.
        self.network = network
        #: The games to play.
        self.games = games
        #: The run's, of `settings_class`.
        self.settings = settings
        #: The network's.
        self.device = next(network.parameters()).device
        #: A NumPy generator, seeded anew for each `collect` and `update`, and on each rank.
        self.random = np.random.default_rng(settings.seed)
        #: How far schedules should have fallen, from 0 to 1. Always 0 with `schedule="constant"`.
        self.progress = 0.0
        self._uses_bfloat16 = settings.bfloat16 and is_quick_at_bfloat16(self.device)
        self._updater = Updater(
            settings.optimizer, network, settings.learning_rate, settings.schedule
        )
        self._logged: dict[str, list[Any]] = defaultdict(list)

    @abc.abstractmethod
    def collect(self) -> None:
        """Play `settings.rollout` steps with `self.games.step`. The network is in eval mode."""

    @abc.abstractmethod
    def update(self) -> Mapping[str, Any] | None:
        """Call `self.learn` with losses. May return figures, which are logged under train/."""

    @classmethod
    def memory_needed(cls, network: Network, settings: Any) -> int:
        """In bytes, roughly, beside the network's own. A run that would not fit is refused."""
        row = network.layout.size + len(network.rules.actions)
        return row * settings.games * settings.rollout

    def evaluation_agent(self) -> Agent:
        """The network as it stands, for the run's evaluations."""
        return NetworkAgent(self.network, "learner", best_move=True)

    def autocast(self) -> torch.autocast:
        """A context in which the network multiplies in bfloat16, if the settings allow it."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._uses_bfloat16)

    def infer(
        self, observations: NDArray[np.int8], masks: NDArray[np.int8]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's logits and values, as arrays. This is a `model` for `gumbel_search`."""
        with self.autocast():
            return infer(self.network, observations, masks)

    def learn(self, loss: torch.Tensor) -> None:
        """One step of the run's optimiser, with its learning rate's schedule and its clipping.

        Gradients are averaged over the ranks, so every rank must call this equally often.
        """
        self._updater.step(loss, self.progress)

    def log(self, **figures: torch.Tensor | float) -> None:
        """Each figure's mean over the iteration is logged under train/. It waits for no GPU."""
        for name, figure in figures.items():
            self._logged[name].append(torch.as_tensor(figure).detach())

    def from_all_ranks(self, value: Any) -> list[Any]:
        """Every rank's value, in order. Every rank must call this at the same point."""
        return distributed.gathered(value)
