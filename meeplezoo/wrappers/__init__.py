"""One seat of a game for single-agent libraries, and reward shaping.

The Stable-Baselines3 `VecEnv` is in `meeplezoo.wrappers.sb3`, because it loads torch.
"""

from meeplezoo.wrappers.shaping import shaped
from meeplezoo.wrappers.single import SingleSeatEnv
from meeplezoo.wrappers.vector import SeatVectorEnv

__all__ = ["SeatVectorEnv", "SingleSeatEnv", "shaped"]
