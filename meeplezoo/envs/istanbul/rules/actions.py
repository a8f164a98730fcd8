"""Istanbul's actions, in order.

Each constant is the number of the first action of its kind. Those that name a place are one
lower, so that `MOVE_TO + place` is the action.
"""

from meeplezoo.envs.istanbul.rules.pieces import (
    CARDS,
    FOUNTAIN,
    GOODS,
    HIGHEST_CALL,
    LOWEST_CALL,
    PLACE_NAMES,
    POLICE_STATION,
)


def _for_places(wording: str, but: int = 0, instead: str = "") -> list[str]:
    """The one place that makes no sense gives its number to a related action."""
    return [
        instead if place == but else wording.format(name) for place, name in PLACE_NAMES.items()
    ]


ACTIONS = (
    *_for_places("move to {}"),
    *_for_places("move to {} and stop", FOUNTAIN, "end turn"),
    *_for_places("bring back from {}", FOUNTAIN, "bring back all"),
    *_for_places("send family to {}", POLICE_STATION, "skip action"),
    "pay",
    "done",
    "extend cart",
    "fill cart",
    "collect mail",
    "draw from deck",
    "draw from pile",
    "roll dice",
    "deliver goods",
    "buy ruby",
    "sell all",
    *(f"sell {good}" for good in GOODS),
    *(f"take {good} tile" for good in GOODS),
    *(f"take {good}" for good in GOODS),
    *(f"give {good}" for good in GOODS),
    *(f"call {number}" for number in range(LOWEST_CALL, HIGHEST_CALL + 1)),
    "keep dice",
    "turn lower die",
    "turn higher die",
    "roll again",
    *(f"discard {card} card" for card in CARDS),
    "catch for lira",
    "catch for a card",
    "meet governor",
    *(f"smuggle {good}" for good in GOODS),
    *(f"play good card for {good}" for good in GOODS),
    "play lira card",
    "play card to act again",
    "play family card for lira",
    "play family card for a card",
    "play assistant card",
    "play market card",
    "use fruit tile",
)
NUM_ACTIONS = len(ACTIONS)
_number = ACTIONS.index

MOVE_TO = _number("move to wainwright") - 1
STOP_AT = _number("move to wainwright and stop") - 1
BRING_BACK_FROM = _number("bring back from wainwright") - 1
SEND_FAMILY_TO = _number("send family to wainwright") - 1
END_TURN = _number("end turn")
BRING_BACK_ALL = _number("bring back all")
SKIP_ACTION = _number("skip action")
PAY = _number("pay")
DONE = _number("done")
EXTEND_CART = _number("extend cart")
FILL_CART = _number("fill cart")
COLLECT_MAIL = _number("collect mail")
DRAW_FROM_DECK = _number("draw from deck")
DRAW_FROM_PILE = _number("draw from pile")
ROLL_DICE = _number("roll dice")
DELIVER_GOODS = _number("deliver goods")
BUY_RUBY = _number("buy ruby")
SELL_ALL = _number("sell all")
SELL = _number("sell fabric")
TAKE_TILE = _number("take fabric tile")
TAKE = _number("take fabric")
GIVE = _number("give fabric")
CALL = _number("call 3")
KEEP_DICE = _number("keep dice")
TURN_LOWER_DIE = _number("turn lower die")
TURN_HIGHER_DIE = _number("turn higher die")
ROLL_AGAIN = _number("roll again")
DISCARD = _number("discard good card")
CATCH_FOR_LIRA = _number("catch for lira")
CATCH_FOR_CARD = _number("catch for a card")
MEET_GOVERNOR = _number("meet governor")
SMUGGLE = _number("smuggle fabric")
PLAY_GOOD_CARD = _number("play good card for fabric")
PLAY_LIRA_CARD = _number("play lira card")
ACT_AGAIN = _number("play card to act again")
PLAY_FAMILY_FOR_LIRA = _number("play family card for lira")
PLAY_FAMILY_FOR_CARD = _number("play family card for a card")
PLAY_ASSISTANT_CARD = _number("play assistant card")
PLAY_MARKET_CARD = _number("play market card")
USE_FRUIT_TILE = _number("use fruit tile")
