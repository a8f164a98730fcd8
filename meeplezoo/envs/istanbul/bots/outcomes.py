"""The outcomes of dice and draws that lookahead averages over."""

from typing import Any

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.memory import spare_array
from meeplezoo.core.state import State
from meeplezoo.envs.istanbul.features import odds, offers
from meeplezoo.envs.istanbul.rules import actions as do
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules import state as phases
from meeplezoo.envs.istanbul.rules.bazaar import mover
from meeplezoo.envs.istanbul.rules.pieces import CARD_KINDS

# Thirteen are exact for a full deck, whose cards come in pairs.
_STRATA_AT_ROOT, _STRATA = 13, 4
_RANKING = "lira good gemstone family post sultan far stay assistant market"
_GOOD_TO_POOR = tuple(map(pieces.CARDS.index, _RANKING.split()))
_DICE_FOR_JEWELRY = (1, 4, 5, 6)


@kernel
def force(state: State, action: int, outcome: int, is_root: bool) -> float:
    """The Tea House and the Black Market are exact. Drawn cards are a stratified sample."""
    player, turn = mover(state), state.turn
    is_call = do.CALL <= action < do.KEEP_DICE
    if is_call or action == do.ROLL_DICE or action == do.ROLL_AGAIN:
        luck = 0 if action == do.ROLL_AGAIN else offers.luck(player)
        state.loaded_count = 2
        if turn.acting_at == pieces.BLACK_MARKET:
            state.loaded_dice[0] = state.loaded_dice[1] = _DICE_FOR_JEWELRY[outcome]
            return odds.JEWELRY_CHANCES[luck, outcome]
        call = pieces.LOWEST_CALL + action - do.CALL if is_call else turn.call
        gain = odds.AVERAGE_LIRA[call, luck] - pieces.TEA_HOUSE_CONSOLATION
        success = gain / (call - pieces.TEA_HOUSE_CONSOLATION)
        state.loaded_dice[0] = state.loaded_dice[1] = 1 if outcome else 6
        return 1 - success if outcome else success
    draws = action == do.DRAW_FROM_DECK or action == do.MEET_GOVERNOR
    draws = draws or action == do.CATCH_FOR_CARD or action == do.PLAY_FAMILY_FOR_CARD
    if not draws or state.deck_size == 0:
        return 1.0
    is_second = state.phase == phases.DRAWING and state.last_action == do.DRAW_FROM_DECK
    if is_second and not is_root:
        return 1.0
    strata = min(state.deck_size, _STRATA_AT_ROOT if is_root else _STRATA)
    _stack_deck(state, outcome, strata)
    return 1 / strata


@inline_kernel
def _stack_deck(state: State, stratum: int, strata: int) -> None:
    """Put that stratum's middle card on top, and the opposite one's below it for a second draw.

    With cards drawn at random, the luckiest line would look best.
    """
    copies, size = spare_array(CARD_KINDS, 0), state.deck_size + 0
    for kind in range(CARD_KINDS):
        copies[kind] = 0
    for index in range(size):
        copies[state.deck[index]] += 1
    index = 0
    for kind in _GOOD_TO_POOR:
        for _ in range(copies[kind]):
            state.deck[index] = kind
            index += 1
    first = (2 * stratum + 1) * size // (2 * strata)
    second = (first + size // 2) % size
    _swap(state.deck, first, size - 1)
    if size > 1:
        _swap(state.deck, first if second == size - 1 else second, size - 2)


@inline_kernel
def _swap(cards: Any, one: int, other: int) -> None:
    cards[one], cards[other] = cards[other], cards[one]
