"""The two kinds of network that `lookahead` trains: our compiled ones, and any torch network."""

import contextlib
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.agents.search.beam import BeamAgent
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.contract import Setup
from meeplezoo.models.networks import Network
from meeplezoo.models.value.general_network import GeneralNetwork
from meeplezoo.models.value.inputs import always
from meeplezoo.models.value.network import ValueNetwork
from meeplezoo.models.value.sparse import SparseBatch, mean_inputs
from meeplezoo.train.random_play import RandomPlay

_VALUE_OF_A_USUAL_LEAD = 0.25
_ROWS_FOR_A_MEAN = 512


class CompiledValues:
    """A record holds what the network needs to value one seat's view of a position again."""

    def __init__(self, network: ValueNetwork) -> None:
        self._network = network
        self._minibatch: SparseBatch | None = None
        self.record: np.dtype[Any] = network.evaluator.record
        #: Whether only the deciding seat's view is recorded, and learned from.
        self.values_one_seat = network.lookahead.zero_sum
        self.values_forced_positions = network.lookahead.is_settled is always

    def prepare(self, setups: list[Setup]) -> RandomPlay | None:
        """Without a hand-written `Lookahead`, random games set the pace and the scale."""
        if not isinstance(network := self._network, GeneralNetwork):
            return None
        random_play = RandomPlay.of(setups)
        network.augment_for(setups)
        if not network.games:
            leads = random_play.squared_leads
            network.count_games(len(leads), float(leads.sum()))
        return random_play

    def agent(self, for_training: bool = False) -> Any:
        agent = LookaheadAgent(self._network, "learner", 1)
        if for_training:  # Many games average the guesses.
            agent.search = agent.search._replace(samples=1)
        return agent

    def describe(self, agent: Any, batch: Batch, games: Indices, records: Any, values: Any) -> None:
        """Write each seat's value of those games, and its record where the game goes on."""
        agent.position_values(batch, games, records, values)

    def estimates(self, records: NDArray[Any]) -> NDArray[np.float32]:
        """(steps, games, seats): the part of each value that is not the network's."""
        return records["estimate"]

    def values(self, records: NDArray[Any], rows: Indices, random: Any) -> torch.Tensor:
        """Their gradient must be taken before the next call."""
        self._minibatch = self._network.batch_of(records, rows, random, self._minibatch)
        return self._network.values(self._minibatch)

    def centred(
        self, records: NDArray[Any], rows: Indices, random: Any, from_all_ranks: Any
    ) -> contextlib.AbstractContextManager[None]:
        """A context in which `general` learns about the mean inputs of those rows."""
        if not isinstance(network := self._network, GeneralNetwork):
            return contextlib.nullcontext()
        some = network.batch_of(records, random.permutation(rows)[:_ROWS_FOR_A_MEAN], random)
        means = mean_inputs(some, len(network.whole), len(network.part))
        return network.centred(np.mean(from_all_ranks(means), 0))

    def after_step(self) -> None:
        if isinstance(self._network, GeneralNetwork):
            self._network.keep_units_alive()

    def count_games(self, squared_leads: list[list[float]]) -> None:
        if isinstance(self._network, GeneralNetwork):
            leads = list(itertools.chain(*squared_leads))
            self._network.count_games(len(leads), sum(leads))


class TorchValues:
    """As `CompiledValues`. The network's value is trained, and its logits are ignored."""

    values_one_seat = values_forced_positions = True

    def __init__(self, network: Network, autocast: Callable[[], Any]) -> None:
        self._network, self._autocast = network, autocast
        seen, legal = (network.layout.size,), (len(network.rules.actions),)
        fields = [("seen", np.int8, seen), ("mask", np.bool_, legal), ("estimate", np.float32)]
        fields.append(("estimates", np.float32, network.rules.state["scores"].shape))
        self.record: np.dtype[Any] = np.dtype(fields, align=True)

    def prepare(self, setups: list[Setup]) -> RandomPlay:
        random_play = RandomPlay.of(setups)
        usual_lead = math.sqrt(random_play.squared_leads.mean())
        self._network.lead_weight = _VALUE_OF_A_USUAL_LEAD / max(1.0, usual_lead)
        return random_play

    def agent(self, for_training: bool = False) -> Any:
        return BeamAgent(self._network, "learner", 1, self._autocast)

    def describe(self, agent: Any, batch: Batch, games: Indices, records: Any, values: Any) -> None:
        own, kept = batch.holding(batch.states[games]), records.view(self.record)[:, 0, 0]
        estimates, seats = agent.estimates(own), slice(batch.num_players)
        values[games, seats], kept["estimates"][games, seats] = agent.values(own), estimates
        kept["estimate"][games] = estimates[np.arange(len(own)), own.player]
        kept["seen"][games], kept["mask"][games] = own.observe()

    def estimates(self, records: NDArray[Any]) -> NDArray[np.float32]:
        return records["estimates"][:, :, 0]

    def values(self, records: NDArray[Any], rows: Indices, random: Any) -> torch.Tensor:
        device = next(self._network.parameters()).device
        estimates, observations, masks = (
            torch.from_numpy(records[name][rows]).to(device, non_blocking=True)
            for name in ("estimate", "seen", "mask")
        )
        with self._autocast():
            return estimates + self._network(observations, masks)[1].float()

    def centred(self, *_: Any) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def after_step(self) -> None:
        """Its weights are the optimiser's alone."""

    def count_games(self, squared_leads: list[list[float]]) -> None:
        """Its scale stays that of random play."""


def values_of(
    network: Network, autocast: Callable[[], Any] = contextlib.nullcontext
) -> CompiledValues | TorchValues:
    if isinstance(network, ValueNetwork):
        return CompiledValues(network)
    return TorchValues(network, autocast)
