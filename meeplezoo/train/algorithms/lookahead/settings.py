"""The settings of `lookahead`."""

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

    network: str = "value"
    games: int = 256
    minibatch: int = 512
    learning_rate: float = 5e-3
    league: float = 0.0

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        if self.network == "general":
            from meeplezoo.models.value.general_inputs import SMALL_OBSERVATION

            options = {"width": 192} if rules.observation.size < SMALL_OBSERVATION else {}
            return {"network": "general", "network_options": options, "learning_rate": 8e-3}
        if self.network != "value":
            return {"optimizer": "soap", "learning_rate": 2e-3, "games": 256, "rollout": 16}
        return dict(rules.lookahead.training) if rules.lookahead else {"network": "general"}
