"""Istanbul's rules in words: the summary, and what each thing on the table means."""

from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import FAMILY_REWARD, FEE, GOODS, PLACE_NAMES

CARD_NAMES = (
    *("1 good", "5 lira", "Sultan again", "Post again", "Dealer again"),
    *("Family", "Stay", "Move 3–4", "Assistant", "Sell any"),
)
CARD_RULES = (
    "Take one good of your choice, before or after an action.",
    f"Take {pieces.LIRA_ON_CARD} lira.",
    "After delivering to the Sultan, deliver once more.",
    "After collecting mail, collect once more.",
    "After buying a ruby from the dealer, buy one more.",
    f"Send your own family member back, for {FAMILY_REWARD} lira or a card.",
    "Stay where you are instead of moving.",
    "Move 3 or 4 places instead of 1 or 2.",
    "Before moving, bring back one assistant.",
    "At the Small Market, sell any goods, whatever it asks for.",
)
#: In the order of `pieces.GOODS`.
TILE_RULES = (
    f"At the Tea House and the Black Market, turn one die to {pieces.TURNED_DIE} or roll again.",
    f"At a warehouse, buy one more good of any kind for {FEE} lira.",
    f"Once a turn, bring back an assistant for {FEE} lira.",
    "A fifth assistant.",
)


def place_title(place: int) -> str:
    return " ".join(word.capitalize() for word in PLACE_NAMES[place].split())


def _market(market: int) -> str:
    prices = ", ".join(map(str, pieces.SALE_PRICES[market, 1:]))
    return f"Sell 1 to 5 of the goods shown, for {prices} lira. Then it asks for others."


def _mosque(first: int) -> str:
    tiles = (
        f"\n{GOODS[good].capitalize()} tile: {TILE_RULES[good]}" for good in (first, first + 1)
    )
    rule = "Hold as many goods as a tile shows, and pay one of them. Both tiles bring a ruby."
    return rule + "".join(tiles)


PLACE_RULES = {
    pieces.WAINWRIGHT: f"For {pieces.EXTENSION_PRICE} lira, your cart holds one more of each good. "
    "The third extension brings a ruby.",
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
    pieces.POLICE_STATION: "Send your family member from here to act at any place, with no fee.",
    pieces.SULTANS_PALACE: "Give the goods shown for a ruby; ? is any. Each costs one more.",
    pieces.SMALL_MOSQUE: _mosque(pieces.FABRIC),
    pieces.GREAT_MOSQUE: _mosque(pieces.FRUIT),
    pieces.GEMSTONE_DEALER: "Buy a ruby for the price shown. Each costs one lira more.",
}
GOVERNOR = f"The governor gives a card for {FEE} lira or a card, and then moves to a rolled place."
SMUGGLER = (
    f"The smuggler gives any good for {FEE} lira or a good, and then moves to a rolled place."
)
NEUTRAL = f"A neutral merchant takes {FEE} lira like any other, and then moves to a rolled place."
MERCHANT = f"Whoever comes to act where another merchant stands pays it {FEE} lira."
ASSISTANT = (
    "To act at a place, leave an assistant there or pick up the one that you left. "
    "The Fountain brings them back."
)
FAMILY = (
    "A family member acts for you when the Police Station sends it out. Whoever meets it sends it "
    f"back, and gets {FAMILY_REWARD} lira or a card."
)
RUBIES = (
    "Rubies come from the Gemstone Dealer for lira, from the Sultan for goods, from a cart "
    "extended three times, and from holding both tiles of a mosque."
)
GOOD = "Goods are sold at the markets, given to the Sultan, and shown at the mosques."

SUMMARY = (
    "Be the first to 5 rubies, or 6 with two players. That round is played out. Ties go to lira, "
    "then to goods, then to cards.",
    "Move your merchant 1 or 2 steps. Pick up your assistant there or leave one; otherwise the "
    f"turn ends. Pay {FEE} lira to each other merchant there. Then act at the place.",
    f"Afterwards, meet whoever is there. {GOVERNOR} {SMUGGLER} {FAMILY}",
    RUBIES,
    *(f"{place_title(place)}: {PLACE_RULES[place]}" for place in PLACE_NAMES),
    *(f"Card “{name}”: {rule}" for name, rule in zip(CARD_NAMES, CARD_RULES, strict=True)),
)
