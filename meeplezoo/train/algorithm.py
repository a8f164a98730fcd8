"""The base class of a training algorithm."""

import abc
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents.network import infer
from meeplezoo.models.devices import is_quick_at_bfloat16
from meeplezoo.models.networks import Network
from meeplezoo.train.games import Games
from meeplezoo.train.optimizers import Updater

#: Called after each step of all the games, with what callbacks may read. False stops the rollout.
OnStep = Callable[[dict[str, Any]], bool]


class Algorithm(abc.ABC):
    """A run calls `collect` and `update` in turn, until its budget is spent.

    A resumed run is the same as an unbroken one if all that an iteration passes on to the next is
    in the network or named in `saved`, and all chance comes from `self.random` or from the global
    generators of torch, NumPy and Python.
    """

    #: The attributes that are saved with the run, on each rank. Each holds arrays, tensors,
    #: numbers and text, in any nesting of dicts, lists and tuples; or it has the methods
    #: `state_dict` and `load_state_dict`, as a torch module or optimiser does.
    saved: ClassVar[tuple[str, ...]] = ()

    def __init__(self, network: Network, games: Games, settings: Any) -> None:
        self.network = network
        self.games = games
        #: Of the class that the algorithm was registered with.
        self.settings = settings
        self.device = next(network.parameters()).device
        #: Seeded anew for each call of `collect` and `update`, and differently on each rank.
        self.random = np.random.default_rng(settings.seed)
        #: How far schedules should have fallen, from 0 to 1. Always 0 with `schedule="constant"`.
        self.progress = 0.0
        self._uses_bfloat16 = settings.bfloat16 and is_quick_at_bfloat16(self.device)
        self._updater = Updater(
            settings.optimizer, network, settings.learning_rate, settings.schedule
        )

    @abc.abstractmethod
    def collect(self) -> None:
        """Play `settings.rollout` steps with `self.games.step`. The network is in eval mode."""

    @abc.abstractmethod
    def update(self) -> Mapping[str, Any] | None:
        """Call `self.learn` with losses. May return figures, which are logged under train/."""

    def infer(
        self, observations: NDArray[np.int8], masks: NDArray[np.int8]
    ) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The network's logits and values, as arrays. This is a `model` for `gumbel_search`."""
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._uses_bfloat16):
            return infer(self.network, observations, masks)

    def learn(self, loss: torch.Tensor) -> None:
        """One step of the run's optimiser, with its learning rate's schedule and its clipping.

        Gradients are averaged over the ranks, so every rank must call this equally often.
        """
        self._updater.step(loss, self.progress)
