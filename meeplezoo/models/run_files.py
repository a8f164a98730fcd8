"""Where a run folder keeps its checkpoints."""

from pathlib import Path

SUFFIX, ONNX_SUFFIX = ".safetensors", ".onnx"
LATEST, BEST, HISTORY = f"latest{SUFFIX}", f"best{SUFFIX}", "checkpoints"


def is_onnx(path: str | Path) -> bool:
    return Path(path).suffix.lower() == ONNX_SUFFIX and not Path(path).is_dir()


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
