"""What happens in Istanbul, as a player would say it."""

import numpy as np

from meeplezoo.core.state import FINISHED, RUNNING, TRUNCATED, State
from meeplezoo.envs.istanbul.render.rulebook import CARD_NAMES, place_title
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import GOODS, PLACES
from meeplezoo.envs.istanbul.rules.turns import is_last_round
from meeplezoo.render.captions import listed

#: In the order of `PHASES`.
_ASKED = (
    "moves",
    "has merchants to pay",
    "may act",
    "finishes the turn",
    "takes a second card",
    "discards a card",
    "gathers assistants",
    "may change the dice",
    "takes a good",
    "may buy a good",
    "sells goods",
    "gives the Sultan a good",
    "pays the governor",
    "pays the smuggler",
    "brings back an assistant",
)
_DONE = {
    do.END_TURN: "ended the turn",
    do.BRING_BACK_ALL: "brought back all assistants",
    do.SKIP_ACTION: "chose not to act",
    do.PAY: "paid",
    do.DONE: "chose to stop there",
    do.EXTEND_CART: "extended the cart",
    do.FILL_CART: "filled the cart",
    do.COLLECT_MAIL: "collected the mail",
    do.DRAW_FROM_DECK: "drew a card from the deck",
    do.DRAW_FROM_PILE: "took a card from the pile",
    do.ROLL_DICE: "rolled for jewelry",
    do.DELIVER_GOODS: "delivered goods to the Sultan",
    do.BUY_RUBY: "bought a ruby",
    do.SELL_ALL: "sold all that the market wanted",
    do.KEEP_DICE: "kept the dice",
    do.TURN_LOWER_DIE: f"turned the lower die to {pieces.TURNED_DIE}",
    do.TURN_HIGHER_DIE: f"turned the higher die to {pieces.TURNED_DIE}",
    do.ROLL_AGAIN: "rolled again",
    do.CATCH_FOR_LIRA: "sent a family member back, for lira",
    do.CATCH_FOR_CARD: "sent a family member back, for a card",
    do.MEET_GOVERNOR: "took a card from the governor",
    do.PLAY_LIRA_CARD: f"played a card for {pieces.LIRA_ON_CARD} lira",
    do.ACT_AGAIN: "played a card to act once more",
    do.PLAY_FAMILY_FOR_LIRA: "played the family card, for lira",
    do.PLAY_FAMILY_FOR_CARD: "played the family card, for a card",
    do.PLAY_ASSISTANT_CARD: "played a card for an assistant",
    do.PLAY_MARKET_CARD: "played a card to sell any goods",
    do.USE_FRUIT_TILE: "used the fruit tile",
}
_DONE_AT_PLACES = (
    "moved to the {}",
    "moved to the {}, and stopped",
    "brought an assistant back from the {}",
    "sent the family member to the {}",
)
#: By the first action of each kind.
_DONE_WITH = {
    do.SELL: ("sold 1 {}", GOODS),
    do.TAKE_TILE: ("took the {} tile", GOODS),
    do.TAKE: ("took 1 {}", GOODS),
    do.GIVE: ("gave 1 {}", GOODS),
    do.CALL: ("called {} at the Tea House", range(pieces.LOWEST_CALL, pieces.HIGHEST_CALL + 1)),
    do.DISCARD: ("discarded “{}”", CARD_NAMES),
    do.SMUGGLE: ("took 1 {} from the smuggler", GOODS),
    do.PLAY_GOOD_CARD: ("played a card for 1 {}", GOODS),
}


def asked(state: State) -> str:
    return _ASKED[state.phase]


