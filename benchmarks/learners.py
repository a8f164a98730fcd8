"""One rollout and its update, by our trainer and by stock MaskablePPO."""

import tempfile
import time
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib import MaskablePPO
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from meeplezoo.testing.speed import Work, measure
from meeplezoo.train import PPO
from meeplezoo.train.build_algorithm import build_algorithm
from meeplezoo.train.plan import plan_new_run
from meeplezoo.train.storage.folder import RunFolder
from meeplezoo.wrappers import SingleSeatEnv

WIDTHS, MINIBATCH, STOCK_ROLLOUT = (256, 128), 1024, 8192
_MATRIX_SIDE = 2048


class Trunk(BaseFeaturesExtractor):
    """The layers of our `mlp`, shared by the policy and the value as they are there."""

    def __init__(self, space: spaces.Box) -> None:
        super().__init__(space, WIDTHS[1])
        first, second = nn.Linear(space.shape[0], WIDTHS[0]), nn.Linear(*WIDTHS)
        self.layers = nn.Sequential(first, nn.ReLU(), second, nn.ReLU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self.layers(observations)


def stock_work(game: str, environments: int) -> Work:
    model = MaskablePPO(
        "MlpPolicy",
        DummyVecEnv([lambda: SingleSeatEnv(game, opponent="random")] * environments),
        n_steps=STOCK_ROLLOUT // environments,
        batch_size=MINIBATCH,
        n_epochs=1,
        policy_kwargs={"features_extractor_class": Trunk, "net_arch": []},
    )

    def learn() -> int:
        model.learn(STOCK_ROLLOUT, reset_num_timesteps=False)
        return STOCK_ROLLOUT

    return learn


def our_learner(game: str, **settings: Any) -> Any:
    with tempfile.TemporaryDirectory() as unused:
        plan = plan_new_run(game, RunFolder(unused), [settings], {})
    return build_algorithm(plan, torch.device("cpu"), torch.get_num_threads())[0]


def same_network(game: str, bfloat16: bool) -> PPO:
    network = {"network": "mlp", "network_options": {"widths": WIDTHS}}
    as_stock = {"minibatch": MINIBATCH, "epochs": 1, "optimizer": "adam", "league": 0, "keep": 1}
    return our_learner(game, bfloat16=bfloat16, **as_stock, **network)


def our_work(learner: PPO) -> Work:
    def learn() -> int:
        with learner.games._self_play.rollout(lambda *_: None):
            learner.collect()
        learner.update()
        return learner.rollout.actions.size

    return learn


def time_shares(learner: PPO, iterations: int) -> dict[str, float]:
    """Simulation's share of the time, and the learner's share of the matrix-multiply rate."""
    learn, simulating = our_work(learner), 0.0
    with FlopCounterMode(display=False) as counter:
        learn()

    def timed(method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            nonlocal simulating
            began, result = time.perf_counter(), method(*arguments)
            simulating += time.perf_counter() - began
            return result

        return call

    for owner, name in ((learner.games, "observe"), (learner.games, "step")):
        setattr(owner, name, timed(getattr(owner, name)))
    started = time.perf_counter()
    samples = sum(learn() for _ in range(iterations))
    elapsed = time.perf_counter() - started
    reached = iterations * counter.get_total_flops() / (elapsed - simulating)
    peak = _multiply_rate(torch.bfloat16 if learner._uses_bfloat16 else torch.float32)
    return {
        "samples a second": samples / elapsed,
        "simulation, % of the time": 100 * simulating / elapsed,
        "matrix-multiply rate, GFLOP/s": peak / 1e9,
        "the learner's % of that": 100 * reached / peak,
    }


def _multiply_rate(dtype: torch.dtype) -> float:
    matrix = torch.randn(_MATRIX_SIDE, _MATRIX_SIDE, dtype=dtype)

    def multiply() -> int:
        return 2 * _MATRIX_SIDE * (matrix @ matrix).numel()

    return measure({"": multiply}, 3, 0.3)[""].median
