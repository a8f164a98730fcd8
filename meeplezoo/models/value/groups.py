"""The parts of any board: its connected groups of like pieces, as Go has chains."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.jit.vectors import BLOCK, differing
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, add, add_amount, begin_part
from meeplezoo.core.memory import spare_array
from meeplezoo.core.planes import Planes

MOST_GROUPS = 32
_MOST_CELLS = 63  # A set of cells is one integer.
_SIZES, _COUNTS, _LIBERTIES = 16, 4, 8
_USUAL_SIZE = 4.0


class Groups(NamedTuple):
    layout: Layout
    #: The most entries that `describe` adds.
    most_entries: int
    #: Kernel: `describe(seen, zeros, inputs)` adds a part for each of the first MOST_GROUPS.
    #: Both arrays reach BLOCK bytes past the observation.
    describe: Callable[[Any, Any, Inputs], None]


@kernel
def _describe_none(seen: Any, zeros: Any, inputs: Inputs) -> None:
    """For a game with no board that stands still."""


@functools.cache
def groups_of(planes: Planes | None, with_reach: bool) -> Groups:
    """The pieces are the channels of the first field on the board. Groups join at their edges.

    :param with_reach: a group also tells of its bare cells, and of the groups that it could join.
    """
    if planes is None or len(planes.place_entries) or planes.cells > _MOST_CELLS:
        return Groups(Layout([]), 0, _describe_none)
    firsts, columns, cells = planes.site_entries[:, 0].copy(), planes.shape[1], planes.cells
    first_field = next(part for part in planes.flat.slices.values() if part.start == firsts[0])
    channels = len(firsts)
    pieces = int(np.count_nonzero((firsts >= first_field.start) & (firsts < first_field.stop)))
    suit_entries = np.ascontiguousarray(planes.suit_entries)
    has_suits, of_suit = len(suit_entries) > 1, suit_entries.shape[1]
    layout = Layout(
        [
            Field("piece", (pieces,), "The group's channel; all suits are the first"),
            Field("size", (_SIZES,), "Its cells, one-hot"),
            Field("cells", (cells,), "Where it lies"),
            Field("inside", (channels, _COUNTS), "Its cells that have each channel, one-hot"),
            Field("pairs", (channels, channels), "Its cells that have both of two channels"),
            Field("beside", (channels,), "Cells beside it that have each channel"),
            Field("liberties", (_LIBERTIES,), "Cells beside it with no piece, one-hot"),
            Field("near", (_COUNTS,), "Like pieces beside those cells, one-hot"),
            Field("suit", (of_suit,), "What else the observation tells of its suit"),
        ]
    )
    reach = Layout(
        [
            Field("bare", (_COUNTS,), "Its cells with nothing on them, one-hot"),
            Field("touching", (channels,), "Channels that lie next to such a cell"),
            Field("across", (_SIZES,), "Cells of the like groups one empty cell away, one-hot"),
            Field("on_across", (channels, _COUNTS), "Those that have each channel, one-hot"),
        ]
    )
    at, board = (layout + reach).starts(), (1 << cells) - 1
    first_column = sum(1 << cell for cell in range(0, cells, columns))
    not_first, not_last = board & ~first_column, board & ~(first_column << columns - 1)

    @inline_kernel
    def beside(group: int) -> int:
        sideways = (group & not_last) << 1 | (group & not_first) >> 1
        return sideways | (group << columns) & board | group >> columns

    @inline_kernel
    def grown(group: int) -> int:
        return group | beside(group)

    @inline_kernel
    def flooded(start: int, within: int) -> int:
        reached, smaller = start, 0
        while reached != smaller:
            reached, smaller = grown(reached) & within, reached
        return reached

    @inline_kernel
    def describe_group(group: int, piece: int, planes: Any, taken: int, inputs: Inputs) -> None:
        size, edge = bits.count(group), grown(group) & ~group
        begin_part(inputs, size / _USUAL_SIZE)
        add(inputs, at.piece + (0 if has_suits else piece))
        add(inputs, at.size + min(size, _SIZES) - 1)
        add(inputs, at.liberties + min(bits.count(edge & ~taken), _LIBERTIES - 1))
        near = bits.count(grown(edge & ~taken) & planes[piece] & ~group)
        if near:
            add(inputs, at.near + min(near, _COUNTS) - 1)
        rest = group
        while rest:
            add_amount(inputs, at.cells + bits.first(rest), 1 / _USUAL_SIZE)
            rest &= rest - 1
        other_suits = 0
        for channel in range(channels):
            if has_suits and channel < pieces:
                other_suits |= 0 if channel == piece else planes[channel]
            elif channel != piece and planes[channel] & (group | edge):
                _count_channel(inputs, at, channel, planes[channel] & group, planes[channel] & edge)
                for second in range(channel + 1, channels if planes[channel] & group else 0):
                    both = planes[channel] & planes[second] & group
                    if both:
                        add_amount(inputs, at.pairs + channel * channels + second, bits.count(both))
        _count_channel(inputs, at, 0, other_suits & group, other_suits & edge)

    @inline_kernel
    def describe_reach(
        group: int, piece: int, planes: Any, taken: int, marked: int, inputs: Inputs
    ) -> None:
        bare = group & ~marked
        add(inputs, at.bare + min(bits.count(bare), _COUNTS - 1))
        across = flooded(grown(beside(group) & ~taken) & planes[piece] & ~group, planes[piece])
        if across:
            add(inputs, at.across + min(bits.count(across), _SIZES) - 1)
        around = beside(bare)
        for channel in range(pieces, channels):
            if planes[channel] & around:
                add(inputs, at.touching + channel)
            if planes[channel] & across:
                count = min(bits.count(planes[channel] & across), _COUNTS)
                add(inputs, at.on_across + channel * _COUNTS + count - 1)

    @kernel
    def describe(seen: Any, zeros: Any, inputs: Inputs) -> None:
        planes, taken, marked = spare_array(channels, 0), 0, 0
        for channel in range(channels):
            planes[channel] = differing(seen, zeros, firsts[channel]) & board
            if channel < pieces:
                taken |= planes[channel]
            else:
                marked |= planes[channel]
        for piece in range(pieces):
            # A piece that stands alone, with nothing on it, is left out.
            left = planes[piece] & (marked | beside(planes[piece]))
            while left and inputs.parts < MOST_GROUPS:
                group = flooded(left & -left, left)
                left &= ~group
                describe_group(group, piece, planes, taken, inputs)
                if with_reach:
                    describe_reach(group, piece, planes, taken, marked, inputs)
                for entry in range(of_suit):
                    if seen[suit_entries[piece, entry]]:
                        add(inputs, at.suit + entry)

    assert cells <= BLOCK
    of_a_group = 4 + channels * (channels + 3) // 2 + of_suit + with_reach * 2 * (1 + channels)
    return Groups(
        layout + reach if with_reach else layout,
        MOST_GROUPS * of_a_group + pieces * cells,
        describe,
    )


@inline_kernel
def _count_channel(inputs: Inputs, at: Any, channel: int, inside: int, beside: int) -> None:
    if inside:
        add(inputs, at.inside + channel * _COUNTS + min(bits.count(inside), _COUNTS) - 1)
    if beside:
        add_amount(inputs, at.beside + channel, bits.count(beside) / 2)
