"""The cathedral's grid. A set of cells is one integer, with a1 as its lowest bit."""

from meeplezoo.core.compiling import inline_kernel

COLUMN_NAMES = "abcde"
COLUMNS, ROWS = len(COLUMN_NAMES), 12
CELLS = COLUMNS * ROWS
CELL_NAMES = tuple(f"{column}{row + 1}" for row in range(ROWS) for column in COLUMN_NAMES)

EVERYWHERE = (1 << CELLS) - 1
FIRST_ROW = (1 << COLUMNS) - 1
_LEFT_EDGE = sum(1 << row * COLUMNS for row in range(ROWS))
_RIGHT_EDGE = _LEFT_EDGE << COLUMNS - 1


@inline_kernel
def only(cell: int) -> int:
    return 1 << cell


@inline_kernel
def neighbours(cells: int) -> int:
    """The cells that share an edge with any of `cells`."""
    sideways = (cells & ~_LEFT_EDGE) >> 1 | (cells & ~_RIGHT_EDGE) << 1
    return (sideways | cells << COLUMNS | cells >> COLUMNS) & EVERYWHERE


@inline_kernel
def areas_with(cells: int, colour: int) -> int:
    """`cells`, and the cells of the set `colour` that edges join to them."""
    areas, grown = 0, cells
    while grown != areas:
        areas = grown
        grown = areas | neighbours(areas) & colour
    return areas


@inline_kernel
def area_from(cell: int, colour: int) -> int:
    return areas_with(only(cell), colour)
