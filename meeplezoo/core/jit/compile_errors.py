"""Numba's report of a kernel that does not compile, cut down to the line at fault and the cause."""

import contextlib
import dis
import linecache
import re
from collections.abc import Iterator
from pathlib import Path
from types import FunctionType

import numba
from numba.core import errors

from meeplezoo.core.errors import CompileError

_LIBRARIES = (Path(__file__).resolve().parents[2], Path(numba.__file__).resolve().parent)
#: Numba names a place in two ways, and goes from the innermost call outwards.
_PLACE = re.compile(r'File "([^"\n]+)", line (\d+)|.*\b(?:at|from) (.+) \((\d+)\)')
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_LONGEST_CAUSE = 200
#: What Numba says, and what it means for a kernel. The first that matches is given.
_CAUSES = {
    r"NRT required|Only accept returning of array": (
        "a kernel cannot make an array, a list or a string; use a loop, a tuple or spare_array"
    ),
    r"Untyped global name '(\w+)'.*<class 'function'>": r"\1 needs @kernel to be called here",
    r"Untyped global name '(\w+)'": r"a kernel cannot read \1; make it a number, tuple or array",
    r"Field '(\w+)' was not found in record": r"the state has no field \1",
}


@contextlib.contextmanager
def located(function: FunctionType) -> Iterator[None]:
    """Adds the place to the two errors that Numba raises without one, both of a misspelt name."""
    try:
        yield
    except KeyError as error:
        if place := _first_use(function, str(error.args[0])):
            raise errors.TypingError(f"the state has no field {error.args[0]}\n{place}") from error
        raise
    except errors.TypingError as error:
        undefined = re.search(r"name '(\w+)' is not defined", str(error))
        if undefined and (place := _first_use(function, undefined[1])):
            error.patch_message(f"{error}\n{place}")
        raise


def _first_use(function: FunctionType, name: str) -> str | None:
    for step in dis.get_instructions(function):
        if step.argval == name and step.positions:
            return f'File "{function.__code__.co_filename}", line {step.positions.lineno}'
    return None


@contextlib.contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (errors.NumbaError, errors.UnsupportedBytecodeError) as error:
        if numba.config.FULL_TRACEBACKS:
            raise
        raise CompileError(_summary(_COLOUR.sub("", str(error)))) from None


def _summary(report: str) -> str:
    places = [
        (found[1] or found[3], int(found[2] or found[4])) for found in _PLACE.finditer(report)
    ]
    lines = [f"a kernel does not compile: {_cause(report)}"]
    if places:
        file, line = next((place for place in places if _is_users(place[0])), places[0])
        source = linecache.getline(file, line).strip()
        lines = [f"{file}, line {line}: {source}".removesuffix(": "), *lines]
    return "\n  ".join([*lines, "(NUMBA_FULL_TRACEBACKS=1 shows Numba's whole report)"])


def _is_users(file: str) -> bool:
    return not any(Path(file).resolve().is_relative_to(library) for library in _LIBRARIES)


def _cause(report: str) -> str:
    for said, meant in _CAUSES.items():
        if found := re.search(said, report):
            return found.expand(meant)
    first_paragraph = re.sub(r"Failed in nopython mode pipeline.*\n", "", report)
    first_paragraph = re.split(r"\n\s*(?:File |During: |There are |Known sig)", first_paragraph)[0]
    # The type of a state is written out with every field.
    cause = re.sub(r"Record\(.*?;\d+;(?:True|False)\)", "state", " ".join(first_paragraph.split()))
    return cause if len(cause) <= _LONGEST_CAUSE else cause[:_LONGEST_CAUSE] + "..."
