"""Plays by lookahead, and fits the value network to what the lookahead found."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from meeplezoo.agents import Agent
from meeplezoo.core.batch import Batch, Indices
from meeplezoo.core.streams import derive_all
from meeplezoo.models import Network
from meeplezoo.train import Algorithm, Games
from meeplezoo.train.algorithms.lookahead.detour import Detour, without
from meeplezoo.train.algorithms.lookahead.settings import LookaheadSettings
from meeplezoo.train.algorithms.lookahead.targets import lambda_returns
from meeplezoo.train.algorithms.lookahead.values import values_of
from meeplezoo.train.random_play import (
    DISCOUNT_PER_ROUND,
    squared_leads,
)

# Errors are so small that their gradients would otherwise drown in Adam's epsilon.
_LOSS_SCALE = 100.0
_TASTE_LABEL = 30
_SHARE_OF_IDLE_VIEWS = 0.25


class LookaheadTD(Algorithm):
    """Arrays are (steps, games, ...). A value is NaN where the position is not settled."""

    settings_class = LookaheadSettings
    settings: LookaheadSettings
    can_replay_rollout = True
    needs_policy = False

    def __init__(self, network: Network, games: Games, settings: LookaheadSettings) -> None:
        super().__init__(network, games, settings)
        self._network = values_of(network, self.autocast)
        shape, seats = (settings.rollout, len(games)), games.seats
        views = 1 if self._network.values_one_seat else seats
        self._inputs = np.zeros((*shape, views, self._network.record.itemsize), np.uint8)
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
        #: What each action added to its seat's lead in the rollout.
        self._points = np.zeros(len(network.rules.actions))
        self.detour = Detour(len(self._points), settings.detour)
        if settings.detour:
            self.saved = ("detour",)
        if self._network.values_forced_positions:
            for batch in games.batches:
                batch.skip_forced = False
        self._random_play = self._network.prepare([batch.setup for batch in games.batches])
        self._compile()

    def _compile(self) -> None:
        """Off the clock."""
        player = self.evaluation_agent()
        player.choose(self.games.batches[0].game(0), 0)
        self._describe(0, player)
        records = self._inputs.view(self._network.record).ravel()
        self._network.values(records, np.arange(1), self.random).sum().mul(0).backward()

    @classmethod
    def memory_needed(cls, network: Network, settings: LookaheadSettings) -> int:
        values = values_of(network)
        views = 1 if values.values_one_seat else network.rules.state["scores"].shape[0]
        return 2 * settings.games * settings.rollout * views * values.record.itemsize

    def evaluation_agent(self) -> Agent:
        return self._network.agent()

    def collect(self) -> None:
        player = self._network.agent(for_training=True)
        for array in (self._values, self._finals, self._found):
            array.fill(np.nan)
        self._strays.fill(False)
        self._points.fill(0)
        self._final_leads = []
        for step in range(self.settings.rollout):
            self._describe(step, player)
            self._ended[step] = self._play(self._choose(step, player))
            for final, part in zip(self.games.finals, self.games.parts, strict=True):
                if len(ended := np.flatnonzero(self._ended[step, part])):
                    outputs = np.empty_like(self._inputs[step, part]), self._finals[step, part]
                    self._network.describe(player, final, ended, *outputs)
                    self._final_leads += squared_leads(final, ended).tolist()

    def _play(self, actions: Indices) -> NDArray[np.bool_]:
        """Returns where a game ended."""
        if not self.detour.is_counting(self.progress):
            return self.games.step(actions).ended
        before = np.concatenate(
            [b.leads()[np.arange(len(b)), b.player] for b in self.games.batches]
        )
        made = self.games.step(actions)
        gains = made.leads[np.arange(len(actions)), made.players] - before
        self._points += np.bincount(made.actions, made.own * gains.clip(0), len(self._points))
        return made.ended

    def _describe(self, step: int, player: Any) -> None:
        self._players[step], self._own_seats[step] = self.games.players, self.games.own_seats
        for batch, part in zip(self.games.batches, self.games.parts, strict=True):
            outputs = self._inputs[step, part], self._values[step, part]
            self._network.describe(player, batch, np.arange(len(batch)), *outputs)
            self._begins_turn[step, part] = batch.player != batch.read("last_player")

    def _choose(self, step: int, player: Any) -> Indices:
        exploration = self.settings.exploration * (1 - self.progress)
        forbidden = self.detour.forbidden(self.progress)
        actions = np.zeros(len(self.games), np.int64)
        is_own = self._own_seats[step, np.arange(len(actions)), self._players[step]]
        for batch, part in zip(self.games.batches, self.games.parts, strict=True):
            own = np.flatnonzero(is_own[part])
            noise = self.random.integers(0, 2**64, len(own), np.uint64)
            legal, _ = player.action_values(batch, own, noise)
            values = without(legal, forbidden)
            self._found[step, part][own] = values.max(axis=1)
            if self._random_play:
                values = self._random_play.explored(values, legal, self.progress, self.random)
            best = values.argmax(axis=1)
            chosen = _by_taste(values, batch, own, exploration) if exploration else best
            self._strays[step, part][own], actions[part][own] = chosen != best, chosen
        return actions

    def update(self) -> None:
        settings, one_seat = self.settings, self._network.values_one_seat
        records = self._inputs.view(self._network.record)[..., 0]
        discounts = None
        if self._random_play and self._random_play.can_stall:
            seats = np.concatenate([np.full(len(b), b.num_players) for b in self.games.batches])
            discounts = DISCOUNT_PER_ROUND ** (self._begins_turn / seats)
        targets = lambda_returns(
            self._values,
            self._found,
            self._finals,
            self._players,
            self._ended,
            settings.td_lambda * ~self._strays,
            self.games.seats == 2 and (one_seat or self._random_play is not None),
            discounts,
            self._network.estimates(records)[..., : self.games.seats],
        )
        if one_seat:
            targets = np.take_along_axis(targets, self._players[..., None], 2)
        else:
            targets[~self._own_seats] = np.nan
            if self._random_play:
                targets[self._idle_views()] = np.nan
        self._fit(records.ravel(), targets.ravel())
        self._network.count_games(self.from_all_ranks(self._final_leads))
        if self.detour.is_counting(self.progress):
            self.detour.count(np.sum(self.from_all_ranks(self._points), 0), self.progress)

    def _idle_views(self) -> NDArray[np.bool_]:
        """Most of those of seats that wait in the middle of another's turn. They are much alike."""
        waits = self._players[..., None] != np.arange(self.games.seats)
        is_spared = self.random.random(waits.shape) >= _SHARE_OF_IDLE_VIEWS
        return waits & ~self._begins_turn[..., None] & is_spared

    def _fit(self, records: NDArray[Any], targets: NDArray[np.float32]) -> None:
        settings, random = self.settings, self.random
        usable = np.flatnonzero(np.isfinite(targets))
        # Every rank takes as many steps, however many positions it has.
        count = max(1, round(max(self.from_all_ranks(len(usable))) / settings.minibatch))
        with self._network.centred(records, usable, random, self.from_all_ranks):
            for _ in range(settings.epochs):
                for rows in np.array_split(random.permutation(usable), count):
                    values = self._network.values(records, rows, random)
                    errors = values - torch.from_numpy(targets[rows]).to(self.device)
                    loss = errors.square().sum() / max(1, len(rows))
                    self.learn(loss * _LOSS_SCALE)
                    self._network.after_step()
                    self.log(loss=loss, value_loss=loss)


def _by_taste(values: NDArray[np.float32], batch: Batch, games: Indices, size: float) -> Indices:
    """Each seat has a random bonus for each action, and keeps it for the whole game.

    So it tries whole strategies, which a fresh draw at each move would never carry through.
    """
    rows, actions = np.nonzero(np.isfinite(values))
    seats = derive_all(batch.read("seed")[games], _TASTE_LABEL + batch.player[games])
    tasted = values.copy()
    tasted[rows, actions] -= size * np.log((derive_all(seats[rows], actions) + 1.0) / 2.0**64)
    return tasted.argmax(axis=1)
