"""What must hold after every decision, as kernels that return a broken rule's number or 0."""

import functools

from meeplezoo.core.compiling import entry, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.memory import as_record, clear, spare_array
from meeplezoo.core.state import RUNNING
from meeplezoo.envs.basilica.rules.grid import neighbours
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.state import GIVING


@kernel
def basilica(state):
    cathedral, copies, on_cells = state.cathedral, spare_array(96, 0), 0
    clear(copies)
    for slot in range(3):
        copies[state.vault_slots[slot]] += 1
        if state.status == RUNNING or state.order_slots[slot] >= 0:
            copies[state.order_slots[slot]] += 1
    for index in range(state.deck_size):
        copies[state.deck[index]] += 1
    for index in range(state.discard_count):
        copies[state.discards[index]] += 1
    for cell in range(60):
        if state.tile_at[cell] >= 0:
            copies[state.tile_at[cell]] += 1
            on_cells |= 1 << cell
    for tile in range(state.tile_count):
        if copies[tile] != 1:
            return 1
    if on_cells != cathedral.vaults or cathedral.vaults & cathedral.scaffolds:
        return 2
    first, second, ranked = cathedral.builders[0], cathedral.builders[1], 0
    if (
        max(bits.count(first), bits.count(second)) > 5
        or first & second
        or (first | second) & ~on_cells
    ):
        return 3
    for rank in range(4):
        holders = cathedral.ranks[rank]
        if max(bits.count(holders & first), bits.count(holders & second)) > 1:
            return 4
        if holders & ~(first | second) or holders & ranked:
            return 4
        ranked |= holders
    if state.coins[0] + state.coins[1] != 2 or min(state.coins[0], state.coins[1]) < 0:
        return 5
    if bits.count(cathedral.windows) > 12 or bits.count(cathedral.scaffolds) > 8:
        return 6
    if cathedral.windows & (cathedral.two_coloured | ~on_cells):
        return 7
    return 8 if cathedral.two_coloured & neighbours(cathedral.two_coloured) else 0


@kernel
def istanbul(state):
    cards, seats = spare_array(10, 0), state.num_players
    clear(cards)
    for index in range(state.deck_size):
        cards[state.deck[index]] += 1
    for index in range(state.discard_count):
        cards[state.discards[index]] += 1
    rubies = state.sultan_demand - pieces.FIRST_SULTAN_DEMAND[seats]
    rubies += state.gemstone_price - pieces.FIRST_GEMSTONE_PRICE[1, seats]
    for seat in range(seats):
        player, held = state.players[seat], 0
        for card in range(10):
            cards[card] += player.cards[card]
            held += player.cards[card]
            if not 0 <= player.known_cards[card] <= player.cards[card]:
                return 1
        if held != player.hand_size:
            return 1
        if player.stack < 0 or player.stack + bits.count(player.assistants) != 4 + (
            player.tiles >> 3
        ):
            return 2
        for good in range(4):
            if not 0 <= player.goods[good] <= player.capacity <= 5:
                return 3
        if player.lira < 0 or not (1 <= player.merchant <= 16 and 1 <= player.family <= 16):
            return 4
        rubies += (player.capacity == 5) + (player.tiles & 3 == 3) + (player.tiles & 12 == 12)
        rubies -= player.rubies
    for card in range(10):
        if cards[card] != pieces.CARD_COPIES[card]:
            return 5
    if rubies != 0 or state.sultan_demand > 11 or state.gemstone_price > 24:
        return 6
    return 7 if (state.turn.owed > 0) != (state.phase == GIVING) else 0


INVARIANTS = {"basilica_v0": basilica, "istanbul_v1": istanbul}


@functools.cache
def _checker(rules):
    dtype, check = rules.state, INVARIANTS[rules.name]
    return entry(lambda state: check(as_record(state, dtype)))


def broken_rule(game):
    return _checker(game.rules)(game.state_bytes)
