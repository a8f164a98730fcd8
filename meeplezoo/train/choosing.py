"""Which version of a game and which settings a run has, whether it is new or resumed."""

import dataclasses
import json
import sys
from typing import Any

from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.registry import find_game, is_bare
from meeplezoo.core.starts import Starts
from meeplezoo.models.checkpoint import Checkpoint, load_checkpoint
from meeplezoo.models.value_inputs import lookahead_of
from meeplezoo.train.checkpointing import read_clock
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.provenance import read_launches
from meeplezoo.train.settings import LOOKAHEAD_DEFAULTS, Settings

Layers = list[dict[str, Any]]

_FREE_ON_RESUME = ("threads", "device", "save_seconds", "steps", "minutes")


def for_new_run(
    game: str | Rules, folder: RunFolder, asked: Layers
) -> tuple[Rules, Settings, Checkpoint | None, Starts | None]:
    """Also returns the checkpoint to start from, and the positions that games begin from."""
    rules, wanted = find_game(game), Settings.layered(*asked)
    folder.require_unused()
    _refuse_others_settings(wanted.algorithm, asked)
    starts = None if wanted.starts is None else Starts.load(wanted.starts)
    rules = starts.version_for(game) if starts else rules
    baseline, start = rules.baseline, None
    defaults = [{"opponents": [baseline], "evaluate_against": baseline, **_tuned(rules, wanted)}]
    if wanted.start_from is not None:
        start = load_checkpoint(wanted.start_from, rules)
        network = {"network": start.network.kind, "network_options": start.network.options}
        defaults.append(network | {"options": start.options})
    if starts:
        defaults.append({"options": starts.usual_options})
    return rules, _as_stored(rules, Settings.layered(*defaults, *asked)), start, starts


def starts_of_resumed_run(folder: RunFolder, settings: Settings) -> Starts | None:
    """The folder's own copy, unless the run was killed before it had begun."""
    if settings.starts is None:
        return None
    has_begun = folder.starts.exists() or folder.has_resume_state()
    return Starts.load(folder.starts if has_begun else settings.starts)


def _tuned(rules: Rules, wanted: Settings) -> dict[str, Any]:
    if wanted.algorithm == "lookahead":
        return {**LOOKAHEAD_DEFAULTS, **lookahead_of(rules).training}
    return dict(rules.training)


def for_resumed_run(game: str | Rules, folder: RunFolder, asked: Layers) -> tuple[Rules, Settings]:
    rules, (name, stored) = find_game(game), folder.read_settings()
    if is_bare(game) and rules.is_version_of(name):
        rules = find_game(name)
    if name != rules.name:
        raise InputError(f"the run at {folder.path} is of {shown(name)}, not {rules.name}")
    begun = Settings.layered(stored)
    for options in (begun.options, *begun.variants):
        rules.stored_setup(options)
    _refuse_hidden_imports(begun, asked)
    chosen = _as_stored(rules, Settings.layered(stored, *asked))
    for setting, value in dataclasses.asdict(begun).items():
        if setting not in _FREE_ON_RESUME and getattr(chosen, setting) != value:
            raise InputError(
                f"the run began with {setting}={shown(value)}, and keeps that when resumed"
            )
    read_launches(folder.provenance)
    if folder.has_other_budget(chosen) and folder.has_resume_state():
        _refuse_spent_budget(folder, chosen)
    return rules, chosen


def _refuse_spent_budget(folder: RunFolder, settings: Settings) -> None:
    spent = read_clock(folder, settings)
    if settings.steps and settings.steps < spent.steps:
        asked, done = f"steps={settings.steps}", f"{spent.steps:,} decisions"
    elif settings.minutes and 60 * settings.minutes < spent.seconds:
        asked, done = f"minutes={settings.minutes:g}", f"{spent.seconds / 60:.3g} minutes"
    else:
        return
    raise InputError(
        f"the run at {folder.path} has already spent {done}, which is more than {asked}; "
        "a budget counts from the run's beginning"
    )


def setups_of(rules: Rules, settings: Settings) -> list[Setup]:
    return [rules.setup(**settings.options | variant) for variant in settings.variants or [{}]]


def _as_stored(rules: Rules, settings: Settings) -> Settings:
    """Options are stored in full, so that a run does not depend on the files they came from."""
    variants = [setup.options for setup in setups_of(rules, settings)] if settings.variants else []
    return dataclasses.replace(
        settings,
        options=rules.setup(**settings.options).options,
        variants=variants,
        network_options=json.loads(json.dumps(settings.network_options)),
    )


def _refuse_others_settings(algorithm: str, asked: Layers) -> None:
    for field in dataclasses.fields(Settings):
        owner = field.metadata["of"]
        if owner not in (None, algorithm) and any(field.name in layer for layer in asked):
            raise InputError(f"{field.name} is a setting of {owner}, not of {algorithm}")


def _refuse_hidden_imports(begun: Settings, asked: Layers) -> None:
    """A run folder may come from anyone, so it does not get to choose the code that is run."""
    again = Settings.layered(*asked)
    for agent in {*begun.opponents, *begun.evaluation_opponents}:
        module = agent.split(":")[1] if agent.startswith("py:") else None
        is_named = agent in (*again.opponents, *again.evaluation_opponents)
        if module and not is_named and module not in sys.modules:
            raise InputError(
                f"the run plays against {shown(agent)}; if you trust that code, "
                "import it first, as with --load MODULE"
            )
