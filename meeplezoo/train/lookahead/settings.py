"""The defaults of `lookahead`. `--help` reads these, so they load no compiler."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.train.settings import Settings

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules


@dataclass(frozen=True)
class LookaheadSettings(Settings):
    network: str = "value"
    games: int = 256
    minibatch: int = 512
    learning_rate: float = 5e-3
    league: float = 0.0

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        if self.network == "general":
            from meeplezoo.models.general_inputs import SMALL_OBSERVATION

            options = {"width": 192} if rules.observation.size < SMALL_OBSERVATION else {}
            return {"network": "general", "network_options": options, "learning_rate": 8e-3}
        return dict(rules.lookahead.training) if rules.lookahead else {"network": "general"}
