import numpy as np
import pytest
import torch
from pig import PIG

from meeplezoo.core.errors import InputError
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import evaluate
from meeplezoo.models import load_checkpoint, save_checkpoint
from meeplezoo.train import exploit, learning_curves, train
from meeplezoo.train.algorithms.lookahead.targets import lambda_returns
from meeplezoo.train.random_play import RandomPlay
from meeplezoo.train.reporting.info import info
from tests.train.test_runs import Interrupt, weights

NAN = np.nan
BRIEF = {"algorithm": "lookahead", "threads": 1, "checkpoints": 2, "evaluation_games": 0}
TINY = BRIEF | {"steps": 4096, "games": 8, "rollout": 64, "save_seconds": 0}
EVERY_COUNT = [{"num_players": count, "max_rounds": 6} for count in (2, 3, 4, 5)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    settings = BRIEF | {"steps": 100_000, "games": 64, "evaluation_games": 8}
    return train("basilica", tmp_path_factory.mktemp("run"), **settings)


@pytest.mark.learns
def test_a_run_beats_the_estimate_that_it_began_with(run, tmp_path):
    untrained = train("basilica", tmp_path, **TINY | {"steps": 1, "learning_rate": 1e-8})
    one_move_ahead = (f"{each.folder}+search:1" for each in (run, untrained))
    assert evaluate("basilica", *one_move_ahead, games=200).results[0].interval[0] > 0.7


def test_a_run_can_be_described_and_reported(run):
    assert info(run.folder)["settings"]["td_lambda"] == 0.7
    assert len(learning_curves(run.folder).curves) == 2


def test_the_run_its_model_and_its_checkpoint_all_look_ahead(run):
    agents = (run.folder, run, run.model, load_checkpoint(run.folder), f"{run.folder}+search:1")
    *same, shallow = (evaluate("basilica", a, "random", games=2).results[0].margins for a in agents)
    assert all((each == same[0]).all() for each in same)
    assert (shallow != same[0]).any()
    with pytest.raises(InputError, match="needs a policy"):
        run.model.predict(np.zeros(run.model.observation_space.shape, np.int8))


def test_a_resumed_run_of_every_player_count_equals_an_unbroken_one(tmp_path, monkeypatch):
    # Only our kernels get the second thread: on some processors it changes torch's rounding.
    set_threads = torch.set_num_threads
    monkeypatch.setattr(torch, "set_num_threads", lambda _: set_threads(1))
    settings = TINY | {"variants": EVERY_COUNT, "league": 0.5, "checkpoints": 4}
    settings |= {"opponents": ["random"], "past_selves": False}
    whole = train("istanbul", tmp_path / "whole", **settings)
    assert not train("istanbul", tmp_path / "cut", callback=Interrupt(3), **settings).finished
    resumed = train("istanbul", tmp_path / "cut", resume=True, threads=2)
    assert torch.equal(weights(whole), weights(resumed))
    assert load_checkpoint(whole).network.output.any()


@pytest.mark.learns
def test_a_game_from_outside_is_learned_with_no_code_of_its_own(tmp_path):
    run = train(PIG, tmp_path, **BRIEF | {"steps": 400_000})
    assert run.settings.network == "general"
    # Holding at 20 is within a few points of perfect play. An untrained network holds at once.
    match = evaluate(PIG, f"{run.folder}+search:1", "greedy", games=2000).results[0]
    assert match.win_rate > 0.47


def test_a_run_from_the_rules_alone_resumes_exactly(tmp_path):
    settings = TINY | {"network": "general", "variants": EVERY_COUNT[:2]}
    whole = train("istanbul", tmp_path / "whole", **settings)
    assert not train("istanbul", tmp_path / "cut", callback=Interrupt(3), **settings).finished
    resumed = train("istanbul", tmp_path / "cut", resume=True)
    assert torch.equal(weights(whole), weights(resumed))
    assert load_checkpoint(resumed).network.games == load_checkpoint(whole).network.games > 512


def test_a_unit_of_the_groups_that_has_fallen_silent_learns_again(tmp_path):
    settings = TINY | {"network": "general", "steps": 1}
    start = load_checkpoint(train("basilica", tmp_path / "first", **settings))
    width = start.network.width
    start.network.first_bias.data[width:] = -100
    save_checkpoint(tmp_path / "silent.safetensors", start)
    settings |= {"start_from": tmp_path / "silent.safetensors", "steps": 1024}
    refined = load_checkpoint(train("basilica", tmp_path / "refined", **settings)).network
    assert (refined.part != start.network.part).any(0).all()


def test_only_a_game_that_can_be_stalled_has_a_discount():
    stalls = [RandomPlay.of([find_game(game).setup()]).can_stall for game in (PIG, "basilica")]
    assert (stalls, RandomPlay.of([find_game("istanbul").setup()]).can_stall) == ([False] * 2, True)


@pytest.mark.learns
def test_it_trains_a_best_response(tmp_path):
    settings = BRIEF | {"steps": 80_000, "games": 64}
    (match,) = exploit("basilica", "greedy", tmp_path, test_games=4, **settings).results
    assert (match.opponent, match.games) == ("greedy", 4)
    # With search even an untrained network beats greedy. Without, it wins one game in five.
    unaided = evaluate("basilica", f"{tmp_path}+search:1", "greedy", games=400).results[0]
    assert unaided.win_rate > 0.35


@pytest.mark.learns
def test_a_policy_learns_from_a_teacher_alone(tmp_path):
    settings = {"steps": 30_000, "games": 32, "minibatch": 128, "threads": 1, "league": 0}
    settings |= {"checkpoints": 1, "evaluation_games": 0, "optimizer": "adam"}
    settings |= {"network_options": {"widths": [16], "action_width": 16}}
    taught = train("basilica", tmp_path / "taught", teacher="master", teaching=1, **settings)
    alone = train("basilica", tmp_path / "alone", **settings)
    assert evaluate("basilica", taught, alone, games=200).results[0].interval[0] > 0.55


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"algorithm": "look-ahead"}, "did you mean 'lookahead'"),
        ({"algorithm": "lookahead", "entropy": 0.1}, "a setting of ppo"),
        ({"td_lambda": 0.1}, "a setting of lookahead"),
        ({"algorithm": "lookahead", "network_options": {"width": 100}}, "a multiple of 64"),
        ({"start_from": "master"}, "with the algorithm lookahead"),
        ({"teacher": "pretrained"}, "a teacher is"),
        ({"teacher": "py:json:loads"}, "a teacher is"),
    ],
)
def test_a_bad_setting_leaves_no_folder(tmp_path, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        train("basilica", tmp_path / "run", **settings)
    assert not (tmp_path / "run").exists()


def targets_of(values, found, players, final, lambdas, zero_sum):
    """One game, which its last step ends."""
    values = np.array(values, np.float32)[:, None]
    finals, ended = np.full_like(values, NAN), np.zeros((len(values), 1), bool)
    finals[-1], ended[-1] = final, True
    found, players, lambdas = (np.array(each)[:, None] for each in (found, players, lambdas))
    return lambda_returns(values, found, finals, players, ended, lambdas, zero_sum)[:, 0]


def test_targets_add_later_errors_and_leave_out_the_luck_of_the_dice():
    values, found = [[0, 0], [NAN, NAN], [1, -1], [2, -2]], [5, 7, -3, 6]
    targets = targets_of(values, found, [0, 0, 1, 0], [99, -99], [0.5] * 4, zero_sum=True)
    np.testing.assert_allclose(targets[:, 0], [5 + (5 - 1) / 2, NAN, 3 + (6 - 2) / 2, 6])
    np.testing.assert_allclose(targets[:, 1], -targets[:, 0])


def test_a_seat_that_waits_takes_its_next_target_and_a_stray_move_cuts_the_trace():
    values, found = np.zeros((3, 3)), [1, 2, 4]
    targets = targets_of(values, found, [0, 1, 0], [9, 8, 7], [0.5, 0, 0.5], zero_sum=False)
    np.testing.assert_allclose(targets, [[1 + 4 / 2, 2, 7], [4, 2, 7], [4, 8, 7]])
