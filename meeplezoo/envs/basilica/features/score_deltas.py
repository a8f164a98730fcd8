"""Score deltas, or gains: what an action changes in a seat's lead if the cathedral is scored."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.memory import copy_into, spare_record
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules.cathedral import (
    add_builder,
    move_builder,
    promote,
    return_builder,
    tokens_in_hand,
)
from meeplezoo.envs.basilica.rules.grid import area_from, areas_with, neighbours, only
from meeplezoo.envs.basilica.rules.orders import carry_out, destinations, targets
from meeplezoo.envs.basilica.rules.pieces import DESTROY, GLASS, NONE, NUM_COLOURS, SCAFFOLD
from meeplezoo.envs.basilica.rules.scoring import all_points, area_points, points
from meeplezoo.envs.basilica.rules.state import DESTINATION, RANK, Cathedral
from meeplezoo.envs.basilica.rules.turns import current_order

#: From a vault: the seat's gain, its gain with a builder on it, and the opponent's with theirs.
Gains = tuple[int, int, int]

_WORST = -999


@inline_kernel
def _lead(both: tuple[int, int], seat: int) -> int:
    return both[0] - both[1] if seat == 0 else both[1] - both[0]


@inline_kernel
def lead(cathedral: Cathedral, seat: int) -> int:
    return _lead(all_points(cathedral), seat)


@inline_kernel
def _change(before: Cathedral, after: Cathedral, cells: int, seat: int) -> int:
    return _lead(points(after, cells), seat) - _lead(points(before, cells), seat)


@kernel
def colour_gains(cathedral: Cathedral, seat: int, cell: int, colour: int) -> Gains:
    """From joining the areas of one colour that lie beside an empty cell."""
    before, area = 0, only(cell)
    unjoined = neighbours(area) & cathedral.colours[colour]
    if unjoined == 0:
        return 0, 0, 0
    while unjoined:
        part = area_from(bits.first(unjoined), cathedral.colours[colour])
        before += _lead(area_points(cathedral, part), seat)
        unjoined &= ~part
        area |= part
    trial = spare_record(cathedral)
    copy_into(trial, cathedral)
    alone = _lead(area_points(trial, area), seat)
    add_builder(trial, seat, cell)
    own = _lead(area_points(trial, area), seat)
    return_builder(trial, cell)
    add_builder(trial, 1 - seat, cell)
    return alone - before, own - before, before - _lead(area_points(trial, area), seat)


@inline_kernel
def lone_vault_gain(cathedral: Cathedral, cell: int, colours: int) -> int:
    """The point for a builder on a single-colour vault that joins nothing."""
    joins = neighbours(only(cell)) & cathedral.colours[bits.first(colours)]
    return int(bits.count(colours) == 1 and joins == 0)


@kernel
def vault_gains(cathedral: Cathedral, seat: int, cell: int, colours: int) -> Gains:
    alone, own = 0, lone_vault_gain(cathedral, cell, colours)
    rival = own
    while colours:
        more_alone, more_own, more_rival = colour_gains(cathedral, seat, cell, bits.first(colours))
        alone, own, rival = alone + more_alone, own + more_own, rival + more_rival
        colours &= colours - 1
    return alone, own, rival


@kernel
def builder_gain(cathedral: Cathedral, seat: int, cell: int) -> int:
    trial = spare_record(cathedral)
    copy_into(trial, cathedral)
    add_builder(trial, seat, cell)
    return _change(cathedral, trial, only(cell), seat)


@kernel
def rank_gain(cathedral: Cathedral, seat: int, cell: int, rank: int) -> int:
    trial = spare_record(cathedral)
    copy_into(trial, cathedral)
    promote(trial, cell, rank)
    return _change(cathedral, trial, only(cell), seat)


@kernel
def move_gain(cathedral: Cathedral, seat: int, source: int, destination: int) -> int:
    trial = spare_record(cathedral)
    copy_into(trial, cathedral)
    move_builder(trial, source, destination)
    return _change(cathedral, trial, only(source) | only(destination), seat)


@kernel
def target_gain(cathedral: Cathedral, seat: int, order: int, cell: int) -> int:
    """The gain from an order begun on a cell, with the best second choice where it has one."""
    trial = spare_record(cathedral)
    copy_into(trial, cathedral)
    follow_up, best = carry_out(trial, order, seat, cell), _WORST
    if follow_up == RANK:
        choices = tokens_in_hand(cathedral, seat)
    elif follow_up == DESTINATION:
        choices = destinations(cathedral, cell)
    else:
        touched = only(cell) | (neighbours(only(cell)) if order == DESTROY else 0)
        return _change(cathedral, trial, touched, seat)
    while choices:
        if follow_up == RANK:
            best = max(best, rank_gain(cathedral, seat, cell, bits.first(choices)))
        else:
            best = max(best, move_gain(cathedral, seat, cell, bits.first(choices)))
        choices &= choices - 1
    return best


@inline_kernel
def _claimed(cathedral: Cathedral) -> int:
    """The cells of the areas that have builders."""
    claimed, builders = 0, cathedral.builders[0] | cathedral.builders[1]
    for colour in range(NUM_COLOURS):
        claimed |= areas_with(builders & cathedral.colours[colour], cathedral.colours[colour])
    return claimed


@kernel
def order_gain(cathedral: Cathedral, seat: int, order: int) -> tuple[int, int]:
    """The best gain from an order and the cell for it; (0, NONE) if it cannot be carried out."""
    best, best_cell, cells = 0, NONE, targets(cathedral, order, seat)
    matters = _claimed(cathedral) if order == GLASS or order == DESTROY else cells
    while cells:
        cell = bits.first(cells)
        cells &= cells - 1
        idle = order == SCAFFOLD or matters >> cell & 1 == 0
        gain = 0 if idle else target_gain(cathedral, seat, order, cell)
        if best_cell == NONE or gain > best:
            best, best_cell = gain, cell
    return best, best_cell


@kernel
def action_gain(state: State, action: int) -> int:
    """The deciding seat's gain from any action but a vault, with the best follow-up."""
    cathedral, seat = state.cathedral, state.player
    if action == do.PLACE_BUILDER:
        return builder_gain(cathedral, seat, state.fresh_vault)
    if action < do.DISCARD_ORDER:
        tile = state.tiles[state.order_slots[action - do.EXECUTE_ORDER]]
        return order_gain(cathedral, seat, tile.order)[0]
    if action == do.PAY:
        return order_gain(cathedral, seat, current_order(state))[0]
    if action < do.CHOOSE_RANK:
        return 0
    if state.phase == RANK:
        return rank_gain(cathedral, seat, state.chosen_cell, action - do.CHOOSE_RANK)
    if state.phase == DESTINATION:
        return move_gain(cathedral, seat, state.chosen_cell, action - do.CHOOSE_CELL)
    return target_gain(cathedral, seat, current_order(state), action - do.CHOOSE_CELL)
