"""Istanbul's one symmetry that is a permutation: rows for columns."""

from meeplezoo.core.state import State
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.istanbul.features.observation import OBSERVATION
from meeplezoo.envs.istanbul.rules.actions import NUM_ACTIONS


def symmetries(state: State) -> list[Symmetry]:
    """Actions name places, not spots of the grid, so they stay as they are."""
    same = Symmetry.identity(OBSERVATION.size, NUM_ACTIONS)
    entries, rows, columns = (
        same.observation.copy(),
        OBSERVATION.slices["rows"],
        OBSERVATION.slices["columns"],
    )
    entries[rows], entries[columns] = same.observation[columns], same.observation[rows]
    return [same, Symmetry("transpose", entries, same.actions)]
