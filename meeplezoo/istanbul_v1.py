"""Istanbul, for two to five players. Its options are `num_players`, `layout` and `max_rounds`."""

from meeplezoo.envs.istanbul.game import ISTANBUL_V1
from meeplezoo.envs.module import GameModule

__all__ = ["batch", "env", "from_position", "new_game", "raw_env", "rules", "symmetries"]

rules = ISTANBUL_V1
_module = GameModule(rules)
env = raw_env = _module.env
batch = _module.batch
new_game = _module.new_game
from_position = _module.from_position
symmetries = _module.symmetries
