"""Positions of Istanbul, written as one would describe the table."""

from meeplezoo import istanbul_v1
from meeplezoo.envs.istanbul.rules.pieces import GOODS, PLACE_NAMES

NUMBERS = {name: number for number, name in PLACE_NAMES.items()}
_OWN = ("family", "assistants", "lira", "rubies", "capacity", "cards", "known_cards", "tiles")


def table(at="fountain", others=({}, {}), phase="act", **fields):
    """Seat 0 stands at a place of the ordered layout, with no lira unless it is given some.

    The governor and the smuggler keep to the far corner, or to the first if seat 0 is there.
    """
    goods = {good: fields.pop(good) for good in GOODS if good in fields}
    own = {"merchant": NUMBERS[at], "lira": 0, "goods": goods}
    own["capacity"] = max([2, *goods.values()])
    own |= {key: fields.pop(key) for key in _OWN if key in fields}
    corner = 1 if NUMBERS[at] == 16 else 16
    position = {"game": "istanbul_v1", "format": 1, "layout": "ordered", "phase": phase}
    position |= {"governor": corner, "smuggler": corner, "players": [own, *others]}
    return istanbul_v1.from_position(position | fields)


def seat(game, number=0):
    return game.position()["players"][number]


def goods(game):
    """Fabric, spice, fruit, jewelry."""
    return tuple(seat(game)["goods"].values())
