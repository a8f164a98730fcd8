"""An agent that searches takes a certain win, and no certain loss while it has another move."""

import functools
import random

import numpy as np
import pytest

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.agents.search.certainty import checked_choices
from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.core.streams import derive_all
from meeplezoo.models import build_network
from tests.agents.bet import BET
from tests.envs.istanbul.table import table as istanbul_table

GUESSES = 200
TABLES = {"basilica": ("basilica", 2), "duel": ("istanbul", 2), "four": ("istanbul", 4)}


def batch_of(setup, states):
    batch = Batch(setup, len(states), 0, restart=False)
    batch.states[:] = states
    return batch


def results_after(setup, states, actions):
    batch = batch_of(setup, states)
    seats = batch.player.copy()
    batch.step(actions)
    return batch.returns()[np.arange(len(batch)), seats]


@functools.cache
def endings(table):
    """Positions in which a move can end the game, and their certain wins and avoidable losses."""
    game, players = TABLES[table]
    setup = find_game(game).setup(**({"num_players": players} if game == "istanbul" else {}))
    batch, player = Batch(setup, 1200, 0, restart=False), make_agent("greedy+noise:0.1", game)
    last = [batch.states.copy() for _ in range(3)]
    for step in range(2000):
        if not (running := ~batch.is_over).any():
            break
        last[step % 3][running] = batch.states[running]
        batch.step(player.actions(batch, step))
    states = np.concatenate(last)
    masks = batch_of(setup, states).observe()[1]
    rows, actions = np.nonzero(masks)
    ends = results_after(setup, states[rows], actions) != 0
    rows, actions = rows[ends], actions[ends]
    before = batch_of(setup, states[rows])
    guessed = [
        results_after(setup, before.resample(seed=seed).states, actions) for seed in range(GUESSES)
    ]
    wins, loses = np.zeros((2, *masks.shape), bool)
    wins[rows, actions], loses[rows, actions] = np.min(guessed, 0) == 1, np.max(guessed, 0) < 0
    loses &= (loses != masks).any(axis=1, keepdims=True)
    kept = (wins | loses).any(axis=1)
    return batch_of(setup, states[kept]), wins[kept], loses[kept]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(
    "name",
    ["master+search:1", "master+search:8", "pretrained:zero+search:2", "pretrained+search:2"],
)
def test_over_many_endings(table, name):
    batch, wins, loses = endings(table)
    rows, chosen = np.arange(len(batch)), make_agent(name, batch.rules).actions(batch, 0)
    assert wins.any(axis=1).sum() > 100
    assert loses.any(axis=1).sum() > 500
    assert (wins[rows, chosen] == wins.any(axis=1)).all()
    assert not loses[rows, chosen].any()


def test_master_plays_on_though_its_margin_will_grow_worse():
    game, chance = basilica_v0.new_game(1), random.Random(1)
    for _ in range(48):
        game.play(chance.choice(game.legal_actions()))
    master, seat = make_agent("master", "basilica"), game.player
    thrown = game.clone()
    thrown.play("vault 2 b7")
    assert thrown.returns()[seat] == -1
    assert master.analyse(game).actions[0].action == master.choose(game, 0)
    game.play(master.choose(game, 0))
    assert not game.is_over


def test_a_win_that_takes_several_decisions_is_found():
    """The last seat must move, play a card for the lira that it lacks, and buy its last ruby."""
    own = {"merchant": 15, "lira": 12, "rubies": 4, "cards": ["lira"]}
    game = istanbul_table("gemstone dealer", [{}, own], "move", player=2, governor=1, smuggler=1)
    agent = make_agent(build_network(find_game("istanbul"), "general"), "istanbul")
    while game.player == 2 and not game.is_over:
        game.play(agent.choose(game, 0))
    assert game.returns()[2] == 1


@pytest.mark.parametrize("tossed", [False, True])
def test_a_gamble_is_neither_a_certain_win_nor_a_certain_loss(tossed):
    batch = Batch(BET.setup(tossed=tossed), 200, 0)
    batch.step(np.zeros(200, np.int64))
    games = np.arange(200)
    preferred = games % 2
    choices = checked_choices(batch, games, derive_all(0, games), np.eye(2)[preferred], 1)
    assert (choices == preferred).all()
