"""Trying a move on a copy of the game, so that a preview says what the rules really do."""

from meeplezoo.core.game import Game


def trial_game(game: Game) -> Game:
    """All that the deciding seat cannot see is redrawn, so no trial can give it away."""
    return game.resample(game.player, seed=0)


def after(game: Game, action: int) -> Game:
    copy = game.clone()
    copy.play(action)
    return copy
