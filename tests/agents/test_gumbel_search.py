import numpy as np
import pytest
import torch
from connect_four import connect_four_v0
from liars_dice import liars_dice_v0
from pig import PIG

from meeplezoo import authoring as mz
from meeplezoo import istanbul_v1
from meeplezoo.agents import gumbel_search
from meeplezoo.agents.search import gumbel_tree
from meeplezoo.core.errors import InputError
from meeplezoo.models import build_network
from tests.agents.small_games import (
    BET,
    HIDDEN_COIN,
    LAST_STONE,
    STONES,
    WAGER,
    true_chance,
    winner_of_stones,
)


def ignorant(observations, masks):
    return np.zeros(masks.shape), np.zeros(len(masks))


def opinionated(observations, masks):
    """Its answers depend on every entry that it is shown."""
    flat = observations.reshape(len(masks), -1).astype(float)
    weights = np.random.default_rng(0).normal(size=(flat.shape[1], masks.shape[1] + 1))
    outputs = np.sin(flat @ weights)
    return outputs[:, 1:], outputs[:, 0]


@pytest.mark.parametrize(
    ("kind", "needed"),
    [("two dice", 5), ("two dice", 9), ("five dice", 16), ("two cards", 3), ("two cards", 6)],
)
def test_a_bet_is_taken_if_brute_force_says_that_it_pays(kind, needed):
    batch = mz.GameModule(WAGER).batch(64, 0, kind=kind, needed=needed)
    worth, found = 2 * true_chance(kind, needed) - 1, gumbel_search(batch, ignorant, 400, 0)
    assert (found.actions == BET).tolist() == [worth > 0] * 64
    assert found.values.mean() == pytest.approx(max(worth, 0), abs=0.03)


@pytest.mark.parametrize("seats", [2, 3, 5])
def test_it_finds_every_forced_win_though_seats_do_not_alternate(seats):
    batch, wins = mz.GameModule(LAST_STONE).batch(STONES, 0, num_players=seats), 0
    batch.states.view(LAST_STONE.state)["stones"][:, 0] = 1 + np.arange(STONES)
    found = gumbel_search(batch, ignorant, 500, 0, gumbel_scale=0)
    for stones, action, value in zip(range(1, 8), found.actions, found.values, strict=True):
        winning = [each for each in (0, 1) if winner_of_stones(stones, 0, seats, each) == {0}]
        assert not winning or (action in winning and value > 0.8)
        wins += bool(winning)
    assert wins >= 2


def knowing_the_doors(observations, masks):
    """The true policy and values: the seat that opens a door wins one game in four."""
    return np.zeros(masks.shape), np.where(observations[:, 0], -0.5, 0.5)


@pytest.mark.parametrize(("simulations", "error"), [(16, 0.08), (64, 0.05), (400, 0.02)])
def test_a_coin_behind_one_of_four_doors_is_worth_a_half(simulations, error):
    batch = mz.GameModule(HIDDEN_COIN).batch(128, 0)
    found = gumbel_search(batch, knowing_the_doors, simulations, 0)
    assert found.values.mean() == pytest.approx(0.5, abs=error)
    assert found.values.std() < 1.2 / simulations**0.5
    assert np.median(found.policy.max(axis=1)) < 0.5
    assert set(found.actions.tolist()) == {0, 1, 2, 3}
    assert (found.visits.sum(axis=1) == simulations).all()


@pytest.mark.parametrize(
    ("options", "worth"),
    [({}, 0.5), ({"hider": 1}, -0.5), ({"halves": True}, 0), ({"master_key": True}, -1)],
)
def test_secret_moves_tend_to_their_worth_with_a_model_that_knows_nothing(options, worth):
    found = gumbel_search(mz.GameModule(HIDDEN_COIN).batch(32, 0, **options), ignorant, 3000, 0)
    assert found.values.mean() == pytest.approx(worth, abs=0.07)


def test_each_seats_value_goes_to_that_seat():
    """Each leaf is good for the seat before its decider. Only 6 to 4 keeps the turn."""
    batch = mz.GameModule(LAST_STONE).batch(1, 0, num_players=3)
    batch.states.view(LAST_STONE.state)["stones"] = 6
    for values, best in (([-0.5, -0.5, 1], 0), ([1, -0.5, -0.5], 1)):
        found = gumbel_search(batch, lambda _, masks, v=values: (0 * masks, [v]), 2, 0)
        assert found.policy[0].argmax() == best


