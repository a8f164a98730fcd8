"""Each example game, against something that was written without it."""

import itertools

import numpy as np
import pig_optimal
import pytest
from connect_four import connect_four_v0
from liars_dice import liars_dice_v0
from pig import HOLD, PIG, ROLL

from meeplezoo.evaluate import evaluate


def test_the_solution_of_pig_has_the_published_value():
    holds, wins = pig_optimal.solution()
    # Neller and Presser, "Optimal Play of the Dice Game Pig" (2004).
    assert wins[0, 0, 0] == pytest.approx(0.5306, abs=5e-5)
    assert pig_optimal.win_rate(holds) == pytest.approx(0.5, abs=1e-9)
    assert pig_optimal.win_rate(pig_optimal.hold_at(20)) < 0.47


def test_the_optimal_policy_wins_as_many_games_of_pig_as_value_iteration_says():
    holds = pig_optimal.solution()[0]

    def optimal(observations, masks):
        own, other, total = observations[:, [0, 1, 4]].T
        return np.where(holds[own, other, total], HOLD, ROLL)

    exact, games = pig_optimal.win_rate(holds, against=pig_optimal.hold_at(20)), 20_000
    played = evaluate(PIG, optimal, "greedy", games=games).results[0].win_rate
    assert played == pytest.approx(exact, abs=3 * 0.5 / games**0.5)
    assert exact > 0.53


@pytest.mark.dev
def test_connect_four_is_pgxs_move_for_move():
    jax = pytest.importorskip("jax")
    env = pytest.importorskip("pgx").make("connect_four")
    games = 4096
    ours, step = (
        connect_four_v0.batch(games, 0, restart=False, planes=True),
        jax.jit(jax.vmap(env.step)),
    )
    theirs = jax.jit(jax.vmap(env.init))(jax.random.split(jax.random.PRNGKey(0), games))
    first_mover, rows = np.asarray(theirs.current_player), np.arange(games)
    seen = ours.reset()
    while not ours.is_over.all():
        running = ~ours.is_over
        assert (seen.action_mask == np.asarray(theirs.legal_action_mask))[running].all()
        assert (seen.player == np.asarray(theirs.current_player) ^ first_mover)[running].all()
        actions = ours.random_actions()
        seen, theirs = ours.step(actions), step(theirs, np.maximum(actions, 0))
        assert (seen.observation == np.asarray(theirs.observation))[running].all()
        assert (seen.terminated == np.asarray(theirs.terminated)).all()
        assert (seen.rewards[:, 0] == np.asarray(theirs.rewards)[rows, first_mover]).all()
    assert set(ours.returns()[:, 0]) == {-1, 0, 1}


def test_the_mirror_image_of_a_game_of_connect_four_is_a_game():
    mirror = connect_four_v0.symmetries()[1]
    batch, twin = (connect_four_v0.batch(200, 0, restart=False, planes=True) for _ in range(2))
    flatten = connect_four_v0.rules.planes.flatten
    while not batch.is_over.all():
        actions = batch.random_actions()
        step, mirrored = batch.step(actions), twin.step(mirror.actions[actions])
        seen = flatten(step.observation)[:, mirror.observation]
        assert (seen == flatten(mirrored.observation)).all()
        assert (step.action_mask[:, mirror.actions] == mirrored.action_mask).all()
        assert (step.rewards == mirrored.rewards).all()


def dealt(faces):
    return liars_dice_v0.from_position(liars_dice_v0.new_game(0).position() | {"faces": faces})


@pytest.mark.dev
def test_liars_dice_has_openspiels_legal_moves_and_results():
    reference, chance = (
        pytest.importorskip("pyspiel").load_game("liars_dice"),
        np.random.default_rng(0),
    )
    for faces, last_bid in itertools.product(itertools.product(range(1, 7), repeat=2), range(12)):
        ours, theirs = dealt(faces), reference.new_initial_state()
        for face in faces:
            theirs.apply_action(face - 1)
        for action in [*np.flatnonzero(chance.random(last_bid) < 0.4), last_bid, 12]:
            assert ours.player == theirs.current_player()
            assert ours.legal_actions() == theirs.legal_actions()
            ours.play(action)
            theirs.apply_action(action)
        assert (ours.is_over, ours.returns()) == (theirs.is_terminal(), theirs.returns())


@pytest.mark.dev
def test_liars_dice_has_as_many_information_states_as_openspiels():
    pyspiel = pytest.importorskip("pyspiel")
    seen = set()
    games = [dealt([face, face]) for face in range(1, 7)] + [dealt([1, 2]), dealt([5, 3])]
    while games:
        game = games.pop()
        seen.add(game.observe(game.player)["observation"].tobytes())
        for action in game.legal_actions():
            following = game.clone()
            following.play(action)
            games += [] if following.is_over else [following]
    assert len(seen) == len(
        pyspiel.UniformRandomPolicy(pyspiel.load_game("liars_dice")).policy_table()
    )
