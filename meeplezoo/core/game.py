"""One game in progress."""

import math
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import (
    IllegalActionError,
    NotAnActionError,
    is_integer,
    shown,
    whole_number,
)
from meeplezoo.core.jit.game_kernels import REFUSED, game_kernels_of
from meeplezoo.core.positions import read_back, read_position, version_of, write_position
from meeplezoo.core.spelling import actions_spelled
from meeplezoo.core.state import RUNNING, TRUNCATED, State
from meeplezoo.core.streams import checked_seed
from meeplezoo.core.system.copying import writable

_LEGAL_ACTIONS_NAMED = 60


class Observation(TypedDict):
    observation: NDArray[np.int8]
    action_mask: NDArray[np.int8]


class Game:
    """One game, which can be played, copied, drawn and saved. `new_game` makes one.

    A `player` is a seat, counted from 0. One that the game lacks raises `InputError`.
    """

    def __init__(self, setup: Setup, state_bytes: NDArray[np.uint8]) -> None:
        self.setup = setup
        self.rules = setup.rules
        #: The number of seats.
        self.num_players = setup.num_players
        self.state_bytes: NDArray[np.uint8] = writable(state_bytes)
        self._kernels = game_kernels_of(self.rules)
        # Reading a byte is many times faster than reading a field of a NumPy record.
        self._bytes = self.state_bytes.data
        fields: Any = self.rules.state.fields
        self._player_at, self._status_at = fields["player"][1], fields["status"][1]

    @classmethod
    def new(cls, setup: Setup, seed: int | None = None) -> "Game":
        game = cls(setup, np.empty_like(setup.blank))
        game._kernels.deal(game.state_bytes, setup.blank, np.uint64(checked_seed(seed)))
        return game

    @classmethod
    def from_position(cls, rules: Rules, position: Any) -> "Game":
        """A position of another version of the game goes on as that version."""
        return cls(*read_position(version_of(rules, position), position))

    def __reduce__(self) -> tuple[Any, ...]:
        return Game, (self.setup, self.state_bytes.copy())

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        standing = "over" if self.is_over else f"seat {self.player} to decide"
        return f"<{self.rules.name} game, {standing}>"

    @property
    def state(self) -> State:
        """The record that the rules run on, hidden parts included. Do not write to it."""
        return self.rules.record(self.state_bytes)

    @property
    def player(self) -> int:
        """The seat that decides next."""
        return self._bytes[self._player_at]

    @property
    def is_over(self) -> bool:
        """True after any end: by the rules, by truncation or by a forfeit."""
        return self._bytes[self._status_at] != RUNNING

    @property
    def is_truncated(self) -> bool:
        """True if it ended at a limit such as `max_rounds`, with no winner."""
        return self._bytes[self._status_at] == TRUNCATED

    @property
    def seed(self) -> int:
        """The seed that it was dealt from."""
        return int(self.state.seed)

    def scores(self) -> list[int]:
        """Each seat's score so far."""
        return self.state.scores[: self.num_players].tolist()

    def returns(self) -> list[float]:
        """Each seat's reward for the whole game: all zero until it is over."""
        return [self._kernels.reward(self.state_bytes, seat) for seat in range(self.num_players)]

    def potential(self, player: int) -> float:
        """How well a seat stands, for reward shaping."""
        return self._kernels.potential(self.state_bytes, self._seat(player))

    def legal_actions(self) -> list[int]:
        """The numbers of the deciding seat's legal actions, lowest first."""
        flags = np.unpackbits(self.state.legal.astype("<i8").view(np.uint8), bitorder="little")
        return np.flatnonzero(flags).tolist()

    def describe(self, action: int) -> str:
        """An action's text, which `play` takes too."""
        return self.rules.actions[whole_number("action", action, 0, len(self.rules.actions) - 1)]

    def play(self, action: int | str) -> None:
        """Make an action, given as its number or its text.

        :raises IllegalActionError: if it is not legal. The game does not change.
        """
        number = action if type(action) is int else self._number(action)
        if (
            number is None
            or not 0 <= number < len(self.rules.actions)
            or (self._kernels.play(self.state_bytes, number) == REFUSED)
        ):
            raise self.refusal(action)

    def forfeit(self) -> None:
        """End the game as a loss for the deciding seat."""
        if self.is_over:
            raise IllegalActionError("the game is over and cannot be forfeited")
        self._kernels.forfeit(self.state_bytes)

    def observe(
        self, player: int, hints: bool = False, planes: bool = False, entities: bool = False
    ) -> Observation:
        """That seat's int8 `observation` and `action_mask`, as `GameEnv.observe` gives them."""
        layout = self.rules.layout(hints, planes, entities)
        observation = np.empty(layout.size, np.int8)
        mask = np.empty(len(self.rules.actions), np.int8)
        self._kernels.observe[hints, planes, entities](
            self.state_bytes, self._seat(player), observation, mask
        )
        if planes:
            observation = observation.reshape(layout.shape)
        return {"observation": observation, "action_mask": mask}

    def full_state(self) -> NDArray[np.int8]:
        """Seat 0's observation, followed by all that it does not show."""
        secrets = np.zeros(self.rules.secrets[0].size if self.rules.secrets else 0, np.int8)
        self._kernels.reveal(self.state_bytes, secrets)
        return np.concatenate([self.observe(0)["observation"], secrets])

    def clone(self) -> "Game":
        """A copy, with the same hidden parts and future dice."""
        return Game(self.setup, self.state_bytes.copy())

    def after(self, action: int | str) -> "Game":
        """A copy in which the action has been made."""
        copy = self.clone()
        copy.play(action)
        return copy

    def resample(self, player: int, seed: int | None = None) -> "Game":
        """A determinization: a copy with all that `player` cannot see, dice too, drawn afresh."""
        copy = self.clone()
        self._kernels.resample(copy.state_bytes, self._seat(player), np.uint64(checked_seed(seed)))
        return copy

    def position(self) -> dict[str, Any]:
        """This moment as a dict, ready for JSON and for `from_position`."""
        position = write_position(self.rules, self.state)
        if not self.rules.is_ours:  # Nothing is written that cannot be read.
            read_back(self.rules, position)
        return position

    def text(self, player: int | None = None) -> str:
        """The position in words: all of it, or what one seat sees."""
        return self.rules.as_text(self.state, None if player is None else self._seat(player))

    def svg(self, player: int | None = None) -> str:
        """The position as a picture: all of it, or what one seat sees."""
        return self.rules.view().draw(self.state, None if player is None else self._seat(player))

    def _repr_svg_(self) -> str | None:
        return self.svg() if self.rules.looks else None

    def refusal(self, action: object) -> IllegalActionError:
        """The error that says why `action` cannot be played."""
        number, names = self._number(action), self.rules.actions
        if number is None:
            return NotAnActionError(f"an action is an integer or its text, not {shown(action)}")
        named = f"{number} ({names[number]})" if 0 <= number < len(names) else shown(action)
        if self.is_over:
            return IllegalActionError(f"illegal action {named}: the game is over")
        legal = [f"{number} ({names[number]})" for number in self.legal_actions()]
        if (more := len(legal) - _LEGAL_ACTIONS_NAMED) > 0:
            legal[_LEGAL_ACTIONS_NAMED:] = [f"and {more} more"]
        return IllegalActionError(
            f"illegal action {named} for seat {self.player}; legal actions: {', '.join(legal)}"
        )

    def _number(self, action: Any) -> int | None:
        if isinstance(action, np.integer):
            return int(action)
        if isinstance(action, str):
            meant = actions_spelled(self.rules, action)
            return meant[0] if len(meant) == 1 else REFUSED
        if hasattr(action, "item") and math.prod(action.shape) == 1:  # An array or a tensor.
            action = action.item()
        return int(action) if is_integer(action) else None

    def _seat(self, player: int) -> int:
        if type(player) is int and 0 <= player < self.num_players:
            return player
        return whole_number("player", player, 0, self.num_players - 1)
