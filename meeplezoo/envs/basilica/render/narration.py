"""What happens in Basilica, as a player would say it."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import FINISHED, RUNNING, State
from meeplezoo.envs.basilica.render.rulebook import CLEARING, ORDER_WORDS
from meeplezoo.envs.basilica.render.scoresheet import scoresheet
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules import pieces
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, CELLS
from meeplezoo.envs.basilica.rules.pieces import LAST_STEP, NONE, RANKS
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, OFFER, RANK
from meeplezoo.envs.basilica.rules.turns import order_of
from meeplezoo.render.captions import counted

_FEW_TILES = 8


def asked(state: State) -> str:
    if state.phase == ACTION:
        return f"has {counted(state.actions_left, 'action')} left"
    general = ORDER_WORDS[order_of(state, do.PAY)].in_general
    if state.phase == OFFER:
        return f"may pay to {general}"
    if state.phase == RANK:
        return "chooses a rank"
    return "chooses where to" if state.phase == DESTINATION else f"is to {general}"


def last_move(state: State) -> str:
    action = state.last_action
    name = None if state.last_cell == NONE else CELL_NAMES[state.last_cell]
    if action < do.PLACE_BUILDER:
        has_moved_up = state.last_cell != action % CELLS
        return (
            "placed a vault that brought a scoring" if has_moved_up else f"placed a vault on {name}"
        )
    if action == do.PLACE_BUILDER:
        return f"put a builder on {name}"
    if action == do.DECLINE:
        return "kept the coin"
    if state.last_order == NONE:
        return "discarded an order"
    words = ORDER_WORDS[state.last_order]
    is_done = name and state.phase in (ACTION, OFFER)
    return words.once_done.format(name) if is_done else f"chose to {words.in_general}"


def announcement(state: State) -> str:
    if state.status == FINISHED:
        cause = (
            f"The king has reached {LAST_STEP}" if state.king == LAST_STEP else "The deck ran out"
        )
        return f"{cause}, and the game ends {state.scores[0]} to {state.scores[1]}."
    if state.status != RUNNING:
        return ""
    if state.reshuffled and state.deck_size < _FEW_TILES:
        return "The deck is nearly out for the second time, which ends the game."
    is_last = state.king >= LAST_STEP - pieces.STEPS_PER_SCORING
    return f"The last round: the scoring at {LAST_STEP} ends the game." if is_last else ""


def consequences(before: State, action: int, after: State) -> list[str]:
    lines = [f"The coin goes to seat {before.turn_owner}."] if action == do.PAY else []
    lines += made_by_the_engine(before, action, after)
    if after.reshuffled and not before.reshuffled:
        lines.append("The discards are shuffled into a new deck, for the only time.")
    if sheet := scoresheet(before, action, after):
        areas = [area.words for area in sheet.areas] or ["No area has a builder."]
        if sheet.left_out:
            areas.append(sheet.left_out.words)
        lines += [f"{sheet.occasion}, so every area is scored.", *areas, sheet.total]
        if after.status == RUNNING:
            lines.append(CLEARING)
    return lines


def made_by_the_engine(before: State, action: int, after: State) -> list[str]:
    """The parts of an order that left no choice."""
    if after.last_order == NONE or action == do.DECLINE:
        return []
    old, new = (int(state.cathedral.builders.sum()) for state in (before, after))
    left, arrived = old & ~new, new & ~old
    lines, begins = [], action < do.CHOOSE_RANK
    first = bits.first(left) if left else after.last_cell
    if begins and first != NONE:
        lines.append(f"The only cell for that is {CELL_NAMES[first]}.")
    if left and arrived and before.phase != DESTINATION:
        lines.append(f"The builder steps to {CELL_NAMES[bits.first(arrived)]}, its only way.")
    elif left and not arrived:
        lines.append(f"The builder on {CELL_NAMES[first]} goes home.")
    if after.last_order == pieces.PROMOTE and before.phase != RANK:
        changed = before.cathedral.ranks != after.cathedral.ranks
        lines += [f"The only rank left is {r}." for r, c in zip(RANKS, changed, strict=True) if c]
    return lines
