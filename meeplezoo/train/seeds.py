"""`train_seeds`: the same run for each of several seeds, in one folder."""

import contextlib
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown, whole_number
from meeplezoo.core.streams import MAX_SEED
from meeplezoo.core.system.documents import Document
from meeplezoo.core.system.files import PathLike, read_json, write_json, write_whole
from meeplezoo.core.system.schema import parsed
from meeplezoo.models.devices import checked_device
from meeplezoo.models.run_files import SUFFIX, run_of_seed, runs_of_seeds
from meeplezoo.train import distributed
from meeplezoo.train.plan import Layers, layers_of, plan_resumed_run
from meeplezoo.train.run import Launch, Run, resumes, train_in
from meeplezoo.train.settings.layers import layered
from meeplezoo.train.signals import stop_requests
from meeplezoo.train.storage.folder import SEEDS_REQUEST, RunFolder, budget_of
from meeplezoo.train.storage.resume_state import metrics_of

SEEDS_FORMAT = 1
_MOST_SEEDS = 1000
_BUDGET = ("steps", "minutes")


def train_seeds(
    game: str | Rules,
    out: PathLike,
    seeds: Iterable[int] | None = None,
    *,
    config: PathLike | None = None,
    resume: bool | str = False,
    callback: Any = None,
    progress_bar: bool = True,
    **settings: Any,
) -> list[Run]:
    """Train `out/seed-N` for each seed in turn, and stop at a run that is stopped.

    With `resume`, the seeds are by default all that were ever asked for in the folder, and a new
    one gets their settings.
    The other arguments are those of `train`, and the budget is each run's.
    """
    if "seed" in settings:
        raise InputError("give seed or seeds, not both")
    asked = layers_of(config, settings)
    asked[0].pop("seed", None)
    begun = runs_of_seeds(Path(out))
    goes_on = resumes(resume, bool(begun))
    if not goes_on:
        RunFolder(out).require_unused()
    elif not begun:
        raise InputError(f"there are no runs of several seeds to resume at {out}")
    request = _AskedSeeds(Path(out), goes_on)
    wanted = _checked(sorted({*begun, *request.budgets}) if seeds is None else seeds)
    request.add(wanted, asked if goes_on else [])
    folders = {seed: RunFolder(run_of_seed(Path(out), seed)) for seed in wanted}

    runs: list[Run] = []
    with stop_requests():
        # One run's refusal must come before any other has changed.
        for seed in [seed for seed in wanted if seed in begun] or list(begun)[:1]:
            folder = RunFolder(begun[seed])
            plan_resumed_run(game, folder, [request.budgets.get(seed, {}), *asked])
            metrics_of(folder, None)
        for seed in folders.keys() - begun.keys():
            folders[seed].require_unused()
        stored = RunFolder(next(iter(begun.values()))).read_request().settings if goes_on else {}
        with distributed.joined(checked_device(layered(stored, *asked).device)):
            distributed.wait_for_all()  # Every rank has seen the folder as it was.
            if goes_on and distributed.rank() == 0:
                request.write()
                request.hand_out()
            distributed.wait_for_all()
            for seed, folder in folders.items():
                layers, exists = [*asked, {"seed": seed}], goes_on or bool(runs)
                launch = Launch(
                    game, folder, layers, exists, callback, progress_bar, storing=request.storing
                )
                runs.append(train_in(launch))
                if not runs[-1].finished:
                    break
    return runs


class _AskedSeeds:
    """The seeds and budgets that were asked for.

    They are written to one file first, which goes when every seed's own folder has its share. So
    after a kill or a full disk in between, a resume still knows them all.
    """

    def __init__(self, out: Path, goes_on: bool) -> None:
        self._out, self._file = out, out / SEEDS_REQUEST
        #: For each seed, its new budget. An empty one changes nothing.
        self.budgets = self._read() if goes_on and self._file.exists() else {}

    def _read(self) -> dict[int, dict[str, Any]]:
        document = Document(read_json(self._file, "list of seeds"), str(self._file))
        document.check_format(SEEDS_FORMAT)
        runs = parsed(document.get("runs"), list[dict[str, Any]], document.name)
        return {whole_number("a seed", run.pop("seed", None), 0, MAX_SEED): run for run in runs}

    def add(self, seeds: list[int], asked: Layers) -> None:
        named = [{name: layer[name] for name in _BUDGET if name in layer} for layer in asked]
        budget: dict[str, Any] = next(filter(None, reversed(named)), {})
        if budget:
            budget = budget_of(layered(budget))
        for seed in seeds:
            self.budgets[seed] = budget or self.budgets.get(seed, {})

    def write(self) -> None:
        runs = [{"seed": seed, **budget} for seed, budget in self.budgets.items()]
        if runs:
            write_json(self._file, {"format": SEEDS_FORMAT, "runs": runs})

    def hand_out(self) -> None:
        """A folder with settings alone is a run that has yet to begin."""
        siblings = [RunFolder(path) for path in runs_of_seeds(self._out).values()]
        for seed, budget in self.budgets.items():
            folder = RunFolder(run_of_seed(self._out, seed))
            if not folder.settings.exists():
                folder.path.mkdir(exist_ok=True)
                siblings[0].copy_request(folder, seed=seed)
            if budget and folder.has_other_budget(settings := layered(budget)):
                with folder.locked():
                    folder.write_budget(settings)
            if not folder.resume.exists():
                _copy_inputs(siblings, folder)

    @contextlib.contextmanager
    def storing(self) -> Iterator[None]:
        """Around the first run's storing of its own settings and inputs."""
        self.write()
        yield
        if self.budgets:
            self.hand_out()
            self._file.unlink(missing_ok=True)
            self.budgets = {}


def _copy_inputs(siblings: list[RunFolder], folder: RunFolder) -> None:
    """The starts and the agents, so that every seed has the same."""
    for sibling in siblings:
        for file in [sibling.starts, *sibling.agents.glob(f"*{SUFFIX}")]:
            copy = folder.path / file.relative_to(sibling.path)
            if file.exists() and not copy.exists():
                copy.parent.mkdir(exist_ok=True)
                write_whole(copy, file.read_bytes())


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
