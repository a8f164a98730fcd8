"""Each legal action of Basilica in words, with what it would change."""

from meeplezoo.core.looks import Choice
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.render.rulebook import ORDER_WORDS, RANK_RULES
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules import cathedral as building
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, CELLS
from meeplezoo.envs.basilica.rules.orders import carry_out
from meeplezoo.envs.basilica.rules.pieces import LAST_STEP, NONE, RANKS
from meeplezoo.envs.basilica.rules.scoring import all_points, steps_to_scoring
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, Cathedral
from meeplezoo.envs.basilica.rules.tiles import colour_text
from meeplezoo.envs.basilica.rules.turns import order_of
from meeplezoo.render.captions import sentences

_DECK_RUNS_OUT = "No tile is left to draw, which brings a scoring and ends the game."


def choice(state: State, action: int) -> Choice:
    built, seat = state.cathedral.copy(), int(state.player)
    if action < do.PLACE_BUILDER:
        return _vault(state, built, *divmod(action, CELLS))
    if action == do.PLACE_BUILDER:
        building.add_builder(built, seat, int(state.fresh_vault))
        name = CELL_NAMES[state.fresh_vault]
        return _weighed(state, built, f"Put a builder on {name}", (name,), "One action.")
    if do.DISCARD_ORDER <= action < do.PAY:
        slot = action - do.DISCARD_ORDER + 1
        warning = "Nothing else can be done, so this spends an action for nothing."
        return Choice(f"Discard order {slot}", (f"order {slot}",), warning=warning)
    order = int(order_of(state, action))
    if action < do.CHOOSE_RANK:
        return _order(state, action, order)
    if action < do.CHOOSE_CELL:
        rank = action - do.CHOOSE_RANK
        building.promote(built, int(state.chosen_cell), rank)
        return _weighed(state, built, f"Promote to {RANKS[rank]}", (), RANK_RULES[rank])
    cell = action - do.CHOOSE_CELL
    words, spots = ORDER_WORDS[order].on_cell.format(CELL_NAMES[cell]), (CELL_NAMES[cell],)
    if state.phase == DESTINATION:
        building.move_builder(built, int(state.chosen_cell), cell)
        words = f"Move it to {CELL_NAMES[cell]}"
    elif (phase := carry_out(built, order, seat, cell)) != ACTION:
        later = "where it goes" if phase == DESTINATION else "its rank"
        return Choice(words, spots, detail=f"Then choose {later}.")
    return _weighed(state, built, words, spots, "")


def _vault(state: State, built: Cathedral, slot: int, cell: int) -> Choice:
    tile = state.tiles[state.vault_slots[slot]]
    building.add_vault(built, cell, int(tile["colours"]))
    words = f"Place the {colour_text(tile['colours'])} vault from slot {slot + 1} on "
    cost = sentences("One action.", _after_vault(state, bool(tile["crown"])))
    spots = f"vault {slot + 1}", CELL_NAMES[cell]
    return _weighed(state, built, words + CELL_NAMES[cell], spots, cost)


def _after_vault(state: State, is_crowned: bool) -> str:
    if state.deck_size == 0 and (state.reshuffled or state.discard_count == 0):
        return _DECK_RUNS_OUT
    if not is_crowned:
        return ""
    if steps_to_scoring(state) > 1:
        return "Its crown moves the king."
    ended = "the game" if state.king == LAST_STEP - 1 else "your turn"
    return f"Its crown moves the king, which brings a scoring and ends {ended}."


def _order(state: State, action: int, order: int) -> Choice:
    words = ORDER_WORDS[order]
    if action == do.DECLINE:
        return Choice("Keep the coin", passes=True)
    if action == do.PAY:
        detail = f"{words.rule} The coin goes to your opponent, and you spend no action."
        return Choice(f"Pay a coin to {words.in_general}", detail=detail)
    slot, detail = action - do.EXECUTE_ORDER, f"One action. {words.rule}"
    paid = state.tiles[state.order_slots[slot]]["paid"]
    if paid != NONE and state.coins[1 - state.player]:
        offered = ORDER_WORDS[paid].in_general
        detail += f" If able, your opponent may then pay you a coin to {offered}."
    if state.deck_size == 0 and state.reshuffled:
        detail += f" {_DECK_RUNS_OUT}"
    return Choice(f"Order {slot + 1}: {words.in_general}", (f"order {slot + 1}",), detail=detail)


def _weighed(
    state: State, built: Cathedral, words: str, spots: tuple[str, ...], cost: str
) -> Choice:
    old, new, seat = all_points(state.cathedral), all_points(built), int(state.player)
    own, rivals = (int(new[each] - old[each]) for each in (seat, 1 - seat))
    if not own and not rivals:
        return Choice(words, spots, detail=sentences(cost, "It changes no score for now."))
    detail = sentences(cost, f"If scored now: {own:+d} for you, {rivals:+d} for your opponent.")
    warning = "For now it helps your opponent more than you." if rivals > own else ""
    return Choice(words, spots, detail=detail, warning=warning)
