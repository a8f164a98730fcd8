"""What a choice in Istanbul costs and gives, and why it would give nothing."""

from typing import NamedTuple

from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import odds, offers
from meeplezoo.envs.istanbul.render.rulebook import CARD_RULES, PLACE_RULES, TILE_RULES
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import GOODS, NUM_GOODS, PLACES
from meeplezoo.render.captions import counted, listed, sentences

_LACKS = {
    pieces.WAINWRIGHT: f"it takes {pieces.EXTENSION_PRICE} lira, and a cart that can still grow",
    pieces.CARAVANSARY: "too few cards are left",
    pieces.FOUNTAIN: "all your assistants are with you",
    pieces.LARGE_MARKET: "you have none of the goods that it asks for",
    pieces.SMALL_MARKET: "you have none of the goods that it asks for",
    pieces.POLICE_STATION: "your family member is away",
    pieces.SULTANS_PALACE: "you cannot meet the Sultan's demand",
    pieces.SMALL_MOSQUE: "you have too few goods for a tile that you lack",
    pieces.GREAT_MOSQUE: "you have too few goods for a tile that you lack",
    pieces.GEMSTONE_DEALER: "no ruby is within your means",
}
_PLAIN_ACTS = (do.EXTEND_CART, do.FILL_CART, do.COLLECT_MAIL, do.ROLL_DICE, do.DELIVER_GOODS)


class Prospect(NamedTuple):
    detail: str = ""
    warning: str = ""


def prospect(state: State, action: int) -> Prospect:
    player, here = bazaar.mover(state), int(state.turn.acting_at)
    if action in (do.END_TURN, do.SKIP_ACTION):
        can_act = state.phase in (phases.PAYING, phases.ACTING) and not _at(state, here).warning
        return Prospect(warning="You give up this place's action.") if can_act else Prospect()
    if state.phase == phases.MOVING and action < do.PAY:
        return _move(state, action % PLACES + 1, stops=action > do.STOP_AT)
    if do.SEND_FAMILY_TO < action < do.PAY:
        return _at(state, action - do.SEND_FAMILY_TO)
    if action == do.PAY and state.phase == phases.PAYING:
        return _at(state, here, bazaar.fees_at(state, here))
    if action in (*_PLAIN_ACTS, do.ACT_AGAIN):
        return _at(state, here)
    for first in (do.TAKE, do.SMUGGLE, do.PLAY_GOOD_CARD):
        if first <= action < first + NUM_GOODS and not bazaar.room_for(player, action - first):
            return Prospect(warning=f"Your cart is full of {GOODS[action - first]}: you get none.")
    if do.TAKE_TILE <= action < do.TAKE:
        good = action - do.TAKE_TILE
        brings_ruby = places.completes_mosque(player, good)
        ruby = "With the other tile it brings a ruby." if brings_ruby else ""
        return Prospect(sentences(f"Pay 1 {GOODS[good]}.", TILE_RULES[good], ruby))
    if do.SELL <= action < do.TAKE_TILE:
        sold = int(places.count_sold(state)) + 1
        price = places.sale_price(here, sold)
        return Prospect(f"The sale then stands at {counted(sold, 'good')} for {price} lira.")
    if do.CALL <= action < do.DISCARD:
        return _dice(state, action)
    if do.DISCARD <= action < do.CATCH_FOR_LIRA:
        return Prospect(f"You give up: {CARD_RULES[action - do.DISCARD]}")
    if action == do.DRAW_FROM_PILE:
        return Prospect(CARD_RULES[state.discards[state.discard_count - 1]])
    return Prospect()


def _move(state: State, place: int, stops: bool) -> Prospect:
    player = bazaar.mover(state)
    if stops:
        return Prospect(warning="With no assistant there, your turn ends without an action.")
    assistant = "Leave an assistant." if bazaar.needs_assistant(player, place) else ""
    if bazaar.has_assistant_at(player, place):
        assistant = "Pick up your assistant."
    fee = int(bazaar.fees_at(state, place))
    cost = sentences(assistant, f"Pay {fee} lira to the merchants there." if fee else "")
    from_family = pieces.FAMILY_REWARD if bazaar.can_play_family_card(player) else 0
    if offers.with_cards(player, fee).lira + from_family < 0:
        return Prospect(cost, "You cannot pay, so your turn would end without an action.")
    if player.lira < fee:
        cost += " That needs a card for lira."
    there = _at(state, place, fee)
    return Prospect(sentences(cost, there.detail), there.warning)


