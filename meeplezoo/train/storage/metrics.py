"""`metrics.csv`: the numbers that a run logs, a row for each iteration."""

import math
import numbers
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter

from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.files import read_bytes, write_whole
from meeplezoo.core.system.spreadsheets import csv_text, inert, table_from_header

METRICS_FORMAT = 1
_FIRST_COLUMNS = ("format", "steps", "seconds")
_MAX_BYTES = 1 << 30


def win_rate_column(opponent: str) -> str:
    return f"eval/win_rate/{opponent}"


def variant_column(variant: str, opponent: str) -> str:
    return f"eval/variant/{variant}/{opponent}"


class Metrics(KVWriter):
    """An output of Stable-Baselines3's logger, so that it has callbacks' figures too."""

    def __init__(self) -> None:
        self.rows: list[dict[str, float]] = []

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, Any], step: int = 0
    ) -> None:
        if not self.rows or self.rows[-1]["steps"] < step:
            seconds = self.rows[-1]["seconds"] if self.rows else 0.0
            self.rows.append({"format": METRICS_FORMAT, "steps": step, "seconds": seconds})
        self.rows[-1] |= {
            inert(name): float(value)
            for name, value in key_values.items()
            if isinstance(value, numbers.Real)
            and math.isfinite(value)
            and name not in ("format", "steps")
            and "csv" not in (key_excluded.get(name) or ())
        }

    def close(self) -> None:
        """The file is written whole with each save, so a kill never cuts a row."""

    def up_to(self, steps: int) -> "Metrics":
        self.rows = [row for row in self.rows if row["steps"] <= steps]
        return self

    def as_csv(self) -> str:
        names = {name for row in self.rows for name in row}.difference(_FIRST_COLUMNS)
        rows = ({name: _written(value) for name, value in row.items()} for row in self.rows)
        return csv_text([*_FIRST_COLUMNS, *sorted(names)], rows)

    def save(self, path: Path) -> None:
        write_whole(path, self.as_csv())

    @classmethod
    def load(cls, path: Path) -> "Metrics":
        return cls.parse(read_bytes(path, "metrics file", _MAX_BYTES), path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> "Metrics":
        metrics, text = cls(), content.decode("utf-8-sig", "replace")
        try:
            (_, header), *lines = table_from_header(text, _FIRST_COLUMNS, "it")
            header = [_column(name) for name in header]
            for number, cells in lines:
                row = _row(header, cells, f"line {number}")
                if metrics.rows and row["steps"] <= metrics.rows[-1]["steps"]:
                    raise InputError(f"line {number} has no more steps than the one before")
                metrics.rows.append(row)
        except InputError as error:
            raise InputError(
                f"{path} is damaged: {error}. Without the file, the run keeps its evaluations"
            ) from None
        if any(row["format"] > METRICS_FORMAT for row in metrics.rows):
            raise InputError(f"{path} has a newer format; upgrade meeplezoo to open it")
        return metrics


def _written(value: float) -> float:
    return int(value) if value % 1 == 0 else float(f"{value:.8g}")


def _column(name: str) -> str:
    """An opponent's name may be a path, so its letter case cannot be guessed."""
    prefix = win_rate_column("")
    if name.lower().replace(" ", "_").startswith(prefix) and not name.startswith(prefix):
        raise InputError(f"the column {shown(name)} was renamed; it began with {prefix}")
    return name.lower() if name.lower() in _FIRST_COLUMNS else name


def _row(header: list[str], cells: list[str], place: str) -> dict[str, float]:
    if any(header[len(cells) :]) or any(cells[len(header) :]):
        raise InputError(f"{place} has {len(cells)} cells, and the header {len(header)}")
    row = {}
    for name, cell in zip(header, cells, strict=False):
        if name and (cell or name in _FIRST_COLUMNS):
            try:
                row[name] = float(cell)
            except ValueError:
                row[name] = math.nan
            is_share = name.startswith((win_rate_column(""), "eval/variant/"))
            if not math.isfinite(row[name]) or (is_share and not 0 <= row[name] <= 1):
                wanted = "a share from 0 to 1" if is_share else "a number with a decimal point"
                raise InputError(f"{place} has {shown(cell)} for {shown(name)}, not {wanted}")
    return row
