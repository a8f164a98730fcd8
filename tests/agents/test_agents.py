import shutil

import numpy as np
import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.agents.base import runs_users_code
from meeplezoo.agents.decisions import Decisions, part_of
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.models.shipped import shipped_path
from tests.envs.basilica.table import table as basilica_table
from tests.envs.istanbul.table import table as istanbul_table
from tests.playing import positions

THINKERS = ["greedy", "expert", "mcts:30", "pretrained", "pretrained+search:8"]
THINKERS += ["master+search:1", "master+search:12", "pretrained:2", "greedy+noise:0.5"]
THINKERS += ["pretrained+gumbel:4"]


def by_checksum(observations, masks):
    """Any change in what it is shown changes its choice."""
    rows = zip(observations.astype(int) @ np.arange(observations.shape[1]), masks, strict=True)
    return np.array([np.flatnonzero(mask)[total % mask.sum()] for total, mask in rows])


class Remembering:
    hints = True

    def __init__(self):
        self.games_begun, self.slots = 0, set()

    def act(self, observations, masks, slots, new):
        self.games_begun += new.sum()
        self.slots |= set(slots[new])
        assert self.slots >= set(slots)
        return masks.argmax(axis=1)


@pytest.mark.parametrize("name", ["random", *THINKERS])
def test_none_of_our_agents_is_taken_for_a_users(name):
    """Its deals would not be paired, and each of its decisions would cost a copy of the games."""
    assert not runs_users_code(make_agent(name, "basilica"))


@pytest.mark.parametrize("name", ["random", *THINKERS, "py:tests.agents.test_agents:by_checksum"])
def test_no_agent_sees_what_its_player_may_not(setup, name):
    agent = make_agent(name, setup.rules)
    for number, game in enumerate(list(positions(setup, 0))[:-1:9]):
        choice = agent.choose(game, seed=number)
        assert choice in game.legal_actions()
        assert agent.choose(game.resample(game.player, 1000 + number), seed=number) == choice


@pytest.mark.parametrize(
    "name", ["greedy", "expert", "mcts:300", "pretrained+search:100", "master"]
)
def test_a_thinker_takes_a_win(name):
    game = basilica_table(
        "a1 red 0", vaults=["", "", "red crown"], king=29, scores=[0, 1], actions_left=1
    )
    assert game.describe(make_agent(name, "basilica").choose(game, 0)) in (
        "vault 3 b1",
        "vault 3 a2",
    )
    game = istanbul_table("gemstone dealer", lira=15, rubies=4)
    assert game.describe(make_agent(name, "istanbul").choose(game, 0)) == "buy ruby"


@pytest.mark.parametrize("name", ["mcts:2000", "master"])
def test_search_does_not_know_the_loaded_dice(name):
    game, agent = istanbul_table("tea house", next_dice=[6, 6]), make_agent(name, "istanbul")
    assert game.describe(agent.choose(game, 0)) != "call 12"


@pytest.mark.parametrize(
    ("agent", "opponent", "games"),
    [
        ("greedy", "random", 40),
        ("expert", "greedy", 60),
        ("mcts:100", "greedy", 60),
        ("pretrained", "greedy", 200),
        ("pretrained:2", "greedy", 100),
        ("greedy", "greedy+noise:0.3", 100),
    ],
)
def test_the_ladder_rises(rules, agent, opponent, games):
    match = evaluate(rules, agent, opponent, games=games).results[0]
    assert match.interval[0] > 1 / match.num_players


@pytest.mark.parametrize(
    ("game", "expansions", "games", "options"),
    [
        ("basilica", 8, 100, {}),
        ("istanbul", 1, 400, {"num_players": 2}),
        ("istanbul", 1, 600, {"num_players": 4}),
    ],
)
def test_master_beats_pretrained_with_little_search(game, expansions, games, options):
    agent = f"master+search:{expansions}"
    match = evaluate(game, agent, "pretrained", games=games, **options).results[0]
    assert match.interval[0] > 1.1 / match.num_players


def test_an_agent_with_a_memory_is_told_of_each_new_game():
    agent = Remembering()
    evaluate("istanbul", "random", agent, games=30, num_players=3, max_rounds=3)
    assert agent.games_begun == 2 * 30


def test_noise_replaces_its_share_of_an_agents_actions():
    batch = basilica_v0.batch(4000, 0)  # At the start, one action in about 15 is legal.
    own, legal = make_agent("greedy", "basilica").actions(batch, 0), batch.observe()[1].sum(axis=1)
    for chance in (0, 0.25, 1):
        noisy = make_agent(f"greedy+noise:{chance}", "basilica").actions(batch, 0)
        expected = chance * (1 - 1 / legal).mean()
        assert (noisy != own).mean() == pytest.approx(expected, abs=0.02 * bool(chance))


def test_noise_upon_noise_adds_up():
    batch = basilica_v0.batch(200, 0)
    twice, once = (
        make_agent(name, "basilica").actions(batch, 0)
        for name in ("greedy+noise:0.5+noise:0.5", "greedy+noise:0.75")
    )
    assert (twice == once).all()


