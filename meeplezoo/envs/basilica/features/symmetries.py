"""Basilica's symmetries: the mirror, the order of the slots, and colours where the tiles allow."""

import itertools
from collections.abc import Sequence

import numpy as np

from meeplezoo.core.state import State
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.basilica.features.observation import OBSERVATION
from meeplezoo.envs.basilica.rules import actions as do
from meeplezoo.envs.basilica.rules.grid import CELLS, COLUMNS, ROWS
from meeplezoo.envs.basilica.rules.pieces import COLOURS, NUM_COLOURS, SLOTS

_GRIDS = ("vaults", "builders", "ranks", "windows", "scaffolds", "focus")
_TILES_ON_SHOW = ("tile_colours", "tile_crowns", "tile_orders", "tile_paid_orders")


def symmetries(state: State) -> list[Symmetry]:
    faces = state.tiles[: state.tile_count].tolist()
    recolourings = [
        (colours, tiles)
        for colours in itertools.permutations(range(NUM_COLOURS))
        if (tiles := twin_tiles(faces, colours))
    ]
    return [
        _symmetry(mirrored, slots, colours, tiles)
        for colours, tiles in recolourings
        for slots in itertools.permutations(range(SLOTS))
        for mirrored in (False, True)
    ]


def twin_tiles(faces: list[tuple[int, ...]], colours: Sequence[int]) -> list[int]:
    """For each tile, the one that becomes it when each `colours[c]` becomes c. Empty if none."""
    recoloured = [(_recoloured(shown, colours), *rest) for shown, *rest in faces]
    if sorted(recoloured) != sorted(faces):
        return []
    numbers = range(len(faces))
    pairs = zip(
        sorted(numbers, key=faces.__getitem__),
        sorted(numbers, key=recoloured.__getitem__),
        strict=True,
    )
    return [old for _, old in sorted(pairs)]


def _recoloured(shown: int, colours: Sequence[int]) -> int:
    """A set of colours, with each `colours[c]` turned into c."""
    return sum(1 << new for new, old in enumerate(colours) if shown >> old & 1)


def _symmetry(
    mirrored: bool, slots: Sequence[int], colours: Sequence[int], tiles: list[int]
) -> Symmetry:
    across, order = -1 if mirrored else 1, np.array(slots)
    entries = np.arange(OBSERVATION.size)
    fields = OBSERVATION.split(entries)
    for name in _GRIDS:
        fields[name][:] = fields[name][..., ::across]
    for name in _TILES_ON_SHOW:
        fields[name][: 2 * SLOTS] = fields[name][[*order, *(SLOTS + order)]]
    fields["active_slot"][:] = fields["active_slot"][order]
    fields["vaults"][:] = fields["vaults"][list(colours)]
    fields["tile_colours"][:] = fields["tile_colours"][:, list(colours)]
    fields["whereabouts"][: len(tiles)] = fields["whereabouts"][tiles]

    cells = np.arange(CELLS).reshape(ROWS, COLUMNS)[:, ::across].ravel()
    actions = np.arange(do.NUM_ACTIONS)
    actions[: do.PLACE_BUILDER] = (order[:, None] * CELLS + cells).ravel()
    for first in (do.EXECUTE_ORDER, do.DISCARD_ORDER):
        actions[first : first + SLOTS] = first + order
    actions[do.CHOOSE_CELL :] = do.CHOOSE_CELL + cells

    changes = ["mirror"] if mirrored else []
    if list(slots) != sorted(slots):
        changes.append("slots " + " ".join(str(slot + 1) for slot in slots))
    if list(colours) != sorted(colours):
        changes.append("colours " + " ".join(COLOURS[colour] for colour in colours))
    return Symmetry(", ".join(changes) or "identity", entries, actions)
