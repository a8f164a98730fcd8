"""CSV as spreadsheets read it, and as they save it again."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from meeplezoo.core.errors import InputError

#: A line's number, and its cells.
Line = tuple[int, list[str]]

_MAX_LINES_ABOVE_HEADER = 100


def table_from_header(text: str, columns: Sequence[str], name: str) -> list[Line]:
    """From the line that has these columns, in any letter case."""
    for delimiter in ",;\t|":
        lines = _lines(text, delimiter)
        for index, (_, cells) in enumerate(lines[:_MAX_LINES_ABOVE_HEADER]):
            if set(columns) <= {cell.lower() for cell in cells}:
                return lines[index:]
    raise InputError(f"{name} has no header line with the columns {', '.join(columns)}")


def _lines(text: str, delimiter: str) -> list[Line]:
    """Those that are not blank."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []
    return [(number, cells) for number, cells in lines if any(cells)]


def csv_text(columns: Iterable[str], rows: Iterable[Mapping[str, Any]]) -> str:
    file = io.StringIO()
    writer = csv.DictWriter(file, list(columns))
    writer.writeheader()
    writer.writerows({name: inert(value) for name, value in row.items()} for row in rows)
    return file.getvalue()


def inert(value: Any) -> Any:
    """A spreadsheet must not take a name for a formula."""
    risky = isinstance(value, str) and (
        value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r", "\n"))
    )
    return f"'{value}" if risky else value
