"""The settings of `alphazero`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from meeplezoo.train.settings.common import Settings, unless_repeated
from meeplezoo.train.settings.fields import setting
from meeplezoo.train.settings.variants import setups_of

if TYPE_CHECKING:
    from meeplezoo.core.contract import Rules

# For a network that is costly to run, SOAP's own cost hardly counts.
_FOR_ENTITIES = {"optimizer": "soap", "minibatch": 512, "learning_rate": 4e-3, "simulations": 8}
# Where random games never end, only the scores teach. They move so seldom that the values' errors
# are tiny, and the policy's loss would drown them.
_FOR_A_GAME_THAT_STALLS = {
    "gamma": 0.96,
    "value_weight": 100.0,
    "value_lambda": 0.9,
    "rollout": 32,
    "epochs": 2,
    "optimizer": "soap",
    "minibatch": 512,
    "simulations": 8,
}


@dataclass(frozen=True)
class AlphaZeroSettings(Settings):
    simulations: int = setting(16, "of the search for each decision", 2, 10_000)
    buffer: int = setting(65_536, "decisions in the replay buffer of each rank", 1, 10**8)
    value_lambda: float = setting(0.7, "lambda of the value targets; 1 is the outcome", 0, 1)
    margin: float = setting(0.5, "share of the final lead in the reward; it fades to zero", 0, 1)
    gamma: float = setting(1.0, "discount in favour of the present lead; 0.96 if games stall", 0, 1)
    value_weight: float = setting(1.0, "weight of the value loss; 100 if games stall", 0, 1000)

    games: int = 256
    rollout: int = 16
    epochs: int = 4
    minibatch: int = 256
    learning_rate: float = 3e-3
    league: float = 0.0
    bfloat16: bool = False

    def defaults_for(self, rules: "Rules") -> dict[str, Any]:
        from meeplezoo.train.random_play import RandomPlay  # It is slow to load.

        tuned = _FOR_ENTITIES if self.network == "entities" else {}
        if RandomPlay.of(setups_of(rules, self)).can_stall:
            tuned = tuned | _FOR_A_GAME_THAT_STALLS
        return unless_repeated(tuned, type(self), AlphaZeroSettings) if tuned else {}
