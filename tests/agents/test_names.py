"""A name or an object means one agent, whatever lies in the working folder."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate, tournament
from meeplezoo.models import Checkpoint, Network, load_checkpoint
from meeplezoo.models.shipped import shipped_path
from meeplezoo.train import train

RULES = basilica_v0.rules
BRIEFLY = {"games": 4, "rollout": 8, "steps": 32, "evaluation_games": 2, "progress_bar": False}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def make_run(folder):
    """Its network is of the kind "previews", and that of `master` is of the kind "value"."""
    Path(folder, "checkpoints").mkdir(parents=True)
    for file in ("latest", "checkpoints/0000000000064"):
        shutil.copy(shipped_path("pretrained", RULES), f"{folder}/{file}.safetensors")


def test_a_built_in_name_is_never_a_folder():
    for folder in ("master", "master+search:4", "greedy", "random"):
        make_run(folder)
    for name in ("master", "master+search:4"):
        assert make_agent(name, RULES).network.kind == "value"
    assert load_checkpoint("master", RULES).network.kind == "value"
    for path in ("./master", Path("master"), Path("greedy"), "./master+search:2"):
        agent = make_agent(path, RULES)
        assert (agent.network.kind, agent.name[:2]) == ("previews", "./")
    ratings = tournament(RULES, ["random"], games=2).ratings
    assert {rating.agent for rating in ratings} == {"random", "greedy"}
    with pytest.raises(InputError, match="only a network can be followed"):
        make_agent("greedy+search:4", RULES)
    for arguments in (["master"], ["greedy", RULES]):
        with pytest.raises(InputError, match=r"is a built-in agent.*write \./"):
            load_checkpoint(*arguments)


def test_training_tells_a_built_in_name_from_a_folder(capsys):
    make_run("master")
    make_run("greedy")
    names = {"teacher": "master", "opponents": ["master+search:1"], "league": 0.5}
    train(RULES, "run", start_from=Path("master"), **names, **BRIEFLY)
    copies = {file.read_bytes() for file in Path("run").rglob("*.safetensors")}
    assert {shipped_path(name, RULES).read_bytes() for name in ("master", "pretrained")} < copies
    with pytest.raises(InputError, match="with the algorithm lookahead"):
        train(RULES, "other", start_from="master", **BRIEFLY)
    with pytest.raises(InputError, match="greedy is a built-in agent"):
        train(RULES, "other", start_from="greedy", **BRIEFLY)
    line = "train basilica --out expert --games 4 --rollout 8 --steps 32 --evaluation-games 2"
    assert main(line.split()) == 0
    assert "evaluate basilica ./expert" in capsys.readouterr().err.replace("\\", "/")


class LastLegal(Network):
    def __init__(self, rules):
        super().__init__(rules)
        self.logits = torch.nn.Parameter(torch.arange(float(len(rules.actions))))

    def forward(self, observations, masks):
        return self.logits.expand(masks.shape), torch.zeros(len(masks))


def test_a_network_is_one_agent_or_is_refused():
    class Acting(LastLegal):
        def act(self, observations, masks, slots, new):
            return masks.argmax(axis=1)

    game, with_activation = basilica_v0.new_game(0), LastLegal(RULES)
    with_activation.act = torch.nn.ReLU()
    with pytest.raises(InputError, match="also has an agent's act"):
        evaluate(RULES, Acting(RULES))
    for player in (Checkpoint(Acting(RULES), {}), with_activation):
        assert make_agent(player, RULES, best_move=True).choose(game) == game.legal_actions()[-1]


def test_a_models_activation_is_not_taken_for_an_agents_act():
    class Model(torch.nn.Module):
        def forward(self, observations, masks):
            return np.argmax(masks, axis=1)

    game, model = basilica_v0.new_game(0), Model()
    model.act = torch.nn.ReLU()
    assert make_agent(model, RULES).choose(game) == game.legal_actions()[0]


@pytest.mark.parametrize(
    ("file", "word"),
    [
        ("beside_us.py", "beside_us.py"),
        ("far/away-from-us.py", "far/away-from-us.py"),
        ("far/a_package/inner.py", "./far/a_package/inner.py"),
        ("far/b_package/__init__.py", "far/b_package/"),
    ],
)
def test_a_file_is_loaded_by_its_path_and_only_once(file, word, capsys):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    if "package" in file:
        Path(file).with_name("__init__.py").touch()
    Path(file).write_text("print('loaded')\nfirst = lambda _, masks: masks.argmax(axis=1)")
    words = ["evaluate", "basilica", f"py:{word}:first", "--against", "random", "--games", "2"]
    assert main([*words, "--load", word]) == 0
    assert capsys.readouterr().err.count("loaded\n") == 1


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("evaluate four random", "--load"),
        ("evaluate four random --load four.py", "there is no Python file"),
        ("evaluate four random --load ./json.py", "another module called json"),
    ],
)
def test_a_game_that_is_not_loaded_says_why(words, complaint, capsys):
    Path("json.py").touch()
    assert main(words.split()) == 2
    assert complaint in capsys.readouterr().err
