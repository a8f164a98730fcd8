"""Stock MaskablePPO learns Basilica against a pool of its own past selves."""

import sys

from sb3_contrib import MaskablePPO

from meeplezoo.evaluate import evaluate
from meeplezoo.wrappers.sb3 import SeatVecEnv

GAMES, ROLLOUT, POOL = 64, 64, 3


def frozen(model: MaskablePPO) -> MaskablePPO:
    twin = MaskablePPO("MlpPolicy", model.get_env(), n_steps=ROLLOUT)
    twin.set_parameters(model.get_parameters())
    return twin


def main(steps: int = 60_000) -> float:
    envs, past = SeatVecEnv("basilica", GAMES, seed=0, shaping=1.0), []
    model = MaskablePPO("MlpPolicy", envs, 1e-3, ROLLOUT, batch_size=256, n_epochs=3, seed=0)
    while model.num_timesteps < steps:
        past = [*past[1 - POOL :], frozen(model)]
        envs.set_opponent(pool=past)  # From each slot's next game on.
        model.learn(2 * GAMES * ROLLOUT, reset_num_timesteps=False)
    return evaluate("basilica", model, "random", games=400).results[0].win_rate


if __name__ == "__main__":
    print(f"wins against random: {main(*map(int, sys.argv[1:])):.1%}")
