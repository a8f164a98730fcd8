import numpy as np
import pytest
from sb3_contrib import MaskablePPO

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import Agent, make_agent
from meeplezoo.core.errors import InputError
from meeplezoo.core.records import Record
from meeplezoo.wrappers import SingleSeatEnv
from tests.playing import positions


@pytest.mark.parametrize(
    ("name", "has_value", "searches"),
    [
        ("random", False, False),
        ("greedy", False, False),
        ("pretrained", True, False),
        ("pretrained+noise:0.5", True, False),
        ("mcts:50", True, True),
        ("pretrained+search:8", True, True),
        ("pretrained+gumbel:8", True, False),
        ("master", True, True),
    ],
)
def test_an_analysis_lists_every_action_and_agrees_with_play(name, has_value, searches):
    game, agent = istanbul_v1.new_game(3), make_agent(name, "istanbul", best_move=True)
    analysis = agent.analyse(game, seed=1)
    assert {a.action: a.text for a in analysis.actions} == {
        a: game.describe(a) for a in game.legal_actions()
    }
    assert sum(each.probability for each in analysis.actions) == pytest.approx(1)
    assert (analysis.value is not None, analysis.actions[0].visits is not None) == (
        has_value,
        searches,
    )
    if name not in ("random", "greedy", "pretrained+noise:0.5"):
        assert analysis.actions[0].action == agent.choose(game, seed=1)
        assert 0.02 < agent.win_chance(game, analysis.value) < 0.6
    assert agent.analyse(game.resample(game.player, 5), seed=1) == analysis
    assert analysis.actions[0].text in str(analysis)


def test_the_figures_are_the_agents_own():
    game, agent = basilica_v0.new_game(0), make_agent("pretrained", "basilica")
    policy = agent.network.probabilities(*game.observe(0, hints=True).values())
    for each in agent.analyse(game).actions:
        assert each.probability == pytest.approx(policy[each.action].item(), abs=1e-5)
    assert sum(a.visits for a in make_agent("mcts:40", "basilica").analyse(game).actions) == 40
    stock = make_agent(MaskablePPO("MlpPolicy", SingleSeatEnv("basilica")), "basilica").analyse(
        game
    )
    assert np.isfinite(stock.value)
    assert stock.actions[0].probability == pytest.approx(1 / len(stock.actions), rel=0.1)


def test_a_name_stays_text_and_only_a_running_game_is_analysed():
    agent, game = make_agent("random", "basilica"), basilica_v0.new_game(0)
    agent.name = "<b>"
    assert "&lt;b&gt;" in agent.analyse(game)._repr_html_()
    with pytest.raises(InputError, match="give a Game"):
        agent.analyse(basilica_v0.env())
    game.forfeit()
    with pytest.raises(InputError, match="nothing to analyse"):
        agent.analyse(game)


class Gambler(Agent):
    def act(self, decisions):
        self.handed = decisions
        rows = zip(decisions.observe()[1], decisions.noise.tolist(), strict=True)
        return [np.flatnonzero(mask)[noise % int(mask.sum())] for mask, noise in rows]


@pytest.mark.parametrize(
    "name",
    [
        "random",
        "greedy",
        "mcts:6",
        "mcts:6+noise:0",
        "pretrained",
        "pretrained+search:3",
        "master+search:2",
        Gambler(),
    ],
    ids=str,
)
def test_the_top_of_an_analysis_is_what_choose_plays(rules, name):
    agent = make_agent(name, rules, best_move=True)
    for seed, game in enumerate(list(positions(rules.setup(), 0))[:140:7]):
        if not game.is_over:
            assert agent.analyse(game, seed).actions[0].action == agent.choose(game, seed)


@pytest.mark.parametrize("name", ["greedy", "greedy+noise:0.1", "pretrained"])
def test_a_chance_of_winning_needs_a_value(name):
    agent, game = make_agent(name, "basilica"), basilica_v0.new_game(0)
    for value, complaint in ((None, "without a value"), ("1", "a number"), (np.nan, "a number")):
        with pytest.raises(InputError, match=complaint):
            agent.win_chance(game, value)
    with pytest.raises(InputError, match="give a Game"):
        agent.win_chance(None, 0.0)


def test_what_a_call_returns_shows_as_one_line():
    agent, game = Gambler(), basilica_v0.new_game(0)
    agent.actions(basilica_v0.batch(500, 0))
    assert repr(agent.handed) == "<decisions in 500 games of basilica_v0>"
    assert (repr(agent), repr(make_agent("mcts:9", "basilica"))) == (
        "<agent Gambler>",
        "<agent mcts:9>",
    )
    record = Record(game, ["builder"] * 2000, ["a", "b"])
    assert repr(record) == "<record of basilica_v0: ['a', 'b'], 2,000 actions>"
