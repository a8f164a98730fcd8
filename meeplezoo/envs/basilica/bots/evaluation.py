"""The expert's static evaluation of a position of Basilica, in points."""

from typing import NamedTuple

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import RUNNING, State
from meeplezoo.envs.basilica.rules.cathedral import (
    builders_in_hand,
    free_vaults,
    open_cells,
    tokens_in_hand,
)
from meeplezoo.envs.basilica.rules.grid import area_from, neighbours
from meeplezoo.envs.basilica.rules.pieces import (
    ARCHITECT,
    NONE,
    NUM_COLOURS,
    SLOTS,
    SQUIRE,
    STEPS_PER_SCORING,
)
from meeplezoo.envs.basilica.rules.scoring import (
    area_points,
    area_value,
    claim,
    steps_to_scoring,
    stronger_seat,
)

_WIN_BONUS = 30.0


class Weights(NamedTuple):
    """Most are in full just after a scoring, and shrink as the king nears the next."""

    builder: float
    token: float
    architect_token: float
    squire_token: float
    coin: float
    action: float
    #: The share of an area's points in doubt: if it is closed in, or open and held by a
    #: margin of one builder or less, or open and held by more.
    doubt_closed: float
    doubt_narrow: float
    doubt_wide: float
    #: What an open area may still grow by, and more for each open cell beside it.
    growth: float
    room: float
    #: For each vault on offer that the mover can add to an area: as a share of the area's value
    #: when it is tied or narrowly the opponent's, and in points when it is the mover's.
    tie_break: float
    takeover: float
    extension: float
    #: For the mover, when the crowns on offer can bring on the scoring.
    last_word: float
    #: For each builder beyond the first in an area that its owner holds.
    reserve: float


EXPERT = Weights(
    builder=1.6,
    token=0.8,
    architect_token=1.5,
    squire_token=1.0,
    coin=1.2,
    action=1.5,
    doubt_closed=0.1,
    doubt_narrow=0.35,
    doubt_wide=0.15,
    growth=1.0,
    room=0.2,
    tie_break=0.3,
    takeover=0.3,
    extension=0.5,
    last_word=1.0,
    reserve=0.3,
)


@kernel
def evaluate(state: State, seat: int, weights: Weights) -> float:
    """The lead that a seat can expect."""
    banked = float(state.scores[seat] - state.scores[1 - seat])
    if state.status != RUNNING:
        return banked + _WIN_BONUS * ((banked > 0) - (banked < 0))
    mover, cathedral = state.turn_owner, state.cathedral
    steps = steps_to_scoring(state)
    early = (steps / STEPS_PER_SCORING) ** 0.5
    crowns = 0
    for slot in range(SLOTS):
        crowns += state.tiles[state.vault_slots[slot]].crown
    lead = _areas(state, early, weights) + weights.action * state.actions_left
    lead += weights.last_word * (steps <= min(crowns, state.actions_left))
    lead += weights.coin * (state.coins[mover] - state.coins[1 - mover]) / 2
    for side in range(2):
        tokens = tokens_in_hand(cathedral, mover ^ side)
        in_hand = weights.builder * builders_in_hand(cathedral, mover ^ side)
        in_hand += weights.token * bits.count(tokens)
        in_hand += weights.architect_token * (tokens >> ARCHITECT & 1)
        in_hand += weights.squire_token * (tokens >> SQUIRE & 1)
        lead += (1 - 2 * side) * in_hand * early * (steps > 1)
    return banked + (lead if seat == mover else -lead)


@inline_kernel
def _areas(state: State, early: float, weights: Weights) -> float:
    """The mover's expected lead from the areas that have builders."""
    mover, cathedral = state.turn_owner, state.cathedral
    can_build = builders_in_hand(cathedral, mover) > 0 and state.actions_left > 1
    opening, lead = open_cells(cathedral), 0.0
    for colour in range(NUM_COLOURS):
        on_offer = 0
        for slot in range(SLOTS):
            on_offer += state.tiles[state.vault_slots[slot]].colours >> colour & 1
        unjudged = cathedral.colours[colour] & ~free_vaults(cathedral)
        while unjudged:
            area = area_from(bits.first(unjudged), cathedral.colours[colour])
            unjudged &= ~area
            room = bits.count(neighbours(area) & opening)
            can_join = room > 0 and on_offer > 0
            holder = stronger_seat(cathedral, area)
            if holder == NONE:
                lead += (
                    weights.tie_break * (area_value(cathedral, area) + 1) * (can_join and can_build)
                )
                continue
            both = area_points(cathedral, area)
            points = both[holder] - both[1 - holder]
            narrow = claim(cathedral, area, holder) - claim(cathedral, area, 1 - holder) <= 2
            doubt = weights.doubt_narrow if narrow else weights.doubt_wide
            value = points * (1 - early * (doubt if room else weights.doubt_closed))
            doubled = 2 if area & cathedral.ranks[ARCHITECT] else 1
            value += early * doubled * (weights.growth * (room > 0) + weights.room * min(room, 4))
            value += early * weights.reserve * (bits.count(area & cathedral.builders[holder]) - 1)
            if holder == mover:
                lead += value + weights.extension * doubled * on_offer * can_join
            else:
                lead -= value - weights.takeover * points * (narrow and can_join and can_build)
    return lead
