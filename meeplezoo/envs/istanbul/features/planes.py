"""Istanbul's observation in the shape of the bazaar. Seat 0 is the observer."""

from meeplezoo.core.planes import NO_CELL, Planes
from meeplezoo.envs.istanbul.features.observation import OBSERVATION
from meeplezoo.envs.istanbul.rules.actions import ACTIONS
from meeplezoo.envs.istanbul.rules.pieces import CARDS, GOODS, MAX_PLAYERS, PLACE_NAMES
from meeplezoo.envs.istanbul.rules.state import PHASES

_PLACES = list(PLACE_NAMES.values())


def _each_seats(thing: str) -> list[str]:
    return [f"{thing} {seat}" for seat in range(MAX_PLAYERS)]


def _site_named_in(action: str) -> int:
    for site, place in enumerate(_PLACES):
        if f" {place}" in action:
            return site
    return NO_CELL


PLANES = Planes(
    OBSERVATION,
    (4, 4),
    on_sites={
        "merchants": _each_seats("merchant"),
        "families": _each_seats("family"),
        "assistants": _each_seats("assistant"),
        "governor": ["governor"],
        "smuggler": ["smuggler"],
        "neutrals": ["neutral merchants"],
        "acting_at": ["acting here"],
    },
    moving_sites=_PLACES,
    everywhere={
        "stacks": ["stack"],
        "lira": ["lira"],
        "rubies": _each_seats("rubies"),
        "capacities": ["capacity"],
        "goods": GOODS,
        "tiles": [f"{good} tile" for good in GOODS],
        "hand": [f"{card} cards" for card in CARDS],
        "sultan_demand": ["sultan's demand"],
        "gemstone_price": ["gemstone price"],
        "mosque_tiles": [f"{good} for a tile" for good in GOODS],
        "phase": [f"phase {phase}" for phase in PHASES],
    },
    action_sites=[_site_named_in(action) for action in ACTIONS],
)
