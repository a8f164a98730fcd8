"""Which way a game's scores point, as its random games show."""

import random

import numpy as np

from meeplezoo.core.contract import Setup
from meeplezoo.core.game import Game

_GAMES, _MOST_DECISIONS = 100, 50_000
_CLEAR_SHARE = 0.7


def score_sign(setup: Setup) -> int:
    """1 if the winners mostly have the higher scores, -1 if the lower ones, and otherwise 0.

    It is also 1 where nothing speaks against it, as when random games never end.
    """
    chance, decisions, higher_won = random.Random(0), 0, []
    for seed in range(_GAMES):
        game = Game.new(setup, seed)
        while not game.is_over and decisions < _MOST_DECISIONS:
            game.play(chance.choice(game.legal_actions()))
            decisions += 1
        # The rewards sum to zero, so this is what the winners have more than the others.
        if abs(lead := np.dot(game.scores(), game.returns())) > 1e-3:
            higher_won.append(lead > 0)
    share = np.mean(higher_won) if higher_won else 1.0
    return int(share >= _CLEAR_SHARE) - int(share <= 1 - _CLEAR_SHARE)
