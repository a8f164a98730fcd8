"""The course of a game of Basilica: set-up, turns, the king and the end."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import clear
from meeplezoo.core.state import (
    FINISHED,
    NO_ACTION,
    RUNNING,
    State,
    allow,
    allow_each,
    allow_nothing,
    count_legal,
    end_game,
    next_legal,
)
from meeplezoo.core.streams import shuffle, shuffle_afresh
from meeplezoo.envs.basilica.rules.actions import (
    CHOOSE_CELL,
    CHOOSE_RANK,
    DECLINE,
    DISCARD_ORDER,
    EXECUTE_ORDER,
    PAY,
    PLACE_BUILDER,
    PLACE_VAULT,
)
from meeplezoo.envs.basilica.rules.cathedral import (
    CELLS_REMOVED,
    add_builder,
    add_vault,
    builders_in_hand,
    cells_for_vault,
    clear_after_scoring,
    move_builder,
    promote,
    tokens_in_hand,
)
from meeplezoo.envs.basilica.rules.grid import CELLS
from meeplezoo.envs.basilica.rules.orders import carry_out, destinations, targets
from meeplezoo.envs.basilica.rules.pieces import (
    ACTIONS_PER_TURN,
    DESTROY,
    LAST_STEP,
    NONE,
    SEATS,
    SLOTS,
    STARTING_COINS,
    STEPS_PER_SCORING,
)
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, OFFER, RANK, TARGET


@kernel
def start(state: State) -> None:
    for tile in range(state.tile_count):
        state.deck[tile] = tile
    state.deck_size = state.tile_count
    shuffle(state.shuffles, state.deck, 0, state.deck_size)
    for slot in range(SLOTS):
        state.order_slots[slot] = take_top_tile(state)
    for slot in range(SLOTS):
        state.vault_slots[slot] = take_top_tile(state)
    for cell in range(CELLS):
        state.tile_at[cell] = NONE
    for seat in range(SEATS):
        state.coins[seat] = STARTING_COINS
    state.active_slot = state.chosen_cell = state.last_cell = state.last_order = NONE
    begin_turn(state, 0)
    list_legal(state)


@kernel
def list_legal(state: State) -> None:
    allow_nothing(state)
    cathedral, seat = state.cathedral, state.player
    if state.phase == ACTION:
        list_actions(state)
    elif state.phase == TARGET:
        allow_each(state, CHOOSE_CELL, targets(cathedral, current_order(state), seat))
    elif state.phase == DESTINATION:
        allow_each(state, CHOOSE_CELL, destinations(cathedral, state.chosen_cell))
    elif state.phase == RANK:
        allow_each(state, CHOOSE_RANK, tokens_in_hand(cathedral, seat))
    else:
        allow(state, PAY)
        allow(state, DECLINE)


@inline_kernel
def list_actions(state: State) -> None:
    cathedral, seat = state.cathedral, state.player
    for slot in range(SLOTS):
        colours = state.tiles[state.vault_slots[slot]].colours
        allow_each(state, PLACE_VAULT + slot * CELLS, cells_for_vault(cathedral, colours))
        if targets(cathedral, state.tiles[state.order_slots[slot]].order, seat):
            allow(state, EXECUTE_ORDER + slot)
    if state.fresh_vault != NONE and builders_in_hand(cathedral, seat) > 0:
        allow(state, PLACE_BUILDER)
    if count_legal(state) == 0:
        allow_each(state, DISCARD_ORDER, (1 << SLOTS) - 1)


@kernel
def play(state: State, action: int) -> None:
    state.last_cell, state.last_order = state.chosen_cell, order_of(state, action)
    while True:
        perform(state, action)
        if state.status != RUNNING:
            return
        list_legal(state)
        if state.phase == ACTION or count_legal(state) > 1:
            return
        action = next_legal(state, NO_ACTION)


@inline_kernel
def perform(state: State, action: int) -> None:
    fresh_vault, state.fresh_vault = state.fresh_vault, NONE
    if action < PLACE_BUILDER:
        place_vault(state, action // CELLS, action % CELLS)
    elif action == PLACE_BUILDER:
        add_builder(state.cathedral, state.player, fresh_vault)
        state.last_cell = fresh_vault
        finish_action(state)
    elif action < DISCARD_ORDER:
        state.active_slot = action - EXECUTE_ORDER
        state.phase = TARGET
    elif action < PAY:
        state.active_slot = action - DISCARD_ORDER
        discard_order(state)
    elif action == PAY:
        state.coins[state.player] -= 1
        state.coins[state.turn_owner] += 1
        state.phase = TARGET
    elif action == DECLINE:
        discard_order(state)
    else:
        continue_order(state, action)


@kernel
def place_vault(state: State, slot: int, cell: int) -> None:
    tile = state.vault_slots[slot]
    add_vault(state.cathedral, cell, state.tiles[tile].colours)
    state.tile_at[cell], state.last_cell = tile, cell
    state.vault_slots[slot] = state.order_slots[slot]
    refill(state, slot)
    if state.status != RUNNING:
        return
    state.king += state.tiles[tile].crown
    if state.tiles[tile].crown and state.king % STEPS_PER_SCORING == 0:
        hold_scoring(state)
    else:
        state.fresh_vault = cell
        finish_action(state)


@inline_kernel
def current_order(state: State) -> int:
    """The order that the deciding seat is carrying out, or is offered."""
    tile = state.tiles[state.order_slots[state.active_slot]]
    return tile.order if state.player == state.turn_owner else tile.paid


@kernel
def continue_order(state: State, action: int) -> None:
    cathedral, cell = state.cathedral, action - CHOOSE_CELL
    state.last_cell = state.chosen_cell if state.phase == RANK else cell
    if state.phase == RANK:
        promote(cathedral, state.chosen_cell, action - CHOOSE_RANK)
    elif state.phase == DESTINATION:
        move_builder(cathedral, state.chosen_cell, cell)
    else:
        state.phase = carry_out(cathedral, current_order(state), state.player, cell)
        if current_order(state) == DESTROY:
            discard_vault(state, cell)
        if state.phase != ACTION:
            state.chosen_cell = cell
            return
    state.chosen_cell = NONE
    if state.player == state.turn_owner and can_pay_for_order(state, 1 - state.player):
        state.player = 1 - state.player
        state.phase = OFFER
    else:
        discard_order(state)


@inline_kernel
def can_pay_for_order(state: State, seat: int) -> bool:
    paid = state.tiles[state.order_slots[state.active_slot]].paid
    return paid != NONE and state.coins[seat] > 0 and targets(state.cathedral, paid, seat) != 0


@kernel
def discard_order(state: State) -> None:
    slot, state.active_slot = state.active_slot, NONE
    state.player = state.turn_owner
    state.phase = ACTION
    discard(state, state.order_slots[slot])
    refill(state, slot)
    if state.status == RUNNING:
        finish_action(state)


@inline_kernel
def finish_action(state: State) -> None:
    state.actions_left -= 1
    if state.actions_left == 0:
        begin_turn(state, 1 - state.turn_owner)


@inline_kernel
def begin_turn(state: State, seat: int) -> None:
    state.player = state.turn_owner = seat
    state.actions_left = ACTIONS_PER_TURN
    state.fresh_vault = NONE


@inline_kernel
def take_top_tile(state: State) -> int:
    state.deck_size -= 1
    return state.deck[state.deck_size]


@inline_kernel
def discard(state: State, tile: int) -> None:
    state.discards[state.discard_count] = tile
    state.discard_count += 1


@inline_kernel
def discard_vault(state: State, cell: int) -> None:
    discard(state, state.tile_at[cell])
    state.tile_at[cell] = NONE


@kernel
def refill(state: State, slot: int) -> None:
    """Draw a tile for an order slot. A deck that cannot be renewed ends the game."""
    if state.deck_size == 0 and not state.reshuffled and state.discard_count > 0:
        for index in range(state.discard_count):
            state.deck[index] = state.discards[index]
        state.deck_size, state.discard_count = state.discard_count, 0
        state.reshuffled = True
        shuffle(state.shuffles, state.deck, 0, state.deck_size)
    if state.deck_size > 0:
        state.order_slots[slot] = take_top_tile(state)
    else:
        state.order_slots[slot] = NONE
        add_points(state)
        declare_result(state)


@kernel
def hold_scoring(state: State) -> None:
    add_points(state)
    if state.king == LAST_STEP:
        declare_result(state)
        return
    for cell in range(CELLS_REMOVED):
        if state.tile_at[cell] != NONE:
            discard_vault(state, cell)
    for cell in range(CELLS):
        below = cell + CELLS_REMOVED
        state.tile_at[cell] = state.tile_at[below] if below < CELLS else NONE
    clear_after_scoring(state.cathedral)
    state.last_cell = max(NONE, state.last_cell - CELLS_REMOVED)
    begin_turn(state, 1 - state.turn_owner)


@kernel
def add_points(state: State) -> None:
    first, second = all_points(state.cathedral)
    state.scores[0] += first
    state.scores[1] += second


@kernel
def declare_result(state: State) -> None:
    first, second = state.scores[0], state.scores[1]
    end_game(state, FINISHED, (first >= second) | (second >= first) << 1)


@kernel
def redraw(state: State, seat: int) -> None:
    """Both seats see everything but the order of the deck below its top tile."""
    shuffle_afresh(state.shuffles, state.deck, 0, state.deck_size - 1)
    clear(state.deck[state.deck_size :])


@inline_kernel
def order_of(state: State, action: int) -> int:
    """The order that an action begins or goes on with, or NONE."""
    if EXECUTE_ORDER <= action < DISCARD_ORDER:
        return state.tiles[state.order_slots[action - EXECUTE_ORDER]].order
    return NONE if action < PAY else current_order(state)


@kernel
def habit(state: State, action: int) -> int:
    """The order that an action begins, a paid one included."""
    return order_of(state, action) if action <= PAY else NONE
