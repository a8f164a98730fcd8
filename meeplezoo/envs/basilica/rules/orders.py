"""The eight orders: where each can be carried out, and what it does there."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.envs.basilica.rules.cathedral import (
    add_builder,
    builders_in_hand,
    empty_cells,
    free_vaults,
    open_cells,
    remove_vault,
    return_builder,
    tokens_in_hand,
    unranked_builders,
)
from meeplezoo.envs.basilica.rules.grid import neighbours, only
from meeplezoo.envs.basilica.rules.pieces import (
    CONFUSE,
    DESTROY,
    GLASS,
    MOVE,
    PROMOTE,
    RECALL,
    RECRUIT,
    SCAFFOLD,
    SCAFFOLDS,
    WINDOWS,
)
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, RANK, Cathedral


@kernel
def targets(cathedral: Cathedral, order: int, seat: int) -> int:
    """The cells that an order can begin on. With none, it cannot be carried out."""
    own, free = cathedral.builders[seat], free_vaults(cathedral)
    if order == RECRUIT and builders_in_hand(cathedral, seat) > 0:
        return free & neighbours(own)
    if order == MOVE:
        return own & neighbours(free)
    if order == CONFUSE:
        return cathedral.builders[1 - seat]
    if order == RECALL:
        return own
    if order == PROMOTE and tokens_in_hand(cathedral, seat):
        return unranked_builders(cathedral, seat)
    if order == GLASS and bits.count(cathedral.windows) < WINDOWS:
        return cathedral.vaults & ~cathedral.two_coloured & ~cathedral.windows
    if order == SCAFFOLD and bits.count(cathedral.scaffolds) < SCAFFOLDS:
        return open_cells(cathedral)
    if order == DESTROY:
        return free & ~cathedral.windows & neighbours(empty_cells(cathedral))
    return 0


@inline_kernel
def destinations(cathedral: Cathedral, cell: int) -> int:
    return free_vaults(cathedral) & neighbours(only(cell))


@kernel
def carry_out(cathedral: Cathedral, order: int, seat: int, cell: int) -> int:
    """Begin an order on a cell. Returns the phase of its second choice, or ACTION if it is done."""
    if order == PROMOTE:
        return RANK
    if order == MOVE or (order == CONFUSE and destinations(cathedral, cell)):
        return DESTINATION
    if order == RECRUIT:
        add_builder(cathedral, seat, cell)
    elif order == GLASS:
        cathedral.windows |= only(cell)
    elif order == SCAFFOLD:
        cathedral.scaffolds |= only(cell)
    elif order == DESTROY:
        remove_vault(cathedral, cell)
    else:  # A recall, or a confused builder with nowhere to go.
        return_builder(cathedral, cell)
    return ACTION
