"""Each legal action of Istanbul in words."""

import dataclasses

from meeplezoo.core.game import Game
from meeplezoo.core.looks import Choice
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.render.prospects import prospect
from meeplezoo.envs.istanbul.render.rulebook import CARD_NAMES, place_title
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import FEE, GOODS, PLACES
from meeplezoo.render.captions import counted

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
    do.MEET_GOVERNOR: f"Take a card from the governor, for {FEE} lira or a card",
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
    do.SMUGGLE: f"Take 1 {{}} from the smuggler, for {FEE} lira or a good",
    do.PLAY_GOOD_CARD: "Play a card for 1 {}",
}


def choice(game: Game, action: int) -> Choice:
    detail, warning = prospect(game, action)
    passes = action in (do.END_TURN, do.SKIP_ACTION, do.DONE)
    return dataclasses.replace(
        _worded(game.state, action), detail=detail, warning=warning, passes=passes
    )


def _worded(state: State, action: int) -> Choice:
    if action == do.END_TURN and state.phase == phases.PAYING:
        return Choice("Do not pay, and end the turn")
    if action in _FIXED:
        return Choice(_FIXED[action])
    if action < do.PAY:
        return _place_choice(state, action)
    if state.phase == phases.BUYING_EXTRA:
        if action == do.DONE:
            return Choice("Buy nothing more")
        return Choice(f"Buy 1 {GOODS[action - do.TAKE]} for {FEE} lira")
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
        owed = bazaar.fees_at(state, player.merchant) if state.phase == phases.PAYING else FEE
        return f"Pay {owed} lira"
    if action == do.FILL_CART:
        return f"Fill the cart with {GOODS[places.warehouse_good(turn.acting_at)]}"
    if action == do.DRAW_FROM_PILE:
        return f"Take “{CARD_NAMES[state.discards[state.discard_count - 1]]}” from the pile"
    if action == do.BUY_RUBY:
        return f"Buy a ruby for {state.gemstone_price} lira"
    if action == do.DONE and state.phase == phases.GATHERING:
        return "Leave the others where they are"
    if action in (do.DONE, do.SELL_ALL):
        more = sum(places.still_sellable(state, player, good) for good in range(pieces.NUM_GOODS))
        sold = places.count_sold(state) + (more if action == do.SELL_ALL else 0)
        price = places.sale_price(turn.acting_at, sold)
        opening = "Finish the sale" if action == do.DONE else "Sell all that fits"
        return f"{opening}: {counted(sold, 'good')} for {price} lira"
    if action < do.KEEP_DICE:
        return f"Call {pieces.LOWEST_CALL + action - do.CALL}"
    if action < do.DISCARD:
        return f"Turn the {turn.roll[action - do.TURN_LOWER_DIE]} into a {pieces.TURNED_DIE}"
    return f"Discard “{CARD_NAMES[action - do.DISCARD]}”"
