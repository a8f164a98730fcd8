"""An agent's win rate against the optimal policy of Pig, which wins half against itself.

python benchmarks/pig_regret.py runs/pig

It adds up the exact chance of winning that each move gives away. That is an unbiased estimate of
the shortfall, with far less noise than a count of wins has.
"""

import argparse
import importlib
import sys
from pathlib import Path

import numpy as np
from stock_ppo import REPORTING_SEED

from meeplezoo.agents import make_agent
from meeplezoo.evaluate.intervals import mean_interval
from meeplezoo.evaluate.matches import deal_seeds

sys.path.append(str(Path(__file__).parents[1] / "examples"))
pig, pig_optimal = map(importlib.import_module, ("pig", "pig_optimal"))


def chances(own: int, other: int, total: int) -> tuple[float, float]:
    """Of winning after a roll, and after a hold, if all later play is optimal."""
    wins = pig_optimal.solution()[1]
    totals = [total + face for face in range(2, 7)]
    rolled = [1.0 if own + each >= pig.GOAL else wins[own, other, each] for each in totals]
    return (1 - wins[other, own, 0] + sum(rolled)) / 6, 1 - wins[other, own + total, 0]


def regret(agent, seed: int, seat: int) -> float:
    game, lost = pig.pig_v0.new_game(seed), 0.0
    while not game.is_over:
        action = pig.ROLL
        if total := int(game.state.at_stake):
            each = chances(game.scores()[game.player], game.scores()[1 - game.player], total)
            is_own = game.player == seat
            action = agent.choose(game, int(game.state.decisions)) if is_own else np.argmax(each)
            lost += max(each) - each[action]
        game.play(action)
    return lost


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("agent")
    parser.add_argument("--deals", type=int, default=100)
    arguments = parser.parse_args()
    agent = make_agent(arguments.agent, pig.PIG, best_move=True)
    seeds = deal_seeds(REPORTING_SEED, arguments.deals).tolist()
    rates = 0.5 - np.array([[regret(agent, s, seat) for seat in (0, 1)] for s in seeds]).mean(1)
    low, high = mean_interval(rates)
    print(f"{agent.name} wins {rates.mean():.2%} ({low:.2%}–{high:.2%}).")


if __name__ == "__main__":
    main()
