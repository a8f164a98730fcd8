"""Basilica, for two players. Its one option is `tiles=`, a CSV file that replaces the tile set."""

from meeplezoo.envs.basilica.game import BASILICA
from meeplezoo.envs.basilica.rules.positions import score
from meeplezoo.envs.module import GameModule

__all__ = ["batch", "env", "from_position", "new_game", "raw_env", "rules", "score", "symmetries"]

rules = BASILICA
_module = GameModule(rules)
env = raw_env = _module.env
batch = _module.batch
new_game = _module.new_game
from_position = _module.from_position
symmetries = _module.symmetries
