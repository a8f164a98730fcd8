"""The agents that a run's settings name, and the copies that keep them the same.

A name can come to mean another agent: a run is trained further, a relative path is read from
another folder, or a shipped agent is upgraded. So a run stores the hash of each file that it was
given, and keeps a copy.
"""

import dataclasses
import functools
import hashlib
import itertools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookup import _split
from meeplezoo.agents.users import import_users_module
from meeplezoo.core.contract import Rules
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.files import write_whole
from meeplezoo.core.system.schema import parsed
from meeplezoo.models.checkpoint import Checkpoint, load_checkpoint
from meeplezoo.models.run_files import LATEST
from meeplezoo.models.shipped import AGENT_SUFFIX, is_built_in, is_shipped, shipped_path
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train.distributed import warn
from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import descriptions, listed
from meeplezoo.train.storage import migrations
from meeplezoo.train.storage.folder import RunFolder

_SUFFIXES = rf"^(?:{AGENT_SUFFIX}[^/\\:]*)*$"


class Source(msgspec.Struct, frozen=True):
    """What a name meant when the run began: a checkpoint, or the module of a `py:` agent."""

    path: str
    sha256: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{64}$")]
    #: Such as "+search:4".
    suffix: Annotated[str, msgspec.Meta(pattern=_SUFFIXES)] = ""

    def is_same_agent(self, other: "Source | None") -> bool:
        return other is not None and (self.sha256, self.suffix) == (other.sha256, other.suffix)


@dataclass(frozen=True)
class NamedAgent:
    name: str
    source: Source | None = None
    #: Where its checkpoint was found on this launch, and what that file then held.
    file: Path | None = None
    content: bytes = dataclasses.field(default=b"", repr=False)

    def make(self, rules: Rules, best_move: bool = False, device: str = "cpu") -> Agent:
        if self.file is None or self.source is None:
            return make_agent(self.name, rules, best_move, device)
        suffix = self.source.suffix
        reference = f"{self.file.absolute()}{suffix}" if suffix else self.file
        agent = make_agent(reference, rules, best_move, device)
        agent.name = self.name
        self._require_unchanged()
        return agent

    def checkpoint(self, rules: Rules) -> Checkpoint:
        checkpoint = load_checkpoint(self.file or self.name, rules)
        self._require_unchanged()
        return checkpoint

    def _require_unchanged(self) -> None:
        if self.file is not None and _content(self.file) != self.content:
            raise InputError(f"{self.file} was replaced while it was being read; try again")


class NamedAgents:
    def __init__(self, rules: Rules, by_role: dict[str, list[NamedAgent]]) -> None:
        self._rules, self._by_role = rules, by_role

    @classmethod
    def of_new_run(cls, rules: Rules, settings: Settings, parent: NamedAgent | None) -> Self:
        by_role = {"start_from": [parent] if parent else []}
        for role, names in names_by_role(settings).items():
            if role != "start_from":
                by_role[role] = [_find(name, role, rules) for name in names]
        return cls(rules, by_role)

    @classmethod
    def of_stored_run(
        cls, rules: Rules, settings: Settings, given: Settings, folder: RunFolder
    ) -> Self:
        """`given` has the names of this launch, which may be other paths to the same agents."""
        recorded, by_role = folder.read_request().sources, {}
        for role, names in names_by_role(settings).items():
            aliases = names_by_role(given)[role]
            if role == "start_from" and folder.has_resume_state() and names == aliases:
                continue
            if role in recorded:
                sources = parsed(recorded[role], list[Source | None], str(folder.settings))
            else:
                find = functools.partial(_source_of, role=role, rules=rules)
                sources = migrations.sources_of_agents(names, aliases, find)
            if len(sources) != len(names):
                raise InputError(f"{folder.settings} was edited: the run began with other {role}")
            by_role[role] = [
                _find_again(name, alias, source, role, rules, folder)
                for name, alias, source in zip(names, aliases, sources, strict=True)
            ]
        return cls(rules, by_role)

    def start(self) -> Checkpoint | None:
        parents = self._by_role.get("start_from")
        return parents[0].checkpoint(self._rules) if parents else None

    def made(self, role: str, device: str, best_move: bool = False) -> dict[str, Agent]:
        named = self._by_role[role]
        return {each.name: each.make(self._rules, best_move, device) for each in named}

    def of_algorithm(self, device: str) -> dict[str, list[Agent]]:
        """By each of the algorithm's own settings that names agents."""
        roles = self._by_role.keys() - descriptions(Settings).keys()
        return {role: list(self.made(role, device).values()) for role in sorted(roles)}

    def sources(self) -> dict[str, Any]:
        return {
            role: msgspec.to_builtins([each.source for each in named])
            for role, named in self._by_role.items()
        }

    def hashes(self) -> tuple[str, ...]:
        everyone = (each for named in self._by_role.values() for each in named)
        return tuple(each.source.sha256 for each in everyone if each.source)

    def keep_in(self, folder: RunFolder) -> None:
        """Record what each name means, and copy the checkpoints."""
        request = folder.read_request()
        if self.sources().keys() - request.sources.keys():
            request.sources = self.sources() | request.sources
            folder.write_request(request)
        for each in itertools.chain(*self._by_role.values()):
            if each.source is None or each.file is None:
                continue
            copy = folder.copy_of_agent(each.source.sha256, each.source.path)
            if _content(copy) != each.content:
                if folder.has_resume_state():
                    warn(f"the run had no copy of {each.name}, and goes on with {each.file}")
                copy.parent.mkdir(exist_ok=True)
                write_whole(copy, each.content)