def last_move(state: State) -> str:
    action = max(0, int(state.last_action))
    if action in _DONE:
        return _DONE[action]
    if action < do.PAY:
        return _DONE_AT_PLACES[action // PLACES].format(place_title(action % PLACES + 1))
    first = max(first for first in _DONE_WITH if first <= action)
    words, things = _DONE_WITH[first]
    return words.format(things[action - first])


def announcement(state: State) -> str:
    if state.status == TRUNCATED:
        return f"Round {state.max_rounds} was the last, and nobody has enough rubies."
    if state.status == FINISHED:
        return _why_it_was_won(state)
    if state.status == RUNNING and is_last_round(state):
        return f"The last round: someone has {pieces.RUBIES_TO_END[state.num_players]} rubies."
    is_limit = state.status == RUNNING and state.round_number == state.max_rounds
    return f"The last round: the limit is {state.max_rounds}." if is_limit else ""


def _why_it_was_won(state: State) -> str:
    players = state.players[: state.num_players]
    standings = [(p["rubies"], p["lira"], p["goods"].sum(), p["hand_size"]) for p in players]
    best, second = sorted(standings, reverse=True)[:2]
    if best[0] > second[0]:
        return f"Most rubies win, {best[0]} to {second[0]}."
    for name, ours, theirs in zip(("lira", "goods", "cards"), best[1:], second[1:], strict=True):
        if ours > theirs:
            return f"A tie at {best[0]} rubies is broken by {name}, {ours} to {theirs}."
    return f"A tie at {best[0]} rubies, and in lira, goods and cards too."


def rolls_between(before: State, after: State) -> list[tuple[int, int]]:
    """Every pair of dice that a move threw, the lower first. The next position may hold none."""
    dice, thrown = before.copy(), []
    with np.errstate(over="ignore"):
        for _ in range(pieces.NEUTRALS):  # No move throws more often.
            if (dice.dice.counter, dice.loaded_count) == (after.dice.counter, after.loaded_count):
                break
            low, high = sorted(int(bazaar.roll_die(dice)) for _ in range(2))
            thrown.append((low, high))
    return thrown


def is_gamble(action: int) -> bool:
    return action in (do.ROLL_DICE, do.ROLL_AGAIN) or do.CALL <= action < do.KEEP_DICE


def consequences(before: State, action: int, after: State) -> list[str]:
    """Hands are only counted."""
    notes, mover = [], int(before.player)
    for low, high in rolls_between(before, after):
        notes.append(f"The dice show {low} and {high}")
        if not is_gamble(action):
            notes[-1] += f": {_who_moves(before, action)} goes to the {place_title(low + high)}"
    if do.SMUGGLE <= action < do.PLAY_GOOD_CARD and after.phase != phases.PAYING_SMUGGLER:
        notes.insert(0, "The only way to pay is to give a good back")
    for seat in sorted(range(before.num_players), key=lambda seat: seat != mover):
        if changes := _changes(before.players[seat], after.players[seat]):
            notes.append(changes if seat == mover else f"Seat {seat}: {changes}")
    if after.status == FINISHED and after.discard_count > before.discard_count:
        notes.append("At the end, all cards for lira and goods are played")
    return [f"{note}." for note in notes]


def cards_drawn(before: State, action: int, after: State, viewer: int | None) -> list[str]:
    """The cards that came from the deck, which only the seat that drew them sees."""
    seat = int(before.player)
    if viewer not in (None, seat):
        return []
    gained = after.players[seat]["cards"] - before.players[seat]["cards"]
    if action == do.PLAY_FAMILY_FOR_CARD:
        gained[pieces.FAMILY_CARD] += 1
    if action == do.DRAW_FROM_PILE:
        gained[before.discards[before.discard_count - 1]] -= 1
    names = [f"“{CARD_NAMES[card]}”" for card, count in enumerate(gained) for _ in range(count)]
    return [f"Drawn from the deck: {listed(names)}."] if names else []


def _who_moves(before: State, action: int) -> str:
    if before.phase == phases.PAYING:
        return "a neutral merchant"
    is_governor = before.phase == phases.PAYING_GOVERNOR or action == do.MEET_GOVERNOR
    return "the governor" if is_governor else "the smuggler"


def _changes(old: phases.Player, new: phases.Player) -> str:
    changes = [
        (new["rubies"] - old["rubies"], "ruby"),
        (new["lira"] - old["lira"], "lira"),
        *zip(new["goods"] - old["goods"], GOODS, strict=True),
        (new["hand_size"] - old["hand_size"], "in hand"),
    ]
    return ", ".join(f"{change:+d} {name}" for change, name in changes if change)
