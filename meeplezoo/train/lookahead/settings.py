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
        from meeplezoo.models.value_inputs import lookahead_of

        return dict(lookahead_of(rules).training)
