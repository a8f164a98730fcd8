"""The agents that come with the package, and the names of the files in a run folder."""

from pathlib import Path

from meeplezoo.core.contract import Rules
from meeplezoo.core.registry import bare_name

PRETRAINED = "pretrained"
SUFFIX = ".safetensors"
LATEST, BEST, HISTORY = f"latest{SUFFIX}", f"best{SUFFIX}", "checkpoints"

#: The strongest is first. Each agent's name, and what follows the game's in its file's name.
SHIPPED = {
    "master": ".master",
    "pretrained:2": ".2",
    PRETRAINED: "",
    "pretrained:plain": ".plain",
    "pretrained:zero": ".zero",
}


def is_shipped(name: object) -> bool:
    """A user's own run or checkpoint keeps its name, unless that is `pretrained`."""
    if not isinstance(name, str) or name not in SHIPPED:
        return False
    return name == PRETRAINED or not (Path(name).is_file() or Path(name, LATEST).is_file())


def shipped_path(name: str, rules: Rules) -> Path | None:
    """One file serves every version of its game."""
    pattern = f"{bare_name(rules.name)}_v[0-9]{SHIPPED[name]}{SUFFIX}"
    return next(Path(__file__).with_name(PRETRAINED).glob(pattern), None)


def checkpoints_of_run(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted((folder / HISTORY).glob(f"*{SUFFIX}"))


def run_of_seed(folder: Path, seed: int) -> Path:
    return folder / f"seed-{seed}"


def runs_of_seeds(folder: Path) -> dict[int, Path]:
    """The runs that `--seeds` made in a folder, by their seeds."""
    runs = (path.parent for path in folder.glob("seed-*/settings.json"))
    named = {int(run.name[5:]): run for run in runs if run.name[5:].isdecimal()}
    return dict(sorted(named.items()))
