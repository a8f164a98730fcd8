"""What the page says of each thing on Basilica's table."""

from meeplezoo.core.jit import bits
from meeplezoo.core.state import State
from meeplezoo.envs.basilica.render import rulebook
from meeplezoo.envs.basilica.render.rulebook import ORDER_WORDS, RANK_RULES
from meeplezoo.envs.basilica.render.scoresheet import Area, colours_without_area
from meeplezoo.envs.basilica.rules.cathedral import open_cells
from meeplezoo.envs.basilica.rules.grid import CELL_NAMES, neighbours
from meeplezoo.envs.basilica.rules.pieces import NONE, ORDERS, SEATS
from meeplezoo.envs.basilica.rules.tiles import colour_text
from meeplezoo.render.captions import sentences


def of_cell(state: State, cell: int, areas: list[Area]) -> str:
    cathedral, name = state.cathedral, CELL_NAMES[cell]
    if cathedral.scaffolds >> cell & 1:
        return f"{name}. {rulebook.SCAFFOLD}"
    if state.tile_at[cell] == NONE:
        if not open_cells(cathedral) >> cell & 1:
            return f"{name}: empty. Vaults go in row 1, or beside a vault or a scaffold."
        if neighbours(cathedral.two_coloured) >> cell & 1:
            return f"{name}: empty, and open to a one-colour vault, as it touches a two-colour one."
        return f"{name}: empty, and open to any vault."
    lines = [f"{name}: a {colour_text(state.tiles[state.tile_at[cell]]['colours'])} vault."]
    if cathedral.windows >> cell & 1:
        lines.append(rulebook.WINDOW)
    lines += [
        f"Seat {s}'s builder is here." for s in range(SEATS) if cathedral.builders[s] >> cell & 1
    ]
    lines += [
        rule for rule, cells in zip(RANK_RULES, cathedral.ranks, strict=True) if cells >> cell & 1
    ]
    claims = [f"If scored now: {area.words}" for area in areas if area.cells >> cell & 1]
    lacking = colours_without_area(cathedral, cell)
    if lacking:
        lines.append(f"{rulebook.TWO_COLOURS} This one is in no {' or '.join(lacking)} area.")
    if not claims and len(lacking) < 2:
        claims = ["No builder claims its area yet."]
    return "\n".join([" ".join(lines), *claims])


def of_vault(state: State, number: int) -> str:
    tile = state.tiles[number]
    two_coloured = f"{rulebook.TWO_COLOURS} It may not touch another two-colour vault."
    return sentences(
        f"A {colour_text(tile['colours'])} vault, which one action places.",
        two_coloured if bits.count(tile["colours"]) == 2 else "",
        rulebook.CROWN if tile["crown"] else "",
        "The order above then flips down to replace it.",
    )


def of_order(state: State, number: int) -> str:
    if number == NONE:
        return "No tile is left for this place."
    tile = state.tiles[number]
    lines = [f"{ORDERS[tile['order']].capitalize()}: {ORDER_WORDS[tile['order']].rule}"]
    if (paid := tile["paid"]) != NONE:
        rule = ORDER_WORDS[paid].rule
        lines.append(f"If able, the opponent may then pay a coin for {ORDERS[paid]}: {rule}")
    crown = " with a crown" if tile["crown"] else ""
    return "\n".join([*lines, f"Its other side is a {colour_text(tile['colours'])} vault{crown}."])
