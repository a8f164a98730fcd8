"""What the training loop asks of an algorithm."""

from collections.abc import Callable
from typing import Any, Protocol

from meeplezoo.agents.base import Agent
from meeplezoo.models.networks import Network
from meeplezoo.train.clock import Clock
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.train.settings import Settings

#: Called after each step of all the games, with what callbacks may read. False stops the rollout.
OnStep = Callable[[dict[str, Any]], bool]


class Algorithm(Protocol):
    """Its own settings are the fields of `Settings` that name it.

    From one iteration to the next it may keep nothing but the network, the updater and the games,
    and it takes all its chance from the clock. Then a resumed run is the same as an unbroken one.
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
