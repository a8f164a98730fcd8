"""What the rules alone say about a move or a position, whatever an agent estimates.

Each answer holds in many guesses at the dice and at all that a seat cannot see.
"""

from collections.abc import Iterator

import numpy as np

from meeplezoo.core.game import Game

_GUESSES, _FEW_GUESSES = 64, 8


def certain_chance(game: Game, seat: int, action: int | None = None) -> float | None:
    """The seat's chance in the position, or after an action in it, if that is surely 0 or 1.

    It looks as far as one move of a seat, and a rival's reply that ends the game.
    """

    def always_loses(loser: int) -> bool:
        return all(_is_lost(guess, loser) for guess in _guesses(game, seat, action))

    if always_loses(seat):
        return 0.0
    rivals = (rival for rival in range(game.num_players) if rival != seat)
    return 1.0 if all(map(always_loses, rivals)) else None


def involves_luck(game: Game, action: int) -> bool:
    """Whether what the next seat to decide sees depends on anything that the mover cannot see."""
    return _look_different(_guesses(game, game.player, action))


def is_open_duel(games: list[Game]) -> bool:
    """Whether there are two seats, and in these positions neither saw more than the other."""
    return games[0].num_players == 2 and not any(
        _look_different(_guesses(game, 1 - game.player, None, _FEW_GUESSES)) for game in games[:-1]
    )


def _look_different(guesses: Iterator[Game]) -> bool:
    views = (guess.observe(guess.player)["observation"] for guess in guesses)
    first = next(views)
    return not all(np.array_equal(first, view) for view in views)


def _guesses(game: Game, seat: int, action: int | None, count: int = _GUESSES) -> Iterator[Game]:
    for seed in range(count):
        guess = game.resample(seat, seed)
        yield guess if action is None else guess.after(action)


def _is_lost(game: Game, seat: int) -> bool:
    if game.is_over or game.player != seat:
        return _is_beaten(game, seat)
    return all(_is_beaten(game.after(action), seat) for action in game.legal_actions())


def _is_beaten(game: Game, seat: int) -> bool:
    """The seat has lost, or the rival that decides has a move that it knows to win."""
    if game.is_over:
        return game.returns()[seat] < 0
    rival = game.player

    def is_won(end: Game) -> bool:
        return end.is_over and end.returns()[seat] < 0 < end.returns()[rival]

    # The rival makes guesses of its own, or it would be credited with seeing the seat's secrets.
    return rival != seat and any(
        is_won(game.after(action)) and all(map(is_won, _guesses(game, rival, action, _FEW_GUESSES)))
        for action in game.legal_actions()
    )