@pytest.mark.parametrize(
    "folder", ["runs/master+search:4", "./master+search:4", "a+noise:0.5", "py:a:b", "mcts:a/b"]
)
def test_a_path_is_never_read_as_a_name(tmp_path, monkeypatch, folder):
    monkeypatch.chdir(tmp_path)
    (tmp_path / folder).mkdir(parents=True)
    file = shutil.copy(
        shipped_path("pretrained", basilica_v0.rules), f"{folder}/latest.safetensors"
    )
    for path in (folder, file):
        assert type(make_agent(path, "basilica")).__name__ == "NetworkAgent"
        assert make_agent(f"{path}+search:3", "basilica").simulations == 3
        assert make_agent(f"{path}+search:3+noise:0.1", "basilica").trained_on == "basilica_v0"


def test_a_folder_that_is_no_run_does_not_hide_the_agent_that_it_is_named_after(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("greedy", "mcts:5", "greedy+noise:0.5", "pretrained+search:2"):
        (tmp_path / name).mkdir()
        assert make_agent(name, "basilica").name == name


def test_noise_hides_no_game_from_an_agent_with_a_memory(monkeypatch):
    agent = Remembering()
    monkeypatch.setattr(np, "remembering", agent, raising=False)
    evaluate("basilica", "py:numpy:remembering+noise:0.9", "random", games=20)
    assert agent.games_begun == 20


@pytest.mark.parametrize("name", ["random", "greedy", "pretrained", "master+search:1"])
def test_any_agent_plays_ones_own_batch_to_the_end(name):
    batch = istanbul_v1.batch(6, 0, restart=False, planes=True, num_players=2, max_rounds=4)
    agent = make_agent(name, "istanbul")
    assert (agent.actions(batch, seed=1) == agent.actions(batch, seed=1)).all()
    while not batch.is_over.all():
        batch.play(agent.actions(batch))
    assert not agent.actions(batch).any()


@pytest.mark.parametrize("name", ["pretrained", "master"])
def test_a_network_refuses_a_batch_of_another_game(name):
    with pytest.raises(InputError, match="plays basilica_v0, not istanbul_v1"):
        make_agent(name, "basilica").actions(istanbul_v1.batch(2, 0))


def test_a_users_illegal_or_misshapen_answer_is_named():
    with pytest.raises(
        IllegalActionError, match=r"agent <lambda> chose an illegal action .*legal actions"
    ):
        evaluate("basilica", lambda observations, masks: masks.argmin(axis=1))
    with pytest.raises(InputError, match="one integer for each"):
        evaluate("basilica", lambda observations, masks: 0)


@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("gredy", "did you mean 'greedy'"),
        ("mcts:0", "simulations must be a whole number from 1"),
        ("mcts:many", "simulations must be"),
        ("greedy+search:9", "only a network"),
        ("greedy+gumbel:9", r"only a network can be followed by \+gumbel:N"),
        ("master+gumbel:9", "policy"),
        ("runs/none", "no checkpoint or run folder at runs/none"),
        ("runs/a+search:4/b", r"no checkpoint or run folder at runs/a\+search:4/b"),
        ("py:nowhere:agent", "cannot import"),
        ("py:json:nothing", "has no 'nothing'"),
        ("py:json", "py:module:object"),
        (3, "not an agent"),
        ("greedy+noise:1.5", "must be a number from 0 to 1"),
        ("greedy+noise:-0.1", "must be a number from 0 to 1"),
        ("greedy+noise:nan", "must be a number from 0 to 1"),
        ("gredy+noise:0.1", "did you mean 'greedy'"),
    ],
)
def test_bad_names(name, complaint):
    with pytest.raises(InputError, match=complaint):
        make_agent(name, "basilica")


def test_gumbel_by_name_plays_each_game_as_it_would_alone(monkeypatch):
    monkeypatch.setattr("meeplezoo.agents.search.gumbel_agent.BYTES_OF_TREES", 200_000)
    agent, batch = make_agent("pretrained+gumbel:8", "basilica"), basilica_v0.batch(12, 0)
    noise, new = np.arange(12, dtype=np.uint64), np.ones(12, bool)
    together = Decisions(batch, np.arange(12), noise, new)
    alone = [agent.act(part_of(together, np.arange(12) == game))[0] for game in range(12)]
    assert agent.act(together).tolist() == alone
    calls = []
    agent.network.register_forward_pre_hook(lambda *_: calls.append(1))
    agent.choose(batch.game(0), 0)
    assert len(calls) == 1 + 8


def test_a_guided_search_that_stops_early_plays_as_one_that_goes_on():
    agent, batch = make_agent("pretrained+search:24", "basilica"), basilica_v0.batch(24, 0)
    for _ in range(20):
        batch.step(batch.random_actions())
    rows = []
    agent.network.register_forward_pre_hook(lambda _, inputs: rows.append(len(inputs[0])))
    games = [batch.game(index) for index in range(len(batch))]
    chosen = [agent.choose(game, 0) for game in games]
    assert sum(rows) < 0.8 * 25 * len(games)
    analyses = [agent.analyse(game, 0) for game in games]
    assert [analysis.actions[0].action for analysis in analyses] == chosen
    assert {sum(each.visits for each in analysis.actions) for analysis in analyses} == {24}
