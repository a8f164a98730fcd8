"""What becomes of an illegal answer."""

import numpy as np
import pytest

from meeplezoo import basilica_v0
from meeplezoo.agents import Agent, make_agent
from meeplezoo.agents.noisy import NoisyAgent
from meeplezoo.agents.seating import Seating
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.state import FINISHED, FORFEITED

GAMES = 6


def wrong_in_odd_games(games, masks):
    return np.where(games % 2, np.where(games == 1, -1, masks.argmin(axis=1)), masks.argmax(axis=1))


class Subclass(Agent):
    def act(self, decisions):
        return wrong_in_odd_games(decisions.games, decisions.observe()[1])


class Plain:
    def act(self, observations, masks, slots, new):
        return wrong_in_odd_games(slots // 2, masks)


each_kind = pytest.mark.parametrize(
    "player",
    [Subclass(), Plain(), NoisyAgent(Subclass(), 0, "noisy", True)],
    ids=["subclass", "plain", "noisy"],
)


def played(player, illegal):
    batch, watched = basilica_v0.batch(GAMES, 0, restart=False), np.zeros(GAMES, int)
    agents = {0: make_agent("random", "basilica"), 1: make_agent(player, "basilica")}
    seating = Seating(batch, agents, illegal)
    seating.sit(np.arange(GAMES), np.array([0, 1]))
    while seating.play_round(lambda games, _: np.add.at(watched, games, 1)):
        pass
    assert (watched == batch.read("decisions")).all()
    return seating


@each_kind
def test_by_default_it_is_an_error_that_names_the_agent(player):
    name = make_agent(player, "basilica").name
    with pytest.raises(IllegalActionError, match=f"agent {name} chose an illegal action "):
        played(player, "raise")


@each_kind
def test_a_forfeit_loses_that_game_alone(player):
    seating = played(player, "forfeit")
    assert seating.batch.read("status").tolist() == [FINISHED, FORFEITED] * 3
    assert seating.batch.returns()[1::2].tolist() == [[1, -1]] * 3
    assert seating.illegal_answers.tolist() == [[0, 0], [0, 1]] * 3
    assert seating.asked[1::2, 1].tolist() == [1] * 3


@each_kind
def test_a_random_move_stands_in_and_is_counted(player):
    seating = played(player, "random")
    assert (seating.batch.read("status") == FINISHED).all()
    assert (seating.asked.sum(axis=1) == seating.batch.read("decisions")).all()
    assert (seating.illegal_answers == seating.asked * np.array([[0, 0], [0, 1]] * 3)).all()
    assert np.array_equal(played(player, "random").batch.states, seating.batch.states)
    seating.sit(np.array([1]), np.array([0, 1]))
    assert not seating.asked[1].any()
    assert not seating.illegal_answers[1].any()


def test_a_misshapen_answer_is_not_replaced_and_an_unknown_mode_is_refused():
    with pytest.raises(InputError, match="one integer for each"):
        played(lambda observations, masks: None, "random")
    with pytest.raises(InputError, match="did you mean 'forfeit'"):
        played(Plain(), "forfit")
