"""What the value network reads of Basilica: the table as a whole, and each area as a part.

The top of the deck is left out, so that a move's value does not rest on a guess at the next tile.
Fields are stored row by row, so the small factors in an index are sizes of the field's axes.
"""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.lookahead import Inputs, add, add_between, begin_part, inputs_dtype
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.cathedral import (
    CELLS_REMOVED,
    builders_in_hand,
    empty_cells,
    free_vaults,
    open_cells,
    tokens_in_hand,
    unranked_builders,
)
from meeplezoo.envs.basilica.rules.grid import area_from, areas_with, neighbours, only
from meeplezoo.envs.basilica.rules.pieces import NONE, NUM_COLOURS, NUM_ORDERS, SLOTS
from meeplezoo.envs.basilica.rules.scoring import all_points, area_value, claim, steps_to_scoring
from meeplezoo.envs.basilica.rules.state import OFFER

POINTS_PER_VALUE = 40.0
_MOST_AREAS, _LEAD_KNOTS = 16, 17

WHOLE = Layout(
    [
        Field("king", (pieces.LAST_STEP + 1,), "The king's step"),
        Field("tempo", (6, 4, 4), "Steps to the scoring, crowns in the vault slots, actions left"),
        Field("next_crowns", (6, 3, 4), "Steps to the scoring, crowns above a crown, all above"),
        Field("hands", (2, 3, 6), "By side and nearness of the scoring, builders in hand"),
        Field("tokens", (2, 16), "By side, the set of tokens in hand"),
        Field("coins", (3, 3), "By scoring, the deciding seat's coins"),
        Field("orders", (NUM_ORDERS, 3), "Each slot's order, and the coins if it has a paid one"),
        Field("paid_orders", (NUM_ORDERS, 4), "Each slot's paid order, by coins or on offer now"),
        Field("vaults", (4, 5), "Two-colour vaults in the slots, and colours on offer"),
        Field("fresh", (2, 4), "A builder may go on the last vault: its colours, actions left"),
        Field("offered", (3,), "A paid order is on offer, by the other's actions left"),
        Field("deck", (2, 13), "Reshuffled, and the tiles in the deck"),
        Field("lead", (4, _LEAD_KNOTS), "By stage, the lead if the cathedral were scored"),
    ]
)
PART = Layout(
    [
        Field("value", (28,), "Vaults and twice the windows"),
        Field("claims", (9, 9), "Both sides' strength in halves"),
        Field("ranks", (2, 4), "An architect, and whose squires"),
        Field("room", (5, 4), "Open cells beside it, and vaults in the slots that fit there"),
        Field("coming", (3, 4), "Open cells beside it, and its colour in the order slots"),
        Field("entry", (5, 3, 3, 2), "Who leads, vaults that fit, each side's means to build"),
        Field("lasting", (12,), "Its value above row 2"),
        Field("bridge", (7, 4, 2), "The area one vault away: value, builders, a vault fits"),
        Field("fresh", (5,), "A builder may be put on it now, by who leads"),
        Field("tactics", (2, 16), "By side: could recruit, move in, confuse out, promote"),
        Field("threats", (2, 2, 5, 16), "Those whose order is in a slot, or is a paid one"),
        Field("glass", (2, 5), "A window can be added, by order or paid, and who leads"),
        Field("destroy", (2, 5), "A vault can be destroyed, whether it cuts, and who leads"),
    ]
)
INPUTS = inputs_dtype(24 + 18 * _MOST_AREAS, _MOST_AREAS)
AT, IN = WHOLE.starts(), PART.starts()


@kernel
def describe(state: State, seat: int, inputs: Inputs) -> float:
    cathedral, both = state.cathedral, all_points(state.cathedral)
    lead = state.scores[seat] + both[seat] - state.scores[1 - seat] - both[1 - seat]
    orders, paid = _describe_table(state, seat, lead, inputs)
    claimed = cathedral.builders[0] | cathedral.builders[1]
    for colour in range(NUM_COLOURS):
        cells = cathedral.colours[colour]
        singles = doubles = coming = 0
        for slot in range(SLOTS):
            colours = state.tiles[state.vault_slots[slot]].colours
            singles += colours == 1 << colour
            doubles += colours != 1 << colour and colours >> colour & 1
            coming += state.tiles[max(0, state.order_slots[slot])].colours >> colour & 1
        # A lone vault with nothing on it says little, unless a builder may go there now.
        fresh = 0 if state.fresh_vault == NONE else only(state.fresh_vault)
        unseen = cells & (claimed | cathedral.windows | neighbours(cells) | fresh)
        while unseen and inputs.parts < _MOST_AREAS:
            area = area_from(bits.first(unseen), cells)
            unseen &= ~area
            leader = _describe_area(state, seat, area, cells, (singles, doubles, coming), inputs)
            _describe_tactics(state, seat, area, leader, (orders, paid), inputs)
    return lead / POINTS_PER_VALUE


