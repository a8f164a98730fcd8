"""A scoring, area by area, on the board as it stood before it was cleared."""

from collections.abc import Iterator
from typing import NamedTuple

from meeplezoo.core.jit import bits
from meeplezoo.core.state import FINISHED, RUNNING, State
from meeplezoo.envs.basilica.render.rulebook import TWO_COLOURS
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules import pieces, scoring
from meeplezoo.envs.basilica.rules.cathedral import add_vault
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, CELLS, area_from
from meeplezoo.envs.basilica.rules.pieces import COLOURS, NONE, SEATS
from meeplezoo.envs.basilica.rules.state import Cathedral
from meeplezoo.render.captions import counted, listed


class Area(NamedTuple):
    cells: int
    points: tuple[int, int]
    words: str


class Scoresheet(NamedTuple):
    occasion: str
    #: The position with the scored board, and the scores from before. No game can go on from it.
    held: State
    areas: list[Area]
    #: The builders on a two-colour vault that is in no area of a colour, if there are any.
    left_out: Area | None
    total: str


def is_kings_scoring(before: State, after: State) -> bool:
    return bool(after.king != before.king and after.king % pieces.STEPS_PER_SCORING == 0)


def scoresheet(before: State, action: int, after: State) -> Scoresheet | None:
    """None if the move brought no scoring."""
    is_kings = is_kings_scoring(before, after)
    if not is_kings and after.status != FINISHED:
        return None
    held = after.copy()
    if after.status != FINISHED:
        slot, cell = divmod(action - do.PLACE_VAULT, CELLS)
        tile = before.vault_slots[slot]
        held.cathedral, held.tile_at, held.last_cell = before.cathedral, before.tile_at, cell
        held.tile_at[cell] = tile
        add_vault(held.cathedral, cell, int(before.tiles[tile]["colours"]))
    held.scores, held.status, held.player = before.scores, RUNNING, before.player
    gains = (
        f"seat {seat} gains {after.scores[seat] - before.scores[seat]} and has {after.scores[seat]}"
        for seat in range(SEATS)
    )
    return Scoresheet(
        f"The king reaches {after.king}" if is_kings else "The deck has run out",
        held,
        list(claimed_areas(held.cathedral)),
        _left_out(held.cathedral),
        f"In all, {'; '.join(gains)}.",
    )


def claimed_areas(cathedral: Cathedral) -> Iterator[Area]:
    for colour, cells in zip(COLOURS, cathedral.colours.tolist(), strict=True):
        claimed = bits.listed(cells & (cathedral.builders[0] | cathedral.builders[1]))
        for area in dict.fromkeys(area_from(cell, cells) for cell in claimed):
            if scoring.is_area(cathedral, area):
                points = scoring.area_points(cathedral, area)
                yield Area(area, points, _explained(cathedral, colour, area, points))


def colours_without_area(cathedral: Cathedral, cell: int) -> list[str]:
    """The colours of a two-colour vault that no neighbour shows."""
    return [
        colour
        for colour, cells in zip(COLOURS, cathedral.colours.tolist(), strict=True)
        if cells >> cell & 1 and not scoring.is_area(cathedral, area_from(cell, cells))
    ]


def _left_out(cathedral: Cathedral) -> Area | None:
    cells, named = 0, []
    for cell in bits.listed(cathedral.builders[0] | cathedral.builders[1]):
        if colours := colours_without_area(cathedral, cell):
            cells |= 1 << cell
            named.append(f"{CELL_NAMES[cell]} ({', '.join(colours)})")
    if not named:
        return None
    return Area(cells, (0, 0), f"{TWO_COLOURS} So nothing is scored for {listed(named)}.")


def _explained(cathedral: Cathedral, colour: str, area: int, points: tuple[int, int]) -> str:
    strengths = [scoring.strength(cathedral, area, seat) for seat in range(SEATS)]
    words = f"{colour.capitalize()} area: builders {strengths[0]} to {strengths[1]}"
    if area & cathedral.ranks[pieces.MASON]:
        words += ", a mason as two"
    if (winner := scoring.stronger_seat(cathedral, area)) == NONE:
        return f"{words}. A tie, so nobody scores."
    if strengths[0] == strengths[1]:
        words += ", and the carpenter wins the tie"
    total = counted(bits.count(area), "vault")
    if windows := bits.count(area & cathedral.windows):
        total += f" + {pieces.WINDOW_POINTS * windows} for {counted(windows, 'window')}"
    if area & cathedral.ranks[pieces.ARCHITECT]:
        total += ", doubled by an architect"
    if area & cathedral.builders[winner] & cathedral.ranks[pieces.SQUIRE]:
        total += f", + {pieces.SQUIRE_POINTS} for the squire"
    words += f". Seat {winner} scores {points[winner]} ({total})."
    if consolation := points[1 - winner]:
        words += f" Seat {1 - winner} scores {consolation} ({counted(consolation, 'builder')})."
    return words
