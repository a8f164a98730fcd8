"""The observation as typed sets of things, with each action linked to those that it touches."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from meeplezoo.core.compiling import Kernel, kernel
from meeplezoo.core.errors import InputError, shown, unknown, whole_number
from meeplezoo.core.layout import Field, Layout

_MOST_OF_A_SET = 127  # A link is an int8.


class Entities(Layout):
    """A layout whose fields are `table`; each set and `SET_present`; `actions`; and `links`.

    :param table: the features of the position as a whole. A feature is a `Field` that is one
        number or a vector.
    :param sets: by name, the most things that the set can have, and their features.
    :param actions: how many the game has.
    :param action_features: they are zero for an action that is not legal.
    :param roles: by name, the set that a role links to, and the most links that an action can have
        in that role. A link is a thing's index plus 1, and 0 stands for none.
    :param write: kernel `write(state, seat, out)`. `out` is a zeroed record, with parts such as
        `out.table.round`, `out.areas[3].size`, `out.areas_present[3]`, `out.actions[action].row`
        and `out.links[action].beside[0]`.
    """

    def __init__(
        self,
        *,
        table: Sequence[Field],
        sets: Mapping[str, tuple[int, Sequence[Field]]],
        actions: int,
        action_features: Sequence[Field],
        roles: Mapping[str, tuple[str, int]],
        write: Callable[[Any, int, Any], None],
    ) -> None:
        if not callable(write):
            raise InputError(f"entities are written by a kernel, not by {shown(write)}")
        if not (table and sets and action_features and roles):
            raise InputError("entities need at least one each of table, sets, features and roles")
        self.write = write if isinstance(write, Kernel) else kernel(write)
        #: For each role: the set that it links to, and its number of slots.
        self.roles = dict(roles)
        #: The most things of each set.
        self.sets = {
            name: whole_number(f"the size of the set {name}", most, 1, _MOST_OF_A_SET)
            for name, (most, _) in sets.items()
        }
        links = []
        for role, (target, count) in roles.items():
            if target not in sets:
                raise unknown(f"set, for the role {role}:", target, sets)
            links.append(Field(role, (count,), f"Links to {target}", high=self.sets[target]))
        parts: list[tuple[str, tuple[int, ...], Sequence[Field] | None]] = [("table", (), table)]
        for name, (most, features) in sets.items():
            parts += [(name, (most,), features), (f"{name}_present", (most,), None)]
        parts += [("actions", (actions,), action_features), ("links", (actions,), links)]

        #: The columns of each field but the `_present` ones, as a layout of their own.
        self.columns = {name: Layout(own) for name, _, own in parts if own is not None}
        super().__init__(self._field(name, rows) for name, rows, _ in parts)
        try:
            #: What `write` fills: the same bytes, by name.
            self.record = np.dtype([(name, self._kind(name), rows) for name, rows, _ in parts])
        except ValueError as error:
            raise InputError(f"the names of sets and features must differ: {error}") from None
        for end in ("low", "high"):  # Each column has a range of its own.
            values = (getattr(self.columns.get(name, Field(name)), end) for name in self.slices)
            vars(self)[end] = self._per_entry(values, np.int8)

    def _field(self, name: str, rows: tuple[int, ...]) -> Field:
        if (own := self.columns.get(name)) is None:
            return Field(name, rows, "The things that are there")
        names = [
            feature.name if feature.size == 1 else f"{feature.name} {column}"
            for feature in own.fields
            for column in feature.columns or range(feature.size)
        ]
        low, high = int(own.low.min()), int(own.high.max())
        typical = tuple(np.rint(1 / own.scale).astype(int).tolist())
        shape = (*rows, own.size)
        return Field(name, shape, high=high, low=low, typical=typical, columns=tuple(names))

    def _kind(self, name: str) -> np.dtype[Any]:
        if name not in self.columns:
            return np.dtype(np.int8)
        return np.dtype([(each.name, np.int8, each.shape) for each in self.columns[name].fields])

    def __repr__(self) -> str:
        return f"<entities of {self.size:,} entries: {', '.join(self.sets)}>"
