"""Stock MaskablePPO learns Basilica against `random`, in subprocesses."""

import sys

from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers.sb3 import SeatVecEnv

# The prefix makes each subprocess import meeplezoo, which registers the environment.
ENV_ID = "meeplezoo:meeplezoo/Basilica-v0"


def main(steps: int = 30_000) -> float:
    envs = make_vec_env(ENV_ID, 2, 0, env_kwargs={"opponent": "random"}, vec_env_cls=SubprocVecEnv)
    # The compiled batch is a much quicker VecEnv, and would do for training too.
    tests = VecMonitor(SeatVecEnv("basilica", 16, seed=1, opponent="random"))
    progress = MaskableEvalCallback(tests, n_eval_episodes=64, eval_freq=steps // 6)
    model = MaskablePPO("MlpPolicy", envs, 1e-3, n_steps=512, batch_size=256, n_epochs=4, seed=0)
    model.learn(steps, progress)
    envs.close()
    return evaluate("basilica", model, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
