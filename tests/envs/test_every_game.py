"""Properties of every game, at every player count."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from meeplezoo import istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.game import Game
from meeplezoo.core.state import FINISHED, MOST_DECISIONS
from meeplezoo.envs.istanbul.rules.pieces import MOST_LIRA
from meeplezoo.testing import check_game
from tests.damage import damaged
from tests.invariants import broken_rule
from tests.playing import positions
from tests.soak import soak


@pytest.mark.parametrize("style", ["random", "greedy", "mixed"])
def test_pieces_are_conserved_and_every_game_ends(setup, style):
    batch, _ = soak(setup, 100, style)
    assert batch.is_over.all()
    assert np.allclose(batch.returns().sum(axis=1), 0, atol=1e-6)


def test_the_invariants_notice_a_lost_tile_or_card(rules):
    game = Game.new(rules.setup(), 0)
    assert broken_rule(game) == 0
    game.state.deck_size -= 1
    assert broken_rule(game) != 0


def test_every_action_of_istanbul_is_legal_at_some_time():
    offered = soak(istanbul_v1.rules.setup(layout="random"), 500, "mixed")[1]
    assert offered == set(istanbul_v1.rules.actions)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
@pytest.mark.parametrize("layout", ["short", "long", "random"])
def test_greedy_finishes_its_games_of_istanbul(players, layout):
    batch, _ = soak(istanbul_v1.rules.setup(num_players=players, layout=layout), 300, "greedy")
    assert (batch.read("status") == FINISHED).all()


def test_check_game_finds_no_fault(setup):
    assert check_game(setup.rules, positions=240, **setup.options) is None


def test_masked_actions_are_refused_and_change_nothing(setup):
    for game in list(positions(setup, 3))[::15]:
        before, mask = game.state_bytes.copy(), game.observe(game.player)["action_mask"]
        assert np.flatnonzero(mask).tolist() == game.legal_actions()
        for action in [*np.flatnonzero(mask == 0), -1, len(mask), 2**70, None, 1.0, True, "castle"]:
            with pytest.raises(IllegalActionError):
                game.play(action)
        assert (game.state_bytes == before).all()


def test_a_refusal_names_the_action_and_the_legal_ones(rules):
    game = Game.new(rules.setup(), 0)
    last, first = len(rules.actions) - 1, game.legal_actions()[0]
    with pytest.raises(
        IllegalActionError, match=rf"{last} \({game.describe(last)}\).*{game.describe(first)}"
    ):
        game.play(last)


def test_a_redrawn_game_has_all_its_pieces_another_deck_and_the_same_picture(setup):
    changed = 0
    for number, game in enumerate(list(positions(setup, 4))[::3]):
        seat = (game.player + number % 2) % setup.num_players
        twin = game.resample(seat, number)
        assert number % 2 or twin.svg(seat) == game.svg(seat)
        assert broken_rule(twin) == 0
        changed += twin.position()["deck"] != game.position()["deck"]
    assert changed > number / 2


def test_only_the_decider_has_a_mask(setup):
    for game in positions(setup, 5):
        for seat in range(setup.num_players):
            has_mask = game.observe(seat)["action_mask"].any()
            assert has_mask == (seat == game.player and not game.is_over)


def test_a_state_is_under_a_kibibyte(rules):
    assert rules.state.itemsize < 1024


@pytest.fixture
def some_positions(rules):
    options = {"num_players": 2, "max_rounds": 30} if "max_rounds" in rules.option_names else {}
    return [game.position() for game in positions(rules.setup(**options), 6)]


@given(data=st.data())
def test_a_damaged_position_is_refused_or_plays_soundly(rules, some_positions, data):
    position = some_positions[data.draw(st.integers(0, len(some_positions) - 1))]
    try:
        game = Game.from_position(rules, damaged(data, position, some_positions))
    except InputError:
        return
    chance = np.random.default_rng(0)
    for step in range(12):
        game.observe(game.player, hints=True)
        assert step > 1 or (game.svg() and game.text())
        assert Game.from_position(rules, game.position()).position() == game.position()
        if not game.is_over:
            game.play(chance.choice(game.legal_actions()))


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": 2}, "format 2.*upgrade meeplezoo"),
        ({"game": "chess_v0"}, "it is of 'chess_v0'"),
        ({"player": 9}, "position.player must be a whole number"),
        ({"dekc": []}, "did you mean 'deck'"),
        ({"deck": []}, "nowhere|the game has"),
    ],
)
def test_a_bad_position_names_its_fault(rules, change, complaint):
    with pytest.raises(InputError, match=complaint):
        Game.from_position(rules, Game.new(rules.setup(), 0).position() | change)


def test_a_position_at_the_limits_stays_acceptable_as_it_is_played_on(rules):
    position = Game.new(rules.setup(), 0).position() | {"decisions": MOST_DECISIONS}
    if "players" in position:
        position["players"][0] |= {"lira": MOST_LIRA, "rubies": 18}
        position["players"][1] |= {"lira": MOST_LIRA}
    else:
        position["scores"] = [9999, 9999]
    game, agent = Game.from_position(rules, position), make_agent("greedy", rules)
    while not game.is_over:
        game.play(agent.choose(game, 0))
        assert Game.from_position(rules, game.position()).position() == game.position()
    assert max(game.scores()) >= (18 if "players" in position else 10_000)
