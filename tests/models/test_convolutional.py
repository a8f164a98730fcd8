import numpy as np
import onnxruntime
import pytest
import torch

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, build_network, load_checkpoint
from meeplezoo.models.export import export_onnx
from meeplezoo.train import train
from tests.envs.basilica.table import table


def test_colours_are_read_alike():
    network = build_network(basilica_v0.rules, "conv", rows=8)
    twins = [
        table(f"a1 {one} 0, b1 {other}", [one, other])
        for one, other in (("red", "blue"), ("yellow", "red"))
    ]
    policies = [network.probabilities(*game.observe(0).values()) for game in twins]
    assert torch.allclose(*policies, atol=1e-5)
    assert not torch.allclose(policies[0][:60], policies[0][60:120], atol=1e-5)


def test_every_weight_is_trained_where_places_move(tmp_path):
    options = {"num_players": 2, "layout": "random", "max_rounds": 5}
    small = {"network_options": {"blocks": 1, "width": 16}, "games": 16, "steps": 1024}
    run = train("istanbul", tmp_path, network="conv", options=options, evaluation_games=2, **small)
    torch.manual_seed(0)
    untrained = build_network(istanbul_v1.rules, "conv", **small["network_options"])
    trained = load_checkpoint(run).network
    assert not any(
        torch.equal(*pair)
        for pair in zip(trained.parameters(), untrained.parameters(), strict=True)
    )


@pytest.mark.filterwarnings("ignore")
def test_it_is_exported(tmp_path):
    network = build_network(basilica_v0.rules, "conv", rows=8)
    export_onnx(Checkpoint(network, {}), tmp_path / "plain.onnx")
    seen, masks = basilica_v0.batch(5, 0).observe()
    session = onnxruntime.InferenceSession(tmp_path / "plain.onnx")
    (actions,) = session.run(["action"], {"observation": seen, "action_mask": masks})
    assert (actions == np.argmax(network.probabilities(seen, masks).detach().numpy(), 1)).all()


def test_the_plain_agents_read_no_hints_and_beat_greedy(rules):
    assert not load_checkpoint("pretrained:plain", rules).network.hints
    assert evaluate(rules, "pretrained:plain", "greedy", games=60).results[0].win_rate > 0.75
