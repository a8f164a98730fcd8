"""What a game supplies. Everything else in the package is written once, against this."""

import dataclasses
import functools
import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.authoring import completing
from meeplezoo.core.entities import Entities
from meeplezoo.core.errors import InputError, shown, unknown
from meeplezoo.core.game_names import KNOWN_GAMES, bare_name, known_game
from meeplezoo.core.hidden import Hidden
from meeplezoo.core.jit.snapshot import is_users
from meeplezoo.core.layout import Layout, some_of
from meeplezoo.core.lookahead import Lookahead
from meeplezoo.core.looks import Looks
from meeplezoo.core.planes import Planes
from meeplezoo.core.state import COMMON_FIELDS, State, state_dtype
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.core.system.copying import OwnsArrays
from meeplezoo.core.system.documents import Document

Observe = Callable[[State, int, Any], None]
Policy = Callable[[State], int]

#: A part that was left out. No finished `Rules` holds it: it gets a default, or is refused.
_OMITTED: Any = None


@dataclass(frozen=True)
class Hints:
    """Engineered features: optional fields, worked out from what the observer already sees.

    A field named `previews`, of shape (actions, features), describes each legal action. Its
    first feature is a kind from 0 to 31, which tells a network how to read the others.
    """

    #: The fields that follow the observation's.
    layout: Layout
    #: Kernel: fill the hints, which come zeroed.
    write: Observe
    #: The fields, of the observation and the hints, that the default network reads.
    network_fields: tuple[str, ...]

    def __post_init__(self) -> None:
        if not isinstance(self.layout, Layout):
            raise InputError(f"the layout of hints must be a Layout, not {shown(self.layout)}")
        if not callable(self.write):
            raise InputError(f"hints are written by a kernel, not by {shown(self.write)}")

    def __repr__(self) -> str:
        return f"<hints of {self.layout.size:,} entries: {some_of(list(self.layout.slices))}>"


