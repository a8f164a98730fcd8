"""The agents that a run's settings name, and the copies that keep them the same.

A name can come to mean another agent: a run is trained further, a relative path is read from
another folder, or a shipped agent is upgraded. So a run stores the hash of each file that it was
given, and keeps a copy.
"""

import dataclasses
import hashlib
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from meeplezoo.agents import make_agent
from meeplezoo.agents.base import Agent
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.agents.lookup import _split
from meeplezoo.agents.users import import_users_module
from meeplezoo.core.contract import Rules
from meeplezoo.core.documents import Document
from meeplezoo.core.errors import InputError, shown
from meeplezoo.core.system.files import write_whole
from meeplezoo.models.checkpoint import Checkpoint, load_checkpoint
from meeplezoo.models.shipped import LATEST, is_built_in, is_shipped, shipped_path
from meeplezoo.models.tensors import MAX_BYTES
from meeplezoo.train.effects import warn
from meeplezoo.train.folder import RunFolder
from meeplezoo.train.settings import Settings

#: The settings that name agents.
ROLES = ("start_from", "teacher", "opponents", "evaluate_against")
_SUFFIX = r"\+(?:search|gumbel|noise):[^/\\:]*"


@dataclass(frozen=True)
class Source:
    """What a name meant when the run began: a checkpoint, or the module of a `py:` agent."""

    path: str
    sha256: str
    #: Such as "+search:4".
    suffix: str = ""

    @classmethod
    def read(cls, document: Document) -> Self:
        source = cls(document.text("path"), document.text("sha256"), document.text("suffix"))
        is_sound = re.fullmatch(f"[0-9a-f]{{64}}(?:{_SUFFIX})*", source.sha256 + source.suffix)
        document.require(is_sound and len(source.sha256) == 64, "it is damaged")
        return source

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
        for role in ROLES[1:]:
            by_role[role] = [_find(name, role, rules) for name in names_in(settings, role)]
        return cls(rules, by_role)

    @classmethod
    def of_stored_run(
        cls, rules: Rules, settings: Settings, given: Settings, folder: RunFolder
    ) -> Self:
        """`given` has the names of this launch, which may be other paths to the same agents."""
        recorded, by_role = folder.read_sources(), {}
        for role in ROLES:
            names, aliases = names_in(settings, role), names_in(given, role)
            if role == "start_from" and folder.has_resume_state() and names == aliases:
                continue
            if not recorded.has(role):
                pairs = zip(names, aliases, strict=True)
                by_role[role] = [_find_unrecorded(*pair, role, rules) for pair in pairs]
                continue
            entries = recorded.entries(role, len(names), len(names))
            sources = [
                each and Source.read(Document(each, recorded.path(role))) for each in entries
            ]
            by_role[role] = [
                _find_again(name, alias, source or None, role, rules, folder)
                for name, alias, source in zip(names, aliases, sources, strict=True)
            ]
        return cls(rules, by_role)

    def start(self) -> Checkpoint | None:
        parents = self._by_role.get("start_from")
        return parents[0].checkpoint(self._rules) if parents else None

    def opponents(self, device: str) -> dict[str, Agent]:
        named = self._by_role["opponents"]
        return {each.name: each.make(self._rules, device=device) for each in named}

    def evaluation_opponents(self, device: str) -> dict[str, Agent]:
        named = self._by_role["evaluate_against"]
        return {each.name: each.make(self._rules, True, device) for each in named}

    def teacher(self) -> Agent | None:
        """It looks one move ahead, unless its name asks for more with `+search:N`."""
        if not self._by_role["teacher"]:
            return None
        named = self._by_role["teacher"][0]
        agent = None if named.name.startswith("py:") else named.make(self._rules)
        if not isinstance(agent, LookaheadAgent):
            raise InputError(
                f"a teacher is a run or checkpoint of lookahead, and {shown(named.name)} is none"
            )
        searches = named.source and named.source.suffix
        return agent if searches else LookaheadAgent(agent.network, named.name, 1)

    def sources(self) -> dict[str, Any]:
        return {
            role: [each.source and dataclasses.asdict(each.source) for each in named]
            for role, named in self._by_role.items()
        }

    def hashes(self) -> tuple[str, ...]:
        everyone = (each for named in self._by_role.values() for each in named)
        return tuple(each.source.sha256 for each in everyone if each.source)

    def keep_in(self, folder: RunFolder) -> None:
        """Copy the checkpoints. A run of an earlier release records them from now on."""
        recorded = folder.read_sources()
        unrecorded = {role: each for role, each in self.sources().items() if not recorded.has(role)}
        if unrecorded:
            folder.copy_settings(folder, {}, unrecorded)
        for role, named in self._by_role.items():
            for each in named:
                if each.source is None or each.file is None:
                    continue
                if role in unrecorded and folder.has_resume_state():
                    warn(
                        f"an earlier release began this run, and kept no copy of {each.name}. "
                        f"It goes on with {each.file} as that is now"
                    )
                copy = folder.copy_of_agent(each.source.sha256)
                if _content(copy) != each.content:
                    copy.parent.mkdir(exist_ok=True)
                    write_whole(copy, each.content)


def names_in(settings: Settings, role: str) -> list[str]:
    named = getattr(settings, role)
    if not named or (role == "teacher" and settings.algorithm != "ppo"):
        return []
    return [named] if isinstance(named, str) else list(named)


def find_start(name: str, rules: Rules) -> NamedAgent:
    return _find(name, "start_from", rules)


def _find(name: str, role: str, rules: Rules) -> NamedAgent:
    """As the name is understood now. One that means nothing is refused when it is made."""
    stem = name
    if role != "start_from":
        stem = _without_suffixes(name)
        if stem.startswith("py:"):
            return NamedAgent(name, None if role == "teacher" else _source_of_module(stem))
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
    if alias != name and not source.is_same_agent(found.source):
        raise _another_agent(name, alias, role)
    copy = folder.copy_of_agent(source.sha256)
    for file in filter(None, (copy, found.file, Path(source.path))):
        content = _content(file)
        if content is not None and _sha256(content) == source.sha256:
            return NamedAgent(name, source, file, content)
    raise InputError(
        f"the run's {role} {shown(name)} is gone or has changed, and so has its copy {copy}; "
        f"give {role} the path of the very same checkpoint"
    )


def _find_unrecorded(name: str, alias: str, role: str, rules: Rules) -> NamedAgent:
    """For a run of an earlier release. Another path is trusted if the stored one leads nowhere."""
    stored = _find(name, role, rules)
    if alias == name:
        return stored
    found, stem = _find(alias, role, rules), _without_suffixes(name)
    if found.source is None or found.file is None:
        raise _another_agent(name, alias, role)
    is_lost = not (stored.source or is_built_in(stem, rules) or name.startswith("py:"))
    has_moved = is_lost and found.source.suffix == name[len(stem) :]
    if not has_moved and not found.source.is_same_agent(stored.source):
        raise _another_agent(name, alias, role)
    return dataclasses.replace(found, name=name)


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
