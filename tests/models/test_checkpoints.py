import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import safetensors.torch
import torch
from hypothesis import given
from hypothesis import strategies as st
from sb3_contrib import MaskablePPO

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents.network import infer
from meeplezoo.core.batch import Batch
from meeplezoo.core.errors import InputError
from meeplezoo.envs.basilica.rules.tiles import default_tiles
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Checkpoint, build_network, load_checkpoint, save_checkpoint
from meeplezoo.models.checkpoint import CHECKPOINT_FORMAT
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.models.shipped import shipped_path
from meeplezoo.models.tensors import read_tensors
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.damage import damaged
from tests.playing import child


@pytest.fixture
def path(tmp_path):
    network = build_network(basilica_v0.rules, "mlp", widths=[4])
    save_checkpoint(tmp_path / "net.safetensors", Checkpoint(network, {}, 7))
    return tmp_path / "net.safetensors"


def header_of(path):
    with safetensors.safe_open(path, "pt") as file:
        return json.loads(file.metadata()["meeplezoo"])


def with_header(path, header):
    copy = path.with_name("changed.safetensors")
    safetensors.torch.save_file(
        safetensors.torch.load_file(path), copy, {"meeplezoo": json.dumps(header)}
    )
    return copy


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"format": CHECKPOINT_FORMAT + 1}, "upgrade meeplezoo"),
        ({"layout": "0"}, "other observations or actions"),
        ({"network": {"kind": "os.system"}}, "unknown network.*--load"),
        ({"network": {"kind": "mlp", "options": {"widths": [4096] * 16}}}, "do not fit"),
        ({"options": {"tiles": "elsewhere.csv"}}, "options"),
    ],
)
def test_a_bad_header(path, change, complaint):
    with pytest.raises(InputError, match=complaint):
        load_checkpoint(with_header(path, header_of(path) | change))