@dataclass(frozen=True, eq=False)
class Rules:
    """One version of one game. A "kernel" is a function under `@kernel`.

    A game needs `name`, `state`, `actions`, `observation`, `start`, `play` and `observe`.

    :raises InputError: if a part is missing or of the wrong kind.
    """

    #: Such as "basilica_v0".
    name: str
    #: The game's own fields, as a list of `Field`, or a `state_dtype`. It is kept as the dtype.
    state: np.dtype[Any]
    #: The text of each action.
    actions: tuple[str, ...]
    #: What a seat sees, as a list of `Field` or a `Layout`. It is kept as the layout.
    observation: Layout

    #: `configure(state, **options)`: check the options, write them (and `num_players`) into a
    #: zeroed state, and return them ready for JSON. By default the options follow from `players`.
    configure: Callable[..., dict[str, Any]] = _OMITTED
    #: Kernel: set up a configured and seeded state, and list its legal actions.
    start: Callable[[State], None] = _OMITTED
    #: Kernel: make a legal action, run on to the next decision, and list its legal actions.
    play: Callable[[State, int], None] = _OMITTED
    #: Kernel: list the legal actions of a running state anew. By default they stay as they were
    #: listed, and a position stores them.
    list_legal: Callable[[State], None] = _OMITTED
    #: Kernel: `observe(state, seat, out)` fills a zeroed int8 vector.
    observe: Observe = _OMITTED
    #: Kernel: `redraw(state, seat)`, the determinization: deals afresh all that the seat cannot
    #: see. The result may depend only on what the seat sees and on the state's streams. By default
    #: it deals the `hidden` fields.
    redraw: Callable[[State, int], None] = _OMITTED
    #: Kernel: how well a seat stands, at about the scale of a reward, for shaping. By default it
    #: is the seat's score as a share of a typical one, negated where the lowest score wins.
    potential: Callable[[State, int], float] = _OMITTED

    #: The game's own fields of a position. By default they are the scores and the state's fields.
    write_position: Callable[[State], dict[str, Any]] = _OMITTED
    #: Check a position's own fields and write them into a configured, started state.
    read_position: Callable[[Document, State], None] = _OMITTED
    #: The position in words, as a seat sees it, or all of it for None. By default a seat's text
    #: lists its observation.
    as_text: Callable[[State, int | None], str] = _OMITTED

    #: The options that a position was played with. By default the number of players, and each
    #: option that a field of the same name holds.
    position_options: Callable[[Document], dict[str, Any]] = completing.no_options
    #: What no single observation shows, for `env.state()`, and the kernel that fills it.
    secrets: tuple[Layout, Callable[[State, Any], None]] | None = None
    #: Engineered features, for `hints=True`.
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
    #: The observation as sets of things, which tell nothing more than it does.
    entities: Entities | None = None
    #: The number of players, or the fewest and the most. By default two, or from two to as many as
    #: a `state_dtype` has room for. A `configure` of your own decides within that room.
    players: int | tuple[int, int] | None = None
    #: The fields of the state that some seats cannot see.
    hidden: Sequence[Hidden] = ()
    #: The rules as a short text, for a language model's prompt or a player in a terminal.
    summary: str = ""
    #: The actions that every seat sees being made: their texts, or True for all. In a game that
    #: hides anything, any other action is a secret of the seat that makes it.
    public_actions: bool | Sequence[str] = ()
    #: The fields of the state that every seat may know, though `observe` does not show them.
    public: Sequence[str] = ()
    #: The `play` and `list_legal` that the bots call. `dataclasses.replace` hands these on.
    _usual: Mapping[str, Any] | None = None
    #: For our games and their house rules: the usual `state`, `observation` and `observe`. A house
    #: rule need not declare those fields, unless it shows less of them.
    _vouched: Mapping[str, Any] | None = None
    #: For `check_game`: even the kernels of our own games are checked.
    _checks_everything: bool = False

    def __post_init__(self) -> None:
        parts = completing.checked(self._given_parts())
        vars(self).update(completing.with_defaults(parts, self._seen_by))
        self._check_optional_parts()
        if self._usual is None:
            given = {name: parts[name] for name in ("play", "list_legal")}
            vars(self)["_usual"] = {name: part for name, part in given.items() if part}
        if self._vouched is None:
            names = ("state", "observation", "observe") if self.is_ours else ()
            vars(self)["_vouched"] = {name: parts[name] for name in names}

    def _given_parts(self) -> dict[str, Any]:
        names = (part.name for part in dataclasses.fields(self))
        return {name: completing.given(getattr(self, name)) for name in names}

    def _check_optional_parts(self) -> None:
        kinds = {"hints": Hints, "looks": Looks, "lookahead": Lookahead, "planes": Planes}
        for name, kind in (kinds | {"entities": Entities, "training": Mapping}).items():
            if not isinstance(part := getattr(self, name), kind | None):
                raise InputError(f"{name} must be a {kind.__name__}, not {shown(part)}")
        for name, first in (("secrets", "a Layout"), ("habits", "their names")):
            part = getattr(self, name)
            if part and not (isinstance(part, tuple | list) and len(part) == 2):
                raise InputError(f"{name} must be a pair: {first} and a kernel")
        for layout in (self.observation, self.hints and self.hints.layout):
            if layout:
                layout.require_int8()
        if self.entities and self.entities["actions"].shape[0] != len(self.actions):
            raise InputError(f"the entities must be made for {len(self.actions)} actions")
        if self.planes and self.planes.flat.size != self.observation.size:
            raise InputError("the planes must be made from the Layout of this game's observation")

    def _seen_by(self, state: State, seat: int) -> NDArray[np.int8]:
        from meeplezoo.core.game import Game  # Which imports this module.

        state_bytes = np.frombuffer(state.tobytes(), np.uint8)
        game = Game(Setup(self, {}, state_bytes, int(state.num_players)), state_bytes)
        return game.observe(seat)["observation"]

    def __repr__(self) -> str:
        sizes = f"{len(self.actions):,} actions, {self.observation.size:,} observed entries"
        return f"<rules of {self.name}: {sizes}>"

    def __deepcopy__(self, _: Any) -> "Rules":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """As the name of a registered game, and whatever differs from that game."""
        parts = self._given_parts()
        if (known := known_game(self.name)) is None:
            return _unpickled_rules, (None, parts)
        usual = known._given_parts()
        changed = {name: part for name, part in parts.items() if part is not usual[name]}
        return _unpickled_rules, (self.name, changed)

    @functools.cached_property
    def is_ours(self) -> bool:
        """Whether all that makes, shows and stores its positions is the package's own code."""
        parts: list[Any] = [self.start, self.play, self.list_legal, self.observe, self.redraw]
        parts += [self.potential, self.configure, self.write_position, self.read_position]
        parts += [self.as_text, *(form.write for form in (self.hints, self.entities) if form)]
        return not any(map(is_users, parts))

    def as_written(self) -> "Rules":
        """These rules, or new ones if a constant or a helper has changed since their first use."""
        latest = vars(self).get("_latest", self)
        if (running := vars(latest).get("_running")) and running.snapshot.is_stale():
            latest = vars(self)["_latest"] = dataclasses.replace(self)
        return latest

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

    @property
    def hides_state(self) -> bool:
        """Whether a seat lacks anything but the chance that is still to come."""
        return bool(self.hidden or completing.given(self.redraw))

    @functools.cached_property
    def is_secret(self) -> NDArray[np.bool_]:
        """For each action, whether only the seat that makes it may know that it was made."""
        if self.public_actions is True or not self.hides_state:
            return np.zeros(len(self.actions), np.bool_)
        public = set(self.public_actions or ())
        return np.array([text not in public for text in self.actions])

    @functools.cached_property
    def option_names(self) -> list[str]:
        return completing.option_names(self.configure)

    @functools.cached_property
    def _hinted_observation(self) -> Layout:
        return self.observation + self.hints.layout if self.hints else self.observation

    @functools.cached_property
    def _hinted_entities(self) -> Layout:
        assert self.entities
        return self.entities + self.hints.layout if self.hints else self.entities

    def layout(self, hints: bool = False, planes: bool = False, entities: bool = False) -> Layout:
        if not (planes or entities):
            return self._hinted_observation if hints else self.observation
        if planes and (hints or entities):
            other = "hints" if hints else "entities"
            raise InputError(
                f"{other} are not in the shape of the board: ask for {other} or planes"
            )
        if (layout := self.planes if planes else self.entities) is None:
            raise InputError(f"{self.name} has no {'planes' if planes else 'entities'}")
        return self._hinted_entities if hints else layout

    def view(self) -> Looks:
        if self.looks is None:
            raise InputError(f"{self.name} has no drawing")
        return self.looks

    def layout_hash(self, hints: bool = False, entities: bool = False) -> str:
        """Changes whenever a network trained on this game would misread it."""
        layout = self.layout(hints, entities=entities)
        fields = [(f.name, f.shape, f.low, f.high, f.typical) for f in layout.fields]
        return hashlib.sha256(repr((fields, self.actions)).encode()).hexdigest()[:16]

    def record(self, state_bytes: NDArray[np.uint8]) -> State:
        """A view of one state's bytes whose fields Python reads as compiled code does."""
        return state_bytes.view(self.state).view(np.recarray)[0]

    def setup(self, /, **options: Any) -> "Setup":
        """A user's game is checked here, the first time that its code is used."""
        for name in options:
            if name not in self.option_names:
                raise unknown(f"option of {self.name}:", name, self.option_names)
        blank = np.zeros(self.state.itemsize, np.uint8)
        state, seats = self.record(blank), self.state["scores"].shape[0]
        checked = self.configure(state, **options)
        if not isinstance(checked, Mapping):
            raise InputError(f"configure must return the options as a dict, not {shown(checked)}")
        state.num_players = state.num_players or completing.seats(self.players, self.state)[0]
        if not 0 < state.num_players <= seats:
            raise InputError(f"{self.name} has room for {seats} players, not {state.num_players}")
        state.score_sign = 1
        setup = Setup(self.as_written(), checked, blank, int(state.num_players))
        if not self.is_ours and not self._checks_everything:
            from meeplezoo.core.checks.first_use import check_once  # Which imports this module.

            state.score_sign = check_once(setup, options)
        return setup

    def stored_setup(self, options: Mapping[str, Any]) -> "Setup":
        """As `setup`, for options from a stored file, which must never make us open another."""
        for name in self.file_options:
            if isinstance(options.get(name), str):
                raise InputError(f"the stored option {name} names a file, which is not opened")
        return self.setup(**options)


def _unpickled_rules(name: str | None, changed: dict[str, Any]) -> Rules:
    """Exported models hold this call, so it also takes the state of earlier releases."""
    if "state" in changed and "score_sign" not in (old := changed["state"]).names:
        own = [(field, old[field]) for field in old.names if field not in COMMON_FIELDS]
        state = state_dtype(64 * old["legal"].shape[0], old["scores"].shape[0], own)
        changed["state"] = np.dtype(state, metadata=dict(old.metadata)) if old.metadata else state
    if name is None:
        return Rules(**changed)
    if (known := known_game(name)) is None:
        raise unknown("game", name, KNOWN_GAMES)
    return dataclasses.replace(known, **changed) if changed else known


@dataclass(frozen=True, eq=False)
class Setup(OwnsArrays):
    """A game with its options chosen."""

    rules: Rules
    options: dict[str, Any]
    #: The bytes of a configured state that is not yet seeded or started.
    blank: NDArray[np.uint8]
    num_players: int

    def __repr__(self) -> str:
        options = "".join(f", {name}={shown(value)}" for name, value in self.options.items())
        return f"<setup of {self.rules.name} for {self.num_players} players{options}>"
