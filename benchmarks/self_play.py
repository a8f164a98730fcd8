"""What games look like when one agent holds every seat.

python benchmarks/self_play.py random greedy pretrained
"""

import sys
from collections.abc import Iterator

import numpy as np
from stock_ppo import REPORTING_SEED

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.agents.seating import Seating
from meeplezoo.core.batch import Batch
from meeplezoo.evaluate.intervals import mean_interval
from meeplezoo.evaluate.matches import deal_seeds

GAMES = 1000


def moments(batch: Batch, agent: str) -> Iterator[None]:
    """Plays the batch to its end, and pauses after each decision."""
    batch.deal(seeds=deal_seeds(REPORTING_SEED, GAMES))
    seating = Seating(batch, {0: make_agent(agent, batch.rules, best_move=True)})
    seating.sit(np.arange(GAMES), np.zeros((GAMES, batch.num_players), np.int64))
    while seating.play_round():
        yield


def last_row(agent: str) -> str:
    batch, reached = basilica_v0.batch(GAMES, restart=False), np.zeros(GAMES, np.bool_)
    for _ in moments(batch, agent):
        seen = batch.layout.split(batch.observe()[0])
        reached |= seen["vaults"][:, :, -1].any(axis=(1, 2)) | seen["scaffolds"][:, -1].any(axis=1)
    return f"{reached.mean():.1%} of games reach row 12"


def pace(agent: str, players: int) -> str:
    batch = istanbul_v1.batch(GAMES, restart=False, num_players=players)
    list(moments(batch, agent))
    rounds = batch.read("round_number")
    low, high = mean_interval(rounds)
    each_turn = batch.read("decisions").sum() / rounds.sum() / players
    return f"{rounds.mean():.1f} rounds ({low:.1f} to {high:.1f}), {each_turn:.1f} decisions a turn"


if __name__ == "__main__":
    for name in sys.argv[1:]:
        print(f"{name}, Basilica: {last_row(name)}")
        for count in (2, 5):
            print(f"{name}, Istanbul for {count}: {pace(name, count)}", flush=True)
