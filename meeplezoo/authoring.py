"""All that a game of your own needs, from one import. "Adding a game" in the manual shows how."""

from meeplezoo.core.compiling import inline_kernel, kernel
from meeplezoo.core.contract import Hints, Rules
from meeplezoo.core.entities import Entities
from meeplezoo.core.errors import whole_number
from meeplezoo.core.hidden import Hidden
from meeplezoo.core.jit import bits
from meeplezoo.core.layout import Field, Layout
from meeplezoo.core.looks import Choice, Looks, Scene
from meeplezoo.core.memory import copy_into, spare_array, spare_record
from meeplezoo.core.planes import Planes
from meeplezoo.core.registry import register_game
from meeplezoo.core.state import (
    FINISHED,
    TRUNCATED,
    State,
    allow,
    allow_each,
    allow_nothing,
    end_game,
    is_legal,
    pass_turn,
    state_dtype,
)
from meeplezoo.core.streams import below, shuffle, shuffle_afresh
from meeplezoo.core.symmetry import Symmetry
from meeplezoo.envs.module import GameModule

__all__ = [
    "FINISHED",
    "TRUNCATED",
    "Choice",
    "Entities",
    "Field",
    "GameModule",
    "Hidden",
    "Hints",
    "Layout",
    "Looks",
    "Planes",
    "Rules",
    "Scene",
    "State",
    "Symmetry",
    "allow",
    "allow_each",
    "allow_nothing",
    "below",
    "bits",
    "copy_into",
    "end_game",
    "inline_kernel",
    "is_legal",
    "kernel",
    "pass_turn",
    "register_game",
    "shuffle",
    "shuffle_afresh",
    "spare_array",
    "spare_record",
    "state_dtype",
    "whole_number",
]
