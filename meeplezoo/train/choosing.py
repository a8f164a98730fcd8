"""Which version of a game and which settings a run has, whether it is new or resumed."""

import dataclasses
import json
import os
import sys
import zlib
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.contract import Rules, Setup
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.registry import find_game, version_to_continue
from meeplezoo.core.starts import Starts
from meeplezoo.core.system.files import PathLike
from meeplezoo.models.checkpoint import Checkpoint
from meeplezoo.train import effects
from meeplezoo.train.checkpointing import FREE_ON_RESUME, read_clock_to_resume
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.named_agents import ROLES, NamedAgents, find_start, names_in
from meeplezoo.train.provenance import read_launches
from meeplezoo.train.settings import Settings, changed_defaults, read_config

Layers = list[dict[str, Any]]

# On a resume, another path may lead to the same files.
_NAMING_FILES = (*ROLES, "starts")
# Shares of the default learning rate.
_RATE_TO_REFINE, _RATE_IF_CONSTANT = 1 / 16, 1 / 2


@dataclass(frozen=True)
class Plan:
    """All that a launch reads before it writes anything."""

    rules: Rules
    settings: Settings
    agents: NamedAgents
    #: The checkpoint to begin with, if the run has yet to begin.
    start: Checkpoint | None
    starts: Starts | None

    def sources(self) -> dict[str, Any]:
        """Which files a new run's names mean, for a launch from another folder."""
        path = self.settings.starts
        if not path or isinstance(path, _GivenStarts):
            return self.agents.sources()
        return self.agents.sources() | {"starts": os.path.abspath(path)}


class _GivenStarts(str):
    """The name of starts that were given as objects, which it carries to the run folder."""

    starts: Starts


def layers_of(config: PathLike | None, settings: dict[str, Any]) -> Layers:
    """What a call asks for: the file, and then the arguments."""
    if not isinstance(settings.get("starts"), str | os.PathLike | None):
        starts = Starts.load(settings["starts"])
        checksum = zlib.crc32(json.dumps(_positions(starts)).encode())
        name = _GivenStarts(f"{len(starts)} positions ({checksum:08x})")
        name.starts, settings = starts, settings | {"starts": name}
    return [{} if config is None else read_config(config), settings]


def _load_starts(name: Any) -> Starts:
    return name.starts if isinstance(name, _GivenStarts) else Starts.load(name)


def for_new_run(
    game: str | Rules, folder: RunFolder, asked: Layers, last_defaults: dict[str, Any]
) -> Plan:
    rules, wanted = find_game(game), Settings.layered(*asked)
    folder.require_unused()
    named = {name for layer in asked for name in layer}
    effects.refuse_meaningless(wanted, named)
    starts = None if wanted.starts is None else _load_starts(wanted.starts)
    rules = starts.version_for(game) if starts else rules
    parent = None if wanted.start_from is None else find_start(wanted.start_from, rules)
    start = parent.checkpoint(rules) if parent else None
    inherited: Layers = []
    if start:
        network = {"network": start.network.kind, "network_options": start.network.options}
        inherited.append(network | {"options": start.options})
    if starts:
        inherited.append({"options": starts.usual_options})
    layered = _over_defaults(rules, wanted, [*inherited, last_defaults, *asked])
    if "learning_rate" not in named:
        layered = dataclasses.replace(layered, learning_rate=_default_rate(layered))
    chosen = _as_stored(rules, layered)
    effects.check(layered, wanted, named)
    return Plan(rules, chosen, NamedAgents.of_new_run(rules, chosen, parent), start, starts)


def _default_rate(settings: Settings) -> float:
    """The usual one suits a new network, and a rate that falls."""
    rate = settings.learning_rate
    if settings.start_from is not None:
        rate *= _RATE_TO_REFINE
    if settings.schedule == "constant":
        rate *= _RATE_IF_CONSTANT
    return max(rate, min(settings.learning_rate, 1e-8))