def names_by_role(settings: Settings) -> dict[str, list[str]]:
    """A role is a setting that names agents."""
    described = descriptions(type(settings)).items()
    return {role: listed(getattr(settings, role)) for role, each in described if each.names_agents}


def find_start(name: str, rules: Rules) -> NamedAgent:
    return _find(name, "start_from", rules)


def _source_of(name: str, role: str, rules: Rules) -> Source | None:
    return _find(name, role, rules).source


def _find(name: str, role: str, rules: Rules) -> NamedAgent:
    """As the name is understood now. One that means nothing is refused when it is made."""
    stem = name
    if role != "start_from":
        stem = _without_suffixes(name)
        if stem.startswith("py:"):
            return NamedAgent(name, _source_of_module(stem))
    if is_built_in(stem, rules) and not is_shipped(stem):
        return NamedAgent(name)
    path = shipped_path(stem, rules) if is_shipped(stem) else Path(stem)
    file = path / LATEST if path and os.path.isdir(path) else path
    if file is None or (content := _content(file)) is None:
        return NamedAgent(name)
    source = Source(os.path.abspath(file), _sha256(content), name[len(stem) :])
    return NamedAgent(name, source, file, content)


def _without_suffixes(name: str) -> str:
    source, suffix, _ = _split(name)
    return _without_suffixes(source) if suffix else source


def _source_of_module(reference: str) -> Source | None:
    parts = reference.split(":")
    module = import_users_module(parts[1]) if len(parts) == 3 and all(parts) else None
    path = getattr(module, "__file__", None)
    content = _content(Path(path)) if path else None
    return None if content is None else Source(str(path), _sha256(content))


def _find_again(
    name: str, alias: str, source: Source | None, role: str, rules: Rules, folder: RunFolder
) -> NamedAgent:
    if source is None or (name.startswith("py:") and role != "start_from"):
        if alias != name:
            raise _another_agent(name, alias, role)
        if source and not source.is_same_agent(_find(name, role, rules).source):
            raise InputError(
                f"the module of {name} has changed since the run began, so it may be another "
                f"opponent. Undo the change, or else {folder.way_on}"
            )
        return NamedAgent(name, source)
    found = _find(alias, role, rules)
    if alias != name and not (source.is_same_agent(found.source) and name.endswith(source.suffix)):
        raise _another_agent(name, alias, role)
    copy = folder.copy_of_agent(source.sha256, source.path)
    for file in filter(None, (copy, found.file, Path(source.path))):
        content = _content(file)
        if content is not None and _sha256(content) == source.sha256:
            return NamedAgent(name, source, file, content)
    raise InputError(
        f"the run's {role} {shown(name)} is gone or has changed, and so has its copy {copy}; "
        f"give {role} the path of the very same checkpoint"
    )


def _another_agent(name: str, alias: str, role: str) -> InputError:
    return InputError(
        f"the run began with {role}={shown(name)}, and keeps that when resumed; "
        f"{shown(alias)} is not the agent that it was then"
    )


def _content(file: Path) -> bytes | None:
    """None for what cannot be a checkpoint. Loading it says why."""
    try:
        return file.read_bytes() if file.is_file() and file.stat().st_size <= MAX_BYTES else None
    except (OSError, ValueError):
        return None


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
