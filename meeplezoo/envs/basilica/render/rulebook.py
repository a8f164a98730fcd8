"""Basilica's rules in words: the summary, and what each thing on the table means."""

from typing import NamedTuple

from meeplezoo.envs.basilica.rules.pieces import ORDERS, SQUIRE_POINTS, WINDOW_POINTS


class Order(NamedTuple):
    in_general: str
    on_cell: str
    once_done: str
    rule: str


#: In the order of `pieces.ORDERS`.
ORDER_WORDS = (
    Order(
        "recruit a builder",
        "Recruit a builder on {}",
        "recruited a builder on {}",
        "Put a builder from your hand on a free vault beside one of your builders.",
    ),
    Order(
        "move a builder",
        "Move the builder on {}",
        "moved a builder to {}",
        "One of your builders steps to a free vault beside it, and keeps its rank.",
    ),
    Order(
        "confuse a rival builder",
        "Confuse the builder on {}",
        "confused a builder ({})",
        "Step a rival builder to a free vault beside it. If there is none, it goes home.",
    ),
    Order(
        "recall a builder",
        "Recall the builder on {}",
        "recalled the builder on {}",
        "Take one of your builders back into your hand, with its token.",
    ),
    Order(
        "promote a builder",
        "Promote the builder on {}",
        "promoted the builder on {}",
        "Give one of your builders that has no rank a token from your hand.",
    ),
    Order(
        "add a window",
        "Add a window on {}",
        "added a window on {}",
        "Put a window on a one-colour vault that has none. "
        f"Its area is then worth {WINDOW_POINTS} more.",
    ),
    Order(
        "put up a scaffold",
        "Put a scaffold on {}",
        "put a scaffold on {}",
        "Block a cell where a vault could go, until the next scoring.",
    ),
    Order(
        "destroy a vault",
        "Destroy the vault on {}",
        "destroyed the vault on {}",
        "Discard a vault that has no builder or window, and lies beside an empty cell.",
    ),
)
#: In the order of `pieces.RANKS`.
RANK_RULES = (
    "An architect doubles the vaults and windows of its area for the winner, whoever that is. "
    "Two double them only once.",
    "A mason counts as two builders when it comes to who wins its area.",
    "A carpenter wins a tie for its area. Two cancel out.",
    f"A squire earns {SQUIRE_POINTS} more points, never doubled, if its owner wins its area.",
)
AREA = (
    "An area is a group of vaults that show one colour and are joined by edges. At a scoring, "
    f"whoever has more builders there gets 1 point a vault and {WINDOW_POINTS} a window, and the "
    "other 1 for each of their own builders. A tie gives nothing to either."
)
TWO_COLOURS = "A two-colour vault joins an area only where a neighbour shows that colour."
WINDOW = f"A window adds {WINDOW_POINTS} points to its area, and its vault cannot be destroyed."
SCAFFOLD = "A scaffold blocks its cell until the next scoring. Vaults may be placed beside it."
CROWN = "Placing a vault with a crown moves the king one step towards the next scoring."
COIN = (
    "When an order shows a coin, the opponent may then pay a coin to carry out that second order, "
    "if it can be carried out. The coin goes to the player whose turn it is."
)
KING = (
    "Each crowned vault moves the king one step. At 10, 20 and 30 the turn ends at once and every "
    "area is scored."
)
CLEARING = "Builders go home, scaffolds come off, rows 1 and 2 are removed, and the rest moves up."
BUILDERS = (
    "Builders claim areas. As an action, put one on the vault that you have just placed; "
    "a recruit order places one too."
)
DECK = (
    "Each tile is an order on one side and a vault on the other. The top one is the next order to "
    "fill a slot. When a tile must be drawn from an empty deck, the discards are shuffled into a "
    "new one. The second time, or with no discards, the game ends with a last scoring."
)

_TURN = (
    "Two players build a cathedral, and compete for its areas of colour. A turn is three actions: "
    "place a vault, put one of your 5 builders on the vault that you have just placed, or execute "
    "one of the three orders. A vault goes in row 1 or beside a vault or scaffold, and two-colour "
    "vaults may not touch each other. The order above it then flips down to replace it. "
    '"Beside" means sharing an edge, and a free vault has no builder.'
)
_SCORING = (
    f"{KING} {AREA}",
    f"{TWO_COLOURS} It is no area by itself, but can be in two, and its builder counts in both.",
    " ".join(("Each player has one token of each rank.", *RANK_RULES)),
    f"After the first two scorings: {CLEARING.lower()}",
)
_ORDERS = (
    "An order can be chosen only if it can be carried out. There are 12 windows and 8 scaffolds.",
    *(
        f"{name.capitalize()}: {words.rule}"
        for name, words in zip(ORDERS, ORDER_WORDS, strict=True)
    ),
    COIN,
)
_END = "The scoring at 30 ends the game. More points win, and equal points are a draw."
_MOVES = (
    'Moves: "vault 2 c1" places the vault of slot 2 in column c, row 1. "builder" puts a builder '
    'on it. "order 3" executes the order of slot 3; where there is a choice, the next moves name '
    'a cell such as "b2", and then a second cell or a rank such as "mason". "pay" or "decline" '
    'answers a paid order. "discard 1" spends an action when nothing else is legal. The numbers '
    "of the deck and the discards say which tiles of the set lie there, in no order."
)

SUMMARY = "\n".join((_TURN, *_SCORING, *_ORDERS, DECK, _END, _MOVES))
