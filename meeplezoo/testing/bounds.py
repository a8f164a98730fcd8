"""A copy of a game whose kernels check every index."""

import dataclasses
import functools
import types
from typing import Any

import numba

from meeplezoo.core.compiling import Kernel
from meeplezoo.core.contract import Rules
from meeplezoo.core.defaults import is_default
from meeplezoo.core.rewiring import Rewiring, by_own_rules

_KERNELS = ("start", "play", "list_legal", "observe", "redraw", "potential", "appraise", "weigh")
_PLANNERS = ("appraise", "weigh")


class _CheckingKernel(Kernel):
    def __init__(self, function: types.FunctionType, inline: bool) -> None:
        function.__name__ += "_checking"  # The compile cache tells it from the original by this.
        super().__init__(function, inline)
        self._dispatcher.targetoptions["boundscheck"] = True


@functools.cache
def with_bounds_checks(rules: Rules) -> Rules:
    if numba.config.BOUNDSCHECK:
        return rules
    checking = Rewiring({}, _CheckingKernel).of

    def planner(part: Any) -> Any:
        return checking(by_own_rules(rules, part))

    parts = {name: getattr(rules, name) for name in _KERNELS}
    changes = {
        name: planner(part) if name in _PLANNERS else checking(part)
        for name, part in parts.items()
        if not is_default(part)
    }
    if rules.hints:
        changes["hints"] = dataclasses.replace(rules.hints, write=planner(rules.hints.write))
    if not is_default(rules.secrets):
        changes["secrets"] = rules.secrets and (rules.secrets[0], checking(rules.secrets[1]))
    changes["policies"] = {name: planner(policy) for name, policy in rules.policies.items()}
    return dataclasses.replace(rules, **changes, _usual=None)