def _another_card_may_help(player: phases.Player, place: int) -> bool:
    """Beyond the cards that an offer counts on."""
    if places.is_mosque(place) or places.is_market(place):
        return bool(player.cards[pieces.GOOD_CARD])
    helped = (pieces.WAINWRIGHT, pieces.GEMSTONE_DEALER, pieces.POLICE_STATION)
    return place in helped and bazaar.can_play_family_card(player)


def _at(state: State, place: int, fee: int = 0) -> Prospect:
    """Acting at a place now, once a fee is paid."""
    player = bazaar.mover(state)
    means = offers.without_cards(player)._replace(lira=player.lira - fee)
    offer = offers.offer_at(state, player, place, means)
    by_cards = ""
    if not offer.possible:
        offer = offers.offer_at(state, player, place, offers.with_cards(player, fee))
        by_cards = "That needs your cards."
    if not offer.possible:
        if _another_card_may_help(player, place):
            return Prospect(warning=f"Nothing to do there without a card: {_LACKS[place]}.")
        return Prospect(warning=f"Nothing to do there: {_LACKS[place]}.")
    changes = [(int(offers.change_in(offer, good)), name) for good, name in enumerate(GOODS)]
    gains = [f"{count} {name}" for count, name in changes if count > 0]
    costs = [f"{-count} {name}" for count, name in changes if count < 0]
    if places.is_warehouse(place) and not gains:
        return Prospect(
            warning=f"Your cart is already full of {GOODS[places.warehouse_good(place)]}."
        )
    if place == pieces.BLACK_MARKET and min(player.goods) == player.capacity:
        return Prospect(warning="Your cart is full of every good.")
    if place == pieces.TEA_HOUSE:
        return Prospect(f"Roll for lira: {offer.lira:.1f} on average, with the best call.")
    if place == pieces.WAINWRIGHT:
        gains = [f"a cart for {player.capacity + 1} of each good"]
        costs = [f"{pieces.EXTENSION_PRICE} lira"]
    elif place == pieces.GEMSTONE_DEALER:
        costs = [f"{state.gemstone_price} lira"]
    elif place == pieces.SULTANS_PALACE:
        wanted = zip(pieces.SULTAN_DEMANDS[state.sultan_demand], (*GOODS, "of any"), strict=True)
        costs = [f"{count} {name}" for count, name in wanted if count]
    elif place == pieces.FOUNTAIN:
        gains = [f"{counted(bits.count(player.assistants), 'assistant')} back"]
    elif places.is_mosque(place):
        tiles = bits.listed(places.tiles_within_reach(state, player, place))
        gains, costs = [f"the {' or '.join(GOODS[good] for good in tiles)} tile"], ["1 good"]
    if offer.lira:
        gains.append(f"{offer.lira:.0f} lira")
    if offer.ruby:
        gains.append("a ruby")
    if not gains:
        return Prospect(PLACE_RULES[place])
    price = f" for {listed(costs)}" if costs else ""
    return Prospect(sentences(f"Get {listed(gains)}{price}.", by_cards))


def _dice(state: State, action: int) -> Prospect:
    player = bazaar.mover(state)
    if action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        average, least = odds.AVERAGE_LIRA[call, offers.luck(player)], pieces.TEA_HOUSE_CONSOLATION
        return Prospect(
            f"{call} lira if the dice reach {call}, or else {least}: {average:.1f} on average."
        )
    prize = "lira" if state.turn.acting_at == pieces.TEA_HOUSE else "jewelry"
    outcome = odds.dice_outcome(state, action)
    if prize == "jewelry":
        room = int(bazaar.room_for(player, pieces.JEWELRY))
        if not room:
            return Prospect(warning="Your cart is full of jewelry.")
        outcome = min(outcome, room)
        if action == do.ROLL_AGAIN:
            chances = enumerate(odds.JEWELRY_CHANCES[0])
            outcome = sum(min(jewelry, room) * chance for jewelry, chance in chances)
    if action == do.ROLL_AGAIN:
        return Prospect(f"{outcome:.1f} {prize} on average.")
    return Prospect(f"Get {outcome:.0f} {prize}.") if outcome else Prospect(warning="No jewelry.")
