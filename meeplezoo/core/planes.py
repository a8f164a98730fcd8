"""The observation in the shape of the board: (rows, columns, channels)."""

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from meeplezoo.core.compiling import inline_kernel
from meeplezoo.core.errors import InputError, is_integer, one_of, shown
from meeplezoo.core.jit.tiles import TILE, copy_row, transpose_tile
from meeplezoo.core.layout import Field, Layout, some_of
from meeplezoo.core.memory import spare_array

NO_CELL = -1


class Planes(Layout):
    """A rearrangement of the flat observation, which loses none of it.

    A site is what lies on a cell: the cell itself, or a place that the set-up puts there.
    Channels come in four groups: those that tell what is on each site; where sites move, which
    site is here; those that are the same on every cell; and the packed ones, which hold the
    remaining entries in reading order.

    :param on_sites: channel names, by the field whose last axes are the sites.
    :param everywhere: channel names, by the field whose first entries they repeat.
    :param action_sites: the site that each action names, or NO_CELL.
    :param moving_sites: their names, if the fields `rows` and `columns` say where they lie.
    :param suits: where the rules treat some kinds alike, such as colours: the first field of
        `on_sites`, which has a channel for each, and a field whose last axis is the same kinds.
    """

    def __init__(
        self,
        flat: Layout,
        board: tuple[int, int],
        on_sites: Mapping[str, Sequence[str]],
        everywhere: Mapping[str, Sequence[str]],
        action_sites: Sequence[int],
        moving_sites: Sequence[str] = (),
        suits: tuple[str, str] | None = None,
    ) -> None:
        if not isinstance(flat, Layout):
            raise InputError(f"planes rearrange the Layout of an observation, not {shown(flat)}")
        is_pair = isinstance(board, tuple | list) and len(board) == 2
        if not is_pair or not all(is_integer(size) and size > 0 for size in board):
            raise InputError(f"board must be (rows, columns), not {shown(board)}")
        self.flat, self.cells = flat, board[0] * board[1]
        #: (actions): the site that each action names, or -1.
        self.action_sites = _checked_sites(action_sites, self.cells)
        if moving_sites and len(moving_sites) != self.cells:
            raise InputError(f"moving_sites must name one site for each of {self.cells} cells")
        self._moves = bool(moving_sites)
        #: (channels, sites): the entries of the flat observation that tell what is on each site.
        self.site_entries = _entries(flat, on_sites, self.cells).reshape(-1, self.cells)
        count = _count_suits(flat, on_sites, suits) if suits else 1
        of_suits = np.arange(flat.size)[flat.slices[suits[1]] if suits else slice(0)]
        #: (suits, entries): those that tell of each suit, apart from its channel.
        self.suit_entries = of_suits.reshape(-1, count).T
        self._everywhere = _entries(flat, everywhere, 1)
        #: Those that give each moving site's row, and then its column.
        self.place_entries = (
            _entries(flat, {"rows": moving_sites, "columns": moving_sites}, 1)
            if self._moves
            else np.zeros(0, np.int64)
        )
        taken = np.concatenate([self.site_entries.ravel(), self._everywhere, self.place_entries])
        self._packed = np.setdiff1d(np.arange(flat.size), taken)
        groups = (
            [name for names in on_sites.values() for name in names],
            moving_sites,
            [name for names in everywhere.values() for name in names],
            [f"packed {number}" for number in range(-(-len(self._packed) // self.cells))],
        )
        #: The name of each channel.
        self.channels = tuple(name for group in groups for name in group)
        self._ends = np.cumsum([len(group) for group in groups]).tolist()
        super().__init__([Field("planes", (*board, len(self.channels)), "The board")])

    def __repr__(self) -> str:
        return f"<planes of shape {self.shape}: {some_of(list(self.channels))}>"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.fields[0].shape

    def split(self, observation: NDArray[Any]) -> dict[str, NDArray[Any]]:
        """Views of one observation, or of a stack of them, by channel name."""
        return dict(zip(self.channels, np.moveaxis(observation, -1, 0), strict=True))

    def action_cells(self, observation: NDArray[Any]) -> NDArray[np.int64]:
        """(..., actions): `row * columns + column` of the cell that an action names, or -1."""
        cells = self._cells_of_sites(self._by_cell(observation))[..., self.action_sites]
        return np.where(self.action_sites == NO_CELL, NO_CELL, cells)

    def flatten(self, observation: NDArray[Any]) -> NDArray[Any]:
        """The flat observation that unscaled planes were made of."""
        by_cell, ends = self._by_cell(observation), self._ends
        leading, cells = by_cell.shape[:-2], self._cells_of_sites(by_cell)
        flat = np.empty((*leading, self.flat.size), observation.dtype)
        by_site = np.take_along_axis(by_cell[..., : ends[0]], cells[..., None], -2)
        flat[..., self.site_entries] = by_site.swapaxes(-1, -2)
        flat[..., self._everywhere] = by_cell[..., 0, ends[1] : ends[2]]
        packed = by_cell[..., ends[2] :].swapaxes(-1, -2).reshape(*leading, -1)
        flat[..., self._packed] = packed[..., : len(self._packed)]
        if self._moves:
            flat[..., self.place_entries] = np.concatenate(np.divmod(cells, self.shape[1]), -1)
        return flat

    def _by_cell(self, observation: NDArray[Any]) -> NDArray[Any]:
        return observation.reshape(*observation.shape[:-3], self.cells, len(self.channels))

    def _cells_of_sites(self, by_cell: NDArray[Any]) -> NDArray[np.int64]:
        if self._moves:
            return by_cell[..., self._ends[0] : self._ends[1]].argmax(-2)
        return np.broadcast_to(np.arange(self.cells), by_cell.shape[:-1])

    def _spread(self, flat: NDArray[Any], otherwise: float) -> NDArray[Any]:
        """For bounds and scales, which are the same wherever the sites lie."""
        ends, spread = self._ends, np.full((self._ends[3], self.cells), otherwise, flat.dtype)
        spread[: ends[0]] = flat[self.site_entries]
        spread[ends[1] : ends[2]] = flat[self._everywhere, None]
        spread[ends[2] :].flat[: len(self._packed)] = flat[self._packed]
        return spread.T.reshape(self.shape).copy()

    @functools.cached_property
    def low(self) -> NDArray[np.int8]:
        return self._spread(self.flat.low, 0)

    @functools.cached_property
    def high(self) -> NDArray[np.int8]:
        return self._spread(self.flat.high, 1)

    @functools.cached_property
    def scale(self) -> NDArray[np.float32]:
        return self._spread(self.flat.scale, 1)

    def writer(self) -> Callable[[Any, Any], None]:
        """A kernel, `write(flat, out)`. It reads up to TILE entries past the observation's end."""
        cells, columns, moves = self.cells, self.shape[1], self._moves
        first_site, first_shared, first_packed, channels = self._ends
        shared, where = self._everywhere, self.place_entries
        site_rows = _rows_to_copy(self.site_entries.ravel(), 0)
        packed_rows = _rows_to_copy(self._packed, first_packed * cells)
        packed_end, size = first_packed * cells + len(self._packed), channels * cells
        room = size + TILE
        # A tile goes by site or by cell, so it must not hold channels of both kinds.
        by_tiles = cells >= TILE and first_packed - first_shared >= TILE

        @inline_kernel
        def stack_channels(flat: Any, stack: Any) -> None:
            for row in range(len(site_rows)):
                copy_row(flat, site_rows[row, 0], stack, site_rows[row, 1])
            for index in range(first_site * cells, first_shared * cells):
                stack[index] = 0
            for site in range(first_shared - first_site):
                stack[(first_site + site) * cells + site] = 1
            for index in range(len(shared)):
                entry = flat[np.uint64(shared[index])]
                for cell in range(cells):
                    stack[np.uint64((first_shared + index) * cells + cell)] = entry
            for row in range(len(packed_rows)):
                copy_row(flat, packed_rows[row, 0], stack, packed_rows[row, 1])
            for index in range(packed_end, size):
                stack[index] = 0

        @inline_kernel
        def write_planes(flat: Any, out: Any) -> None:
            stack, targets = spare_array(room, flat[0]), spare_array(TILE, 0)
            stack_channels(flat, stack)
            step = TILE if by_tiles else 1
            for across in range(0, cells, step):
                for down in range(0, channels, step):
                    first, channel = min(across, cells - step), min(down, channels - step)
                    for index in range(step):
                        cell = first + index
                        if moves and channel < first_shared:
                            cell = flat[where[cell]] * columns + flat[where[cells + cell]]
                        targets[index] = cell * channels + channel
                    if by_tiles:
                        transpose_tile(stack, channel * cells + first, cells, out, targets)
                    else:
                        out[targets[0]] = stack[channel * cells + first]

        return write_planes


def _rows_to_copy(entries: NDArray[np.int64], to: int) -> NDArray[np.int64]:
    """(rows, 2): the source and the target of each copy. It overwrites the last one's excess."""
    rows, index = [], 0
    while index < len(entries):
        rows.append((entries[index], to + index))
        ahead = entries[index : index + TILE]
        index += int(np.cumprod(ahead - ahead[0] == np.arange(len(ahead))).sum())
    return np.array(rows, np.int64).reshape(-1, 2)


def _entries(flat: Layout, names: Mapping[str, Sequence[str]], each: int) -> NDArray[np.int64]:
    if not isinstance(names, Mapping):
        raise InputError(f"planes need the names of channels by field, not {shown(names)}")
    entries: list[int] = []
    for field, channels in names.items():
        part = flat.slices[one_of("field of the observation", field, flat.slices)]
        if isinstance(channels, str) or not isinstance(channels, Collection):
            raise InputError(f"the channels of {field} must be a list, not {shown(channels)}")
        needed, size = len(channels) * each, part.stop - part.start
        if needed > size:
            raise InputError(f"the channels of {field} need {needed} entries, and it has {size}")
        entries += range(part.start, part.start + needed)
    return np.array(entries, np.int64)


def _checked_sites(action_sites: Sequence[int], cells: int) -> NDArray[np.int64]:
    sites = list(action_sites) if isinstance(action_sites, Collection) else [None]
    if not all(is_integer(site) and NO_CELL <= site < cells for site in sites):
        raise InputError(
            f"action_sites must give each action a site from 0 to {cells - 1}, or -1 for none"
        )
    return np.array(sites, np.int64)


def _count_suits(flat: Layout, on_sites: Mapping[str, Sequence[str]], suits: Any) -> int:
    if not isinstance(suits, tuple | list) or len(suits) != 2:
        raise InputError(f"suits must name two fields, not {shown(suits)}")
    count = len(on_sites[one_of("field of on_sites", suits[0], on_sites)])
    if not count or flat[one_of("field of the observation", suits[1], flat.slices)].size % count:
        raise InputError(f"the last axis of {suits[1]} must be the {count} suits of {suits[0]}")
    return count
