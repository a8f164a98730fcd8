"""Basilica's rules in words: the summary, and what each thing on the table means."""

from typing import NamedTuple

from meeplezoo.envs.basilica.rules.pieces import SQUIRE_POINTS, WINDOW_POINTS


class Order(NamedTuple):
    in_general: str
    on_cell: str
    once_done: str
    rule: str


#: In the order of `pieces.ORDERS`.
ORDER_WORDS = (
    Order(
        *("recruit a builder", "Recruit a builder on {}", "recruited a builder on {}"),
        "Put a builder from your hand on a free vault beside one of your builders.",
    ),
    Order(
        *("move a builder", "Move the builder on {}", "moved a builder to {}"),
        "One of your builders steps to a free vault beside it.",
    ),
    Order(
        *("confuse a rival builder", "Confuse the builder on {}", "confused a builder ({})"),
        "Step a rival builder to a free vault beside it. If there is none, it goes home.",
    ),
    Order(
        *("recall a builder", "Recall the builder on {}", "recalled the builder on {}"),
        "Take one of your builders back into your hand, with its token.",
    ),
    Order(
        *("promote a builder", "Promote the builder on {}", "promoted the builder on {}"),
        "Give one of your builders a rank: architect, mason, carpenter or squire.",
    ),
    Order(
        *("add a window", "Add a window on {}", "added a window on {}"),
        f"Put a window on a one-colour vault. Its area is then worth {WINDOW_POINTS} more.",
    ),
    Order(
        *("put up a scaffold", "Put a scaffold on {}", "put a scaffold on {}"),
        "Block a cell where a vault could go, until the next scoring.",
    ),
    Order(
        *("destroy a vault", "Destroy the vault on {}", "destroyed the vault on {}"),
        "Discard a vault that has no builder or window, and lies beside an empty cell.",
    ),
)
#: In the order of `pieces.RANKS`.
RANK_RULES = (
    "An architect doubles what its area gives to the winner, whoever that is.",
    "A mason counts as two builders when it comes to who wins its area.",
    "A carpenter wins a tie for its area. Two cancel out.",
    f"A squire earns {SQUIRE_POINTS} more points if its owner wins its area.",
)
AREA = (
    "An area is a connected group of vaults of one colour. At a scoring, whoever has more builders "
    f"there gets 1 point a vault and {WINDOW_POINTS} a window, and the other 1 for each builder. "
    "A tie gives nothing to either."
)
WINDOW = f"A window adds {WINDOW_POINTS} points to its area, and its vault cannot be destroyed."
SCAFFOLD = "A scaffold blocks its cell until the next scoring. Vaults may be placed beside it."
CROWN = "Placing a vault with a crown moves the king one step towards the next scoring."
COIN = (
    "When an order shows a coin, the opponent may pay a coin to carry out that second order at "
    "once. The coin goes to the player whose turn it is."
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
    "fill a slot. The discards are shuffled once; when the deck runs out again, the game ends."
)

SUMMARY = (
    "A turn is three actions: place a vault, put a builder on the vault that you have just placed, "
    "or execute one of the three orders. A vault goes in row 1 or beside a vault or scaffold, and "
    "two-colour vaults may not touch each other. The order above it then flips down to replace it.",
    f"{KING} {AREA}",
    " ".join(RANK_RULES),
    f"After the first two scorings: {CLEARING.lower()}",
    *(f"To {order.in_general}: {order.rule[0].lower()}{order.rule[1:]}" for order in ORDER_WORDS),
    COIN,
    "The game ends with the scoring at 30, or with a last one when the deck runs out for the "
    "second time. More points win, and equal points are a draw.",
)
