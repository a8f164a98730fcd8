import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import (
    CheckpointCallback,
    LogEveryNTimesteps,
    ProgressBarCallback,
    StopTrainingOnMaxEpisodes,
)
from stable_baselines3.common.vec_env import VecMonitor

from meeplezoo.train import train
from meeplezoo.train.storage.metrics import Metrics
from meeplezoo.wrappers.sb3 import SeatVecEnv
from tests.envs.istanbul.table import table as bazaar
from tests.train.test_runs import TINY


def test_a_plain_function_sees_each_step_as_it_happens(tmp_path):
    steps = []

    def watch(names, _):
        steps.append(dict(names))
        return True

    train("basilica", tmp_path, callback=watch, **TINY | {"steps": 480, "shaping": 0, "league": 0})
    assert len(steps) == 120
    assert sum(step["dones"].sum() for step in steps) >= 4
    for step in steps:
        assert step["action_masks"][np.arange(4), step["actions"]].all()
        assert not step["rewards"][~step["dones"]].any()
        assert ["episode" in info for info in step["infos"]] == step["dones"].tolist()
    assert {-1, 1} & {reward for step in steps for reward in step["rewards"]}


def test_stock_callbacks_evaluate_save_and_stop(tmp_path):
    envs = VecMonitor(SeatVecEnv("basilica", 8, seed=0, hints=True, opponent="greedy"))
    testing = MaskableEvalCallback(envs, n_eval_episodes=16, eval_freq=1, verbose=0)
    saving = CheckpointCallback(1, str(tmp_path / "zips"))
    settings = {"start_from": "pretrained", "games": 2, "evaluation_games": 0}
    run = train(
        "basilica", tmp_path / "run", callback=[testing, saving, lambda *_: False], **settings
    )
    assert testing.last_mean_reward > 0.3
    (saved,) = (tmp_path / "zips").iterdir()
    loaded = MaskablePPO.load(saved).policy.network.value.weight
    assert loaded.tolist() == run.model.network.value.weight.tolist()
    stopped = train(
        "basilica",
        tmp_path / "few",
        callback=StopTrainingOnMaxEpisodes(1),
        **TINY | {"steps": 9999},
    )
    assert stopped.steps == pytest.approx(400, abs=150)


def test_logs_from_the_middle_of_a_rollout_leave_a_run_that_resumes(tmp_path):
    stop = lambda names, _: names["self"].num_timesteps < 120  # noqa: E731
    train("basilica", tmp_path, callback=[LogEveryNTimesteps(12), stop], **TINY)
    assert train("basilica", tmp_path, resume=True, callback=LogEveryNTimesteps(12)).finished
    logged = Metrics.load(tmp_path / "metrics.csv").rows
    assert [row["steps"] for row in logged if "train/loss" in row] == list(range(32, 257, 32))
    assert logged[0]["time/total_timesteps"] == 12


def test_a_callback_sees_the_progress_that_it_would_under_learn(tmp_path):
    def progress_seen(learn):
        seen = []

        def watch(names, _):
            model = names["self"]
            totals = (names["total_timesteps"], model._total_timesteps)
            seen.append((model.num_timesteps, *totals, model._current_progress_remaining))
            return True

        learn(watch)
        return seen

    stock = MaskablePPO("MlpPolicy", SeatVecEnv("basilica", 4), n_steps=8, batch_size=32)
    stock.train = lambda: None
    theirs = progress_seen(lambda watch: stock.learn(256, watch))
    assert (
        progress_seen(lambda watch: train("basilica", tmp_path, callback=watch, **TINY)) == theirs
    )


@pytest.mark.filterwarnings("ignore:rich is experimental")
def test_the_stock_progress_bar_works_with_minutes(tmp_path):
    bar, timed = ProgressBarCallback(), TINY | {"steps": None, "minutes": 0.001}
    run = train("basilica", tmp_path, callback=bar, **timed)
    assert bar.pbar.n == run.steps == run.model._total_timesteps


def test_shaping_by_score_pays_for_rubies_and_nothing_else(tmp_path):
    paid = []
    game = bazaar(at="gemstone dealer", lira=60)
    settings = {"shape_by_score": True, "shaping": 0.25, "schedule": "constant", "league": 0}

    def keep(local, _):
        paid.extend(local["seat_rewards"].tolist())
        return True

    settings |= {"starts": [game], "options": {"num_players": 3, "layout": "ordered"}}
    train("istanbul", tmp_path, callback=keep, **TINY | settings)
    rubies = np.array(paid).max(axis=1) / 0.25
    assert set(rubies.round(4)) == {0, 1}
