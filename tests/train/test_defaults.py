"""A default is right for the settings that were given."""

import contextlib

import numpy as np
import pytest
import torch
from pig import PIG
from sb3_contrib import MaskablePPO

from meeplezoo import basilica_v0
from meeplezoo.core.errors import InputError
from meeplezoo.core.starts import Starts
from meeplezoo.core.system import limits
from meeplezoo.envs.basilica.defaults import TRAINING
from meeplezoo.models import Network, devices, register_network
from meeplezoo.train import register_algorithm, train, train_seeds
from meeplezoo.train.algorithms.alphazero.algorithm import AlphaZero
from meeplezoo.train.settings.layers import layered, with_defaults
from tests.agents.small_games import LAST_STONE, TIMED_STONES
from tests.train.test_runs import Interrupt
from tests.train.test_studies import TINY, same_weights

ONE_STEP = {"steps": 1, "games": 2, "rollout": 8, "evaluation_games": 0, "progress_bar": False}


def test_one_option_of_the_network_changes_no_other(tmp_path):
    run = train("basilica", tmp_path / "run", network_options={"widths": [8]}, **ONE_STEP)
    assert run.model.network.options == TRAINING["network_options"] | {"widths": [8]}
    options = {"network_options": {"widths": [8]}}
    assert layered(TRAINING, {"network": "mlp"} | options).network_options == {"widths": [8]}
    back = layered(TRAINING, {"network": "mlp"}, {"network": "previews"})
    assert back.network_options == TRAINING["network_options"]


@pytest.mark.parametrize(
    ("settings", "rate", "minibatch"),
    [
        ({}, 0.004, 1024),
        ({"optimizer": "adam"}, 0.002, 512),
        ({"schedule": "constant"}, 0.002, 1024),
        ({"start_from": "pretrained"}, 0.00025, 1024),
        ({"start_from": "pretrained", "optimizer": "adam", "learning_rate": 0.01}, 0.01, 512),
    ],
)
def test_the_default_rate_suits_the_case(tmp_path, settings, rate, minibatch):
    chosen = train("basilica", tmp_path, callback=lambda *_: False, **ONE_STEP | settings).settings
    assert (chosen.learning_rate, chosen.minibatch) == (rate, minibatch)
    assert train("basilica", tmp_path, resume=True, **settings).settings == chosen


def test_alphazero_does_not_take_the_leagues_blunders_for_its_own(tmp_path):
    targets = []

    class Watched(AlphaZero):
        def store(self, **columns):
            # With two stones left, taking both wins. `random` does so half the time.
            targets.extend(columns["values"][columns["observations"][..., 0] == 2])

        def update(self):
            pass

    register_algorithm("watched", Watched)
    settings = {"algorithm": "watched", "league": 1.0, "games": 64, "rollout": 32}
    train(LAST_STONE, tmp_path, **ONE_STEP | settings)
    assert len(targets) > 100
    assert sum(targets) / len(targets) > 0.95


def test_alphazero_learns_from_the_scores_of_a_game_that_stalls_before_any_game_ends(tmp_path):
    def mean_targets(folder, **settings):
        """Of a seat that is two rubies ahead, and of its rival."""
        found = []

        class Watched(AlphaZero):
            def value_targets(self, rollout, values):
                ahead = rollout._replace(leads=np.broadcast_to([2, -2], rollout.leads.shape))
                targets = super().value_targets(ahead, np.zeros_like(values))
                found.extend(targets[rollout.players == seat].mean() for seat in range(2))
                return targets

        register_algorithm("watched", Watched)
        settings |= {"algorithm": "watched", "options": {"num_players": 2}, "rollout": 32}
        train("istanbul", folder, **ONE_STEP | settings)
        return found

    ahead, behind = mean_targets(tmp_path / "default")
    assert ahead > 0.1
    assert behind < -0.1
    assert mean_targets(tmp_path / "undiscounted", gamma=1) == [0, 0]


def test_alphazero_discounts_no_game_that_ends_by_itself(tmp_path):
    settings = train(PIG, tmp_path, algorithm="alphazero", **ONE_STEP).settings
    assert (settings.gamma, settings.value_weight) == (1, 1)


def test_starts_may_be_games_and_positions(tmp_path):
    starts = [basilica_v0.new_game(3), basilica_v0.new_game(4).position()]
    Starts.load(starts).save(tmp_path / "file.json")
    from_file = train("basilica", tmp_path / "a", starts=tmp_path / "file.json", **TINY)
    train_seeds("basilica", tmp_path / "b", [0], starts=starts, callback=Interrupt(1), **TINY)
    with pytest.raises(InputError, match="other starts"):
        train_seeds("basilica", tmp_path / "b", resume=True, starts=starts[:1])
    (resumed,) = train_seeds("basilica", tmp_path / "b", resume=True, starts=starts)
    assert same_weights(resumed, from_file)


def test_a_run_or_a_path_may_be_an_opponent(tmp_path):
    first = train("basilica", tmp_path / "first", **TINY)
    rivals = {"opponents": (first, first.folder / "best.safetensors"), "evaluate_against": first}
    second = train("basilica", tmp_path / "second", **TINY | rivals)
    assert list(second.milestones[-1].win_rates) == [str(first.folder)]
    assert len(second.settings.opponents) == 2


def test_the_hosts_memory_is_checked_whatever_the_device(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_free_bytes", lambda: 1 << 30)
    monkeypatch.setattr(devices, "_try_out", lambda device: None)
    monkeypatch.setattr(torch.random, "fork_rng", lambda **_: contextlib.nullcontext())
    with pytest.raises(InputError, match=r"games=65536 .* needs about"):
        train("basilica", tmp_path, algorithm="lookahead", games=65536, device="cuda")


def test_a_callback_sees_the_runs_seed(tmp_path):
    seeds = set()

    def watch(names, _):
        seeds.add(names["self"].seed)
        return True

    runs = train_seeds("basilica", tmp_path, [1, 2**40], callback=watch, **TINY)
    assert seeds == {1, 2**40}
    runs[1].model.save(tmp_path / "model")
    assert MaskablePPO.load(tmp_path / "model").num_timesteps == 128


@pytest.mark.parametrize("algorithm", ["ppo", "alphazero"])
@pytest.mark.parametrize(
    ("outputs", "complaint"),
    [
        (lambda heads: (heads[:, 1:], heads[:, :1]), r"values of the shape \(games,\)"),
        (lambda heads: (heads, heads[:, 0]), r"logits of the shape \(games, actions\)"),
        (lambda heads: heads, "two tensors"),
    ],
)
def test_a_networks_wrong_output_is_named(tmp_path, algorithm, outputs, complaint):
    class Faulty(Network):
        def __init__(self, rules):
            super().__init__(rules)
            self.heads = torch.nn.Linear(self.layout.size, 3)

        def forward(self, observations, masks):
            return outputs(self.heads(observations.float()))

    register_network("faulty", Faulty)
    with pytest.raises(InputError, match=f"Faulty.forward must return {complaint}"):
        train(PIG, tmp_path / "run", algorithm=algorithm, network="faulty", **ONE_STEP)
    assert not (tmp_path / "run").exists()


def test_whether_a_game_stalls_is_judged_by_the_options_that_the_run_trains_on():
    def discount(**asked):
        return with_defaults(TIMED_STONES, {"algorithm": "alphazero"} | asked).gamma

    assert discount() == 1
    assert discount(options={"most_moves": 4}) == 0.96
    assert discount(variants=[{}, {"most_moves": 4}]) == 0.96
