import pytest

from meeplezoo import basilica_v0
from tests.envs.basilica.table import cathedral, table

CASES = {
    "a1 red 0": (1, 0),
    "a1 red/blue 0": (0, 0),
    "a1 red 0, b2 red 1": (1, 1),
    "a1 red 0, b1 red 1, c1 red": (0, 0),
    "a1 red 0, b1 red 0, c1 red 1, d1 red": (4, 1),
    "a1 red, b1 red/blue 0, c1 blue, d1 blue": (5, 0),
    "a1 red, b1 red/blue 0, c1 green": (2, 0),
    "a1 red 0, b1 scaffold, c1 red": (1, 0),
    "e1 red 0, a2 red 1": (1, 1),
    "a1 red 0, b1 red glass, c1 red glass": (7, 0),
    "a1 red 0, b1 red 0, c1 red 1 architect": (6, 1),
    "a1 red 0 architect, b1 red 1": (0, 0),
    "a1 red 0 architect, b1 red glass": (8, 0),
    "a1 red 0 mason, b1 red 1": (2, 1),
    "a1 red 0 mason, b1 red 1, c1 red 1, d1 red 1": (1, 4),
    "a1 red 0 carpenter, b1 red 1": (2, 1),
    "a1 red 0 squire, b1 red 0 architect": (8, 0),
    "a1 red, b1 red glass": (0, 0),
    "a1 red 0 architect, b1 red 0, c1 red 1 architect": (6, 1),
    "a1 red 0 carpenter, b1 red 1 carpenter": (0, 0),
    "a1 red 0 carpenter, b1 red 1, c1 red 1": (1, 3),
    "a1 red 0 squire, b1 red 1, c1 red 1": (1, 3),
    "a1 red, b1 red/blue 0 squire, c1 blue": (12, 0),
    "a1 red 1, a2 red, a3 red, b3 red": (0, 4),
}


@pytest.mark.parametrize(("built", "points"), CASES.items())
def test_points(built, points):
    assert basilica_v0.score(cathedral(built)) == points
    swapped = built.replace(" 0", " x").replace(" 1", " 0").replace(" x", " 1")
    assert basilica_v0.score(cathedral(swapped)) == points[::-1]


@pytest.mark.parametrize(("built", "points"), CASES.items())
def test_the_compiled_game_scores_the_same(built, points):
    game = table(built + ", e4 scaffold", vaults=["yellow crown"], king=9, scores=[3, 5])
    game.play("vault 1 e5")
    assert game.scores() == [3 + points[0], 5 + points[1]]
