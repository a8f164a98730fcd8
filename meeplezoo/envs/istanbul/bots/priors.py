"""A prior for each legal action: its worth in lira, without looking ahead."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import NO_ACTION, State, next_legal
from meeplezoo.core.streams import fraction
from meeplezoo.envs.istanbul.bots.evaluation import Weights, game_left, goods_value, tile_value
from meeplezoo.envs.istanbul.features import odds, offers
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import mover, steps_between
from meeplezoo.envs.istanbul.rules.state import Player

_POINTLESS = -8.0
_TIE_BREAK = 0.3
_LURE = 7.0  # The bonus for being one move from a ruby.
_HOARD = 30  # With this much lira, a player heads straight for a ruby.
_MEETING = 0.7  # The worth of meeting the governor or the smuggler.
_SOLD_GOOD = 0.7  # The share of a good's value that counts against selling it.
_WANTED_GOOD, _OTHER_GOOD = 1.3, 0.9  # Factors on the value of a good.
_DICE_SCALE = 4  # Spreads the averages of the dice wider than the noise that breaks ties.
# How readily each kind of card is used, in the order of CARDS.
_CARD_QUALITY = (1.0, 1.5, 0.8, 1.3, 1.2, 1.1, 0.8, 0.9, 0.7, 0.8)


@kernel
def best_by_prior(state: State, weights: Weights, ties: State) -> int:
    best, best_prior = NO_ACTION, -1e9
    action = next_legal(state, NO_ACTION)
    while action != NO_ACTION:
        value = prior(state, action, weights) + _TIE_BREAK * fraction(ties)
        if value > best_prior:
            best, best_prior = action, value
        action = next_legal(state, action)
    return best


@kernel
def prior(state: State, action: int, weights: Weights) -> float:
    player = mover(state)
    if action == do.END_TURN or action == do.SKIP_ACTION or action == do.DONE:
        return 0.0
    if action <= do.MOVE_TO + pieces.PLACES:
        return _move_prior(state, player, action - do.MOVE_TO, weights)
    if action <= do.STOP_AT + pieces.PLACES:
        return _POINTLESS - steps_between(state, action - do.STOP_AT, pieces.FOUNTAIN)
    if action <= do.BRING_BACK_FROM + pieces.PLACES:
        if action == do.BRING_BACK_ALL:
            return 10.0
        return 1.0 + steps_between(state, action - do.BRING_BACK_FROM, player.merchant)
    if action <= do.SEND_FAMILY_TO + pieces.PLACES:
        return place_prior(state, player, action - do.SEND_FAMILY_TO, weights)
    if action == do.PAY:
        return 5.0 if state.phase == phases.PAYING else -float(pieces.FEE)
    if action >= do.PLAY_GOOD_CARD:
        return _card_prior(state, player, action, weights)
    if action >= do.TAKE:
        return _choice_prior(state, player, action, weights)
    if action == do.DRAW_FROM_PILE:
        return weights.card * _CARD_QUALITY[state.discards[state.discard_count - 1]]
    if action >= do.TAKE_TILE:
        return _tile_prior(state, player, action - do.TAKE_TILE, weights)
    if action >= do.SELL:
        if state.phase != phases.SELLING:
            return -1.0
        return 0.5 + goods_value(weights, player, action - do.SELL, -1) / 10
    if action == do.SELL_ALL and state.phase == phases.SELLING:
        return 10.0
    return place_prior(state, player, state.turn.acting_at, weights) + (action == do.FILL_CART)


@inline_kernel
def _move_prior(state: State, player: Player, place: int, weights: Weights) -> float:
    fees = bazaar.fees_at(state, place)
    if fees > player.lira:
        return _POINTLESS
    player.lira -= fees  # Seen as it would be on arrival; put back below.
    value = place_prior(state, player, place, weights) - fees
    if place == pieces.POLICE_STATION and player.family == place:
        for other in range(1, pieces.PLACES + 1):
            value = max(value, place_prior(state, player, other, weights) - fees - 1)
    player.lira += fees
    value += pieces.FAMILY_REWARD * bits.count(bazaar.family_to_catch(state, state.player, place))
    value += _MEETING * ((state.governor == place) + (state.smuggler == place))
    if not bazaar.is_near(state, player.merchant, place):
        value -= weights.card
    if bazaar.has_assistant_at(player, place):
        value += weights.stack
    elif bazaar.needs_assistant(player, place):
        stranded = player.stack == 1 and steps_between(state, place, pieces.FOUNTAIN) > 2
        value -= weights.stack * (3 if stranded else 1)
    goal = _next_ruby(state, player)
    if place == goal:
        value += 3 * _LURE
    elif goal != pieces.NOWHERE:
        keeps_an_assistant = player.stack > 1 or not bazaar.needs_assistant(player, place)
        if keeps_an_assistant and bazaar.is_near(state, place, goal):
            value += _LURE
        if player.lira >= _HOARD:
            nearer = steps_between(state, player.merchant, goal) - steps_between(state, place, goal)
            value += nearer * (2 if keeps_an_assistant else 1)
    return value


@inline_kernel
def _next_ruby(state: State, player: Player) -> int:
    """The place to head for, or NOWHERE."""
    if places.can_buy_ruby(state, player.lira):
        return pieces.GEMSTONE_DEALER
    if places.dealer_has_rubies(state):
        return pieces.NOWHERE
    if places.can_deliver(state, player):
        return pieces.SULTANS_PALACE
    for mosque in (pieces.SMALL_MOSQUE, pieces.GREAT_MOSQUE):
        if places.tiles_within_reach(state, player, mosque):
            return mosque
    return pieces.WAINWRIGHT if places.can_extend_cart(player, player.lira) else pieces.NOWHERE


@inline_kernel
def _lira_prior(state: State, player: Player) -> float:
    """What one more lira is worth. Once the dealer has sold out, little is left to buy."""
    enough = 2 * _HOARD if places.dealer_has_rubies(state) else _HOARD // 2
    return 0.1 if player.lira >= enough else 1.0


@kernel
def place_prior(state: State, player: Player, place: int, weights: Weights) -> float:
    """What acting at a place is worth. The Police Station counts as nothing here."""
    offer = offers.offer_at(state, player, place, offers.without_cards(player))
    if not offer.possible:
        return 0.0
    if place == pieces.WAINWRIGHT:
        value = weights.ruby - 2 * weights.towards_cart if offer.ruby else weights.towards_cart
        return value + (weights.extension * game_left(state, player) - pieces.EXTENSION_PRICE)
    if place == pieces.SULTANS_PALACE:
        return weights.ruby - weights.good * state.sultan_demand
    if place == pieces.GEMSTONE_DEALER:
        return weights.ruby - state.gemstone_price
    if place == pieces.CARAVANSARY:
        return weights.card
    if place == pieces.FOUNTAIN:
        return weights.stack * bits.count(player.assistants) * (1.5 if player.stack <= 1 else 0.7)
    value, lira = 0.0, offer.lira * _lira_prior(state, player)
    if place == pieces.BLACK_MARKET:
        for good in range(pieces.JEWELRY):
            value = max(value, goods_value(weights, player, good, 1))
        average = odds.AVERAGE_JEWELRY[offers.luck(player)]
        return value + average * goods_value(weights, player, pieces.JEWELRY, 1)
    if places.is_mosque(place):
        tiles = places.tiles_within_reach(state, player, place)
        while tiles:
            value = max(value, _tile_prior(state, player, bits.first(tiles), weights))
            tiles &= tiles - 1
        return value
    # The order of these sums decides ties, and so is part of how the yardsticks play.
    sells = places.is_market(place)
    value = 0.0 if sells else lira
    for good in range(pieces.NUM_GOODS):
        change = offers.change_in(offer, good)
        if change != 0:
            value += (_SOLD_GOOD if sells else 1.0) * goods_value(weights, player, good, change)
    return value + lira if sells else value


@kernel
def _tile_prior(state: State, player: Player, good: int, weights: Weights) -> float:
    value = tile_value(weights, good) * game_left(state, player)
    value += goods_value(weights, player, good, -1)
    if places.completes_mosque(player, good):
        return value + weights.ruby - weights.towards_mosque
    return value + weights.towards_mosque


@kernel
def _good_prior(state: State, player: Player, good: int, change: int, weights: Weights) -> float:
    """The worth of one good more or less, raised where the Sultan or a mosque wants it."""
    value = goods_value(weights, player, good, change)
    count = player.goods[good] + max(change, 0)
    if count <= places.sultan_wants(state, good):
        return _WANTED_GOOD * value
    if weights.towards_tile > 0 and places.is_exactly_enough_for_tile(state, player, good, count):
        return _WANTED_GOOD * value
    return _OTHER_GOOD * value


@inline_kernel
def _choice_prior(state: State, player: Player, action: int, weights: Weights) -> float:
    if action < do.GIVE:
        price = pieces.FEE if state.phase == phases.BUYING_EXTRA else 0
        return _good_prior(state, player, action - do.TAKE, 1, weights) - price
    if action < do.CALL:
        return _good_prior(state, player, action - do.GIVE, -1, weights)
    if action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        return _DICE_SCALE * odds.AVERAGE_LIRA[call, offers.luck(player)]
    if action < do.DISCARD:
        return _DICE_SCALE * odds.dice_outcome(state, action)
    if action < do.CATCH_FOR_LIRA:
        return -weights.card * _CARD_QUALITY[action - do.DISCARD]
    if action == do.CATCH_FOR_LIRA:
        return float(pieces.FAMILY_REWARD)
    if action == do.CATCH_FOR_CARD:
        return weights.card
    if action == do.MEET_GOVERNOR:
        return weights.card - pieces.FEE
    return _good_prior(state, player, action - do.SMUGGLE, 1, weights) - pieces.FEE


@inline_kernel
def _card_prior(state: State, player: Player, action: int, weights: Weights) -> float:
    """A card that should be played first gets a prior above that of any other action."""
    if action == do.PLAY_LIRA_CARD or action == do.PLAY_FAMILY_FOR_LIRA:
        return 50.0
    if action == do.ACT_AGAIN:
        return place_prior(state, player, state.turn.acting_at, weights)
    if action < do.PLAY_LIRA_CARD:
        value = _good_prior(state, player, action - do.PLAY_GOOD_CARD, 1, weights)
        return 40.0 + value if value > 0 else _POINTLESS
    if action == do.PLAY_MARKET_CARD:
        sold = min(bazaar.count_goods(player), pieces.MOST_SOLD)
        price = places.sale_price(pieces.SMALL_MARKET, sold)
        return price - _SOLD_GOOD * weights.good * sold - weights.card
    if action == do.PLAY_FAMILY_FOR_CARD:
        return 0.0
    return 12.0 if player.stack == 0 and state.phase == phases.MOVING else _POINTLESS
