"""Many games, stepped together in compiled code."""

import copy
import dataclasses
import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import (
    IllegalActionError,
    InputError,
    one_of,
    real_number,
    truth,
    whole_number,
)
from meeplezoo.core.forms import Form
from meeplezoo.core.game import Game
from meeplezoo.core.jit.batch_kernels import BatchKernels, batch_kernels_of, scale_rows
from meeplezoo.core.jit.buffer_pool import BufferPool
from meeplezoo.core.jit.threads import checked_threads
from meeplezoo.core.starts import Starts
from meeplezoo.core.state import RUNNING, TRUNCATED
from meeplezoo.core.step import Step
from meeplezoo.core.streams import checked_seed, derive_all, episode_seed
from meeplezoo.core.system.copying import OwnsArrays
from meeplezoo.core.system.limits import require_memory

ILLEGAL_MODES = ("raise", "forfeit")
MAX_GAMES = 10_000_000
_PICKING_LABEL = 1 << 40
# The rows of the flags that a step writes for each game.
_TERMINATED, _TRUNCATED, _ENDED = range(3)

Indices = NDArray[np.int64]


class Batch(OwnsArrays):
    """`num_games` games in which the caller decides for every seat. A game's `batch()` makes one.

    A method's `games` are indices of slots or a boolean mask, and by default all. An array of the
    wrong shape or type raises `InputError`, as does a batch that would not fit in memory.

    :param seed: of all the games that it will deal. Without one they are drawn at random.
    :param restart: a game that ends starts again in the same step. Otherwise it stays over,
        with an empty mask, and its action is ignored.
    :param illegal: "raise" refuses the whole step; "forfeit" ends that game as a loss.
    :param hints: append the game's engineered features to each observation.
    :param skip_forced: make every decision that has one legal answer, without asking.
    :param threads: None for every core, or OMP_NUM_THREADS. The games are the same on any number.
    :param planes: observations have the shape of the board.
    :param entities: observations are sets of things, with each action linked to those it touches.
    :param starts: positions that games begin from: anything that `Starts.load` takes.
    :param start_share: the share of games that do.
    :param scaled: a step's observations are float32, as `layout.scaled` gives them.
    """

    def __init__(
        self,
        setup: Setup,
        num_games: int,
        seed: int | None = None,
        *,
        restart: bool = True,
        illegal: str = "raise",
        hints: bool = False,
        skip_forced: bool = False,
        threads: int | None = None,
        planes: bool = False,
        entities: bool = False,
        starts: Any = None,
        start_share: float = 1.0,
        scaled: bool = False,
    ) -> None:
        self.setup = setup
        #: The game's `Rules`.
        self.rules = setup.rules
        #: The number of seats in each game.
        self.num_players = setup.num_players
        self.num_games = whole_number("the number of games", num_games, 1, MAX_GAMES)
        self.restart = truth("restart", restart)
        self.illegal = one_of("illegal mode", illegal, ILLEGAL_MODES)
        self.hints = truth("hints", hints)
        self.planes = truth("planes", planes)
        self.entities = truth("entities", entities)
        self.scaled = truth("scaled", scaled)
        self._form = Form.of(self)
        self.skip_forced = truth("skip_forced", skip_forced)
        self.threads = checked_threads(threads)
        #: The observation's named fields: a `Layout`, `Planes` or `Entities`.
        self.layout = self.rules.layout(*self._form)
        self.start_share = real_number("start_share", start_share, 0, 1)
        self.starts = None if starts is None else Starts.load(starts).fitted_to(setup)
        row = (
            2 * self.rules.state.itemsize
            + self.layout.size * (5 if scaled else 1)
            + len(self.rules.actions)
        )
        require_memory(self.num_games * row, f"a batch of {self.num_games:,} games")
        #: One row of bytes for each game, hidden parts included. Do not write to it.
        self.states = np.empty((self.num_games, self.rules.state.itemsize), np.uint8)
        self._finals = np.zeros_like(self.states)
        self._all = np.arange(self.num_games)
        self._observations = BufferPool((self.num_games, self.layout.size))
        self._floats = BufferPool((self.num_games * scaled, self.layout.size), np.float32)
        self._masks = BufferPool((self.num_games, len(self.rules.actions)))
        self.reseed(seed)
        self.deal()
        self._untouched = True
        # As in Gymnasium, the first reset draws a missing seed, so that copies differ.
        self._needs_seed = seed is None

    def __repr__(self) -> str:
        return f"<batch of {len(self):,} {self.rules.name} games for {self.num_players} players>"

    def __len__(self) -> int:
        return self.num_games

    @property
    def _kernels(self) -> BatchKernels:
        return batch_kernels_of(self.rules)

    def read(self, field: str) -> NDArray[Any]:
        """A copy of one field of every state, such as "player", "scores" or "seed"."""
        return self.states.view(self.rules.state)[:, 0][field].copy()

    @property
    def player(self) -> Indices:
        """(games): the seat that decides next."""
        return self.read("player").astype(np.int64)

    @property
    def is_over(self) -> NDArray[np.bool_]:
        """(games): true where a game has ended and has not restarted."""
        return self.read("status") != RUNNING

    def reset(self, seed: int | None = None, games: ArrayLike | None = None) -> Step:
        """Start new games: in every slot, or in the slots `games`.

        The first reset, and any with a seed, deals the first episode of that seed.
        """
        if seed is not None:
            if games is not None:
                raise InputError("a seed resets the whole batch; use deal() to seed some games")
            self.reseed(seed)
        if seed is not None or games is not None or not self._untouched or self._needs_seed:
            self.deal(games)
        self._untouched = False
        return self.current()

    def reseed(self, seed: int | None) -> None:
        """Let the games dealt from now on be the series of this seed."""
        self._seed = np.array([checked_seed(seed)], np.uint64)
        self._picking = derive_all(self._seed, _PICKING_LABEL) >> np.uint64(1)
        self._episodes = np.full(self.num_games, -1)
        self._needs_seed = False

    def current(self) -> Step:
        """The games as they stand, with no rewards."""
        status = self.read("status")
        ended = np.flatnonzero(status != RUNNING)
        observations, masks = self.observe()
        return Step(
            observation=self._handed_over(observations),
            action_mask=masks,
            player=self.player,
            terminated=(status != RUNNING) & (status != TRUNCATED),
            truncated=status == TRUNCATED,
            rewards=np.zeros((self.num_games, self.num_players), np.float32),
            ended=ended,
            final_states=self.states[ended],
            _setup=self.setup,
            _form=self._form,
        )

    def step(self, actions: ArrayLike) -> Step:
        """Make one action in every game. Returned arrays are never written to again.

        :param actions: (games) integers.
        :raises IllegalActionError: unless `illegal` is "forfeit". No game changes.
        """
        count = self.num_games
        checked = self._checked_actions(self._all, actions)
        self._untouched = False
        observations, masks = self._observations.take(), self._masks.take()
        players, endings = np.empty(count, np.int64), np.empty((3, count), np.bool_)
        rewards = np.zeros((count, self.num_players), np.float32)
        table = (
            self.states,
            self._finals,
            self.setup.blank,
            self._seed,
            self._episodes,
            self.restart,
            self.skip_forced,
        )
        results = (observations, masks, players, endings, rewards)
        self._kernels.step[self._form](self.threads, count, table, checked, results)
        ended = endings[_ENDED].nonzero()[0]
        if self.planes:
            observations = observations.reshape(count, *self.layout.shape)
        if self.starts is not None and self.restart and len(begun := self._use_starts(ended)):
            players[begun] = self.player[begun]
            observations[begun], masks[begun] = self.observe(begun)
        return Step(
            observation=self._handed_over(observations),
            action_mask=masks,
            player=players,
            terminated=endings[_TERMINATED],
            truncated=endings[_TRUNCATED],
            rewards=rewards,
            ended=ended,
            final_states=self._finals.take(ended, axis=0),
            _setup=self.setup,
            _form=self._form,
        )

    def _handed_over(self, observations: NDArray[np.int8]) -> NDArray[Any]:
        if not self.scaled:
            return observations
        floats, scale = self._floats.take(), self.layout.scale.ravel()
        scale_rows(self.threads, len(floats), observations.reshape(floats.shape), scale, floats)
        return floats.reshape(observations.shape)

    def play(self, actions: ArrayLike, games: ArrayLike | None = None) -> None:
        """Make one action in each of `games`, with no observation and no restart."""
        chosen = self._distinct(games)
        checked = self._checked_actions(chosen, actions)
        self._untouched = False
        self._kernels.play(
            self.threads, len(chosen), self.states, chosen, checked, self.skip_forced
        )

    def deal(self, games: ArrayLike | None = None, seeds: ArrayLike | None = None) -> None:
        """Start new games in some slots: their next episodes, or the games with these seeds."""
        chosen = self._distinct(games)
        if seeds is None:
            if self._needs_seed:
                self.reseed(None)
            self._episodes[chosen] += 1
            words = episode_seed(self._seed, chosen, self._episodes[chosen])
        else:
            words = _seed_words(seeds, len(chosen))
        self._untouched = False
        self._kernels.deal(self.threads, len(chosen), self.states, chosen, self.setup.blank, words)
        self._use_starts(chosen)

    def _use_starts(self, dealt: Indices) -> Indices:
        """Put starts in place of some games that were just dealt, and return which."""
        if self.starts is None:
            return dealt[:0]
        begins, states = self.starts.draw(self.read("seed")[dealt], self.start_share)
        self.states[dealt[begins]] = states
        return dealt[begins]

    def observe(
        self,
        games: ArrayLike | None = None,
        players: ArrayLike | None = None,
        hints: bool | None = None,
        planes: bool | None = None,
        entities: bool | None = None,
        out: tuple[NDArray[np.int8], NDArray[np.int8]] | None = None,
    ) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
        """Observations and masks of `games`, for `players` or else for the deciding seats.

        They have the batch's own form, unless `hints`, `planes` or `entities` is given.

        :param out: two int8 arrays of those shapes, to fill in place.
        """
        chosen = self._indices(games)
        seats = self.player[chosen] if players is None else self._seats(players, len(chosen))
        asked = hints, planes, entities
        form = self._form if asked == (None, None, None) else Form(*map(bool, asked))
        layout = self.rules.layout(*form)
        shapes = (len(chosen), *layout.shape), (len(chosen), len(self.rules.actions))
        seen, masks = _to_fill(out, shapes) if out else (np.empty(s, np.int8) for s in shapes)
        observe, flat = self._kernels.observe[form], seen.reshape(len(chosen), layout.size)
        observe(self.threads, len(chosen), self.states, chosen, seats, flat, masks)
        return seen, masks

    def returns(self) -> NDArray[np.float32]:
        """(games, seats): the rewards of the games that are over, and zero for the rest."""
        rewards = np.empty((self.num_games, self.num_players), np.float32)
        self._kernels.rewards(self.threads, self.num_games, self.states, rewards)
        return rewards

    def potentials(self) -> NDArray[np.float32]:
        """(games, seats): how far each seat's potential is above the mean of the others'."""
        own = np.empty((self.num_games, self.num_players), np.float32)
        self._kernels.potentials(self.threads, self.num_games, self.states, own)
        return relative(own)

    def leads(self) -> NDArray[np.float32]:
        """(games, seats): how far each seat's score is ahead of the mean of the others'."""
        scores = self.read("scores")[:, : self.num_players].astype(np.float32)
        return relative(scores * self.read("score_sign")[:, None])

    def random_actions(self) -> Indices:
        """A uniformly random legal action for each game, from a stream of its own."""
        actions = np.empty(self.num_games, np.int64)
        self._picking[0] += 1
        self._kernels.pick_at_random(
            self.threads, self.num_games, self.states, self._picking, actions
        )
        return actions

    def play_out(self) -> int:
        """Play every game to its end at random, and return how many decisions that took."""
        before = self.read("decisions").sum()
        self._untouched = False
        self._picking[0] += 1
        self._kernels.play_out(self.threads, self.num_games, self.states, self._picking)
        return int(self.read("decisions").sum() - before)

    def game(self, index: int) -> Game:
        """A copy of one game."""
        return Game(self.setup, self.states[self._index(index)].copy())

    def set_game(self, index: int, game: Game) -> None:
        """Put a copy of a game into one slot."""
        self._require_alike(game)
        self.states[self._index(index)] = game.state_bytes
        self._untouched = False

    def copy_games(self, source: "Batch", games: ArrayLike, to: ArrayLike | None = None) -> None:
        """Put the `games` of a batch, which may be this one, into the slots `to`, or into all.

        A game may be named many times. Its copies have the same hidden parts and future dice.
        """
        self._require_alike(source)
        rows, slots = source._indices(games), self._distinct(to)
        if len(rows) != len(slots):
            raise InputError(f"{len(rows)} games do not fit {len(slots)} slots")
        self.states[slots] = source.states.take(rows, axis=0)
        self._untouched = False

    def _require_alike(self, other: "Game | Batch") -> None:
        if other.rules is not self.rules or other.num_players != self.num_players:
            raise InputError(
                f"this batch holds {self.rules.name} for {self.num_players} players, "
                f"not {other.rules.name} for {other.num_players}"
            )

    def holding(self, states: NDArray[np.uint8]) -> "Batch":
        """For a search: a view of those states, which can be read and played but not stepped."""
        view = copy.copy(self)
        view.states, view.num_games, view._all = states, len(states), np.arange(len(states))
        return view

    def clone(self) -> "Batch":
        """A copy, which will also deal the same games."""
        shared = (self.setup, self.layout, self.starts)
        return copy.deepcopy(self, {id(part): part for part in shared})

    def resample(self, players: ArrayLike | None = None, seed: int | None = None) -> "Batch":
        """A determinization: a copy with all that `players` cannot see redrawn.

        By default they are the deciding seats. The games that the copy deals later are new too.
        """
        seats = self.player if players is None else self._seats(players, self.num_games)
        seeds = derive_all(checked_seed(seed), self._all)
        twin = self.clone()
        twin._untouched = False
        twin.reseed(int(derive_all(seeds[0], _PICKING_LABEL)[0]))
        self._kernels.resample(self.threads, self.num_games, twin.states, seats, seeds)
        return twin

    def _checked_actions(self, games: Indices, actions: ArrayLike) -> Indices:
        checked = _integers("actions", actions, len(games))
        if self.illegal == "raise" and (row := first_illegal(self, games, checked)) is not None:
            refusal = self.game(games[row]).refusal(int(checked[row]))
            raise IllegalActionError(f"game {games[row]}: {refusal}")
        return checked

    def _index(self, index: int) -> int:
        return whole_number("the index of a game", index, 0, self.num_games - 1)

    def _indices(self, games: ArrayLike | None) -> Indices:
        if games is None:
            return self._all
        chosen = np.asarray(games)
        if chosen.dtype == np.bool_ and chosen.shape == (self.num_games,):
            return np.flatnonzero(chosen)
        return _within("games", _integers("games", chosen, chosen.size), self.num_games)

    def _distinct(self, games: ArrayLike | None) -> Indices:
        chosen = self._indices(games)
        if games is not None and len(chosen) > 1 and np.bincount(chosen).max() > 1:
            raise InputError("games must not name a game twice")
        return chosen

    def _seats(self, players: ArrayLike, count: int) -> Indices:
        seats = np.full(count, players) if np.ndim(players) == 0 else players
        return _within("players", _integers("players", seats, count), self.num_players)