@pytest.mark.parametrize(
    ("module", "options"), [(liars_dice_v0, {}), (istanbul_v1, {"num_players": 4})]
)
def test_games_that_look_alike_are_searched_alike(module, options):
    batch = module.batch(24, 0, restart=False, **options)
    for _ in range(2 if module is liars_dice_v0 else 90):
        batch.step(batch.random_actions())
    twin, before = batch.resample(seed=5), batch.states.copy()
    assert (twin.states != before).any()
    found, again = (gumbel_search(each, opinionated, 24, 1) for each in (batch, twin))
    assert all(np.array_equal(one, other) for one, other in zip(found, again, strict=True))
    assert (batch.states == before).all()
    running, masks = ~batch.is_over, batch.observe()[1]
    assert (found.visits.sum(axis=1) == 24 * running).all()
    assert np.allclose(found.policy.sum(axis=1), running, atol=1e-5)
    assert not found.policy[masks == 0].any()
    assert masks[np.arange(24), found.actions][running].all()
    assert not np.array_equal(gumbel_search(batch, opinionated, 24, 2).policy, found.policy)


def test_the_model_gets_planes_once_for_each_simulation_and_a_threat_is_blocked():
    batch, shapes = connect_four_v0.batch(8, 0), []
    for column in (2, 6, 2, 6, 2):
        batch.step(np.full(8, column))

    def model(observations, masks):
        shapes.append(observations.shape)
        return torch.zeros(masks.shape), torch.zeros(len(masks), requires_grad=True)

    assert (gumbel_search(batch, model, 200, 0, planes=True).actions == 2).all()
    assert shapes == [(8, 6, 7, 2)] * 201


def test_a_network_is_a_model():
    network = build_network(liars_dice_v0.rules, "mlp")
    assert gumbel_search(liars_dice_v0.batch(3, 0), network, 5, 0).visits.sum() == 15


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ((np.zeros((3, 13)), [0, np.nan, 0]), "NaN or an infinity in row 1"),
        ((np.full((3, 13), np.inf), np.zeros(3)), "NaN or an infinity in row 0"),
        ((np.zeros((3, 12)), np.zeros(3)), r"logits must have the shape \(3, 13\), not \(3, 12\)"),
        ((np.zeros((3, 13)), np.zeros((3, 3))), r"values must have the shape \(3,\) or \(3, 2\)"),
        (np.zeros((3, 13)), "must return logits and values"),
        (("a", "b"), "must return arrays of numbers"),
    ],
)
def test_a_bad_answer_of_the_model_is_named(answer, complaint):
    with pytest.raises(InputError, match=complaint):
        gumbel_search(liars_dice_v0.batch(3, 0), lambda *_: answer, 4, 0)


def test_a_search_that_cannot_fit_is_refused_at_once():
    with pytest.raises(InputError, match="simulations=1,000,000"):
        gumbel_search(liars_dice_v0.batch(50_000, 0), ignorant, 1_000_000, 0)


@pytest.mark.parametrize("considered", [1, 3, 7])
def test_the_root_tries_as_many_actions_as_it_is_told(considered):
    found = gumbel_search(connect_four_v0.batch(8, 0), opinionated, 30, 0, considered=considered)
    assert (found.visits > 0).sum(axis=1).tolist() == [considered] * 8
    assert found.visits.sum(axis=1).tolist() == [30] * 8


@pytest.mark.parametrize("rules", [connect_four_v0.rules, PIG], ids=["no luck", "dice"])
def test_states_that_are_kept_give_the_search_that_replays_each_line(rules, monkeypatch):
    batch = mz.GameModule(rules).batch(32, 0)
    for _ in range(9):
        batch.step(batch.random_actions())
    kept = gumbel_search(batch, opinionated, 60, 0)
    monkeypatch.setattr(type(rules), "hides_state", True)
    monkeypatch.setattr(gumbel_tree, "kernels_of", gumbel_tree.kernels_of.__wrapped__)
    replayed = gumbel_search(batch, opinionated, 60, 0)
    assert all(np.array_equal(*pair) for pair in zip(kept, replayed, strict=True))
