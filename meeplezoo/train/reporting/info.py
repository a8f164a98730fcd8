"""What a checkpoint or a run folder says about itself."""

import dataclasses
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from meeplezoo.core.errors import InputError
from meeplezoo.core.system.terminal import aligned
from meeplezoo.models.checkpoint import describe_checkpoint
from meeplezoo.train.reporting.groups import StoredRun, open_runs
from meeplezoo.train.storage.provenance import read_launches

INFO_FORMAT = 1
_LONGEST_VALUE = 300


def info(path: Path) -> dict[str, Any]:
    if not path.exists():
        raise InputError(f"there is no checkpoint or run folder at {path}")
    if not path.is_dir():
        return {"format": INFO_FORMAT, "kind": "checkpoint", **describe_checkpoint(path)}
    runs = open_runs([path])
    if runs[0].folder.path == path:
        return {"format": INFO_FORMAT, "kind": "run", **_of_run(runs[0])}
    by_seed = {run.folder.path.name: _of_run(run) for run in runs}
    return {"format": INFO_FORMAT, "kind": "runs of several seeds", "runs": by_seed}


def _of_run(run: StoredRun) -> dict[str, Any]:
    clock = run.clock
    return {
        "game": run.game,
        "finished": run.is_finished,
        "steps": clock.steps,
        "seconds": round(clock.seconds, 1),
        "seed": clock.settings.seed,
        "parent": clock.settings.start_from,
        "win_rates": clock.evaluations[-1].win_rates if clock.evaluations else {},
        "evaluated_at": clock.evaluations[-1].steps if clock.evaluations else None,
        "settings": dataclasses.asdict(clock.settings),
        "launches": read_launches(run.folder.provenance),
    }


def info_as_text(described: dict[str, Any]) -> str:
    return aligned(list(_rows({k: v for k, v in described.items() if k != "format"}, "")), names=2)


def _rows(fields: dict[str, Any], indent: str) -> Iterator[list[str]]:
    for name, value in fields.items():
        if name == "launches" and value:
            value = {f"launch {number}": launch for number, launch in enumerate(value, 1)}
        if isinstance(value, dict) and value:
            yield [indent + name, ""]
            yield from _rows(value, indent + "  ")
        else:
            text = value if isinstance(value, str) else json.dumps(value)
            is_cut = len(text) > _LONGEST_VALUE and name != "command"
            text = text[:_LONGEST_VALUE] + "…" if is_cut else text
            yield [indent + name, "none" if value in (None, {}, []) else text]
