"""What earlier releases stored, brought to today's form as it is opened."""

import json
from collections.abc import Callable
from typing import Any

from meeplezoo.train.settings.common import Settings

_OF_PPO = ("gamma", "gae_lambda", "clip_range", "entropy", "value_weight", "shaping")
_OF_PPO_TOO = ("shaping_fade", "teacher", "teaching", "teacher_temperature")
#: A run once stored the settings of both algorithms. These are the other one's.
_UNUSED_SETTINGS = {"ppo": ("td_lambda", "exploration"), "lookahead": _OF_PPO + _OF_PPO_TOO}
# A run with `minutes` ends within about one iteration of them.
_ITERATIONS_OF_SLACK = 4


def settings_of_run(stored: dict[str, Any]) -> dict[str, Any]:
    stored = {"algorithm": "ppo", "optimizer": "adam", **stored}  # The first release had no others.
    unused = _UNUSED_SETTINGS.get(str(stored["algorithm"]), ())
    return {name: value for name, value in stored.items() if name not in unused}


def sources_of_agents(
    names: list[str], aliases: list[str], find_source: Callable[[str], Any]
) -> list[Any]:
    """A run once kept only its agents' names. They are taken to mean what they mean now.

    Another path that this launch gives is trusted where the stored one leads nowhere.
    """
    return [find_source(a) or find_source(b) for a, b in zip(names, aliases, strict=True)]


def resume_state(
    header: dict[str, Any], parts: dict[str, bytes], settings: Settings
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """`parts` are the files inside it. Format 3 added some of those, and format 4 fingerprints."""
    if header["format"] == 1:  # The header held the games, and is limited to 100 MB.
        for table in (table for rank in header["ranks"] for table in rank["arenas"]):
            table.setdefault("shared", {})
        parts = parts | {"games.json": json.dumps(header["ranks"]).encode()}
    added: dict[str, Any] = {
        "owes_evaluation": False,
        "settings": {},
        "fingerprints": {},
        "outputs": [],
    }
    header = added | header
    if "budget" not in header:
        budget = {"steps": settings.steps, "minutes": settings.minutes}
        header["budget"] = budget if _fits_progress(header, settings) else {}
    if settings.evaluation_games:  # There was one opponent.
        for record in header["milestones"]:
            record.setdefault("win_rates", {settings.evaluation_opponents[0]: record["win_rate"]})
    return header, parts


def _fits_progress(header: dict[str, Any], settings: Settings) -> bool:
    """Whether the budget of `settings` is the one that the stored progress is a share of."""
    progress, seconds, budget = header["progress"], header["seconds"], 60 * (settings.minutes or 0)
    if settings.steps:
        return progress == header["steps"] / settings.steps
    if progress < 1:
        return progress == seconds / budget
    return seconds + _ITERATIONS_OF_SLACK * seconds / max(1, header["iteration"]) >= budget
