"""What a choice in Istanbul costs and gives, and why it would give nothing.

Each choice is tried on a copy of the game, in which all that the deciding seat cannot see is
redrawn. Only averages over the dice come from tables.
"""

from collections.abc import Callable
from typing import NamedTuple

from meeplezoo.core.game import Game
from meeplezoo.core.jit import bits
from meeplezoo.envs.istanbul.features import odds, offers
from meeplezoo.envs.istanbul.render.rulebook import (
    CARD_RULES,
    PLACE_RULES,
    TILE_RULES,
    place_title,
)
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import bazaar, pieces, places
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.pieces import FEE, GOODS, PLACES
from meeplezoo.render.captions import counted, listed, sentences

_LACKS = {
    pieces.WAINWRIGHT: f"it takes {pieces.EXTENSION_PRICE} lira, and a cart that can still grow",
    pieces.CARAVANSARY: "too few cards are left",
    pieces.FOUNTAIN: "all your assistants are with you",
    pieces.LARGE_MARKET: "you have none of the goods that it asks for",
    pieces.SMALL_MARKET: "you have none of the goods that it asks for",
    pieces.POLICE_STATION: "your family member is away",
    pieces.SULTANS_PALACE: "you cannot meet the Sultan's demand",
    pieces.SMALL_MOSQUE: "you have too few goods for a tile that you lack",
    pieces.GREAT_MOSQUE: "you have too few goods for a tile that you lack",
    pieces.GEMSTONE_DEALER: "no ruby is within your means",
}
_CANNOT_PAY = "You cannot pay, so your turn would end without an action."
_LEAVING = (do.END_TURN, do.SKIP_ACTION)
#: The actions that do all that a place offers in one go.
_TRADES = (
    do.BRING_BACK_ALL,
    do.EXTEND_CART,
    do.FILL_CART,
    do.COLLECT_MAIL,
    do.DELIVER_GOODS,
    do.BUY_RUBY,
    do.SELL_ALL,
    *range(do.TAKE_TILE, do.TAKE),
    do.PLAY_MARKET_CARD,
)
_CARDS_FOR_GOODS = tuple(range(do.PLAY_GOOD_CARD, do.PLAY_LIRA_CARD))
_CARDS_FOR_LIRA = (do.PLAY_LIRA_CARD, do.PLAY_FAMILY_FOR_LIRA)


class Prospect(NamedTuple):
    detail: str = ""
    warning: str = ""


def prospect(real: Game, action: int) -> Prospect:
    game, state = real.resample(real.player, seed=0), real.state
    # The engine makes a seat's only move for it, unless the seat holds a card that nobody saw.
    # One more such card stops a trial at each step of the turn, and so before the turn ends.
    _mover(game).hand_size += 1
    if action in _LEAVING:
        can_act = state.phase in (phases.PAYING, phases.ACTING) and not _visit(game).warning
        return Prospect(warning="You give up this place's action." if can_act else "")
    if state.phase == phases.MOVING and action < do.PAY:
        return _move(game, action)
    if do.SEND_FAMILY_TO < action < do.PAY or (action == do.PAY and state.phase == phases.PAYING):
        return _visit(game.after(action))
    if do.TAKE_TILE <= action < do.TAKE:
        return Prospect(sentences(_trade(game, action).detail, TILE_RULES[action - do.TAKE_TILE]))
    if action in (*_TRADES, do.ACT_AGAIN):
        return _trade(game, action)
    if action == do.ROLL_DICE:
        return _visit(game)
    if do.TAKE <= action < do.GIVE or action in _CARDS_FOR_GOODS:
        return _one_good(game, action)
    if do.SELL <= action < do.TAKE_TILE:
        return _sale(game, action)
    if do.CALL <= action < do.DISCARD:
        return _dice(game, action)
    if do.DISCARD <= action < do.CATCH_FOR_LIRA:
        return Prospect(f"You give up: {CARD_RULES[action - do.DISCARD]}")
    if action in (do.DRAW_FROM_DECK, do.DRAW_FROM_PILE):
        return _draw(game, action)
    if action == do.MEET_GOVERNOR:
        return _governor(game)
    if do.SMUGGLE <= action < do.PLAY_GOOD_CARD:
        return _smuggler(game, action)
    if action in (do.PLAY_ASSISTANT_CARD, do.USE_FRUIT_TILE):
        fetched = bits.listed(_mover(game).assistants & ~_mover(game.after(action)).assistants)
        if fetched:
            return Prospect(f"It comes back from the {place_title(fetched[0])}.")
        return Prospect("Then choose which.")
    return Prospect()


