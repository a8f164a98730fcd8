"""The settings of `lookahead`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import setting

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules


@dataclass(frozen=True)
class LookaheadSettings(Settings):
    td_lambda: float = setting(0.7, "lambda of the value targets", 0, 1)
    exploration: float = setting(0.0, "size of each seat's random tastes, in units of value", 0, 10)
    detour: float = setting(
        0.0,
        "share of the run without the top-scoring action; 0.3 unless the network is value",
        0,
        0.9,
    )

    network: str = "value"
    games: int = 256
    minibatch: int = 512
    learning_rate: float = 5e-3
    league: float = 0.0

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        if self.network == "value":
            return dict(rules.lookahead.training) if rules.lookahead else {"network": "general"}
        is_from_scratch = self.start_from is None and self.schedule != "constant"
        shared = {"detour": 0.3 if is_from_scratch else 0.0}
        if self.network != "general":
            return shared | {"optimizer": "soap", "learning_rate": 2e-3, "rollout": 16}
        return shared | {"network": "general"} | _defaults_of_general(rules)

    def idle_settings(self) -> Iterator[tuple[tuple[str, ...], str]]:
        yield from super().idle_settings()
        if self.schedule == "constant":
            yield ("detour",), "schedule"


def _defaults_of_general(rules: "Rules") -> dict[str, Any]:
    from meeplezoo.models.value.general_inputs import SMALL_OBSERVATION, has_groups

    if rules.observation.size < SMALL_OBSERVATION:
        return {"network_options": {"width": 192}, "learning_rate": 8e-3}
    # A long game changes slowly, so a rollout needs many games more than it needs many steps.
    sizes = {"games": 1024, "rollout": 16, "minibatch": 1024}
    options = {} if has_groups(rules) else {"width": 128}
    return sizes | {"network_options": options, "learning_rate": 1.5e-2}
