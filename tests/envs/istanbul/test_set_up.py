from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from meeplezoo import istanbul_v1
from meeplezoo.core.errors import InputError
from meeplezoo.envs.istanbul.rules.pieces import CARD_COPIES

ROLLS = np.array([1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]) / 36


@pytest.mark.parametrize(
    ("layout", "places"),
    [
        ("short", [15, 5, 2, 14, 4, 12, 7, 3, 8, 6, 11, 9, 13, 10, 1, 16]),
        ("long", [16, 2, 8, 11, 15, 7, 6, 4, 3, 5, 12, 1, 10, 9, 14, 13]),
        ("ordered", list(range(1, 17))),
        (list(range(16, 0, -1)), list(range(16, 0, -1))),
    ],
)
def test_layouts(layout, places):
    assert istanbul_v1.new_game(0, layout=layout).position()["layout"] == places


def test_a_random_layout_keeps_its_two_rules():
    layouts = istanbul_v1.batch(500, 0, layout="random").read("layout")
    rows, columns = divmod(layouts.argsort(axis=1), 4)
    assert {*rows[:, 6], *columns[:, 6]} == {1, 2}
    assert (abs(rows[:, 7] - rows[:, 8]) + abs(columns[:, 7] - columns[:, 8])).min() == 3
    assert len(np.unique(layouts, axis=0)) == 500


@pytest.mark.parametrize(
    ("players", "sultan", "price", "neutrals"),
    [(2, 5, 15, [14, 15, 16]), (3, 5, 14, []), (4, 4, 12, []), (5, 4, 12, [])],
)
def test_the_start(players, sultan, price, neutrals):
    start = istanbul_v1.new_game(0, num_players=players).position()
    assert (start["sultan_demand"], start["gemstone_price"]) == (sultan, price)
    assert start["neutrals"] == neutrals
    assert [player["lira"] for player in start["players"]] == [2, 3, 4, 5, 6][:players]
    for player in start["players"]:
        assert (player["merchant"], player["family"], player["stack"]) == (7, 12, 4)
        assert (player["capacity"], sum(player["goods"].values()), len(player["cards"])) == (
            2,
            0,
            1,
        )
    cards = Counter(start["deck"] + [player["cards"][0] for player in start["players"]])
    fours, twos = (
        ("good", "lira", "far"),
        ("sultan", "post", "gemstone", "family", "stay", "assistant", "market"),
    )
    assert cards == dict.fromkeys(fours, 4) | dict.fromkeys(twos, 2)


@pytest.mark.parametrize("figure", ["governor", "smuggler"])
def test_the_governor_and_smuggler_start_on_a_rolled_place(figure):
    counts = np.bincount(istanbul_v1.batch(36_000, 0).read(figure), minlength=17)
    assert counts[2:13].sum() == 36_000
    assert 5.3 < counts[7] / counts[2] < 6.7
    assert chisquare(counts[2:13], 36_000 * ROLLS).pvalue > 0.001


def test_shuffles_are_even():
    batch = istanbul_v1.batch(26_000, 1)
    for depth in (0, 10, 21):
        assert (
            chisquare(np.bincount(batch.read("deck")[:, depth]), 1000 * CARD_COPIES).pvalue > 0.001
        )
    for market in range(2):
        _, counts = np.unique(batch.read("demand_tiles")[:, market], axis=0, return_counts=True)
        assert len(counts) == 120
        assert chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"layout": [1, *range(1, 16)]}, "place 1 more than once, and lacks place 16"),
        ({"layout": [1, 2]}, "16 place numbers"),
        ({"layout": "shrot"}, "did you mean 'short'"),
        ({"num_players": 6}, "num_players must be a whole number from 2 to 5"),
        ({"max_rounds": 0}, "max_rounds must be a whole number from 1"),
        ({"players": 3}, "did you mean 'num_players'"),
    ],
)
def test_bad_options(options, complaint):
    with pytest.raises(InputError, match=complaint):
        istanbul_v1.env(**options)


def test_cards_that_a_position_does_not_name_fill_the_first_pile_that_it_omits():
    def sizes(**piles):
        position = {"game": "istanbul_v1", "format": 1, "players": [{}, {}], **piles}
        read = istanbul_v1.from_position(position).position()
        return len(read["deck"]), len(read["discards"])

    assert (sizes(), sizes(deck=["lira"]), sizes(discards=["lira"])) == ((26, 0), (1, 25), (25, 1))