def _mover(game: Game) -> phases.Player:
    return game.state.players[game.player]


def _move(game: Game, action: int) -> Prospect:
    if action > do.STOP_AT:
        return Prospect(warning="With no assistant there, your turn ends without an action.")
    there = game.after(action)
    picked_up = _mover(there).stack - _mover(game).stack
    assistant = {-1: "Leave an assistant.", 1: "Pick up your assistant."}.get(picked_up, "")
    fee = bazaar.fees_at(there.state, action % PLACES + 1)
    payment = f"Pay {fee} lira to the merchants there." if fee else ""
    detail, warning = _visit(there)
    meetings = "" if warning == _CANNOT_PAY else _meetings(there)
    return Prospect(sentences(assistant, payment, detail, meetings), warning)


def _meetings(there: Game) -> str:
    state, player = there.state, _mover(there)
    families = bits.count(bazaar.family_to_catch(state, there.player, player.merchant))
    present = {
        counted(families, "family member"): families,
        "the governor": bazaar.governor_waits(state, player),
        "the smuggler": bazaar.smuggler_waits(state, player),
    }
    names = [name for name, is_there in present.items() if is_there]
    return f"Then meet {listed(names)}." if names else ""


def _visit(game: Game) -> Prospect:
    """Paying the merchants at a place if that is still to do, and acting there."""
    paid = game
    if game.state.phase == phases.PAYING:
        solvent = _with_cards(game, lambda trial: do.PAY in trial.legal_actions())
        if solvent is None:
            return Prospect(warning=_CANNOT_PAY)
        paid = solvent.after(do.PAY)
    ready = _with_cards(paid, lambda trial: bool(_place_actions(trial)))
    if ready is None:
        lack = _LACKS.get(paid.state.turn.acting_at, "a house rule forbids it")
        return Prospect(warning=f"Nothing to do there: {lack}.")
    actions = _place_actions(ready)
    detail, warning = _offer(ready, actions)
    if _mover(ready).hand_size < _mover(game).hand_size or actions == [do.PLAY_MARKET_CARD]:
        detail = sentences(detail, "That needs your cards.")
    return Prospect(detail, warning)


def _place_actions(game: Game) -> list[int]:
    return [
        action
        for action in game.legal_actions()
        if action == do.PLAY_MARKET_CARD or (action < do.PLAY_GOOD_CARD and action not in _LEAVING)
    ]


def _with_cards(game: Game, is_enough: Callable[[Game], bool]) -> Game | None:
    """The game after the fewest cards that are enough. No place asks for both lira and goods."""
    for cards in (_CARDS_FOR_LIRA, _CARDS_FOR_GOODS):
        # Each trial with the cards that may follow, so that no set is tried in two orders.
        trials = [(game, cards)]
        for trial, allowed in trials:
            if is_enough(trial):
                return trial
            legal = trial.legal_actions()
            trials += [(trial.after(c), allowed[n:]) for n, c in enumerate(allowed) if c in legal]
    return None


def _offer(game: Game, actions: list[int]) -> Prospect:
    player, place = _mover(game), game.state.turn.acting_at
    if trades := [action for action in actions if action in _TRADES]:
        if do.SELL_ALL in trades:  # It needs no card.
            trades = [do.SELL_ALL]
        details, warnings = zip(*(_trade(game, action) for action in trades), strict=True)
        return Prospect(" Or: ".join(details), warnings[0])
    if place == pieces.BLACK_MARKET and min(player.goods) == player.capacity:
        return Prospect(warning="Your cart is full of every good.")
    if place == pieces.TEA_HOUSE:
        average = odds.BEST_AVERAGE_LIRA[offers.luck(player)]
        return Prospect(f"Roll for lira: {average:.1f} on average, with the best call.")
    return Prospect(PLACE_RULES[place])


