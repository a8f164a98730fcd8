"""Basilica as a player would say it."""

from collections.abc import Iterator

from meeplezoo.core.jit import bits
from meeplezoo.core.looks import Choice
from meeplezoo.core.state import FINISHED, State
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.cathedral import add_vault
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, CELLS, area_from
from meeplezoo.envs.basilica.rules.pieces import COLOURS, NONE, ORDERS, RANKS
from meeplezoo.envs.basilica.rules.scoring import area_points, is_area, strength, stronger_seat
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, OFFER, RANK, Cathedral
from meeplezoo.envs.basilica.rules.tiles import colour_text
from meeplezoo.envs.basilica.rules.turns import order_of
from meeplezoo.render.captions import counted

# By order: in general, on a cell, and once it is done.
_ORDERS = {
    "recruit": ("recruit a builder", "Recruit a builder on {}", "recruited a builder on {}"),
    "move": ("move a builder", "Move the builder on {}", "moved a builder to {}"),
    "confuse": ("confuse a rival builder", "Confuse the builder on {}", "confused a builder ({})"),
    "recall": ("recall a builder", "Recall the builder on {}", "recalled the builder on {}"),
    "promote": ("promote a builder", "Promote the builder on {}", "promoted the builder on {}"),
    "glass": ("add a window", "Add a window on {}", "added a window on {}"),
    "scaffold": ("put up a scaffold", "Put a scaffold on {}", "put a scaffold on {}"),
    "destroy": ("destroy a vault", "Destroy the vault on {}", "destroyed the vault on {}"),
}
_RANKS = ("doubles the area", "counts as two", "wins ties", "4 points more for a win")

SUMMARY = (
    "A turn is three actions: place a vault, put a builder on the vault that you have just placed, "
    "or execute one of the three orders. A vault goes in row 1 or beside a vault or scaffold, and "
    "two-colour vaults may not touch each other. The order above it then flips down to replace it.",
    "A crowned vault moves the king. At 10, 20 and 30 each area of one colour is scored: whoever "
    "has more builders there gets 1 point a vault and 2 a window, and the other 1 a builder.",
    "An architect (A) doubles an area, a mason (M) counts as two builders, a carpenter (C) wins "
    "ties, and a squire (S) earns 4 more points if its owner wins the area.",
    "After a scoring, builders go home and the first two rows are removed. When an order shows a "
    "coin, the opponent may pay a coin to carry out that second order at once.",
    "The game ends with the scoring at 30, or when the deck runs out for the second time.",
)


def choice(state: State, action: int) -> Choice:
    if action < do.PLACE_BUILDER:
        slot, cell = divmod(action, CELLS)
        colours = colour_text(state.tiles[state.vault_slots[slot]]["colours"])
        words = f"Place the {colours} vault from slot {slot + 1} on {CELL_NAMES[cell]}"
        return Choice(words, (f"vault {slot + 1}", CELL_NAMES[cell]))
    if action == do.PLACE_BUILDER:
        name = CELL_NAMES[state.fresh_vault]
        return Choice(f"Put a builder on {name}", (name,))
    if do.DISCARD_ORDER <= action < do.PAY:
        slot = action - do.DISCARD_ORDER + 1
        return Choice(f"Discard order {slot}", (f"order {slot}",))
    general, on_cell, _ = _ORDERS[ORDERS[order_of(state, action)]]
    if action < do.PAY:
        slot = action - do.EXECUTE_ORDER + 1
        return Choice(f"Order {slot}: {general}", (f"order {slot}",))
    if action < do.CHOOSE_RANK:
        return Choice(f"Pay a coin to {general}" if action == do.PAY else "Keep the coin")
    if action < do.CHOOSE_CELL:
        rank = action - do.CHOOSE_RANK
        return Choice(f"Promote to {RANKS[rank]}: {_RANKS[rank]}")
    name = CELL_NAMES[action - do.CHOOSE_CELL]
    return Choice(
        (on_cell if state.phase != DESTINATION else "Move it to {}").format(name), (name,)
    )


def asked(state: State) -> str:
    if state.phase == ACTION:
        return f"has {counted(state.actions_left, 'action')} left"
    general = _ORDERS[ORDERS[order_of(state, do.PAY)]][0]
    if state.phase == OFFER:
        return f"may pay to {general}"
    return {RANK: "chooses a rank", DESTINATION: "chooses where to"}.get(
        int(state.phase), f"is to {general}"
    )


def last_move(state: State) -> str:
    action = state.last_action
    name = None if state.last_cell == NONE else CELL_NAMES[state.last_cell]
    if action < do.PLACE_BUILDER:
        return f"placed a vault on {name}" if name else "placed a vault that brought a scoring"
    if action == do.PLACE_BUILDER:
        return f"put a builder on {name}"
    if action == do.DECLINE:
        return "kept the coin"
    if state.last_order == NONE:
        return "discarded an order"
    general, _, done = _ORDERS[ORDERS[state.last_order]]
    return done.format(name) if name and state.phase in (ACTION, OFFER) else f"chose to {general}"


def consequences(before: State, action: int, after: State) -> list[str]:
    lines = []
    if action < do.CHOOSE_RANK and after.last_order != NONE and after.last_cell != NONE:
        lines.append(f"The only cell for that is {CELL_NAMES[after.last_cell]}.")
    if after.status == FINISHED:
        lines += _scoring("The last scoring", after.cathedral)
    elif after.king != before.king and after.king % pieces.STEPS_PER_SCORING == 0:
        slot, cell = divmod(action, CELLS)
        scored = before.cathedral.copy()
        add_vault(scored, cell, int(before.tiles[before.vault_slots[slot]]["colours"]))
        lines += _scoring(f"The king reaches {after.king}", scored)
    return lines


def _scoring(occasion: str, cathedral: Cathedral) -> list[str]:
    areas = [_explained(cathedral, colour, area) for colour, area in _claimed_areas(cathedral)]
    return [f"{occasion}.", *(areas or ["No area has a builder, so nobody scores."])]


def _claimed_areas(cathedral: Cathedral) -> Iterator[tuple[str, int]]:
    for name, cells in zip(COLOURS, cathedral.colours.tolist(), strict=True):
        claimed = bits.listed(cells & (cathedral.builders[0] | cathedral.builders[1]))
        for area in dict.fromkeys(area_from(cell, cells) for cell in claimed):
            if is_area(cathedral, area):
                yield name, area


def _explained(cathedral: Cathedral, colour: str, area: int) -> str:
    parts = [counted(bits.count(area), "vault")]
    if windows := bits.count(area & cathedral.windows):
        parts.append(counted(windows, "window"))
    parts += [rank for rank, cells in zip(RANKS, cathedral.ranks, strict=True) if area & cells]
    first, second = (strength(cathedral, area, seat) for seat in range(pieces.SEATS))
    points = area_points(cathedral, area)
    result = ", ".join(f"seat {seat} scores {won}" for seat, won in enumerate(points) if won)
    if stronger_seat(cathedral, area) == NONE:
        result = "nobody scores"
    where = CELL_NAMES[bits.first(area)]
    return (
        f"{colour.capitalize()} at {where} ({', '.join(parts)}), "
        f"strength {first} to {second}: {result}."
    )
