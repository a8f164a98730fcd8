"""A game's kernels as they are run: ours as they are, and a user's checked and guarded."""

import dataclasses
import functools
from typing import Any, TypeVar

from meeplezoo.core.authoring import guards
from meeplezoo.core.authoring.rewiring import Rewiring
from meeplezoo.core.compiling import Kernel, inline_kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.jit.checked import CheckedKernel
from meeplezoo.core.jit.snapshot import Snapshot, is_users
from meeplezoo.core.memory import as_record

Part = TypeVar("Part")


class RunningKernels:
    """All are copied at one moment, so a game never mixes old constants with new ones."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self.snapshot = rules, Snapshot(rules._checks_everything)
        self._planners: dict[Any, Any] = {}
        self._substitutes = self._house_rules()
        for part in planners(rules):
            if is_users(part):
                self.planner(part)

        changes = functools.cache(lambda: guards.StateGuards(rules))
        self.start = self._guarded(rules.start, lambda own: changes().after("start", own))
        self.play = self._guarded(rules.play, lambda own: changes().after_with_number("play", own))
        self.redraw = self._guarded(
            rules.redraw, lambda own: changes().after_with_number("redraw", own)
        )
        self.list_legal = self._guarded(
            rules.list_legal, lambda own: changes().after("list_legal", own)
        )
        self.observe = self._guarded(
            rules.observe, lambda own: guards.guarded_observer("observe", own, rules.observation)
        )
        self.potential = self._guarded(rules.potential, guards.guarded_potential)
        self.reveal = rules.secrets and self.checked(rules.secrets[1])
        self.write_hints: Any = None
        if hints := rules.hints:
            self.write_hints = self._guarded(
                self.planner(hints.write),
                lambda own: guards.guarded_observer("hints", own, hints.layout),
            )
        self.write_entities: Any = None
        if entities := rules.entities:
            own = self.checked(entities.write)
            self.write_entities = _into_record(own, entities.record)
            if _needs_guard(own):
                self.write_entities = guards.guarded_observer(
                    "entities", self.write_entities, entities
                )
        self.habit: Any = None
        if habits := rules.habits:
            self.habit = self._guarded(
                habits[1], lambda own: guards.guarded_habit(own, len(habits[0]))
            )
        self.lookahead = rules.lookahead
        if (usual := rules.lookahead) is not None:
            parts = {name: vars(usual)[name] for name in ("describe", "payoff", "is_settled")}
            if (checked := {name: self.checked(part) for name, part in parts.items()}) != parts:
                self.lookahead = dataclasses.replace(usual, **checked)

    def checked(self, part: Part) -> Part:
        is_of_a_game = getattr(part, "__module__", "").startswith("meeplezoo.envs.")
        return self.snapshot.of(part) if is_of_a_game or is_users(part) else part

    def planner(self, part: Part) -> Part:
        """A bot's kernel as a game with house rules needs it: planning by that game's `play`."""
        if part not in self._planners:
            rewired = Rewiring(self._substitutes).of(part) if self._substitutes else part
            self._planners[part] = self.checked(rewired)
        return self._planners[part]

    def _house_rules(self) -> dict[Any, Any]:
        own = {
            usual: getattr(self._rules, name) for name, usual in (self._rules._usual or {}).items()
        }
        if all(usual is kernel for usual, kernel in own.items()):
            return {}
        # A house rule wraps the usual kernel, and must go on calling it.
        wrappers = {kernel: self.checked(kernel) for kernel in own.values()}
        unchanged = {kernel: kernel for kernel in wrappers.values()}
        return wrappers | unchanged | {usual: wrappers[kernel] for usual, kernel in own.items()}

    def _guarded(self, part: Any, guard: Any) -> Any:
        own = self.checked(part)
        return guard(own) if _needs_guard(own) else own


def _needs_guard(part: Any) -> bool:
    return isinstance(part, CheckedKernel) or is_users(part)


def _into_record(write: Any, record: Any) -> Any:
    @inline_kernel
    def write_bytes(state: Any, seat: int, out: Any) -> None:
        write(state, seat, as_record(out, record))

    return write_bytes


def planners(rules: Rules) -> list[Any]:
    """The kernels that may play moves in their heads."""
    parts: list[Any] = [*rules.policies.values(), rules.appraise, rules.weigh]
    if rules.lookahead:
        parts += [rules.lookahead.narrow, rules.lookahead.force, rules.lookahead.skip_others]
    return [part for part in parts if isinstance(part, Kernel)]


def running(rules: Rules) -> RunningKernels:
    if "_running" not in vars(rules):
        vars(rules)["_running"] = RunningKernels(rules)
    return vars(rules)["_running"]
