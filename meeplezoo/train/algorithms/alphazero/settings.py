"""The settings of `alphazero`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.train.settings.common import Settings, unless_repeated
from meeplezoo.train.settings.fields import setting

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules


@dataclass(frozen=True)
class AlphaZeroSettings(Settings):
    simulations: int = setting(16, "of the search for each decision", 2, 10_000)
    buffer: int = setting(65_536, "decisions in the replay buffer of each rank", 1, 10**8)
    value_lambda: float = setting(0.7, "lambda of the value targets; 1 is the outcome", 0, 1)
    margin: float = setting(0.5, "share of the final lead in the reward; it fades to zero", 0, 1)

    games: int = 256
    rollout: int = 16
    epochs: int = 4
    minibatch: int = 256
    learning_rate: float = 3e-3
    league: float = 0.0
    bfloat16: bool = False

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        """For a network that is costly to run, SOAP's own cost hardly counts."""
        tuned = {"optimizer": "soap", "minibatch": 512, "learning_rate": 4e-3, "simulations": 8}
        is_tuned = self.network == "entities"
        return unless_repeated(tuned, type(self), AlphaZeroSettings) if is_tuned else {}
