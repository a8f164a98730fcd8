"""OpenSpiel's tests of its own Python games, on ours."""

import pickle

import numpy as np
import pytest

from meeplezoo.core.errors import InputError

pytestmark = pytest.mark.dev
pyspiel = pytest.importorskip("pyspiel")

from open_spiel.python.algorithms.generate_playthrough import playthrough  # noqa: E402
from open_spiel.python.observation import make_observation  # noqa: E402

from meeplezoo.wrappers import open_spiel  # noqa: E402

ISTANBUL = "meeplezoo_istanbul_v1(max_rounds=2,num_players=3)"
each_game = pytest.mark.parametrize("name", ["meeplezoo_basilica_v0", ISTANBUL])


def after(game, moves):
    state = game.new_initial_state()
    while state.move_number() < moves and not state.is_terminal():
        state.apply_action(state.legal_actions()[-1])
    return state


@each_game
def test_a_playthrough_is_generated_and_repeats(name):
    text = playthrough(name, None, seed=0)
    assert "IsTerminal() = True" in text
    assert playthrough(name, None, seed=0) == text


@each_game
def test_the_consistency_check_passes_with_serialization(name):
    game = pyspiel.load_game(name)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)
    state = after(game, 7)
    copy = pickle.loads(pickle.dumps(state))
    assert (str(copy), copy.history()) == (str(state), state.history())
    assert pickle.loads(pickle.dumps(game)).num_players() == game.num_players()
    assert str(after(pickle.loads(pickle.dumps(game)), 7)) == str(state)


def test_only_what_one_seat_sees_now_is_offered():
    game, private = pyspiel.load_game(ISTANBUL), pyspiel.PrivateInfoType

    def observer(public=True, recall=False, seats=private.SINGLE_PLAYER):
        kind = pyspiel.IIGObservationType(
            public_info=public, perfect_recall=recall, private_info=seats
        )
        return make_observation(game, kind)

    assert observer(seats=private.NONE) is None
    assert observer(seats=private.ALL_PLAYERS) is None
    assert observer(public=False) is None
    assert observer(recall=True) is None
    state, seen = after(game, 6), observer()
    seen.set_from(state, 1)
    assert np.array_equal(seen.tensor, state.observation_tensor(1))
    with pytest.raises(InputError, match="no information states"):
        state.information_state_string(0)
    with pytest.raises(InputError, match="no parameters"):
        make_observation(game, params={"hints": True})


def test_no_game_passes_its_greatest_length(monkeypatch):
    assert pyspiel.load_game(ISTANBUL).max_game_length() < 10_000_000
    monkeypatch.setattr(open_spiel, "_MOST_MOVES", 5)
    game = pyspiel.load_game(ISTANBUL)
    state = after(game, 100)
    assert len(state.history()) == game.max_game_length() + game.max_chance_nodes_in_history()
    assert (state.is_terminal(), state.legal_actions(), state.returns()) == (True, [], [0, 0, 0])