def _trade(game: Game, action: int) -> Prospect:
    """All that the action gives and takes, once the goods that it leaves open are chosen."""
    begun = done = game.after(action)
    while done.state.phase in (phases.GIVING, phases.SELLING):
        done = done.after(done.legal_actions()[-1])
    old, new = _mover(game), _mover(done)
    changes = [
        *zip(_mover(begun).goods - old.goods, GOODS, strict=True),
        ((new.goods - _mover(begun).goods).sum(), "of your choice"),
        (new.lira - old.lira, "lira"),
    ]
    gains = [f"{count} {name}" for count, name in changes if count > 0]
    costs = [f"{-count} {name}" for count, name in changes if count < 0]
    gains += [f"the {GOODS[good]} tile" for good in bits.listed(new.tiles & ~old.tiles)]
    if new.capacity > old.capacity:
        gains.append(f"a cart that holds {new.capacity} of each good")
    if fetched := bits.count(old.assistants & ~new.assistants):
        gains.append(f"{counted(fetched, 'assistant')} back")
    if new.rubies > old.rubies:
        gains.append("a ruby")
    is_buying = done.state.phase == phases.BUYING_EXTRA
    extra = f"You may then buy a good for {FEE} lira." if is_buying else ""
    if not gains and action == do.FILL_CART:
        good = places.warehouse_good(game.state.turn.acting_at)
        return Prospect(extra, f"Your cart is already full of {GOODS[good]}.")
    price = f" for {listed(costs)}" if costs else ""
    return Prospect(sentences(f"Get {listed(gains) or 'nothing'}{price}.", extra))


def _one_good(game: Game, action: int) -> Prospect:
    good = action - (do.TAKE if action < do.GIVE else do.PLAY_GOOD_CARD)
    if _mover(game.after(action)).goods[good] > _mover(game).goods[good]:
        return Prospect()
    return Prospect(warning=f"Your cart is full of {GOODS[good]}: you get none.")


def _sale(game: Game, action: int) -> Prospect:
    sold = game.after(action)
    goes_on = sold.state.phase == phases.SELLING
    if goes_on:
        sold = sold.after(do.DONE)
    count = counted(int(places.count_sold(game.state)) + 1, "good")
    lira = _mover(sold).lira - _mover(game).lira
    return Prospect(f"The sale then {'stands' if goes_on else 'ends'} at {count} for {lira} lira.")


def _draw(game: Game, action: int) -> Prospect:
    state = game.state
    rule = (
        CARD_RULES[state.discards[state.discard_count - 1]] if action != do.DRAW_FROM_DECK else ""
    )
    has_both = _mover(game.after(action)).hand_size - _mover(game).hand_size == 2
    return Prospect(sentences(rule, "Your second card comes from the deck." if has_both else ""))


def _governor(game: Game) -> Prospect:
    met = game.after(do.MEET_GOVERNOR)
    if do.PAY in met.legal_actions():
        return Prospect()
    if _mover(met).cards.sum() > 1:
        return Prospect("You have too few lira, so you then discard a card.")
    return Prospect(warning="You can pay only with the card that you draw, so you get nothing.")


def _smuggler(game: Game, action: int) -> Prospect:
    good, met = action - do.SMUGGLE, game.after(action)
    if not bazaar.room_for(_mover(game), good):
        return Prospect(warning=f"Your cart is full of {GOODS[good]}: you get none, and must pay.")
    if met.state.phase != phases.PAYING_SMUGGLER:
        return Prospect(warning=f"You can pay only with {GOODS[good]}, so you get nothing.")
    can_pay = do.PAY in met.legal_actions()
    return Prospect("" if can_pay else "You have too few lira, so you then give a good.")


def _dice(game: Game, action: int) -> Prospect:
    state, player = game.state, _mover(game)
    if action < do.KEEP_DICE:
        call = pieces.LOWEST_CALL + action - do.CALL
        average, least = odds.AVERAGE_LIRA[call, offers.luck(player)], pieces.TEA_HOUSE_CONSOLATION
        return Prospect(
            f"{call} lira if the dice reach {call}, or else {least}: {average:.1f} on average."
        )
    new = _mover(game.after(action))
    if state.turn.acting_at == pieces.TEA_HOUSE:
        if action == do.ROLL_AGAIN:
            return Prospect(f"{odds.dice_outcome(state, action):.1f} lira on average.")
        return Prospect(f"Get {new.lira - player.lira} lira.")
    room = int(bazaar.room_for(player, pieces.JEWELRY))
    if not room:
        return Prospect(warning="Your cart is full of jewelry.")
    if action == do.ROLL_AGAIN:
        chances = enumerate(odds.JEWELRY_CHANCES[0])
        average = sum(min(jewelry, room) * chance for jewelry, chance in chances)
        return Prospect(f"{average:.1f} jewelry on average.")
    jewelry = new.goods[pieces.JEWELRY] - player.goods[pieces.JEWELRY]
    return Prospect(f"Get {jewelry} jewelry.") if jewelry else Prospect(warning="No jewelry.")
