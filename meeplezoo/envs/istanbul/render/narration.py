"""Istanbul as a player would say it."""

from meeplezoo.core.looks import Choice
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import FEE, GOODS, PLACE_NAMES, PLACES
from meeplezoo.render.captions import counted

CARD_NAMES = (
    *("1 good", "5 lira", "Sultan again", "Post again", "Dealer again"),
    *("Family", "Stay", "Move 3–4", "Assistant", "Sell any"),
)
_ASKED = (
    *("moves", "has merchants to pay", "may act", "finishes the turn", "takes a second card"),
    *("discards a card", "gathers assistants", "may change the dice", "takes a good"),
    *("may buy a good", "sells goods", "gives the Sultan a good", "pays the governor"),
    *("pays the smuggler", "brings back an assistant"),
)
_FIXED = {
    do.END_TURN: "End the turn",
    do.BRING_BACK_ALL: "Bring back all assistants",
    do.SKIP_ACTION: "Do not act here",
    do.EXTEND_CART: f"Extend the cart for {pieces.EXTENSION_PRICE} lira",
    do.COLLECT_MAIL: "Collect the mail",
    do.DRAW_FROM_DECK: "Draw a card from the deck",
    do.ROLL_DICE: "Roll for jewelry and take a good",
    do.DELIVER_GOODS: "Deliver the goods for a ruby",
    do.KEEP_DICE: "Keep the dice",
    do.ROLL_AGAIN: "Roll both dice again",
    do.CATCH_FOR_LIRA: f"Send the family member back, for {pieces.FAMILY_REWARD} lira",
    do.CATCH_FOR_CARD: "Send the family member back, for a card",
    do.MEET_GOVERNOR: "Take a card from the governor",
    do.PLAY_LIRA_CARD: f"Play a card for {pieces.LIRA_ON_CARD} lira",
    do.ACT_AGAIN: "Play a card to act here once more",
    do.PLAY_FAMILY_FOR_LIRA: f"Play the family card, for {pieces.FAMILY_REWARD} lira",
    do.PLAY_FAMILY_FOR_CARD: "Play the family card, for a card",
    do.PLAY_ASSISTANT_CARD: "Play a card to bring back an assistant",
    do.PLAY_MARKET_CARD: "Play a card to sell any goods",
    do.USE_FRUIT_TILE: f"Pay {FEE} lira to bring back an assistant",
}
_FOR_GOODS = {
    do.SELL: "Sell 1 {}",
    do.TAKE_TILE: "Take the {} tile",
    do.TAKE: "Take 1 {}",
    do.GIVE: "Give 1 {}",
    do.SMUGGLE: "Take 1 {} from the smuggler",
    do.PLAY_GOOD_CARD: "Play a card for 1 {}",
}

SUMMARY = (
    "Be the first to 5 rubies, or 6 with two players. That round is played out; ties go to lira.",
    "Move your merchant 1 or 2 steps. Pick up your assistant there or leave one; otherwise the "
    "turn ends. Pay 2 lira to each other merchant there. Then act at the place.",
    "Afterwards, send others' family members back for 3 lira or a card. The governor sells a card "
    "for 2 lira or a card, and the smuggler a good for 2 lira or a good.",
    "Rubies come from the Gemstone Dealer for lira, from the Sultan for goods, from a cart "
    "extended three times, and from holding both tiles of a mosque.",
    "The Fountain brings your assistants back, and is always free. At the Police Station your "
    "family member runs to any place and acts there.",
    "To take a mosque tile, hold as many goods as it shows and pay one. Fabric: turn a die to 4 or "
    "roll again. Spice: buy an extra good at a warehouse. Fruit: bring back an assistant for 2 "
    "lira. Jewelry: a fifth assistant.",
)


def place_title(place: int) -> str:
    return " ".join(word.capitalize() for word in PLACE_NAMES[place].split())


def asked(state: State) -> str:
    return _ASKED[state.phase]


def last_move(state: State) -> str:
    if state.last_action == do.END_TURN:
        return f"ended the turn at the {place_title(state.players[state.last_player]['merchant'])}"
    return do.ACTIONS[state.last_action]


