import numpy as np
import onnxruntime
import pytest
import torch
from sb3_contrib import MaskablePPO

from meeplezoo import basilica_v0
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, EntityEncoder, Network, build_network
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.train import train

NARROW = {"width": 16, "widths": [32]}


def in_play(network, games=32, moves=25):
    batch = Batch(network.rules.setup(), games, 0, **network.form._asdict())
    for _ in range(moves):
        batch.step(batch.random_actions())
    observations, masks = batch.observe()
    return torch.from_numpy(observations), torch.from_numpy(masks).bool()


def lively(rules, **options):
    torch.manual_seed(0)
    network = build_network(rules, "entities", **NARROW | options)
    network.scorer.query.weight.data *= 100
    return network


@pytest.mark.parametrize("hints", [False, True])
def test_a_game_gets_the_same_answer_alone_among_others_and_in_bfloat16(rules, hints):
    network = lively(rules, hints=hints)
    observations, masks = in_play(network)
    together = network(observations, masks)
    alone = zip(
        *(network(o[None], m[None]) for o, m in zip(observations, masks, strict=True)), strict=True
    )
    torch.testing.assert_close([torch.cat(each) for each in alone], list(together))
    with torch.autocast("cpu", torch.bfloat16):
        torch.testing.assert_close(network(observations, masks), together, atol=0.15, rtol=0.05)
    assert together[0][masks].std() > 0.3


def test_the_order_of_the_areas_does_not_matter_and_the_links_do():
    network, layout = lively(basilica_v0.rules), basilica_v0.rules.entities
    observations, masks = in_play(network)
    turned = observations.numpy().copy()
    fields, count = layout.split(turned), layout.sets["areas"]
    for name in ("areas", "areas_present"):
        fields[name][:] = fields[name][:, ::-1].copy()
    usual = network(observations, masks)
    links = layout.columns["links"].split(fields["links"])
    for role, (target, _) in layout.roles.items():
        if target == "areas":
            links[role][:] = np.where(links[role], count + 1 - links[role], 0)
    torch.testing.assert_close(network(torch.from_numpy(turned), masks), usual, atol=1e-4, rtol=0)
    links["joins"][:] = 0
    assert (network(torch.from_numpy(turned), masks)[0] - usual[0]).abs().max() > 0.1


def test_it_exports_like_the_others(tmp_path):
    network = lively(basilica_v0.rules).eval()
    observations, masks = in_play(network)
    logits, values = (each.detach() for each in network(observations, masks))
    export_onnx(Checkpoint(network, {}), tmp_path / "agent.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "agent.onnx")
    inputs = {"observation": observations.numpy(), "action_mask": masks.numpy().astype(np.int8)}
    _, exported_logits, exported_values = session.run(None, inputs)
    np.testing.assert_allclose(exported_logits[masks], logits[masks], atol=1e-4)
    np.testing.assert_allclose(exported_values, values, atol=1e-4)
    export_sb3(Checkpoint(network, {}), tmp_path / "agent.zip")
    scaled = network.layout.scaled(observations.numpy())
    model = MaskablePPO.load(tmp_path / "agent.zip")
    actions, _ = model.predict(scaled, action_masks=masks.numpy(), deterministic=True)
    assert actions.tolist() == logits.masked_fill(~masks, -1e4).argmax(1).tolist()


@pytest.mark.learns
def test_it_learns_basilica_from_wins_and_losses(tmp_path):
    settings = {"steps": 160_000, "games": 128, "minibatch": 256, "shaping": 0, "league": 0}
    settings |= {"threads": 1, "checkpoints": 1, "evaluation_games": 0, "network_options": NARROW}
    run = train("basilica", tmp_path, network="entities", **settings)
    assert evaluate("basilica", run, "greedy+noise:0.75", games=200).results[0].win_rate > 0.8


def test_the_layers_need_a_network_that_reads_entities():
    with pytest.raises(InputError, match="set `entities = True` on Network"):
        EntityEncoder(Network(basilica_v0.rules))


@pytest.mark.parametrize("width", [16, 72])
def test_sparse_sums_give_the_outputs_and_gradients_of_torchs_own_operations(rules, width):
    network = lively(rules, hints=True, width=width)
    observations, masks = in_play(network)
    results = []
    for seen in (observations, observations.short()):  # Only int8 is summed sparsely.
        logits, values = network(seen, masks)
        loss = logits.square().sum() + values.sum()
        first = torch.autograd.grad(loss, network.parameters(), create_graph=True)
        size = sum(gradient.square().sum() for gradient in first)
        second = torch.autograd.grad(size, network.scorer.features.layer.weight)
        results.append([each / each.abs().max() for each in (logits, values, *first, *second)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=0, equal_nan=True)


def test_a_link_beyond_its_set_is_refused():
    network = lively(basilica_v0.rules)
    observations, masks = in_play(network)
    observations[:, network.layout.slices["links"]] = 100
    with pytest.raises(InputError, match="links to a thing that is not present"):
        network(observations, masks)
