"""Bots that were written for the usual rules plan by the rules of the game that they are in."""

import dataclasses
import pickle
import sys

import pytest
from pig import HOLD, PIG, ROLL

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.core.authoring.rewiring import Rewiring
from meeplezoo.core.authoring.running import running
from meeplezoo.core.game import Game
from meeplezoo.envs.basilica.rules import turns as basilica_turns
from meeplezoo.envs.istanbul.rules import turns as istanbul_turns

usual_pig = PIG.play
THIS_MODULE = sys.modules[__name__]
ODD_VAULT = basilica_v0.rules.action_numbers["vault 3 e1"]


@mz.kernel
def basilica_with_a_prize(state, action):
    if action == ODD_VAULT and state.decisions <= 1:
        state.scores[state.player] += 50
    basilica_turns.play(state, action)


@mz.kernel
def costly_holding(state, action):
    if action == HOLD:
        mz.end_game(state, mz.FINISHED, 1 << (1 - state.player))
    else:
        usual_pig(state, action)


@mz.kernel
def holds_if_it_pays(state):
    trial, seat = mz.spare_record(state), state.player
    mz.copy_into(trial, state)
    THIS_MODULE.usual_pig(trial, HOLD)
    return HOLD if trial.scores[seat] > state.scores[seat] else ROLL


def test_greedy_takes_a_prize_that_only_a_house_rule_gives():
    house = dataclasses.replace(basilica_v0.rules, play=basilica_with_a_prize)
    choices = [
        make_agent("greedy", rules).choose(Game.new(rules.setup(), 0), 0)
        for rules in (house, basilica_v0.rules)
    ]
    assert choices[0] == ODD_VAULT != choices[1]


def test_a_users_own_bot_follows_a_house_rule_through_two_changes_and_pickling():
    usual = dataclasses.replace(PIG, policies={"greedy": holds_if_it_pays})
    house = dataclasses.replace(dataclasses.replace(usual, play=costly_holding), name="dear_v0")
    for rules, expected in ((usual, HOLD), (pickle.loads(pickle.dumps(house)), ROLL)):
        game = Game.new(rules.setup(), 0)
        while game.state.at_stake == 0:
            game.play(ROLL)
        assert make_agent("greedy", rules).choose(game, 0) == expected


def calls(part, kernel):
    return Rewiring({kernel: costly_holding}).of(part) is not part


@pytest.mark.parametrize(
    ("rules", "usual"),
    [(basilica_v0.rules, basilica_turns.play), (istanbul_v1.rules, istanbul_turns.play)],
)
def test_no_planner_of_ours_keeps_the_usual_play(rules, usual):
    own = mz.kernel(lambda state, action: None)
    house = dataclasses.replace(rules, play=own)
    parts = [*rules.policies.values(), rules.appraise, rules.lookahead.skip_others]
    planners = [part for part in parts if calls(part, usual)]
    assert len(planners) == 3
    for planner in planners:
        assert running(rules).planner(planner) is planner
        assert calls(running(house).planner(planner), running(house).checked(own))
        assert not calls(running(house).planner(planner), usual)
