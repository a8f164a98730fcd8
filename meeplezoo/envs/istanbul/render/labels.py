"""What each place's label shows in a drawing: its offer as it stands."""

from collections.abc import Iterable

from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.render import artwork
from meeplezoo.envs.istanbul.render.rulebook import CARD_NAMES
from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules.pieces import NUM_GOODS

_NOTES = {
    pieces.FOUNTAIN: "Assistants come back",
    pieces.BLACK_MARKET: "A good; roll for jewelry",
    pieces.TEA_HOUSE: "Call 3–12; roll for lira",
    pieces.POLICE_STATION: "Send out your family",
}
#: Pictures in a row, and a note.
Label = tuple[list[str], str]


def label(state: State, place: int) -> Label:
    turn = state.turn
    if turn.acting_at == place and turn.roll[0]:
        return list(map(artwork.die, turn.roll)), f"called {turn.call}" if turn.call else "rolled"
    if place in _NOTES:
        return [], _NOTES[place]
    if place == pieces.WAINWRIGHT:
        return [], f"{pieces.EXTENSION_PRICE} lira: a bigger cart"
    if place <= pieces.FRUIT_WAREHOUSE:
        return [artwork.good(places.warehouse_good(place))], "Fill the cart"
    if place == pieces.POST_OFFICE:
        mail = pieces.MAIL[state.mail]
        goods = [artwork.good(good) for good in range(NUM_GOODS) if mail[good]]
        return goods, f"and {mail[pieces.MAIL_LIRA]} lira"
    if place == pieces.CARAVANSARY:
        top = CARD_NAMES[state.discards[state.discard_count - 1]] if state.discard_count else None
        return [], f"On the pile: {top}" if top else "Take 2 cards, discard 1"
    if place <= pieces.SMALL_MARKET:
        prices = pieces.SALE_PRICES[place - pieces.LARGE_MARKET]
        wanted = (places.demand(state, place, good) for good in range(NUM_GOODS))
        return _counted_goods(wanted), f"{prices[1]}–{prices[-1]} lira"
    return _ruby_label(state, place)


def _ruby_label(state: State, place: int) -> Label:
    if place == pieces.SULTANS_PALACE and places.sultan_has_rubies(state):
        *named, of_any_kind = pieces.SULTAN_DEMANDS[state.sultan_demand]
        free_choices = [artwork.good(pieces.ANY_GOOD)] * int(of_any_kind)
        return _counted_goods(named) + free_choices, ""
    if place == pieces.GEMSTONE_DEALER and places.dealer_has_rubies(state):
        return [artwork.ruby()], f"for {state.gemstone_price} lira"
    if places.is_mosque(place):
        shown = {good: places.tile_on_top(state, good) for good in places.mosque_goods(place)}
        if tiles := [artwork.good(good, count) for good, count in shown.items() if count]:
            return tiles, "to hold; pay 1"
    return [], "Sold out"


def _counted_goods(counts: Iterable[int]) -> list[str]:
    return [artwork.good(good, count) for good, count in enumerate(counts) if count]
