"""An ONNX export as an agent."""

import shutil
from pathlib import Path

import onnx
import pytest
import torch

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, Network, build_network, register_network
from meeplezoo.models.checkpoint import save_checkpoint
from meeplezoo.models.export import export_onnx
from meeplezoo.models.networks import _NETWORKS
from meeplezoo.train import train

STORED = Path(__file__).parents[1] / "stored"


class Remembering(Network):
    memory_size = 8

    def __init__(self, rules):
        super().__init__(rules)
        self.cell = torch.nn.RNNCell(self.layout.size, 8)
        self.policy = torch.nn.Linear(8, len(rules.actions))

    def forward(self, observations, masks, memory):
        memory = self.cell(observations.float(), memory)
        return self.policy(memory), memory[:, 0], {"memory": memory}


def played(game, agent, **how):
    (match,) = evaluate(game, agent, "random", games=4, **how).results
    return match.margins.tolist(), match.lengths.tolist()


def test_a_users_network_with_a_memory_plays_without_its_code(tmp_path, monkeypatch):
    register_network("remembering_in_onnx", Remembering)
    torch.manual_seed(0)
    options = {"num_players": 3, "max_rounds": 5}
    checkpoint = Checkpoint(build_network(istanbul_v1.rules, "remembering_in_onnx"), options, 77)
    export_onnx(checkpoint, tmp_path / "mine.ONNX")
    monkeypatch.delitem(_NETWORKS, "remembering_in_onnx")
    assert played("istanbul", tmp_path / "mine.ONNX") == played("istanbul", checkpoint)
    agent = make_agent(str(tmp_path / "mine.ONNX"), "istanbul")
    assert (agent.trained_for, agent.trained_with["num_players"]) == (77, 3)


def test_an_export_of_the_last_release_plays_searches_and_is_an_opponent_in_training(tmp_path):
    file, how = shutil.copy(STORED / "export.onnx", tmp_path), {"num_players": 2, "max_rounds": 4}
    assert played("istanbul", file, **how) == played("istanbul", STORED / "run-2", **how)
    for suffix in ("+search:4", "+noise:0.5"):
        same = played("istanbul", f"{STORED / 'run-2'}{suffix}", **how)
        assert played("istanbul", f"{file}{suffix}", **how) == same
    small = {"games": 16, "rollout": 8, "evaluation_games": 2, "network": "mlp", "options": how}
    train("istanbul", tmp_path / "run", steps=128, opponents=[file], league=1, **small)
    Path(file).unlink()
    assert train("istanbul", tmp_path / "run", resume=True, steps=256).finished


def without_metadata(model):
    del model.metadata_props[:]


def with_other_observations(model):
    model.metadata_props.add(key="meeplezoo.layout", value="0")


def with_weights_elsewhere(model):
    tensor = model.graph.initializer[0]
    tensor.data_location = tensor.EXTERNAL
    tensor.external_data.add(key="location", value="weights.bin")


def with_weights_elsewhere_in_a_branch(model):
    with_weights_elsewhere(model)
    branch = onnx.helper.make_graph([], "branch", [], [], [model.graph.initializer[0]])
    model.graph.node.append(onnx.helper.make_node("If", [], [], then_branch=branch))
    del model.graph.initializer[0]


def with_a_strange_operator(model):
    model.graph.node.append(onnx.helper.make_node("EPContext", [], [], domain="com.microsoft"))


def without_outputs(model):
    del model.graph.output[1:]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        (without_metadata, "does not say which game"),
        (with_other_observations, "other observations"),
        (with_weights_elsewhere, "refers to other files"),
        (with_weights_elsewhere_in_a_branch, "refers to other files"),
        (with_a_strange_operator, "'EPContext' is not standard"),
        (without_outputs, "cannot be run"),
    ],
)
def test_a_file_that_cannot_stand_alone_is_refused(change, complaint, tmp_path):
    model = onnx.load(STORED / "export.onnx")
    change(model)
    (tmp_path / "a.onnx").write_bytes(model.SerializeToString())
    with pytest.raises(InputError, match=complaint):
        make_agent(tmp_path / "a.onnx", "istanbul")


def test_other_games_other_uses_and_cut_files_are_refused(tmp_path):
    with pytest.raises(InputError, match="plays 'istanbul_v1', not basilica_v0"):
        make_agent(STORED / "export.onnx", "basilica")
    with pytest.raises(InputError, match="can only play"):
        train("istanbul", tmp_path / "run", start_from=STORED / "export.onnx")
    (tmp_path / "cut.onnx").write_bytes((STORED / "export.onnx").read_bytes()[:999])
    with pytest.raises(InputError, match="cut off"):
        make_agent(tmp_path / "cut.onnx", "istanbul")


def test_export_says_when_a_zip_needs_its_authors_module(tmp_path, capsys):
    register_network("own_mlp", type("Own", (_NETWORKS["mlp"],), {"__module__": "my_network"}))
    for kind in ("mlp", "own_mlp"):
        network = build_network(basilica_v0.rules, kind, widths=[4])
        save_checkpoint(tmp_path / "a.safetensors", Checkpoint(network, {}))
        assert main(f"export basilica {tmp_path}/a.safetensors --out {tmp_path}/a.zip".split()) == 0
        said = capsys.readouterr().out
        assert ("only after your module my_network is imported" in said) == (kind == "own_mlp")
