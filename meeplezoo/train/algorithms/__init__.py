"""Our own algorithms, a folder each. They use what `Algorithm` and `Games` offer to anyone.

Each keeps its settings in a file of their own, so that `--help` need not load torch.
"""

from meeplezoo.train.algorithms.alphazero.settings import AlphaZeroSettings
from meeplezoo.train.algorithms.lookahead.settings import LookaheadSettings
from meeplezoo.train.algorithms.ppo.settings import PPOSettings
from meeplezoo.train.registry import register_algorithm

register_algorithm("ppo", f"{__name__}.ppo.algorithm:PPO", PPOSettings)
register_algorithm("lookahead", f"{__name__}.lookahead.algorithm:LookaheadTD", LookaheadSettings)
register_algorithm("alphazero", f"{__name__}.alphazero.algorithm:AlphaZero", AlphaZeroSettings)
