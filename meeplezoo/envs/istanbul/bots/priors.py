"""How much each legal action appeals at a glance, in lira, without looking ahead."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.core.streams import fraction
from meeplezoo.envs.istanbul.bots.evaluation import Values, game_left, goods_value, tile_value
from meeplezoo.envs.istanbul.features import odds
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import has_tile, mover, steps_between
from meeplezoo.envs.istanbul.rules.state import Player

_POINTLESS = -8.0
_TIE_BREAK = 0.3
_LURE = 7.0  # Of being one move from a ruby.
_HOARD = 30
# How readily each kind of card is used, in the order of CARDS.
_CARD_QUALITY = (1.0, 1.5, 0.8, 1.3, 1.2, 1.1, 0.8, 0.9, 0.7, 0.8)


@kernel
def favourite(state: State, values: Values, ties: State) -> int:
    best, best_appeal = NO_ACTION, -1e9
    action = next_legal(state, NO_ACTION)
    while action != NO_ACTION:
        value = appeal(state, action, values) + _TIE_BREAK * fraction(ties)
        if value > best_appeal:
            best, best_appeal = action, value
        action = next_legal(state, action)
    return best


@kernel
def appeal(state: State, action: int, values: Values) -> float:
    player = mover(state)
    if action == do.END_TURN or action == do.SKIP_ACTION or action == do.DONE:
        return 0.0
    if action <= do.MOVE_TO + pieces.PLACES:
        return _move_appeal(state, player, action - do.MOVE_TO, values)
    if action <= do.STOP_AT + pieces.PLACES:
        return _POINTLESS - steps_between(state, action - do.STOP_AT, pieces.FOUNTAIN)
    if action <= do.BRING_BACK_FROM + pieces.PLACES:
        if action == do.BRING_BACK_ALL:
            return 10.0
        return 1.0 + steps_between(state, action - do.BRING_BACK_FROM, player.merchant)
    if action <= do.SEND_FAMILY_TO + pieces.PLACES:
        return place_appeal(state, player, action - do.SEND_FAMILY_TO, values)
    if action == do.PAY:
        return 5.0 if state.phase == phases.PAYING else -float(pieces.FEE)
    if action >= do.PLAY_GOOD_CARD:
        return _card_appeal(state, player, action, values)
    if action >= do.TAKE:
        return _choice_appeal(state, player, action, values)
    if action == do.DRAW_FROM_PILE:
        return values.card * _CARD_QUALITY[state.discards[state.discard_count - 1]]
    if action >= do.TAKE_TILE:
        return _tile_appeal(state, player, action - do.TAKE_TILE, values)
    if action >= do.SELL:
        return (
            0.5 + goods_value(values, player, action - do.SELL, -1) / 10
            if state.phase == phases.SELLING
            else -1.0
        )
    if action == do.SELL_ALL and state.phase == phases.SELLING:
        return 10.0
    return place_appeal(state, player, state.turn.acting_at, values) + (action == do.FILL_CART)


@inline_kernel
def _move_appeal(state: State, player: Player, place: int, values: Values) -> float:
    fees = pieces.FEE * bazaar.merchants_to_pay(state, state.player, place)
    if fees > player.lira:
        return _POINTLESS
    player.lira -= fees  # Seen as it would be on arrival; put back below.
    value = place_appeal(state, player, place, values) - fees
    if place == pieces.POLICE_STATION and player.family == place:
        for other in range(1, pieces.PLACES + 1):
            value = max(value, place_appeal(state, player, other, values) - fees - 1)
    player.lira += fees
    value += pieces.FAMILY_REWARD * bits.count(bazaar.family_to_catch(state, state.player, place))
    value += 0.7 * ((state.governor == place) + (state.smuggler == place))
    if state.near[player.merchant] >> place & 1 == 0:
        value -= values.card
    if player.assistants >> place & 1:
        value += values.stack
    elif place != pieces.FOUNTAIN:
        stranded = player.stack == 1 and steps_between(state, place, pieces.FOUNTAIN) > 2
        value -= values.stack * (3 if stranded else 1)
    goal = _next_ruby(state, player)
    if place == goal:
        value += 3 * _LURE
    elif goal != pieces.NOWHERE:
        can_act_there = (
            player.stack > 1 or place == pieces.FOUNTAIN or player.assistants >> place & 1
        )
        value += _LURE * (state.near[place] >> goal & 1) * (can_act_there != 0)
        if player.lira >= _HOARD:
            nearer = steps_between(state, player.merchant, goal) - steps_between(state, place, goal)
            value += nearer * (1 + (can_act_there != 0))
    return value


@inline_kernel
def _next_ruby(state: State, player: Player) -> int:
    """The place to head for, or NOWHERE."""
    if places.can_buy_ruby(state, player):
        return pieces.GEMSTONE_DEALER
    if state.gemstone_price <= pieces.LAST_GEMSTONE_PRICE:
        return pieces.NOWHERE
    if places.can_deliver(state, player):
        return pieces.SULTANS_PALACE
    for mosque in (pieces.SMALL_MOSQUE, pieces.GREAT_MOSQUE):
        if places.tiles_within_reach(state, player, mosque):
            return mosque
    return pieces.WAINWRIGHT if places.can_extend_cart(player) else pieces.NOWHERE


@inline_kernel
def _lira_appeal(state: State, player: Player) -> float:
    """Once the dealer has sold out, little is left to buy."""
    sold_out = state.gemstone_price > pieces.LAST_GEMSTONE_PRICE
    return 0.1 if player.lira >= (_HOARD // 2 if sold_out else 2 * _HOARD) else 1.0


@kernel
def place_appeal(state: State, player: Player, place: int, values: Values) -> float:
    """What acting at a place is worth. The Police Station counts as nothing here."""
    lucky = 1 if has_tile(player, pieces.FABRIC) else 0
    value = 0.0
    if place == pieces.WAINWRIGHT:
        if places.can_extend_cart(player):
            last = player.capacity == pieces.FULL_CAPACITY - 1
            value = values.ruby - 2 * values.towards_cart if last else values.towards_cart
            value += values.extension * game_left(state, player) - pieces.EXTENSION_PRICE
    elif place <= pieces.FRUIT_WAREHOUSE:
        value = goods_value(values, player, place - pieces.FABRIC_WAREHOUSE, player.capacity)
    elif place == pieces.POST_OFFICE:
        value += pieces.MAIL[state.mail, pieces.MAIL_LIRA] * _lira_appeal(state, player)
        for good in range(pieces.NUM_GOODS):
            value += goods_value(values, player, good, pieces.MAIL[state.mail, good])
    elif place == pieces.CARAVANSARY:
        value = values.card if bazaar.cards_on_table(state) >= 2 else 0.0
    elif place == pieces.FOUNTAIN:
        value = values.stack * bits.count(player.assistants) * (1.5 if player.stack <= 1 else 0.7)
    elif place == pieces.BLACK_MARKET:
        for good in range(pieces.JEWELRY):
            value = max(value, goods_value(values, player, good, 1))
        value += odds.AVERAGE_JEWELRY[lucky] * goods_value(values, player, pieces.JEWELRY, 1)
    elif place == pieces.TEA_HOUSE:
        value = odds.BEST_AVERAGE_LIRA[lucky] * _lira_appeal(state, player)
    elif place <= pieces.SMALL_MARKET:
        sold = 0
        for good in range(pieces.NUM_GOODS):
            count = min(player.goods[good], places.demand(state, place, good))
            value += 0.7 * goods_value(values, player, good, -count)
            sold += count
        value += pieces.SALE_PRICES[place - pieces.LARGE_MARKET, sold] * _lira_appeal(state, player)
    elif place == pieces.SULTANS_PALACE:
        if places.can_deliver(state, player):
            value = values.ruby - values.good * state.sultan_demand
    elif place == pieces.GEMSTONE_DEALER:
        if places.can_buy_ruby(state, player):
            value = values.ruby - state.gemstone_price
    elif place != pieces.POLICE_STATION:
        tiles = places.tiles_within_reach(state, player, place)
        while tiles:
            value = max(value, _tile_appeal(state, player, bits.first(tiles), values))
            tiles &= tiles - 1
    return value


@kernel
def _tile_appeal(state: State, player: Player, good: int, values: Values) -> float:
    value = tile_value(values, good) * game_left(state, player) + goods_value(
        values, player, good, -1
    )
    if places.completes_mosque(player, good):
        return value + values.ruby - values.towards_mosque
    return value + values.towards_mosque


@kernel
def _good_appeal(state: State, player: Player, good: int, change: int, values: Values) -> float:
    """The worth of one good more or less, raised where the Sultan or a mosque wants it."""
    value = goods_value(values, player, good, change)
    count = player.goods[good] + max(change, 0)
    wanted = count <= pieces.SULTAN_DEMANDS[state.sultan_demand, good] or (
        values.towards_tile > 0
        and not has_tile(player, good)
        and count == places.tile_on_top(state, good)
    )
    return 1.3 * value if wanted else 0.9 * value


@inline_kernel
def _choice_appeal(state: State, player: Player, action: int, values: Values) -> float:
    if action < do.GIVE:
        price = pieces.FEE if state.phase == phases.BUYING_EXTRA else 0
        return _good_appeal(state, player, action - do.TAKE, 1, values) - price
    if action < do.CALL:
        return _good_appeal(state, player, action - do.GIVE, -1, values)
    if action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        return 4 * odds.AVERAGE_LIRA[call, 1 if has_tile(player, pieces.FABRIC) else 0]
    if action < do.DISCARD:
        return 4 * dice_outcome(state, action)
    if action < do.CATCH_FOR_LIRA:
        return -values.card * _CARD_QUALITY[action - do.DISCARD]
    if action == do.CATCH_FOR_LIRA:
        return float(pieces.FAMILY_REWARD)
    if action == do.CATCH_FOR_CARD:
        return values.card
    if action == do.MEET_GOVERNOR:
        return values.card - pieces.FEE
    return _good_appeal(state, player, action - do.SMUGGLE, 1, values) - pieces.FEE


@kernel
def dice_outcome(state: State, action: int) -> float:
    """The lira or jewelry that a choice about the dice brings, on average."""
    turn = state.turn
    at_tea_house = turn.acting_at == pieces.TEA_HOUSE
    if action == do.ROLL_AGAIN:
        return odds.AVERAGE_LIRA[turn.call, 0] if at_tea_house else odds.AVERAGE_JEWELRY[0]
    lower = pieces.TURNED_DIE if action == do.TURN_LOWER_DIE else turn.roll[0]
    higher = pieces.TURNED_DIE if action == do.TURN_HIGHER_DIE else turn.roll[1]
    if at_tea_house:
        return float(places.tea_house_prize(turn.call, lower + higher))
    return float(pieces.JEWELRY_FOR_ROLL[lower + higher])


@inline_kernel
def _card_appeal(state: State, player: Player, action: int, values: Values) -> float:
    """Above any action where the card should come first."""
    if action == do.PLAY_LIRA_CARD or action == do.PLAY_FAMILY_FOR_LIRA:
        return 50.0
    if action == do.ACT_AGAIN:
        return place_appeal(state, player, state.turn.acting_at, values)
    if action < do.PLAY_LIRA_CARD:
        value = _good_appeal(state, player, action - do.PLAY_GOOD_CARD, 1, values)
        return 40.0 + value if value > 0 else _POINTLESS
    if action == do.PLAY_MARKET_CARD:
        sold = min(bazaar.count_goods(player), pieces.MOST_SOLD)
        return pieces.SALE_PRICES[1, sold] - 0.7 * values.good * sold - values.card
    if action == do.PLAY_FAMILY_FOR_CARD:
        return 0.0
    return 12.0 if player.stack == 0 and state.phase == phases.MOVING else _POINTLESS
