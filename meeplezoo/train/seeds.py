"""`train_seeds`: the same run for each of several seeds, in one folder."""

import dataclasses
import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown, whole_number
from meeplezoo.core.files import PathLike, write_whole
from meeplezoo.core.streams import MAX_SEED
from meeplezoo.models.devices import checked_device
from meeplezoo.models.shipped import run_of_seed, runs_of_seeds
from meeplezoo.train import choosing, distributed
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.metrics import Metrics
from meeplezoo.train.run import Run, train_in
from meeplezoo.train.settings import Settings, read_config

_MOST_SEEDS = 1000


def train_seeds(
    game: str | Rules,
    out: PathLike,
    seeds: Iterable[int] | None = None,
    *,
    config: PathLike | None = None,
    resume: bool = False,
    callback: Any = None,
    progress_bar: bool = True,
    **settings: Any,
) -> list[Run]:
    """Train `out/seed-N` for each seed in turn, and stop at a run that is stopped.

    With `resume`, the seeds are by default those in the folder, and a new one gets their settings.
    The other arguments are those of `train`, and the budget is each run's.
    """
    if "seed" in settings:
        raise InputError("give seed or seeds, not both")
    from_file = read_config(config) if config is not None else {}
    asked = [{name: value for name, value in from_file.items() if name != "seed"}, settings]
    begun = runs_of_seeds(Path(out))
    if not resume:
        RunFolder(out).require_unused()
    elif not begun:
        raise InputError(f"there are no runs of several seeds to resume at {out}")
    wanted = _checked(begun if seeds is None else seeds)
    folders = {seed: RunFolder(run_of_seed(Path(out), seed)) for seed in wanted}
    # One run's refusal must come before any other has changed.
    for folder in [folders[seed] for seed in wanted if seed in begun] or map(
        RunFolder, begun.values()
    ):
        choosing.for_resumed_run(game, folder, asked)
        if folder.metrics.exists():
            Metrics.load(folder.metrics)
    for seed in folders.keys() - begun.keys():
        folders[seed].require_unused()

    model = RunFolder(next(iter(begun.values()), folders[wanted[0]].path))
    device = Settings.layered(model.read_settings()[1] if resume else {}, *asked).device

    def lay_out_the_rest() -> None:
        for seed, folder in folders.items():
            if not folder.settings.exists():
                _copy_settings(model, folder, seed)

    runs: list[Run] = []
    with distributed.joined(checked_device(device)):
        if resume and distributed.rank() == 0:
            lay_out_the_rest()
        distributed.gathered(None)
        for seed, folder in folders.items():
            how = resume or bool(runs), callback, progress_bar, lay_out_the_rest
            runs.append(train_in(game, folder, [*asked, {"seed": seed}], *how))
            if not runs[-1].finished:
                break
    return runs


def _checked(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        raise InputError(f"seeds must be a list of whole numbers, not {shown(seeds)}")
    listed = [
        whole_number("a seed", seed, 0, MAX_SEED)
        for seed in itertools.islice(seeds, _MOST_SEEDS + 1)
    ]
    if not 1 <= len(listed) <= _MOST_SEEDS or len(set(listed)) < len(listed):
        raise InputError(f"give 1 to {_MOST_SEEDS} different seeds, not {shown(listed)}")
    return listed


def _copy_settings(model: RunFolder, folder: RunFolder, seed: int) -> None:
    """A folder with settings alone is a run that has yet to begin."""
    game, stored = model.read_settings()
    folder.path.mkdir(exist_ok=True)
    folder.write_settings(game, dataclasses.replace(Settings.layered(stored), seed=seed))
    if model.starts.exists():
        write_whole(folder.starts, model.starts.read_bytes())