@inline_kernel
def _describe_table(state: State, seat: int, lead: int, inputs: Inputs) -> tuple[int, int]:
    """Returns the sets of the slots' orders and paid orders."""
    cathedral, steps, coins = state.cathedral, steps_to_scoring(state), state.coins[seat]
    crowns = crowns_above = doubled_crowns = two_coloured = colours = orders = paid = 0
    for slot in range(SLOTS):
        vault = state.tiles[state.vault_slots[slot]]
        tile = state.tiles[max(0, state.order_slots[slot])]
        crowns += vault.crown
        crowns_above += tile.crown
        doubled_crowns += vault.crown & tile.crown
        two_coloured += bits.count(vault.colours) - 1
        colours |= vault.colours
        is_offered = slot == state.active_slot
        if not is_offered:
            orders |= 1 << tile.order
            add(inputs, AT.orders + 3 * tile.order + (0 if tile.paid == NONE else coins))
        if tile.paid != NONE:
            paid |= 1 << tile.paid
            add(inputs, AT.paid_orders + 4 * tile.paid + (3 if is_offered else coins))
    nearness, scoring = min(steps, 6) - 1, min(2, state.king // pieces.STEPS_PER_SCORING)
    add(inputs, AT.king + state.king)
    add(inputs, AT.tempo + (4 * nearness + crowns) * 4 + _actions(state))
    if state.phase == OFFER:
        add(inputs, AT.offered + state.actions_left - 1)
    add(inputs, AT.next_crowns + (3 * nearness + min(2, doubled_crowns)) * 4 + crowns_above)
    for side in range(2):
        stage = 3 * side + (steps > 2) + (steps > 5)
        add(inputs, AT.hands + 6 * stage + builders_in_hand(cathedral, seat ^ side))
        add(inputs, AT.tokens + 16 * side + tokens_in_hand(cathedral, seat ^ side))
    add(inputs, AT.coins + 3 * scoring + coins)
    add(inputs, AT.vaults + 5 * two_coloured + bits.count(colours))
    if state.fresh_vault != NONE and builders_in_hand(cathedral, seat) > 0:
        is_two_coloured = cathedral.two_coloured >> state.fresh_vault & 1
        add(inputs, AT.fresh + 4 * is_two_coloured + state.actions_left)
    tiles = state.deck_size if state.deck_size < 8 else min(12, 6 + state.deck_size // 4)
    add(inputs, AT.deck + 13 * state.reshuffled + tiles)
    stage = scoring + (state.king > pieces.LAST_STEP - 4)
    add_between(inputs, AT.lead + _LEAD_KNOTS * stage, _LEAD_KNOTS, lead / 5 + _LEAD_KNOTS // 2)
    return orders, paid


@inline_kernel
def _actions(state: State) -> int:
    """The deciding seat's. It has none when it is offered a paid order."""
    return 0 if state.phase == OFFER else state.actions_left


@inline_kernel
def _describe_area(
    state: State, seat: int, area: int, colour: int, supply: tuple[int, int, int], inputs: Inputs
) -> int:
    """Returns who leads there: from 0, far behind, through 2, level, to 4."""
    cathedral, (singles, doubles, coming) = state.cathedral, supply
    own, other = claim(cathedral, area, seat), claim(cathedral, area, 1 - seat)
    leader = (own >= other - 2) + (own >= other) + (own > other) + (own > other + 2)
    begin_part(inputs, area_value(cathedral, area) / 8)
    add(inputs, IN.value + min(27, _plain_value(state, area)))
    add(inputs, IN.claims + 9 * min(own, 8) + min(other, 8))
    squires = area & cathedral.ranks[pieces.SQUIRE]
    ranks = 4 * (area & cathedral.ranks[pieces.ARCHITECT] != 0)
    ranks += _whose_builders(state, seat, squires)
    if ranks:
        add(inputs, IN.ranks + ranks)
    room, crowded = neighbours(area) & open_cells(cathedral), neighbours(cathedral.two_coloured)
    fitting = singles * (room != 0) + doubles * (room & ~crowded != 0)
    add(inputs, IN.room + 4 * min(4, bits.count(room)) + fitting)
    add(inputs, IN.coming + 4 * min(2, bits.count(room)) + coming)
    builders = builders_in_hand(cathedral, seat)
    means = (builders > 0) * (1 + (_actions(state) > 1))
    entry = (3 * leader + min(2, fitting)) * 3 + means
    add(inputs, IN.entry + 2 * entry + (builders_in_hand(cathedral, 1 - seat) > 0))
    add(inputs, IN.lasting + min(11, _plain_value(state, area >> CELLS_REMOVED << CELLS_REMOVED)))
    if state.fresh_vault != NONE and area >> state.fresh_vault & 1 and builders > 0:
        add(inputs, IN.fresh + leader)

    bridges, best, best_cell = room & neighbours(colour & ~area), 0, 0
    while bridges:
        cell = bridges & -bridges
        bridges ^= cell
        beyond = areas_with(neighbours(cell) & colour & ~area, colour)
        if _plain_value(state, beyond) > _plain_value(state, best):
            best, best_cell = beyond, cell
    if best:
        value = _plain_value(state, best)
        size = value - 1 if value < 5 else min(6, 2 + value // 2)
        held = _whose_builders(state, seat, best)
        fits = singles > 0 or (doubles > 0 and best_cell & crowded == 0)
        add(inputs, IN.bridge + (4 * size + held) * 2 + fits)
    return leader


@inline_kernel
def _whose_builders(state: State, seat: int, cells: int) -> int:
    """Who has builders on these cells: 0 nobody, 1 the seat, 2 its opponent, 3 both."""
    builders = state.cathedral.builders
    return (cells & builders[seat] != 0) + 2 * (cells & builders[1 - seat] != 0)


@inline_kernel
def _plain_value(state: State, cells: int) -> int:
    return bits.count(cells) + pieces.WINDOW_POINTS * bits.count(cells & state.cathedral.windows)


@inline_kernel
def _as_tactics(orders: int) -> int:
    """Recruit, move and confuse are the first three orders, and promote joins them."""
    return orders & 0b111 | (orders >> pieces.PROMOTE & 1) << 3


@inline_kernel
def _describe_tactics(
    state: State, seat: int, area: int, leader: int, on_offer: tuple[int, int], inputs: Inputs
) -> None:
    cathedral, (orders, paid) = state.cathedral, on_offer
    free = free_vaults(cathedral)
    doors, exits = neighbours(area & free), neighbours(free & ~area) | ~neighbours(free)
    for side in range(2):
        who = seat ^ side
        own, rivals = cathedral.builders[who], cathedral.builders[1 - who]
        tactics = int(own & doors != 0 and builders_in_hand(cathedral, who) > 0)
        tactics |= (own & doors & ~area != 0) << 1 | (rivals & area & exits != 0) << 2
        tactics |= (unranked_builders(cathedral, who) & area != 0) << 3
        if tactics:
            add(inputs, IN.tactics + 16 * side + tactics)
            by_order = IN.threats + (10 * side + leader) * 16
            by_paid_order = by_order + 5 * 16
            if tactics & _as_tactics(orders):
                add(inputs, by_order + (tactics & _as_tactics(orders)))
            if tactics & _as_tactics(paid) and state.coins[who] > 0:
                add(inputs, by_paid_order + (tactics & _as_tactics(paid)))
    if (orders | paid) >> pieces.GLASS & 1 and area & ~(cathedral.two_coloured | cathedral.windows):
        add(inputs, IN.glass + 5 * (orders >> pieces.GLASS & 1) + leader)
    if orders >> pieces.DESTROY & 1:
        exposed = area & free & ~cathedral.windows & neighbours(empty_cells(cathedral))
        if exposed:
            add(inputs, IN.destroy + 5 * _cuts(area, exposed) + leader)


@kernel
def _cuts(area: int, cells: int) -> bool:
    """Whether the area falls apart without one of these cells."""
    while cells:
        rest = area & ~(cells & -cells)
        cells &= cells - 1
        if rest and area_from(bits.first(rest), rest) != rest:
            return True
    return False
