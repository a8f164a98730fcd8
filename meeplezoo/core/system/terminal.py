"""Progress and remarks on standard error. A reader that has gone away never stops the work."""

import contextlib
import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any, TextIO

from tqdm import tqdm

from meeplezoo.core.errors import printable, printable_lines

_SECONDS_BEFORE_SHOWN = 1
_LINES_IN_A_LOG = 10
_LONGEST_SILENCE = 300


def silence(stream: TextIO) -> None:
    """Point a broken stream at nothing, so that Python's last flush cannot fail either."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, stream.fileno())
    os.close(nowhere)


@contextlib.contextmanager
def output_reserved() -> Iterator[None]:
    """What users' code prints meanwhile, even from C or a subprocess, goes to standard error."""
    if sys.stdout is None or sys.stderr is None:
        yield
        return
    sys.stdout.flush()
    kept = os.dup(1)
    try:
        os.dup2(2, 1)
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
        os.dup2(kept, 1)
        os.close(kept)


def remark(text: str) -> None:
    _write(f"{printable_lines(text)}\n")


def _write(text: str) -> None:
    if sys.stderr is not None:
        try:
            print(text, end="", file=sys.stderr, flush=True)
        except OSError:
            silence(sys.stderr)


def is_watched() -> bool:
    """Whether remarks go to a terminal or a notebook, and not to a log."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


def aligned(rows: Sequence[Sequence[str]], names: int = 1) -> str:
    """The first `names` columns go left and the rest right. No cell can steer the terminal."""
    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        padded = [
            cell.ljust(width) if column < names else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


class _StandardError:
    encoding = getattr(sys.stderr, "encoding", None)

    def write(self, text: str) -> None:
        _write(text)

    def fileno(self) -> int:
        return sys.stderr.fileno()


class ProgressBar:
    """A bar on a terminal or in a notebook. A log file gets a line for each tenth of the work."""

    def __init__(self, title: str, total: int, shown: bool, done: int = 0) -> None:
        self.done, self._title, self._total = done, title, total
        live = is_watched()
        self._logs = shown and not live
        self._logged, self._logged_at = done, time.monotonic()
        self._bar = tqdm(
            total=total,
            initial=done,
            desc=title,
            file=_StandardError(),
            disable=not (shown and live),
            delay=_SECONDS_BEFORE_SHOWN,
            mininterval=0.5,
            miniters=0,
            leave=False,
            dynamic_ncols=True,
            bar_format="{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        )

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: Any) -> None:
        self._bar.close()

    def advance(self, count: int, note: str = "") -> None:
        self.done += count
        self._bar.set_postfix_str(printable(note), refresh=False)
        self._bar.update(count)
        quiet_for = time.monotonic() - self._logged_at
        is_due = (self.done - self._logged) * _LINES_IN_A_LOG >= self._total
        if self._logs and quiet_for > (_SECONDS_BEFORE_SHOWN if is_due else _LONGEST_SILENCE):
            self._logged, self._logged_at = self.done, time.monotonic()
            progress = f"{self._title} {self.done / self._total:.0%}"
            remark(f"{progress}, {note}" if note else progress)
