"""What the areas of a cathedral are worth."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.rules.grid import area_from
from meeplezoo.envs.basilica.rules.pieces import (
    ARCHITECT,
    CARPENTER,
    MASON,
    NONE,
    NUM_COLOURS,
    SQUIRE,
    SQUIRE_POINTS,
    STEPS_PER_SCORING,
    WINDOW_POINTS,
)
from meeplezoo.envs.basilica.rules.state import Cathedral


@inline_kernel
def is_area(cathedral: Cathedral, joined: int) -> bool:
    """A two-colour vault is no area by itself."""
    return bits.count(joined) > 1 or joined & cathedral.two_coloured == 0


@inline_kernel
def strength(cathedral: Cathedral, area: int, seat: int) -> int:
    builders = area & cathedral.builders[seat]
    return bits.count(builders) + bits.count(builders & cathedral.ranks[MASON])


@inline_kernel
def claim(cathedral: Cathedral, area: int, seat: int) -> int:
    """Strength in halves, with a half for the carpenter, who breaks ties."""
    carpenters = area & cathedral.builders[seat] & cathedral.ranks[CARPENTER]
    return 2 * strength(cathedral, area, seat) + bits.count(carpenters)


@inline_kernel
def stronger_seat(cathedral: Cathedral, area: int) -> int:
    first, second = claim(cathedral, area, 0), claim(cathedral, area, 1)
    if first == second:
        return NONE
    return 0 if first > second else 1


@inline_kernel
def area_value(cathedral: Cathedral, area: int) -> int:
    value = bits.count(area) + WINDOW_POINTS * bits.count(area & cathedral.windows)
    return 2 * value if area & cathedral.ranks[ARCHITECT] else value


@inline_kernel
def area_points(cathedral: Cathedral, area: int) -> tuple[int, int]:
    stronger = stronger_seat(cathedral, area)
    if stronger == NONE or not is_area(cathedral, area):
        return 0, 0
    won = area_value(cathedral, area)
    if area & cathedral.builders[stronger] & cathedral.ranks[SQUIRE]:
        won += SQUIRE_POINTS
    consolation = bits.count(area & cathedral.builders[1 - stronger])
    return (won, consolation) if stronger == 0 else (consolation, won)


@kernel
def points(cathedral: Cathedral, cells: int) -> tuple[int, int]:
    """What each seat would score now, from the areas that include any of `cells`."""
    first = second = 0
    for colour in range(NUM_COLOURS):
        unscored = cathedral.colours[colour] & cells
        while unscored:
            area = area_from(bits.first(unscored), cathedral.colours[colour])
            unscored &= ~area
            gains = area_points(cathedral, area)
            first += gains[0]
            second += gains[1]
    return first, second


@inline_kernel
def all_points(cathedral: Cathedral) -> tuple[int, int]:
    return points(cathedral, cathedral.builders[0] | cathedral.builders[1])


@inline_kernel
def steps_to_scoring(state: State) -> int:
    return STEPS_PER_SCORING - state.king % STEPS_PER_SCORING
