"""The plan of a launch: its game, settings, agents and starts, for a new run or a resumed one."""

import dataclasses
import itertools
import json
import os
import sys
import zlib
from dataclasses import dataclass
from typing import Any

from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.registry import find_game, version_to_continue
from meeplezoo.core.starts import Starts
from meeplezoo.core.system.files import PathLike
from meeplezoo.models.checkpoint import Checkpoint
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import listed
from meeplezoo.train.settings.idle import check_idle_settings, refuse_empty_names
from meeplezoo.train.settings.layers import layered, read_config, with_defaults
from meeplezoo.train.settings.variants import setups_of
from meeplezoo.train.storage.agents import NamedAgents, find_start, names_by_role
from meeplezoo.train.storage.folder import Request, RunFolder
from meeplezoo.train.storage.provenance import read_launches
from meeplezoo.train.storage.resume_state import FREE_ON_RESUME, ResumeState, settings_checksums

Layers = list[dict[str, Any]]


@dataclass(frozen=True)
class Plan:
    """All that a launch reads before it writes anything."""

    rules: Rules
    settings: Settings
    agents: NamedAgents
    #: The checkpoint to begin with, if the run has yet to begin.
    start: Checkpoint | None
    starts: Starts | None

    def request(self) -> Request:
        """Of a new run. It says which files the names mean, for a launch from another folder."""
        sources, path = self.agents.sources(), self.settings.starts
        if path and not isinstance(path, _GivenStarts):
            sources["starts"] = os.path.abspath(path)
        return Request(self.rules.name, dataclasses.asdict(self.settings), sources)


class _GivenStarts(str):
    """The name of starts that were given as objects, which it carries to the run folder."""

    starts: Starts

    def __deepcopy__(self, _: Any) -> str:
        return str(self)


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


def plan_new_run(
    game: str | Rules, folder: RunFolder, asked: Layers, last_defaults: dict[str, Any]
) -> Plan:
    rules, wanted = find_game(game), layered(*asked)
    folder.require_unused()
    refuse_empty_names(wanted)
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
    settings = _as_stored(rules, with_defaults(rules, *inherited, last_defaults, *asked))
    check_idle_settings(settings, wanted, {name for layer in asked for name in layer})
    return Plan(rules, settings, NamedAgents.of_new_run(rules, settings, parent), start, starts)


def plan_resumed_run(game: str | Rules, folder: RunFolder, asked: Layers) -> Plan:
    request = folder.read_request()
    rules = version_to_continue(game, request.game)
    if request.game != rules.name:
        raise InputError(f"the run at {folder.path} is of {shown(request.game)}, not {rules.name}")
    begun = layered(request.settings)
    for options in (begun.options, *begun.variants, *begun.held_out):
        rules.stored_setup(options)
    _refuse_hidden_imports(begun, layered({"algorithm": begun.algorithm}, *asked))
    # It has the files as this launch names them, since another path may lead to the same ones.
    given = _as_stored(rules, layered(request.settings, *asked))
    _refuse_changes(begun, given)
    names = {role: getattr(begun, role) for role in (*names_by_role(begun), "starts")}
    settings = dataclasses.replace(given, **names)
    read_launches(folder.provenance)
    if folder.has_resume_state():
        state = ResumeState.read(folder.resume, settings)
        _refuse_edits(folder, state)
        _refuse_spent_budget(folder, state, settings)
    agents = NamedAgents.of_stored_run(rules, settings, given, folder)
    start = None if folder.has_resume_state() else agents.start()
    return Plan(rules, settings, agents, start, _starts_to_resume(folder, settings, given))


def _refuse_changes(begun: Settings, given: Settings) -> None:
    for name, value in dataclasses.asdict(begun).items():  # The algorithm comes first.
        now = getattr(given, name)
        names_files = name == "starts" or name in names_by_role(begun)
        is_same = len(listed(now)) == len(listed(value)) if names_files else now == value
        if not is_same and name not in FREE_ON_RESUME:
            raise InputError(
                f"the run began with {name}={shown(value)}, and keeps that when resumed"
            )


def _refuse_edits(folder: RunFolder, state: ResumeState) -> None:
    for name, checksum in settings_checksums(folder.read_request().settings).items():
        if state.header.settings.get(name, checksum) != checksum:
            raise InputError(
                f"{folder.settings} was edited: the run began with another {name}, and keeps that "
                f"when resumed. Undo the edit, or else {folder.way_on}"
            )


def _starts_to_resume(folder: RunFolder, settings: Settings, given: Settings) -> Starts | None:
    """The folder's own copy, unless the run was killed before it had made one."""
    if settings.starts is None:
        return None
    is_renamed = given.starts != settings.starts
    if not folder.starts.exists() and not folder.has_resume_state():
        recorded = folder.read_request().sources.get("starts")
        return _load_starts(str(recorded) if recorded and not is_renamed else given.starts)
    starts = Starts.load(folder.starts)
    if is_renamed and _positions(_load_starts(given.starts)) != _positions(starts):
        raise InputError(
            f"the run began with other starts than those of {given.starts}, and keeps its own"
        )
    return starts


def _positions(starts: Starts) -> list[dict[str, Any]]:
    return [game.position() for game in starts.games]


def _refuse_spent_budget(folder: RunFolder, state: ResumeState, settings: Settings) -> None:
    spent = state.clock(settings)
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


def _as_stored(rules: Rules, settings: Settings) -> Settings:
    """Options are stored in full, so that a run does not depend on the files they came from."""
    variants = [setup.options for setup in setups_of(rules, settings)] if settings.variants else []
    options = rules.setup(**settings.options).options
    held_out = [rules.setup(**settings.options | variant).options for variant in settings.held_out]
    for asked, variant in zip(settings.held_out, held_out, strict=True):
        if variant in (variants or [options]):
            raise InputError(f"held_out has {shown(asked)}, which the run trains on")
    return dataclasses.replace(
        settings,
        options=options,
        variants=variants,
        held_out=held_out,
        network_options=json.loads(json.dumps(settings.network_options)),
    )


def _refuse_hidden_imports(begun: Settings, again: Settings) -> None:
    """A run folder may come from anyone, so it does not get to choose the code that is run."""
    named_again = set(itertools.chain(*names_by_role(again).values()))
    for agent in itertools.chain(*names_by_role(begun).values()):
        module = agent.split(":")[1] if agent.startswith("py:") else None
        if module and agent not in named_again and module not in sys.modules:
            raise InputError(
                f"the run plays against {shown(agent)}; if you trust that code, "
                "import it first, as with --load MODULE"
            )