def batch_of_one(game: Game) -> Batch:
    batch = Batch(game.setup, 1, 0, restart=False, threads=1)
    batch.set_game(0, game)
    return batch


def as_version(batch: Batch, rules: Rules) -> Batch:
    """The same games, not a copy, under another version whose state is laid out alike."""
    if rules.name == batch.rules.name:
        return batch
    require_same_game(batch, rules)
    twin = copy.copy(batch)
    twin.rules, twin.setup = rules, dataclasses.replace(batch.setup, rules=rules)
    return twin


def require_same_game(batch: Batch, rules: Rules) -> None:
    """Compiled code would read another game's bytes without a word."""
    if not rules.is_version_of(batch.rules.name):
        raise InputError(f"this agent plays {rules.name}, not {batch.rules.name}")


def first_illegal(batch: Batch, games: Indices, actions: Indices) -> int | None:
    """The first index at which an action is not legal in a running game."""
    flags = np.zeros(len(games), np.bool_)
    batch._kernels.flag_illegal(batch.threads, len(games), batch.states, games, actions, flags)
    return int(flags.argmax()) if np.count_nonzero(flags) else None


def relative(values: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each seat's value less the mean of the other seats', along the last axis."""
    return values @ _less_the_others(values.shape[-1])


@functools.cache
def _less_the_others(seats: int) -> NDArray[np.float32]:
    return ((seats * np.eye(seats) - 1) / (seats - 1)).astype(np.float32)


def _integers(name: str, values: ArrayLike, count: int) -> Indices:
    array = np.asarray(values)
    if array.shape != (count,) or (count and array.dtype.kind not in "iu"):
        raise InputError(
            f"{name} must be a vector of {count} integers, not {array.dtype} of shape {array.shape}"
        )
    return array.astype(np.int64)


def _to_fill(arrays: Any, shapes: tuple[tuple[int, ...], ...]) -> Any:
    """Compiled code would write past the end of a smaller one."""
    found = [(a.shape, a.dtype, a.flags.c_contiguous, a.flags.writeable) for a in arrays]
    if found != [(shape, np.int8, True, True) for shape in shapes]:
        raise InputError(f"out must be two contiguous int8 arrays, of {shapes[0]} and {shapes[1]}")
    return arrays


def _within(name: str, values: Indices, limit: int) -> Indices:
    if len(values) and values.view(np.uint64).max() >= limit:
        raise InputError(f"{name} must be from 0 to {limit - 1}")
    return values


def _seed_words(seeds: Any, count: int) -> NDArray[np.uint64]:
    if np.ndim(seeds) != 1 or len(seeds) != count:
        raise InputError(f"seeds must be a vector of {count} integers")
    if isinstance(seeds, np.ndarray) and seeds.dtype == np.uint64:
        return seeds.copy()
    return np.array([checked_seed(seed) for seed in seeds], np.uint64)
