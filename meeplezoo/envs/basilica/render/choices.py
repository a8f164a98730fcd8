"""Each legal action of Basilica in words, with what it does when it is tried on a copy."""

from meeplezoo.core.game import Game
from meeplezoo.core.looks import Choice
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.render.narration import made_by_the_engine
from meeplezoo.envs.basilica.render.rulebook import ORDER_WORDS, RANK_RULES
from meeplezoo.envs.basilica.render.scoresheet import is_kings_scoring
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, CELLS
from meeplezoo.envs.basilica.rules.pieces import NONE, RANKS
from meeplezoo.envs.basilica.rules.scoring import all_points
from meeplezoo.envs.basilica.rules.state import ACTION, DESTINATION, OFFER, RANK, TARGET
from meeplezoo.envs.basilica.rules.tiles import colour_text
from meeplezoo.envs.basilica.rules.turns import order_of
from meeplezoo.render.captions import sentences

_STILL_TO_CHOOSE = {TARGET: "a cell", DESTINATION: "where it goes", RANK: "its rank"}


def choice(game: Game, action: int) -> Choice:
    state = game.state
    words, spots, terms = _worded(state, action)
    tried = game.resample(game.player, seed=0).after(action)  # Redrawn, so that it tells no secret.
    outcome, warning = _outcome(state, action, tried)
    detail = sentences(
        terms,
        *made_by_the_engine(state, action, tried.state),
        outcome,
        _paid_order(state, tried.state),
        _end_after_order(tried),
    )
    if do.DISCARD_ORDER <= action < do.PAY:
        warning = sentences("Nothing else can be done, so this spends an action.", warning)
    return Choice(words, spots, detail=detail, warning=warning, passes=action == do.DECLINE)


def _worded(state: State, action: int) -> tuple[str, tuple[str, ...], str]:
    """The action's words, its spots, and its price and rule."""
    if action < do.PLACE_BUILDER:
        slot, cell = divmod(action, CELLS)
        colours, name = state.tiles[state.vault_slots[slot]]["colours"], CELL_NAMES[cell]
        words = f"Place the {colour_text(colours)} vault from slot {slot + 1} on {name}"
        return words, (f"vault {slot + 1}", name), "One action."
    if action == do.PLACE_BUILDER:
        name = CELL_NAMES[state.fresh_vault]
        return f"Put a builder on {name}", (name,), "One action."
    if do.DISCARD_ORDER <= action < do.PAY:
        slot = action - do.DISCARD_ORDER + 1
        return f"Discard order {slot}", (f"order {slot}",), ""
    if action == do.DECLINE:
        return "Keep the coin", (), ""
    order = ORDER_WORDS[order_of(state, action)]
    if action == do.PAY:
        terms = f"{order.rule} The coin goes to your opponent, and you spend no action."
        return f"Pay a coin to {order.in_general}", (), terms
    if action < do.DISCARD_ORDER:
        slot = action - do.EXECUTE_ORDER + 1
        return f"Order {slot}: {order.in_general}", (f"order {slot}",), f"One action. {order.rule}"
    if action < do.CHOOSE_CELL:
        rank = action - do.CHOOSE_RANK
        return f"Promote to {RANKS[rank]}", (), RANK_RULES[rank]
    name = CELL_NAMES[action - do.CHOOSE_CELL]
    if state.phase == DESTINATION:
        return f"Move the builder from {CELL_NAMES[state.chosen_cell]} to {name}", (name,), ""
    return order.on_cell.format(name), (name,), ""


def _outcome(state: State, action: int, tried: Game) -> tuple[str, str]:
    """What the action does to the points, and a warning if that favours the opponent."""
    new = tried.state
    if tried.is_over or is_kings_scoring(state, new):
        return _scoring(state, tried)
    if new.phase in _STILL_TO_CHOOSE:
        return f"Then choose {_STILL_TO_CHOOSE[new.phase]}.", ""
    if action == do.DECLINE or do.DISCARD_ORDER <= action < do.PAY:
        return "", ""
    crown = "Its crown moves the king." if new.king != state.king else ""
    seats = int(state.player), 1 - int(state.player)
    old_points, points = all_points(state.cathedral), all_points(new.cathedral)
    own, rivals = (int(points[seat] - old_points[seat]) for seat in seats)
    if not own and not rivals:
        return sentences(crown, "A scoring would give the same as now."), ""
    worth = (
        f"A scoring would then give you {points[seats[0]]} ({_as_change(own)}) "
        f"and your opponent {points[seats[1]]} ({_as_change(rivals)})."
    )
    warning = "For now it helps your opponent more than you." if rivals > own else ""
    return sentences(crown, worth), warning


def _as_change(points: int) -> str:
    if points == 0:
        return "as now"
    return f"{abs(points)} {'more' if points > 0 else 'fewer'}"


def _scoring(state: State, tried: Game) -> tuple[str, str]:
    seat, totals = int(state.player), tried.scores()
    own, rivals = (totals[each] - int(state.scores[each]) for each in (seat, 1 - seat))
    is_kings = is_kings_scoring(state, tried.state)
    cause = "Its crown moves the king" if is_kings else "No tile is left to draw"
    words = (
        f"{cause}, which brings a scoring and ends {'the game' if tried.is_over else 'your turn'}. "
        f"You gain {own} and your opponent gains {rivals}, "
        f"so the score is then {totals[seat]} to {totals[1 - seat]}."
    )
    if not tried.is_over:
        return words, "The scoring gives your opponent more than you." if rivals > own else ""
    result = tried.returns()[seat]
    if result < 0:
        return words, "You lose the game."
    return sentences(words, "You win." if result > 0 else "The game is a draw."), ""


def _paid_order(state: State, new: State) -> str:
    """What the opponent may do once the order is carried out."""
    if new.phase == ACTION or state.player != state.turn_owner:
        return ""
    paid = new.tiles[new.order_slots[new.active_slot]]["paid"]
    if paid == NONE or not new.coins[1 - state.player]:
        return ""
    opening = "Your" if new.phase == OFFER else "If able, your"
    return f"{opening} opponent may then pay you a coin to {ORDER_WORDS[paid].in_general}."


def _end_after_order(tried: Game) -> str:
    """An order's tile is replaced once all its choices are made, whichever they are."""
    if tried.is_over:
        return ""
    while tried.state.phase != ACTION and not tried.is_over:
        tried = tried.after(tried.legal_actions()[0])
    ending = "No tile is left to draw, so a scoring ends the game once the order is done."
    return ending if tried.is_over else ""
