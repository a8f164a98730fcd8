import numpy as np
import pytest

from meeplezoo import istanbul_v1
from meeplezoo.agents.lookahead import LookaheadAgent
from meeplezoo.core.batch import Batch, batch_of_one
from meeplezoo.core.compiling import entry
from meeplezoo.envs.istanbul.bots.narrowing import narrow
from meeplezoo.envs.istanbul.bots.outcomes import force
from meeplezoo.envs.istanbul.rules.actions import DRAW_FROM_DECK
from meeplezoo.envs.istanbul.rules.pieces import CARD_COPIES
from meeplezoo.models import build_network
from tests.agents.test_lookahead import random_network
from tests.envs.istanbul.table import seat, table

RULES = istanbul_v1.rules


@entry
def narrow_each(states, is_root):
    for index in range(len(states)):
        narrow(states[index], is_root)


@entry
def force_first(states, action, outcome, is_root):
    return force(states[0], action, outcome, is_root)


def states_of(batch):
    return batch.states.view(RULES.state)[:, 0].copy()


def played_turn(game):
    """By the estimate alone, which an untrained network leaves as it is."""
    agent, played = LookaheadAgent(build_network(RULES, "value"), "untrained", 1), []
    while game.player == 0:
        played.append(game.describe(agent.choose(game, 0)))
        game.play(played[-1])
    return played


@pytest.mark.parametrize("is_root", [True, False])
@pytest.mark.parametrize("players", [2, 5])
def test_narrowing_leaves_some_of_the_legal_actions_and_no_others(players, is_root):
    batch, narrowed = Batch(RULES.setup(num_players=players), 300, 0), 0
    for _ in range(400):
        states = states_of(batch)
        legal = states["legal"].copy()
        narrow_each(states, is_root)
        assert states["legal"].any(axis=1).all()
        assert not (states["legal"] & ~legal).any()
        narrowed += (states["legal"] != legal).any()
        batch.step(batch.random_actions())
    assert narrowed > 300


def test_a_lira_card_is_held_until_it_is_needed():
    game = table("post office", cards=["lira"])
    assert "play lira card" not in played_turn(game)
    game = table("gemstone dealer", cards=["lira"], lira=12, gemstone_price=15)
    assert played_turn(game)[:2] == ["play lira card", "buy ruby"]


def test_a_lira_card_is_played_and_drawn_back_at_the_caravansary():
    game = table("caravansary", cards=["lira"])
    played_turn(game)
    assert seat(game)["lira"] == 5
    assert "lira" in seat(game)["cards"]


def test_the_strata_of_a_full_deck_are_exact_and_lose_no_card():
    batch, chances = batch_of_one(table("caravansary")), np.zeros(len(CARD_COPIES))
    for outcome in range(13):
        states = states_of(batch)
        chance = force_first(states, DRAW_FROM_DECK, outcome, True)
        assert (np.bincount(states["deck"][0]) == CARD_COPIES).all()
        chances[states["deck"][0, -1]] += chance
    np.testing.assert_allclose(chances, CARD_COPIES / CARD_COPIES.sum())


def test_the_value_of_a_draw_does_not_hang_on_the_guessed_order_of_the_deck():
    agent, game = LookaheadAgent(random_network(RULES), "random", 1), table("caravansary")
    noise = np.arange(20, dtype=np.uint64)
    values, _ = agent.action_values(batch_of_one(game), np.zeros(20, np.int64), noise)
    assert np.isfinite(values[0, DRAW_FROM_DECK])
    assert (values[:, DRAW_FROM_DECK] == values[0, DRAW_FROM_DECK]).all()


def test_a_truncated_game_is_worth_its_payoff_whatever_the_network_hopes():
    batch = Batch(RULES.setup(num_players=2, max_rounds=1), 4, 0, restart=False)
    while not batch.is_over.all():
        batch.step(batch.random_actions())
    values = np.empty((2, 4, 2), np.float32)
    for network, out in zip(
        (random_network(RULES), build_network(RULES, "value")), values, strict=True
    ):
        inputs = np.zeros((4, 2, network.lookahead.inputs.itemsize), np.uint8)
        LookaheadAgent(network, "any").position_values(batch, np.arange(4), inputs, out)
    assert (values[0] == values[1]).all()
    np.testing.assert_allclose(values[0].sum(axis=1), 2 * (-0.02 - 0.05), atol=1e-6)
