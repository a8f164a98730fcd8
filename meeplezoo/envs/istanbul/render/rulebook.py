"""Istanbul's rules in words: the summary, and what each thing on the table means."""

from meeplezoo.envs.istanbul.rules import pieces, places
from meeplezoo.envs.istanbul.rules.pieces import CARDS, FAMILY_REWARD, FEE, GOODS, PLACE_NAMES

CARD_NAMES = (
    "1 good",
    "5 lira",
    "Sultan again",
    "Post again",
    "Dealer again",
    "Family",
    "Stay",
    "Move 3–4",
    "Assistant",
    "Sell any",
)
CARD_RULES = (
    "After moving and paying, take one good of your choice, before or after the action.",
    f"Take {pieces.LIRA_ON_CARD} lira.",
    "After delivering to the Sultan, deliver once more.",
    "After collecting mail, collect once more.",
    "After buying a ruby from the dealer, buy one more.",
    f"Send your own family member back to the Police Station, for {FAMILY_REWARD} lira or a card.",
    "Stay where you are instead of moving.",
    "Move 3 or 4 steps instead of 1 or 2.",
    "Before moving, bring back one assistant.",
    "At the Small Market, sell up to 5 goods of any kind, whatever it asks for.",
)
#: In the order of `pieces.GOODS`.
TILE_RULES = (
    "After a roll at the Tea House or the Black Market, "
    f"turn one die to {pieces.TURNED_DIE} or roll both again, once.",
    f"At a warehouse, buy one more good of any kind for {FEE} lira.",
    f"Once a turn, bring back an assistant for {FEE} lira.",
    "A fifth assistant.",
)


def place_title(place: int) -> str:
    return " ".join(word.capitalize() for word in PLACE_NAMES[place].split())


def _market(market: int) -> str:
    prices = ", ".join(map(str, pieces.SALE_PRICES[market, 1:]))
    return f"Sell 1 to 5 of the goods shown, for {prices} lira. Then it asks for others."


def _mosque(place: int) -> str:
    goods = places.mosque_goods(place)
    tiles = (f"\n{GOODS[good].capitalize()} tile: {TILE_RULES[good]}" for good in goods)
    rule = (
        "Take a tile that you lack: hold as many of its good as it shows, and pay only one. "
        "Your second tile from this mosque brings a ruby."
    )
    return rule + "".join(tiles)


PLACE_RULES = {
    pieces.WAINWRIGHT: f"For {pieces.EXTENSION_PRICE} lira, your cart holds one more of each good. "
    "The third extension is the last, and brings a ruby.",
    **{pieces.FABRIC_WAREHOUSE + good: f"Fill your cart with {GOODS[good]}." for good in range(3)},
    pieces.POST_OFFICE: "Take the two goods and the lira shown. The offer then changes.",
    pieces.CARAVANSARY: "Take two cards from the deck or the top of the pile, and discard one.",
    pieces.FOUNTAIN: "Bring back any of your assistants. It needs no assistant and no fee.",
    pieces.BLACK_MARKET: "Take one fabric, spice or fruit, and roll two dice for jewelry: "
    "7 or 8 gives one, 9 or 10 two, and 11 or 12 three.",
    pieces.TEA_HOUSE: "Call a number from 3 to 12 and roll two dice. If they reach it you get that "
    f"many lira, and otherwise {pieces.TEA_HOUSE_CONSOLATION}.",
    pieces.LARGE_MARKET: _market(0),
    pieces.SMALL_MARKET: _market(1),
    pieces.POLICE_STATION: "If your family member is here, send it to act at any other place. "
    "It pays no fee, meets nobody, and stays there.",
    pieces.SULTANS_PALACE: "Give the goods shown for a ruby; ? is any good. "
    f"Each ruby costs one good more, up to {pieces.LAST_SULTAN_DEMAND}.",
    pieces.SMALL_MOSQUE: _mosque(pieces.SMALL_MOSQUE),
    pieces.GREAT_MOSQUE: _mosque(pieces.GREAT_MOSQUE),
    pieces.GEMSTONE_DEALER: "Buy a ruby for the price shown. "
    f"Each ruby costs one lira more, up to {pieces.LAST_GEMSTONE_PRICE}.",
}
GOVERNOR = (
    f"The governor offers a card for {FEE} lira or a card. After a deal he moves to a rolled place."
)
SMUGGLER = (
    f"The smuggler offers any good for {FEE} lira or a good. "
    "After a deal he moves to a rolled place."
)
NEUTRAL = (
    f"A neutral merchant takes {FEE} lira like any other, and then moves to a rolled place. "
    "At the Fountain nobody is paid."
)
MERCHANT = (
    f"Whoever comes to act where another merchant stands pays it {FEE} lira, "
    "except at the Fountain."
)
ASSISTANT = (
    "To act at a place, leave an assistant there or pick up the one that you left. "
    "The Fountain needs none, and brings them back."
)
FAMILY = (
    "A family member acts for its owner when the Police Station sends it out. Another player who "
    f"meets it elsewhere must send it back, and gets {FAMILY_REWARD} lira or a card."
)
RUBIES = (
    "Rubies come from the Gemstone Dealer for lira, from the Sultan for goods, from a cart "
    "extended three times, and from holding both tiles of a mosque."
)
GOOD = "Goods are sold at the markets, given to the Sultan, and shown at the mosques."

_COURSE = (
    "When someone has 5 rubies, or 6 with two players, the round is played out and most rubies "
    "win. Cards for lira and goods are then played, and ties go to lira, then to goods, then to "
    "cards. A game that reaches its limit of rounds has no winner.",
    "Move your merchant 1 or 2 steps along the rows and columns. Pick up your assistant there or "
    f"leave one, and pay {FEE} lira to each other merchant there; otherwise the turn ends. The "
    "Fountain asks for neither. Then act at the place, if you wish. Goods that do not fit your "
    "cart are lost.",
    f"Afterwards, meet whoever is there. {GOVERNOR} {SMUGGLER} {FAMILY}",
    f"Two players share the bazaar with three neutral merchants. {NEUTRAL}",
    RUBIES,
    *(f"{place_title(place)}: {PLACE_RULES[place]}" for place in PLACE_NAMES),
    "Play any number of cards in your own turn. They go face up on the pile.",
)
_MOVES = (
    'Moves: a turn is several decisions. "move to tea house" goes there, and spends a card if the '
    'distance needs one. "move to tea house and stop" leaves no assistant, and ends the turn. '
    'Then come "pay", the action, such as "fill cart", "sell all", "call 7" or "buy ruby", and '
    'meetings, such as "meet governor", "smuggle spice" or "catch for lira". "done" closes a '
    'choice of several things, and "end turn" ends the turn. A rolled place is the one whose '
    "number two dice show."
)

#: Cards go by the names that the moves give them.
SUMMARY = "\n".join(
    (
        *_COURSE,
        *(f'Card "{name}": {rule}' for name, rule in zip(CARDS, CARD_RULES, strict=True)),
        _MOVES,
    )
)
