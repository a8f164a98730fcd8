"""The settings of `alphazero`."""

from dataclasses import dataclass

from meeplezoo.train.settings.common import Settings
from meeplezoo.train.settings.fields import setting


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
