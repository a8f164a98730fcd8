"""Short names for agents that are files."""

from collections.abc import Iterable
from pathlib import PurePath

from meeplezoo.models.run_files import BEST, HISTORY, LATEST, SUFFIX


def run_of(agent: str) -> str | None:
    """The run folder that a checkpoint's path lies in."""
    path = PurePath(agent)
    if path.name in (LATEST, BEST):
        return str(path.parent)
    is_numbered = path.suffix == SUFFIX and path.stem.isdecimal() and path.parent.name == HISTORY
    return str(path.parent.parent) if is_numbered else None


def short_names(names: Iterable[str]) -> dict[str, str]:
    """As few of each path's last parts as tell it from the others."""
    parts = {name: _parts(name) for name in names}

    def shortest(name: str) -> str:
        own = parts[name]
        for count in range(1 + own[-1].startswith("seed-"), len(own) + 1):
            if sum(other[-count:] == own[-count:] for other in parts.values()) == 1:
                return "/".join(own[-count:])
        return name

    return {name: shortest(name) for name in parts}


def _parts(name: str) -> tuple[str, ...]:
    if (run := run_of(name)) is None:
        return PurePath(name).parts or (name,)
    stem, (*folders, folder) = PurePath(name).stem, PurePath(run).parts or ("run",)
    return *folders, f"{folder} at {int(stem):,}" if stem.isdecimal() else f"{folder} ({stem})"
