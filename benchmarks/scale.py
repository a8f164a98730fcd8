"""Rates the rungs of a ladder against their neighbours. Its output is an entry of a scale's file.

python benchmarks/scale.py istanbul --players 2 random greedy+noise:0.5 greedy
"""

import argparse
import itertools
import json

from stock_ppo import REPORTING_SEED

from meeplezoo.evaluate import evaluate
from meeplezoo.evaluate.ratings import fit_ratings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("rungs", nargs="+", help="weakest first, with greedy among them")
    parser.add_argument("--players", type=int)
    parser.add_argument("--games", type=int, default=1000)
    arguments = parser.parse_intermixed_args()
    rungs, seats = arguments.rungs, arguments.players
    settings = {"games": arguments.games, "seed": REPORTING_SEED, "threads": 1}
    settings |= {"num_players": seats} if seats else {}
    pairs = [(upper, lower) for lower, upper in itertools.pairwise(range(len(rungs)))]
    pairs += [pair[::-1] for pair in pairs if seats and seats > 2]
    matches = [
        (a, b, evaluate(arguments.game, rungs[a], rungs[b], **settings).results[0])
        for a, b in pairs
    ]
    print(", ".join(f"{match.win_rate:.1%}" for *_, match in matches[: len(rungs) - 1]))
    elos, _ = fit_ratings(matches, len(rungs), rungs.index("greedy"))
    print(json.dumps({rung: round(elo) for rung, elo in zip(rungs, elos, strict=True)}))


if __name__ == "__main__":
    main()