def choice(state: State, action: int) -> Choice:
    if action == do.END_TURN and state.phase == phases.PAYING:
        return Choice("Do not pay, and end the turn")
    if action in _FIXED:
        return Choice(_FIXED[action])
    if action < do.PAY:
        return _place_choice(state, action)
    if state.phase == phases.BUYING_EXTRA:
        extra = f"Buy 1 {GOODS[action - do.TAKE]} for {FEE} lira" if action != do.DONE else ""
        return Choice(extra or "Buy nothing more")
    for first, words in _FOR_GOODS.items():
        if first <= action < first + pieces.NUM_GOODS:
            return Choice(words.format(GOODS[action - first]))
    return Choice(_other_words(state, action))


def _place_choice(state: State, action: int) -> Choice:
    player, place = bazaar.mover(state), action % PLACES + 1
    name, spots = place_title(place), (f"place {place}",)
    if action > do.SEND_FAMILY_TO:
        return Choice(f"Send the family member to the {name}", spots)
    if action > do.BRING_BACK_FROM:
        return Choice(f"Bring back the assistant from the {name}", spots)
    words = f"Move to the {name}"
    if place == player.merchant:
        words = f"Play a card to stay at the {name}"
    elif state.far[player.merchant] >> place & 1:
        words = f"Play a card to move far, to the {name}"
    if action <= do.STOP_AT:
        return Choice(words, spots)
    if player.stack == 0:
        return Choice(f"{words}, with no assistant to act", spots)
    return Choice(f"{words}, and leave no assistant", rare=True)


def _other_words(state: State, action: int) -> str:
    player, turn = bazaar.mover(state), state.turn
    if action == do.PAY:
        owed = bazaar.merchants_to_pay(state, state.player, player.merchant)
        return f"Pay {FEE * (owed if state.phase == phases.PAYING else 1)} lira"
    if action == do.FILL_CART:
        return f"Fill the cart with {GOODS[turn.acting_at - pieces.FABRIC_WAREHOUSE]}"
    if action == do.DRAW_FROM_PILE:
        return f"Take “{CARD_NAMES[state.discards[state.discard_count - 1]]}” from the pile"
    if action == do.BUY_RUBY:
        return f"Buy a ruby for {state.gemstone_price} lira"
    if action == do.DONE and state.phase == phases.GATHERING:
        return "Leave the others where they are"
    if action in (do.DONE, do.SELL_ALL):
        more = sum(places.still_sellable(state, player, good) for good in range(pieces.NUM_GOODS))
        sold = places.count_sold(state) + (more if action == do.SELL_ALL else 0)
        price = pieces.SALE_PRICES[turn.acting_at - pieces.LARGE_MARKET, sold]
        opening = "Finish the sale" if action == do.DONE else "Sell all that fits"
        return f"{opening}: {counted(sold, 'good')} for {price} lira"
    if action < do.KEEP_DICE:
        return f"Call {pieces.LOWEST_CALL + action - do.CALL}"
    if action < do.DISCARD:
        return f"Turn the {turn.roll[action - do.TURN_LOWER_DIE]} into a {pieces.TURNED_DIE}"
    return f"Discard “{CARD_NAMES[action - do.DISCARD]}”"


def consequences(before: State, action: int, after: State) -> list[str]:
    """Hands are only counted."""
    old, new = before.players[before.player], after.players[before.player]
    changes = [
        *(
            (new[field] - old[field], name)
            for field, name in (("rubies", "ruby"), ("lira", "lira"))
        ),
        *zip(new["goods"] - old["goods"], GOODS, strict=True),
        (new["hand_size"] - old["hand_size"], "in hand"),
    ]
    notes = [", ".join(f"{change:+d} {name}" for change, name in changes if change)]
    rolls = action in (do.ROLL_DICE, do.ROLL_AGAIN) or do.CALL <= action < do.KEEP_DICE
    if rolls and after.turn.roll[0]:
        notes.insert(0, f"The dice show {after.turn.roll[0]} and {after.turn.roll[1]}")
    for figure in ("governor", "smuggler"):
        if before[figure] != after[figure]:
            notes.append(f"The {figure} goes to the {place_title(after[figure])}")
    return [f"{note}." for note in notes if note]
