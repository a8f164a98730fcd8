"""Fits each game's `win_chance` to master's values in self-play, and checks the one in use.

python benchmarks/win_chances.py [--seed 2026]
"""

import argparse

import numpy as np
from scipy import optimize, special

from meeplezoo.agents import make_agent
from meeplezoo.core.batch import Batch
from meeplezoo.core.registry import find_game
from meeplezoo.envs.basilica.bots import win_chance as basilica
from meeplezoo.envs.istanbul.bots import win_chance as istanbul

TABLES = [
    ("basilica", {}, basilica),
    *(("istanbul", {"num_players": n}, istanbul) for n in range(2, 6)),
]
GAMES, SAMPLED, SLIPS = 1000, 0.1, 0.01


def samples(game: str, options: dict, seed: int) -> tuple[list, np.ndarray]:
    """Positions with their values, and whether the deciding seat went on to win."""
    batch = Batch(find_game(game).setup(**options), GAMES, seed, restart=False, threads=1)
    agent, random, seen, whose = (
        make_agent("master+search:2", game),
        np.random.default_rng(seed),
        [],
        [],
    )
    while len(games := np.flatnonzero(~batch.is_over)):
        values, _ = agent.action_values(
            batch, games, random.integers(0, 2**63, len(games), np.uint64)
        )
        for row in np.flatnonzero(random.random(len(games)) < SAMPLED):
            seen.append((batch.game(games[row]).state, float(values[row].max())))
            whose.append((games[row], batch.player[games[row]]))
        slips = random.random(len(games)) < SLIPS  # People's games are more lopsided than master's.
        batch.play(np.where(slips, batch.random_actions()[games], values.argmax(1)), games)
    return seen, batch.returns().clip(0)[tuple(np.transpose(whose))]


def fitted(terms: np.ndarray, won: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = terms @ weights
        return np.sum(np.logaddexp(0, logits) - won * logits), (special.expit(logits) - won) @ terms

    return optimize.minimize(loss, np.zeros(terms.shape[1]), jac=True).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    for game, options, module in TABLES:
        seen, won = samples(game, options, seed)
        weights = fitted(np.array([module.terms(*sample) for sample in seen]), won)
        chances = np.array([module.win_chance(*sample) for sample in seen])
        tenths = np.minimum(10 * chances, 9).astype(int)
        error = np.abs(np.bincount(tenths, chances - won)).sum() / len(won)
        brier = np.mean((chances - won) ** 2)
        print(game, options, f"weights {tuple(weights.round(2).tolist())}", end=" ")
        print(f"in use: off by {error:.1%}, Brier {brier:.3f} beside {won.var():.3f}", flush=True)


if __name__ == "__main__":
    main()
