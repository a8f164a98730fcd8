"""Tile sets: the default one, a user's CSV file, or a list of rows."""

import codecs
import functools
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from meeplezoo.core.errors import InputError, one_of, shown
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_bytes
from meeplezoo.core.system.spreadsheets import table_from_header
from meeplezoo.envs.basilica.rules.pieces import COLOURS, MAX_TILES, MIN_TILES, NONE, ORDERS

TileSource = PathLike | Sequence[Mapping[str, Any]] | None

_COLUMNS = ("vault", "crown", "order", "paid")
_YES = ("yes", "y", "true", "x", "1")
_NO = ("no", "n", "false", "0", "-", "")
_NO_PAID_ORDER = ("", "-", "no", "none")
_MAX_FILE_BYTES = 1 << 20


class TileFace(NamedTuple):
    colours: int
    crown: int
    order: int
    paid: int

    def as_row(self) -> dict[str, Any]:
        return {
            "vault": colour_text(self.colours),
            "crown": bool(self.crown),
            "order": ORDERS[self.order],
            "paid": None if self.paid == NONE else ORDERS[self.paid],
        }


def colour_text(colours: int) -> str:
    return "/".join(name for colour, name in enumerate(COLOURS) if colours >> colour & 1)


def parse_colours(text: str) -> int:
    names = [one_of("colour", name.strip(), COLOURS) for name in text.lower().split("/", 3)]
    if len(names) > 2 or len(set(names)) < len(names):
        raise InputError(f"a vault has one colour or two different ones, not {shown(text)}")
    return sum(1 << COLOURS.index(name) for name in names)


@functools.cache
def default_tiles() -> tuple[TileFace, ...]:
    return load_tiles(Path(__file__).with_name("tiles.csv"))


def load_tiles(source: TileSource) -> tuple[TileFace, ...]:
    if source is None:
        return default_tiles()
    if isinstance(source, str | os.PathLike):
        name = f"tile set {source}"
        rows = _table_rows(_decoded(read_bytes(source, "tile set", _MAX_FILE_BYTES)), name)
    elif isinstance(source, list | tuple):
        name = "tiles"
        rows = [(f"tiles[{index}]", row) for index, row in enumerate(source[: MAX_TILES + 1])]
    else:
        raise InputError(f"tiles must be a CSV file's path or a list of rows, not {shown(source)}")
    if not MIN_TILES <= len(rows) <= MAX_TILES:
        count = len(rows) if len(rows) < MIN_TILES else "more"
        raise InputError(f"{name} must have {MIN_TILES} to {MAX_TILES} tiles, and has {count}")
    return tuple(_face(Document(row, place)) for place, row in rows)


def _face(row: Document) -> TileFace:
    vault, crown, order, paid = (_cell_text(row, column) for column in _COLUMNS)
    row.refuse_other_fields()
    try:
        if crown not in _YES + _NO:
            raise InputError(f"crown must be yes or no, not {shown(crown)}")
        return TileFace(
            parse_colours(vault),
            int(crown in _YES),
            ORDERS.index(one_of("order", order, ORDERS)),
            NONE if paid in _NO_PAID_ORDER else ORDERS.index(one_of("paid order", paid, ORDERS)),
        )
    except InputError as error:
        raise InputError(f"{row.name}: {error}") from None


def _cell_text(row: Document, column: str) -> str:
    value = row.get(column, "")
    row.require(isinstance(value, str | bool), f"{column} must be text, not {shown(value)}")
    return _plain(str(value)).strip()


def _plain(text: str) -> str:
    return re.sub("[\u200b\ufeff]", "", text).lower()


def _decoded(content: bytes) -> str:
    """Every word that matters is ASCII, so a title in any other encoding does no harm."""
    if content.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return content.decode("utf-32", "replace")
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", "replace")
    if b"\0" in content[:2]:
        return content.decode("utf-16-be" if content[0] == 0 else "utf-16-le", "replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        return content.decode("cp1252", "replace")


def _table_rows(text: str, name: str) -> list[tuple[str, Any]]:
    (header_line, header), *lines = table_from_header(_plain(text), _COLUMNS, name)
    for column in _COLUMNS:
        if header.count(column) > 1:
            raise InputError(f"{name}, line {header_line}: there are two columns named {column!r}")
    for column in ("count", "copies", "quantity", "qty"):
        if column in header:
            raise InputError(
                f"{name}, line {header_line}: a column {column!r} is not read; give each tile a row"
            )
    rows: list[tuple[str, Any]] = []
    for number, cells in lines[: MAX_TILES + 1]:
        place = f"{name}, line {number}"
        if any(cells[len(header) :]):
            raise InputError(f"{place}: the row has more cells than the header")
        named = zip(header, cells, strict=False)
        rows.append((place, {column: cell for column, cell in named if column in _COLUMNS}))
    return rows
