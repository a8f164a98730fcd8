"""Fields that some seats cannot see, and the kernels that follow from declaring them."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from meeplezoo.core.authoring.fields import declared_fields, own_names
from meeplezoo.core.compiling import kernel
from meeplezoo.core.errors import InputError, one_of, shown
from meeplezoo.core.jit.state_bytes import bytes_of
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.memory import spare_array
from meeplezoo.core.state import RUNNING, State
from meeplezoo.core.streams import below, shuffle_afresh

_NOBODY = _NO_POOL = -1
_ENTRY = np.dtype([(name, np.int64) for name in ("offset", "owner", "pool", "low", "high")])


@dataclasses.dataclass(frozen=True)
class Hidden:
    """A field of the state, with entries up to 127, that search must guess.

    A negative entry is an empty place, which every seat sees to be empty.

    :param field: its name.
    :param seen_by: "owner" if the first axis is the seats, and each sees its own; or "nobody".
    :param pool: the unseen entries of all fields that name this pool are shuffled together, as
        cards are. Without a pool each entry is rolled afresh within the field's range, as a die is.
    """

    field: str
    seen_by: str = "nobody"
    pool: str | None = None

    def __post_init__(self) -> None:
        one_of("seen_by", self.seen_by, ("owner", "nobody"))
        if not isinstance(self.pool, str | None):
            raise InputError(f"a pool is a name, such as 'cards', not {shown(self.pool)}")


def check_hidden(state: np.dtype[Any], hidden: Sequence[Hidden]) -> None:
    if not isinstance(hidden, list | tuple) or not all(isinstance(h, Hidden) for h in hidden):
        raise InputError(f"hidden must be a list of Hidden, not {shown(hidden)}")
    seats = state["scores"].shape[0]
    for number, each in enumerate(hidden):
        kind = state[one_of("hidden field", each.field, own_names(state))]
        if any(each.field == earlier.field for earlier in hidden[:number]):
            raise InputError(f"the field {each.field} is declared hidden twice")
        if kind.base != np.int8:
            raise InputError(f"the hidden field {each.field} must lie within -128 to 127")
        if each.seen_by == "owner" and kind.shape[:1] != (seats,):
            raise InputError(
                f"{each.field} is seen by its owner, so its shape must begin with the {seats} seats"
            )
        if each.pool is None and declared_fields(state) is None:
            raise InputError(f"{each.field} needs a range to be rolled in: declare it as a Field")


def check_public(state: np.dtype[Any], public: Sequence[str]) -> None:
    if not isinstance(public, list | tuple):
        raise InputError(f"public must list the names of fields, not {shown(public)}")
    for name in public:
        one_of("public field", name, ["scores", *own_names(state)])


def _field(state: np.dtype[Any], name: str) -> Field:
    declared = declared_fields(state) or {}
    return declared.get(name) or Field(name, state[name].shape, high=127, low=-128)


def _entries(state: np.dtype[Any], hidden: Sequence[Hidden]) -> Any:
    """A row for each hidden byte of the state."""
    pools = list(dict.fromkeys(each.pool for each in hidden if each.pool is not None))
    offsets: Any = state.fields
    rows = []
    for each in hidden:
        field = _field(state, each.field)
        pool = _NO_POOL if each.pool is None else pools.index(each.pool)
        for index in range(field.size):
            owner = index * field.shape[0] // field.size if each.seen_by == "owner" else _NOBODY
            offset = offsets[each.field][1] + index
            rows.append((offset, owner, pool, max(field.low, 0), field.high))
    return np.array(rows, _ENTRY)


def redraw_of(dtype: np.dtype[Any], hidden: Sequence[Hidden]) -> Callable[[State, int], None]:
    entries = _entries(dtype, hidden)
    count, pools = len(entries), int(entries["pool"].max()) + 1

    @kernel
    def is_unseen(state: State, seat: int, entry: Any) -> bool:
        is_anothers = entry.owner != seat and entry.owner < state.num_players
        return is_anothers and bytes_of(state)[entry.offset] >= 0

    @kernel
    def redraw(state: State, seat: int) -> None:
        if state.status != RUNNING:  # The end of a game may show everything.
            return
        values, cards, places = bytes_of(state), spare_array(count, 0), spare_array(count, 0)
        for entry in entries:
            if entry.pool == _NO_POOL and is_unseen(state, seat, entry):
                values[entry.offset] = entry.low + below(state.shuffles, entry.high - entry.low + 1)
        for pool in range(pools):
            unseen = 0
            for entry in entries:
                if entry.pool == pool and is_unseen(state, seat, entry):
                    cards[unseen], places[unseen] = values[entry.offset], entry.offset
                    unseen += 1
            shuffle_afresh(state.shuffles, cards, 0, unseen)
            for index in range(unseen):
                values[places[index]] = cards[index]

    return redraw


def secrets_of(
    dtype: np.dtype[Any], hidden: Sequence[Hidden]
) -> tuple[Layout, Callable[[State, Any], None]]:
    offsets = _entries(dtype, hidden)["offset"].copy()

    @kernel
    def reveal(state: State, out: Any) -> None:
        for index in range(len(offsets)):
            out[index] = bytes_of(state)[offsets[index]]

    fields = [_field(dtype, each.field) for each in hidden]
    # The observation, which these are joined to, may have fields of the same names.
    return Layout(dataclasses.replace(f, name=f"hidden_{f.name}") for f in fields), reveal
