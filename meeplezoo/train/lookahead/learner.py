"""Plays by lookahead, and fits the value network to what the lookahead found."""

import itertools

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.errors import InputError
from meeplezoo.core.streams import derive_all
from meeplezoo.models.general_network import GeneralNetwork
from meeplezoo.models.networks import Network
from meeplezoo.models.value_inputs import always
from meeplezoo.models.value_network import ValueNetwork
from meeplezoo.train import distributed
from meeplezoo.train.algorithm import OnStep
from meeplezoo.train.clock import ACTING, SHUFFLING, Clock
from meeplezoo.train.lookahead.rules_alone import DISCOUNT_PER_TURN, RandomPlay, squared_leads
from meeplezoo.train.lookahead.targets import lambda_returns
from meeplezoo.train.optimizers import Updater
from meeplezoo.train.self_play import SelfPlay, Table
from meeplezoo.train.settings import Settings

# Errors are so small that their gradients would otherwise drown in Adam's epsilon.
_LOSS_SCALE = 100.0
_TASTE_LABEL = 30


class LookaheadTD:
    """Arrays are (steps, games, ...). A value is NaN where the position is not settled."""

    def __init__(self, network: Network, games: SelfPlay, settings: Settings) -> None:
        if not isinstance(network, ValueNetwork):
            raise InputError(
                f"the algorithm lookahead trains the networks value and general, not {network.kind}"
            )
        self.network, self.games, self.settings = network, games, settings
        self.updater = Updater(
            settings.optimizer, network, settings.learning_rate, settings.schedule
        )
        shape, seats = (settings.rollout, len(games)), games.most_seats
        views = 1 if network.lookahead.zero_sum else seats
        self._inputs = np.zeros((*shape, views, network.evaluator.record.itemsize), np.uint8)
        self._players, self._ended = np.empty(shape, np.int64), np.empty(shape, np.bool_)
        self._own_seats = np.zeros((*shape, seats), np.bool_)
        #: Each seat's value before the step, and where it ended a game, after it.
        self._values, self._finals = (np.empty((*shape, seats), np.float32) for _ in range(2))
        #: The deciding seat's value by lookahead, where that is the learner.
        self._found = np.empty(shape, np.float32)
        #: Where a seat's taste made it play another move.
        self._strays = np.empty(shape, np.bool_)
        self._begins_turn = np.empty(shape, np.bool_)
        self._final_leads: list[float] = []
        if network.lookahead.is_settled is always:
            for table in games.tables:  # Search asks for the values of forced positions too.
                table.batch.skip_forced = False
        #: Only for the network `general`.
        self._random_play: RandomPlay | None = None
        if isinstance(network, GeneralNetwork):
            setups = [table.batch.setup for table in games.tables]
            self._random_play = RandomPlay.of(setups)
            network.augment_for(setups)
            if not network.games:
                leads = self._random_play.squared_leads
                network.count_games(len(leads), float(leads.sum()))
        self._compile()

    def _compile(self) -> None:
        """Off the clock."""
        player, table = LookaheadAgent(self.network, "learner", 1), self.games.tables[0]
        player.warm_up(table.batch.game(0))
        self._describe(table, 0, player)
        records = self._inputs.view(self.network.evaluator.record).ravel()
        batch = self.network.batch_of(records, np.arange(0), np.random.default_rng(0))
        self.network.values(batch).sum().mul(0).backward()

    @staticmethod
    def bytes_needed(network: Network, settings: Settings) -> int:
        if not isinstance(network, ValueNetwork):
            return 0
        views = 1 if network.lookahead.zero_sum else network.rules.state["scores"].shape[0]
        records = settings.games * settings.rollout * views
        minibatch = min(settings.minibatch, records) * network.lookahead.inputs.itemsize
        return 2 * (records * network.evaluator.record.itemsize + minibatch)

    def agent(self) -> Agent:
        return LookaheadAgent(self.network, "learner", 1)

    def collect(self, clock: Clock, on_step: OnStep) -> bool:
        random, settings = clock.random(ACTING), self.settings
        player = LookaheadAgent(self.network, "learner", 1)
        player.search = player.search._replace(samples=1)  # Many games average the guesses.
        exploration = settings.exploration * (1 - clock.annealed)
        for array in (self._values, self._finals, self._found):
            array.fill(np.nan)
        self._strays.fill(False)
        self._final_leads = []
        for step in range(settings.rollout):
            actions = np.zeros(len(self.games), np.int64)
            rewards = np.zeros((len(self.games), self.games.most_seats), np.float32)
            for table in self.games.tables:
                batch, part = table.batch, table.part
                self._describe(table, step, player)
                own = np.flatnonzero(table.learner_seats[np.arange(len(batch)), batch.player])
                noise = random.integers(0, 2**64, len(own), np.uint64)
                values, _ = player.action_values(batch, own, noise)
                self._found[step, part][own] = values.max(axis=1)
                if self._random_play:
                    values = self._random_play.explored(values, clock.annealed, random)
                best = values.argmax(axis=1)
                chosen = _by_taste(values, batch, own, exploration) if exploration else best
                self._strays[step, part][own], actions[part][own] = chosen != best, chosen
                table.play(actions[part])
                self._ended[step, part] = batch.is_over
                if len(ended := np.flatnonzero(batch.is_over)):
                    rewards[part, : batch.num_players] = batch.returns()
                    outputs = np.empty_like(self._inputs[step, part]), self._finals[step, part]
                    player.position_values(batch, ended, *outputs)
                    self._final_leads += squared_leads(batch, ended).tolist()
            report = {"players": self._players[step], "actions": actions, "seat_rewards": rewards}
            if not on_step(report | {"episodes": self.games.restart()}):
                return False
        return True

    def _describe(self, table: Table, step: int, player: LookaheadAgent) -> None:
        batch, part = table.batch, table.part
        self._players[step, part] = batch.player
        self._own_seats[step, part, : batch.num_players] = table.learner_seats
        outputs = self._inputs[step, part], self._values[step, part]
        player.position_values(batch, np.arange(len(batch)), *outputs)
        self._begins_turn[step, part] = batch.player != batch.read("last_player")

    def update(self, clock: Clock) -> dict[str, float]:
        settings, random, game = self.settings, clock.random(SHUFFLING), self.network.lookahead
        records = self._inputs.view(self.network.evaluator.record)[..., 0]
        discounts = None
        if self._random_play and self._random_play.can_stall:
            discounts = np.where(self._begins_turn, DISCOUNT_PER_TURN, 1)
        targets = lambda_returns(
            self._values,
            self._found,
            self._finals,
            self._players,
            self._ended,
            settings.td_lambda * ~self._strays,
            game.zero_sum or (self._random_play is not None and self.games.most_seats == 2),
            discounts,
            records["estimate"],
        )
        if game.zero_sum:
            targets = np.take_along_axis(targets, self._players[..., None], 2)
        else:
            targets[~self._own_seats] = np.nan
        targets, records = targets.ravel(), records.ravel()
        usable, device = np.flatnonzero(np.isfinite(targets)), self.network.output.device
        # Every rank takes as many steps, however many positions it has.
        count = max(1, round(max(distributed.gathered(len(usable))) / settings.minibatch))
        losses = []
        for _ in range(settings.epochs):
            for rows in np.array_split(random.permutation(usable), count):
                values = self.network.values(self.network.batch_of(records, rows, random))
                errors = values - torch.from_numpy(targets[rows]).to(device)
                loss = errors.square().sum() / max(1, len(rows))
                self.updater.step(loss * _LOSS_SCALE, clock.annealed)
                losses.append(loss.detach())
        if isinstance(self.network, GeneralNetwork):
            leads = list(itertools.chain(*distributed.gathered(self._final_leads)))
            self.network.count_games(len(leads), sum(leads))
        return dict.fromkeys(("loss", "value_loss"), torch.stack(losses).mean().item())


def _by_taste(values: NDArray[np.float32], batch: Batch, games: Indices, size: float) -> Indices:
    """Each seat has a random bonus for each action, and keeps it for the whole game.

    So it tries whole strategies, which a fresh draw at each move would never carry through.
    """
    rows, actions = np.nonzero(np.isfinite(values))
    seats = derive_all(batch.read("seed")[games], _TASTE_LABEL + batch.player[games])
    tasted = values.copy()
    tasted[rows, actions] -= size * np.log((derive_all(seats[rows], actions) + 1.0) / 2.0**64)
    return tasted.argmax(axis=1)
