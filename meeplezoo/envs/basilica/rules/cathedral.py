"""What may be built where, and what building it does."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.envs.basilica.rules.grid import COLUMNS, EVERYWHERE, FIRST_ROW, neighbours, only
from meeplezoo.envs.basilica.rules.pieces import (
    BUILDERS,
    NUM_COLOURS,
    NUM_RANKS,
    ROWS_REMOVED,
    SEATS,
)
from meeplezoo.envs.basilica.rules.state import Cathedral

CELLS_REMOVED = ROWS_REMOVED * COLUMNS


@inline_kernel
def empty_cells(cathedral: Cathedral) -> int:
    return EVERYWHERE & ~(cathedral.vaults | cathedral.scaffolds)


@inline_kernel
def open_cells(cathedral: Cathedral) -> int:
    """Where a single-colour vault could go."""
    return empty_cells(cathedral) & (FIRST_ROW | neighbours(cathedral.vaults | cathedral.scaffolds))


@inline_kernel
def cells_for_vault(cathedral: Cathedral, colours: int) -> int:
    if bits.count(colours) == 2:
        return open_cells(cathedral) & ~neighbours(cathedral.two_coloured)
    return open_cells(cathedral)


@inline_kernel
def free_vaults(cathedral: Cathedral) -> int:
    return cathedral.vaults & ~(cathedral.builders[0] | cathedral.builders[1])


@inline_kernel
def builders_in_hand(cathedral: Cathedral, seat: int) -> int:
    return BUILDERS - bits.count(cathedral.builders[seat])


@inline_kernel
def tokens_in_hand(cathedral: Cathedral, seat: int) -> int:
    """A set of ranks."""
    tokens = 0
    for rank in range(NUM_RANKS):
        tokens |= (cathedral.ranks[rank] & cathedral.builders[seat] == 0) << rank
    return tokens


@inline_kernel
def unranked_builders(cathedral: Cathedral, seat: int) -> int:
    builders = cathedral.builders[seat]
    for rank in range(NUM_RANKS):
        builders &= ~cathedral.ranks[rank]
    return builders


@inline_kernel
def add_vault(cathedral: Cathedral, cell: int, colours: int) -> None:
    cathedral.vaults |= only(cell)
    cathedral.two_coloured |= (bits.count(colours) == 2) << cell
    for colour in range(NUM_COLOURS):
        cathedral.colours[colour] |= (colours >> colour & 1) << cell


@inline_kernel
def remove_vault(cathedral: Cathedral, cell: int) -> None:
    cathedral.vaults &= ~only(cell)
    cathedral.two_coloured &= ~only(cell)
    for colour in range(NUM_COLOURS):
        cathedral.colours[colour] &= ~only(cell)


@inline_kernel
def add_builder(cathedral: Cathedral, seat: int, cell: int) -> None:
    cathedral.builders[seat] |= only(cell)


@inline_kernel
def promote(cathedral: Cathedral, cell: int, rank: int) -> None:
    cathedral.ranks[rank] |= only(cell)


@inline_kernel
def return_builder(cathedral: Cathedral, cell: int) -> None:
    """The builder on a cell goes back to its owner's hand, with its token."""
    for seat in range(SEATS):
        cathedral.builders[seat] &= ~only(cell)
    for rank in range(NUM_RANKS):
        cathedral.ranks[rank] &= ~only(cell)


@kernel
def move_builder(cathedral: Cathedral, source: int, destination: int) -> None:
    for seat in range(SEATS):
        cathedral.builders[seat] |= (cathedral.builders[seat] >> source & 1) << destination
    for rank in range(NUM_RANKS):
        cathedral.ranks[rank] |= (cathedral.ranks[rank] >> source & 1) << destination
    return_builder(cathedral, source)


@kernel
def clear_after_scoring(cathedral: Cathedral) -> None:
    for seat in range(SEATS):
        cathedral.builders[seat] = 0
    for rank in range(NUM_RANKS):
        cathedral.ranks[rank] = 0
    cathedral.scaffolds = 0
    cathedral.vaults >>= CELLS_REMOVED
    cathedral.two_coloured >>= CELLS_REMOVED
    cathedral.windows >>= CELLS_REMOVED
    for colour in range(NUM_COLOURS):
        cathedral.colours[colour] >>= CELLS_REMOVED
