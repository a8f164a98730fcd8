"""A position's text holds all that the seat sees, and nothing else."""

import random
import re

import numpy as np
import pytest

from meeplezoo import basilica_v0
from meeplezoo.envs.basilica.render import rulebook as basilica_rulebook
from meeplezoo.envs.istanbul.render import rulebook as istanbul_rulebook
from tests.envs.basilica.table import table
from tests.envs.istanbul.table import table as bazaar
from tests.playing import play, positions

# These change only together with another field, which the text has: a tile's cell, and the layout.
FOLLOW_FROM_OTHERS = {"cathedral", "rows", "columns"}


def plain_fields(dtype, path=()):
    for name in dtype.names:
        if name not in FOLLOW_FROM_OTHERS:
            inner = dtype[name].base
            yield from plain_fields(inner, (*path, name)) if inner.names else [(*path, name)]


def field_of(game, path):
    values = game.state_bytes.view(game.rules.state)
    for name in path:
        values = values[name]
    return values


def test_whatever_changes_an_observation_changes_the_text(setup):
    """One field at a time is taken over from another position of the same game."""
    games, chance, noticed = list(positions(setup, 1)), random.Random(0), set()
    for path in plain_fields(setup.rules.state):
        if path in [("phase",), ("active_slot",), ("chosen_cell",), ("player",)]:
            continue  # They make no sense one by one, and `check_game` has them.
        game = chance.choice(games[:-1])
        others = [o for o in games[:-1] if (field_of(o, path) != field_of(game, path)).any()]
        for other in chance.sample(others, min(3, len(others))):
            twin, seat = game.clone(), game.player
            field_of(twin, path)[...] = field_of(other, path)
            if not np.array_equal(*(each.observe(seat)["observation"] for each in (game, twin))):
                noticed.add(path)
                assert twin.text(seat) != game.text(seat), path
    assert len(noticed) >= 10


def test_basilicas_text_follows_a_paid_order_through_its_steps():
    game = table("a1 red 0, b1 red, c1 red 1, d1 red", orders=["", "glass move"])
    turn = "Seat 0 has 3 actions left, and is using order 2."
    for move, asked in [
        ("order 2", "Seat 0 chooses the target for glass."),
        ("a1", "Seat 1 may pay for move."),
        ("pay", "Seat 1 chooses the destination for move, of the builder on c1."),
    ]:
        assert play(game, move).text(1).endswith(f"\n{turn} {asked}")
    assert "Seat 1 (you): 0 points, 0 coins" in game.text(1)
    assert "(numbers 6-13)" in game.text(1)


def test_istanbuls_text_tells_the_turn_so_far():
    game = play(bazaar("tea house", tiles=["fabric"], next_dice=[5, 2]), "call 9")
    assert game.text(0).endswith("the action is at tea house; called 9; the dice show 2 and 5.")
    game = play(bazaar("small market", spice=2, fruit=1, cards=["market"]), "play market card")
    assert play(game, "sell spice").text(1).endswith("sold 1 spice; may sell any goods.")


@pytest.mark.parametrize(
    ("rulebook", "game"), [(basilica_rulebook, basilica_v0.new_game), (istanbul_rulebook, bazaar)]
)
def test_the_moves_that_a_summary_quotes_are_real(rulebook, game):
    quoted = re.findall(r'"(.*?)"', rulebook.SUMMARY.partition("Moves:")[2])
    assert len(quoted) > 5
    assert set(quoted) <= set(game().rules.actions)
