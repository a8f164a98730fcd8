"""The agents that come with the package."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

from meeplezoo.core.game_names import bare_name
from meeplezoo.core.system.files import PathLike
from meeplezoo.models.run_files import SUFFIX

if TYPE_CHECKING:  # It loads the compiler, which --help does without.
    from meeplezoo.core.contract import Rules

PRETRAINED = "pretrained"

#: The strongest is first. Each agent's name, and what follows the game's in its file's name.
SHIPPED = {
    "master": ".master",
    "pretrained:2": ".2",
    PRETRAINED: "",
    "pretrained:plain": ".plain",
    "pretrained:zero": ".zero",
}
#: A pattern for what may follow an agent's name, before its number.
AGENT_SUFFIX = r"\+(?:search|gumbel|noise):"


def is_shipped(name: object) -> bool:
    return isinstance(name, str) and name in SHIPPED


def is_built_in(name: object, rules: "Rules | None") -> bool:
    """Whether text names an agent of ours or of the game. No file or folder changes that."""
    if not isinstance(name, str):
        return False
    policies = rules.policies if rules else ("greedy", "expert")
    stem = re.sub(rf"({AGENT_SUFFIX}[^/\\]*)+$", "", name)
    return stem in ("random", *SHIPPED, *policies) or bool(re.fullmatch(r"mcts:\d+", stem))


def name_of_path(path: PathLike, rules: "Rules | None" = None) -> str:
    """Text that still means the path, since `Path("./master")` is written "master"."""
    text = os.fspath(path)
    return os.path.join(os.curdir, text) if is_built_in(text, rules) else text


def shipped_path(name: str, rules: "Rules") -> Path | None:
    """One file serves every version of its game."""
    pattern = f"{bare_name(rules.name)}_v[0-9]{SHIPPED[name]}{SUFFIX}"
    return next(Path(__file__).with_name(PRETRAINED).glob(pattern), None)