def test_a_missing_foreign_cut_off_or_damaged_checkpoint(path):
    whole = path.read_bytes()
    with pytest.raises(InputError, match="plays 'basilica_v0', not istanbul_v1"):
        load_checkpoint(path, istanbul_v1.rules)
    for content, complaint in (
        (whole[:-9], "cut off"),
        (b"", "cut off"),
        (whole[:-1] + b"\1", "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=complaint):
            load_checkpoint(path)
    torch.save({"weights": 1}, path)
    with pytest.raises(InputError, match="not a checkpoint"):
        load_checkpoint(path)
    with pytest.raises(InputError, match="there is no checkpoint"):
        load_checkpoint(path.parent)


def test_a_checkpoint_that_a_run_keeps_replacing_is_read_whole(path):
    weights = {}
    for steps in (1, 1_000_000):
        network = build_network(basilica_v0.rules, "mlp", widths=[4])
        save_checkpoint(path.with_name(str(steps)), Checkpoint(network, {}, steps))
        weights[steps] = dict(sorted(network.state_dict().items()))
    replacing = """
import itertools, os, sys
os.chdir(sys.argv[1])
for name in itertools.cycle(["1", "1000000"]):
    os.link(name, "draft")
    os.replace("draft", "net.safetensors")
"""
    with child("-c", replacing, path.parent) as process:
        changes, steps = 0, 7
        while changes < 100:
            assert process.poll() is None
            tensors, header = read_tensors(path, "checkpoint", CHECKPOINT_FORMAT)
            changes, steps = changes + (header.get("steps") != steps), header.get("steps")
            assert steps == 7 or all(map(torch.equal, tensors.values(), weights[steps].values()))


@given(data=st.data())
def test_a_damaged_header_is_refused_or_plays(path, data):
    try:
        result = evaluate(
            "basilica", with_header(path, damaged(data, header_of(path))), "random", games=2
        )
    except InputError:
        return
    assert result.results[0].games == 2


def test_the_shipped_agents_are_small_and_have_cards(rules):
    assert shipped_path("pretrained", rules).stat().st_size < 5_000_000
    assert "meeplezoo train" in shipped_path("pretrained", rules).with_suffix(".md").read_text()


def test_bfloat16_agrees_with_float32(rules):
    network = load_checkpoint("pretrained", rules).network
    seen = Batch(rules.setup(), 50, 0, hints=True).observe()
    with torch.autocast("cpu"):
        rough = infer(network, *seen)
    for approximate, exact in zip(rough, infer(network, *seen), strict=True):
        assert np.abs(approximate - exact).max() < 0.05 * max(1, np.abs(exact).max())


@pytest.mark.parametrize(
    ("game", "source"), [("basilica", "pretrained"), ("istanbul", "pretrained"), ("basilica", None)]
)
def test_exports_choose_the_same_moves(game, source, path, tmp_path):
    rules = {"basilica": basilica_v0, "istanbul": istanbul_v1}[game].rules
    checkpoint = load_checkpoint(source or path, rules)
    export_sb3(checkpoint, tmp_path / "model.zip")
    export_onnx(checkpoint, tmp_path / "model.onnx")
    hints = checkpoint.network.hints
    model = MaskablePPO.load(tmp_path / "model.zip", SeatVecEnv(game, 2, hints=hints), n_steps=32)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    profiling = onnxruntime.SessionOptions()
    profiling.enable_profiling, profiling.profile_file_prefix = True, str(tmp_path / "profile")
    profiled = onnxruntime.InferenceSession(tmp_path / "model.onnx", profiling)
    seen, masks = Batch(rules.setup(), 256, 0, hints=hints).observe()
    profiled.run(None, {"observation": seen, "action_mask": masks})
    events = json.loads(Path(profiled.end_profiling()).read_text())
    assert 0 < max(int(event["args"].get("output_size", 0)) for event in events) < 5_000_000
    batch = Batch(rules.setup(), 7, 0, hints=hints)
    for _ in range(60):
        seen, masks = batch.observe()
        logits = np.where(masks, infer(checkpoint.network, seen, masks)[0], -np.inf)
        stock = model.predict(batch.layout.scaled(seen), action_masks=masks, deterministic=True)[0]
        (onnx,) = session.run(["action"], {"observation": seen, "action_mask": masks})
        for actions in (stock, onnx):  # Twin moves tie, up to rounding.
            assert logits[np.arange(7), actions] == pytest.approx(logits.max(axis=1), abs=1e-4)
        batch.step(onnx)
    assert model.learn(64).num_timesteps == 64


def test_a_stored_file_never_makes_us_open_another(path, monkeypatch):
    tiles = Path(default_tiles.__wrapped__.__code__.co_filename).with_name("tiles.csv")
    changed = with_header(path, header_of(path) | {"options": {"tiles": str(tiles)}})
    monkeypatch.setattr("meeplezoo.envs.basilica.rules.tiles.read_bytes", pytest.fail)
    with pytest.raises(InputError, match="options"):
        load_checkpoint(changed)


def test_options_that_name_a_file_are_saved_as_its_contents(path, tmp_path):
    (tmp_path / "few.csv").write_text("vault,crown,order,paid\n" + "red,no,move,\n" * 7)
    save_checkpoint(
        path, Checkpoint(load_checkpoint(path).network, {"tiles": tmp_path / "few.csv"})
    )
    assert len(load_checkpoint(path).options["tiles"]) == 7


def test_a_stable_baselines_file_is_called_what_it_is(path, tmp_path):
    export_sb3(load_checkpoint(path), tmp_path / "mine.zip")
    with pytest.raises(InputError, match=r"Stable-Baselines3 model.*pickles.*py:module:"):
        evaluate("basilica", tmp_path / "mine.zip")


def test_probabilities_are_masked_and_the_wrong_input_is_named(rules):
    network, batch = load_checkpoint("pretrained", rules).network, Batch(rules.setup(), 3, 0)
    seen, masks = batch.observe(hints=True)
    chances = network.probabilities(seen, masks).detach().numpy()
    assert (chances * masks).sum(axis=1) == pytest.approx(np.ones(3))
    assert not chances[masks == 0].any()
    assert network.probabilities(seen[1], masks[1]).tolist() == pytest.approx(chances[1], abs=1e-5)
    with pytest.raises(InputError, match="hints=True"):
        network.probabilities(*batch.observe())
    with pytest.raises(InputError, match="not scaled"):
        network.probabilities(network.layout.scaled(seen), masks)
