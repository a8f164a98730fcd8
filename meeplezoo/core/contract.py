"""What a game supplies. Everything else in the package is written once, against this."""

import dataclasses
import functools
import hashlib
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.copying import OwnsArrays
from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, unknown
from meeplezoo.core.layout import Layout
from meeplezoo.core.lookahead import Lookahead
from meeplezoo.core.looks import Looks
from meeplezoo.core.planes import Planes
from meeplezoo.core.registry import bare_name, find_game, game_names
from meeplezoo.core.state import State
from meeplezoo.core.symmetry import Symmetry

Observe = Callable[[State, int, Any], None]
Policy = Callable[[State], int]


def _no_options(position: Document) -> dict[str, Any]:
    return {}


@dataclass(frozen=True)
class Hints:
    """Engineered features: optional fields, worked out from what the observer already sees.

    A field named `previews`, of shape (actions, features), describes each legal action. Its
    first feature is a kind from 0 to 31, which tells a network how to read the others.
    """

    layout: Layout
    #: Kernel: fill the hints, which come zeroed.
    write: Observe
    #: The fields, of the observation and the hints, that the default network reads.
    network_fields: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Rules:
    """One version of one game. A "kernel" is a function under `@kernel`."""

    #: Such as "basilica_v0".
    name: str
    #: From `state_dtype`.
    state: np.dtype[Any]
    #: The text of each action.
    actions: tuple[str, ...]
    observation: Layout

    #: `configure(state, **options)`: check the options, write them (and `num_players`) into a
    #: zeroed state, and return them ready for JSON.
    configure: Callable[..., dict[str, Any]]
    #: Kernel: set up a configured and seeded state, and list its legal actions.
    start: Callable[[State], None]
    #: Kernel: make a legal action, run on to the next decision, and list its legal actions.
    play: Callable[[State, int], None]
    #: Kernel: list the legal actions of a running state anew.
    list_legal: Callable[[State], None]
    #: Kernel: `observe(state, seat, out)` fills a zeroed int8 vector.
    observe: Observe
    #: Kernel: `redraw(state, seat)`, the determinization: deals afresh all that the seat cannot
    #: see. The result may depend only on what the seat sees and on the state's streams.
    redraw: Callable[[State, int], None]
    #: Kernel: how well a seat stands, at about the scale of a reward, for shaping.
    potential: Callable[[State, int], float]

    #: The game's own fields of a position.
    write_position: Callable[[State], dict[str, Any]]
    #: Check a position's own fields and write them into a configured, started state.
    read_position: Callable[[Document, State], None]
    #: The position in words, as a seat sees it, or all of it for None.
    as_text: Callable[[State, int | None], str]

    #: The options that a position was played with.
    position_options: Callable[[Document], dict[str, Any]] = _no_options
    #: What no single observation shows, for `env.state()`, and the kernel that fills it.
    secrets: tuple[Layout, Callable[[State, Any], None]] | None = None
    hints: Hints | None = None
    #: Kernels that choose an action, by agent name. They get a private, redrawn copy of the state.
    policies: Mapping[str, Policy] = field(default_factory=dict)
    #: Kernel, the value function of tree search: `appraise(state, out)` writes each seat's expected
    #: reward. It may play on in the state. Without it, search plays the game out at random.
    appraise: Callable[[State, Any], None] | None = None
    #: Kernel, the prior of tree search: `weigh(state, out)` writes a logit for each legal action.
    weigh: Callable[[State, Any], None] | None = None
    #: What reports count about a player's style, and the kernel that gives an action's index
    #: among those, or -1.
    habits: tuple[tuple[str, ...], Callable[[State, int], int]] | None = None
    #: The symmetries of a configured state, the identity first.
    symmetries: Callable[[State], list[Symmetry]] | None = None
    #: The renderer. Without it there is text only.
    looks: Looks | None = None
    #: Training settings that suit this game better than the general defaults.
    training: Mapping[str, Any] = field(default_factory=dict)
    #: The options that may name a file to read. A stored file must hold their contents instead.
    file_options: tuple[str, ...] = ()
    #: What the algorithm `lookahead` reads and tries. Without it, the observation and every action.
    lookahead: Lookahead | None = None
    #: The observation in the shape of the board.
    planes: Planes | None = None

    def __deepcopy__(self, _: Any) -> "Rules":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """As the name of a registered game, and whatever differs from that game."""
        known = find_game(self.name) if self.name in game_names() else None
        changed = {
            part.name: getattr(self, part.name)
            for part in dataclasses.fields(self)
            if known is None or getattr(self, part.name) is not getattr(known, part.name)
        }
        return _unpickled_rules, (known and known.name, changed)

    @property
    def baseline(self) -> str:
        """The agent that others are measured against unless one is named."""
        return "greedy" if "greedy" in self.policies else "random"

    def is_version_of(self, name: object) -> bool:
        """Whether `name` is this game's, in any version."""
        return isinstance(name, str) and bare_name(name) == bare_name(self.name)

    @functools.cached_property
    def action_numbers(self) -> dict[str, int]:
        return {text: number for number, text in enumerate(self.actions)}

    @functools.cached_property
    def option_names(self) -> list[str]:
        return list(inspect.signature(self.configure).parameters)[1:]

    @functools.cached_property
    def _hinted_observation(self) -> Layout:
        return self.observation + self.hints.layout if self.hints else self.observation

    def layout(self, hints: bool = False, planes: bool = False) -> Layout:
        if not planes:
            return self._hinted_observation if hints else self.observation
        if self.planes is None:
            raise InputError(f"{self.name} has no planes")
        if hints:
            raise InputError("hints are not in the shape of the board: ask for hints or planes")
        return self.planes

    def view(self) -> Looks:
        if self.looks is None:
            raise InputError(f"{self.name} has no drawing")
        return self.looks

    def layout_hash(self, hints: bool = False) -> str:
        """Changes whenever a network trained on this game would misread it."""
        fields = [(f.name, f.shape, f.low, f.high, f.typical) for f in self.layout(hints).fields]
        return hashlib.sha256(repr((fields, self.actions)).encode()).hexdigest()[:16]

    def record(self, state_bytes: NDArray[np.uint8]) -> State:
        """A view of one state's bytes whose fields Python reads as compiled code does."""
        return state_bytes.view(self.state).view(np.recarray)[0]

    def setup(self, /, **options: Any) -> "Setup":
        for name in options:
            if name not in self.option_names:
                raise unknown(f"option of {self.name}:", name, self.option_names)
        blank = np.zeros(self.state.itemsize, np.uint8)
        checked = self.configure(self.record(blank), **options)
        return Setup(self, checked, blank, int(self.record(blank).num_players))

    def stored_setup(self, options: Mapping[str, Any]) -> "Setup":
        """As `setup`, for options from a stored file, which must never make us open another."""
        for name in self.file_options:
            if isinstance(options.get(name), str):
                raise InputError(f"the stored option {name} names a file, which is not opened")
        return self.setup(**options)


def _unpickled_rules(name: str | None, changed: dict[str, Any]) -> Rules:
    if name is None:
        return Rules(**changed)
    return dataclasses.replace(find_game(name), **changed) if changed else find_game(name)


@dataclass(frozen=True, eq=False)
class Setup(OwnsArrays):
    """A game with its options chosen."""

    rules: Rules
    options: dict[str, Any]
    #: The bytes of a configured state that is not yet seeded or started.
    blank: NDArray[np.uint8]
    num_players: int
