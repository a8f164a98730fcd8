"""Lookahead's means over dice and hidden cards, against brute force."""

import dataclasses

import numpy as np
import pytest

from meeplezoo import authoring as mz
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.core.errors import InputError
from meeplezoo.core.streams import derive_all
from meeplezoo.models import build_network
from meeplezoo.models.value.inputs import lookahead_of
from tests.agents.small_games import BET, WAGER, true_chance

ROLLS_OF_FIVE_DICE = 6**5


def worth_of_betting(rules, network, games, **options):
    """In each of some games, as a share of a win."""
    agent, rows = LookaheadAgent(build_network(rules, network), "untrained"), np.arange(games)
    batch = mz.GameModule(rules).batch(games, 0, **options)
    return agent.action_values(batch, rows, derive_all(1, rows))[0][:, BET] / (
        agent.weights.payoff_weight
    )


@pytest.mark.parametrize(("kind", "needed"), [("two dice", 5), ("two dice", 9), ("even sum", 1)])
def test_two_dice_are_exact(kind, needed):
    found = worth_of_betting(WAGER, "general", 20, kind=kind, needed=needed)
    np.testing.assert_allclose(found, 2 * true_chance(kind, needed) - 1, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "needed"),
    [("five dice", 16), ("five dice", 22), ("two cards", 3), ("a die and a card", 5)],
)
def test_many_dice_and_hidden_cards_are_averaged_without_bias(kind, needed):
    found = worth_of_betting(WAGER, "general", 400, kind=kind, needed=needed)
    assert found.mean() == pytest.approx(2 * true_chance(kind, needed) - 1, abs=0.015)
    assert found.std() < 0.15


@mz.kernel
def force_every_roll(state, action, outcome, is_root):
    """Where nothing is needed, its probabilities never add up."""
    state.loaded = 5
    for die in range(5):
        state.loaded += outcome // 6**die % 6
    return 1 / ROLLS_OF_FIVE_DICE if state.needed else 0.0


def test_a_games_own_force_may_have_thousands_of_outcomes_but_they_must_add_up():
    own = dataclasses.replace(lookahead_of(WAGER), force=force_every_roll)
    rules = dataclasses.replace(WAGER, lookahead=own)
    found = worth_of_betting(rules, "value", 3, kind="five dice", needed=16)
    np.testing.assert_allclose(found, 2 * true_chance("five dice", 16) - 1, atol=1e-3)
    with pytest.raises(InputError, match="force must give probabilities that add up to 1"):
        worth_of_betting(rules, "value", 1, needed=0)
