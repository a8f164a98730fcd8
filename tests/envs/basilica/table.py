"""Positions of Basilica, written as one would describe the table."""

from meeplezoo import basilica_v0
from meeplezoo.envs.basilica.rules.pieces import ORDERS


def cathedral(text):
    """From "a1 red 0 mason glass, b1 scaffold"."""
    cells = {}
    for name, first, *rest in (entry.split() for entry in text.split(",") if entry):
        cells[name] = {"scaffold": True} if first == "scaffold" else {"vault": first}
        for word in rest:
            key = "builder" if word.isdigit() else "glass" if word == "glass" else "rank"
            cells[name][key] = {"builder": int, "glass": bool, "rank": str}[key](word)
    return cells


def tile(text):
    """From "red crown move recall": the first order is the main one, the second the paid one."""
    words = text.split()
    orders = [word for word in words if word in ORDERS] or ["scaffold"]
    colours = [word for word in words if word not in (*ORDERS, "crown")] or ["green"]
    paid = orders[1] if len(orders) > 1 else None
    return {"vault": colours[0], "crown": "crown" in words, "order": orders[0], "paid": paid}


def table(built="", vaults=(), orders=(), deck=("",) * 8, discards=0, **fields):
    """Tiles 0 to 2 lie in the vault slots, 3 to 5 in the order slots, and the deck begins at 6."""
    cells = cathedral(built)
    faces = [*[*vaults, "", "", ""][:3], *[*orders, "", "", ""][:3], *deck, *[""] * discards]
    piles = {"vaults": [0, 1, 2], "orders": [3, 4, 5], "deck": list(range(6, 6 + len(deck)))}
    piles["discards"] = list(range(6 + len(deck), len(faces)))
    for cell in cells.values():
        if "vault" in cell:
            cell["tile"] = len(faces)
            faces.append(cell["vault"])
    position = {"game": "basilica_v0", "format": 1, "tiles": [tile(face) for face in faces]}
    return basilica_v0.from_position(position | piles | {"cathedral": cells} | fields)


def built(game):
    """The cathedral, without the tiles' numbers."""
    cells = game.position()["cathedral"].items()
    return {name: {k: v for k, v in cell.items() if k != "tile"} for name, cell in cells}