def _over_defaults(rules: Rules, wanted: Settings, layers: Layers) -> Settings:
    """In two passes, since a default may depend on the network, which may itself be a default."""
    baselines = _baselines(rules, wanted)
    first = Settings.layered(baselines, wanted.defaults_for(rules), *layers)
    return Settings.layered(baselines, first.defaults_for(rules), *layers)


def _baselines(rules: Rules, wanted: Settings) -> dict[str, Any]:
    """The game's own, where the algorithm has not chosen other opponents."""
    baselines = {"opponents": [rules.baseline], "evaluate_against": rules.baseline}
    changed = changed_defaults(type(wanted))
    return {name: value for name, value in baselines.items() if name not in changed}


def for_resumed_run(game: str | Rules, folder: RunFolder, asked: Layers) -> Plan:
    rules, chosen, given = settings_to_resume(game, folder, asked)
    agents = NamedAgents.of_stored_run(rules, chosen, given, folder)
    start = None if folder.has_resume_state() else agents.start()
    return Plan(rules, chosen, agents, start, _starts_to_resume(folder, chosen, given))


def settings_to_resume(
    game: str | Rules, folder: RunFolder, asked: Layers
) -> tuple[Rules, Settings, Settings]:
    """The run's settings, and the same with the files as this launch names them."""
    name, stored = folder.read_settings()
    rules = version_to_continue(game, name)
    if name != rules.name:
        raise InputError(f"the run at {folder.path} is of {shown(name)}, not {rules.name}")
    begun = Settings.layered(stored)
    for options in (begun.options, *begun.variants):
        rules.stored_setup(options)
    _refuse_hidden_imports(begun, Settings.layered({"algorithm": begun.algorithm}, *asked))
    given = _as_stored(rules, Settings.layered(stored, *asked))
    _refuse_changes(begun, given)
    chosen = dataclasses.replace(given, **{name: getattr(begun, name) for name in _NAMING_FILES})
    read_launches(folder.provenance)
    if folder.has_resume_state():
        _refuse_spent_budget(folder, chosen)
    return rules, chosen, given


def _refuse_changes(begun: Settings, given: Settings) -> None:
    values = dataclasses.asdict(begun)
    for setting in sorted(values, key=lambda name: name != "algorithm"):
        value = values[setting]
        if setting in FREE_ON_RESUME or getattr(given, setting) == value:
            continue
        names_files = setting in _NAMING_FILES and (
            setting != "teacher" or begun.algorithm == "ppo"
        )
        if not names_files or len(names_in(begun, setting)) != len(names_in(given, setting)):
            raise InputError(
                f"the run began with {setting}={shown(value)}, and keeps that when resumed"
            )


def _starts_to_resume(folder: RunFolder, settings: Settings, given: Settings) -> Starts | None:
    """The folder's own copy, unless the run was killed before it had made one."""
    if settings.starts is None:
        return None
    is_renamed = given.starts != settings.starts
    if not folder.starts.exists() and not folder.has_resume_state():
        sources = folder.read_sources()
        is_recorded = sources.has("starts") and not is_renamed
        return _load_starts(sources.text("starts") if is_recorded else given.starts)
    starts = Starts.load(folder.starts)
    if is_renamed and _positions(_load_starts(given.starts)) != _positions(starts):
        raise InputError(
            f"the run began with other starts than those of {given.starts}, and keeps its own"
        )
    return starts


def _positions(starts: Starts) -> list[dict[str, Any]]:
    return [game.position() for game in starts.games]


def _refuse_spent_budget(folder: RunFolder, settings: Settings) -> None:
    spent = read_clock_to_resume(folder, settings)
    if not spent.has_new_budget and not folder.has_other_budget(settings):
        return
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


def _refuse_hidden_imports(begun: Settings, again: Settings) -> None:
    """A run folder may come from anyone, so it does not get to choose the code that is run."""
    for agent in {*begun.opponents, *begun.evaluation_opponents}:
        module = agent.split(":")[1] if agent.startswith("py:") else None
        is_named = agent in (*again.opponents, *again.evaluation_opponents)
        if module and not is_named and module not in sys.modules:
            raise InputError(
                f"the run plays against {shown(agent)}; if you trust that code, "
                "import it first, as with --load MODULE"
            )
