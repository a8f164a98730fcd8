"""How often the interval of `rate --games N` covers the full rating.

python benchmarks/scale.py                   simulated games on each ladder of scale 1
python benchmarks/scale.py --real istanbul greedy+noise:0.3 expert --players 2
"""

import argparse
import json

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.evaluate import rate
from meeplezoo.evaluate.elo import expected_share
from meeplezoo.evaluate.matches import deals_for, play_match
from meeplezoo.evaluate.rating import _ROUNDS
from meeplezoo.evaluate.results import LOSS, WIN, Match
from meeplezoo.evaluate.scale.ladders import SCALE_FILE
from meeplezoo.evaluate.scale.placement import (
    fit_to_few_games,
    fit_to_ladder,
    in_fixed_rounds,
    within_budget,
)

LADDERS = json.loads(SCALE_FILE.read_text())["ladders"]
BEYOND_THE_LADDER = 200


def simulated_player(ladder, seats, misfit, chance):
    """Of any strength. Against each rung it is better or worse, with the spread `misfit`."""
    ends = min(ladder.values()) - BEYOND_THE_LADDER, max(ladder.values()) + BEYOND_THE_LADDER
    elo = chance.uniform(*ends)
    leads = {rung: elo - own + chance.normal(0, misfit) for rung, own in ladder.items()}

    def play(rung, deals, dealt):
        won = chance.random((deals, seats)) < expected_share(leads[rung], seats)
        outcomes = np.where(won, WIN, LOSS)
        return Match("agent", rung, *[outcomes] * 6)  # Only the first array is read.

    return play


def simulate(ladder, seats, games, misfit, trials):
    """The share of intervals that cover the full rating, and their median width."""
    chance, found = np.random.default_rng(0), []
    rounds = [deals_for(count, seats) for count in _ROUNDS]
    for _ in range(trials):
        play = simulated_player(ladder, seats, misfit, chance)
        full = fit_to_ladder(list(in_fixed_rounds(play, ladder, "greedy", rounds)), ladder)[0]
        found.append(short_rating(play, ladder, seats, games, full))
    return summary(found)


def play_for_real(game, name, seats, games, trials):
    """The same, where each trial has other deals."""
    full = rate(game, name, num_players=seats)
    setup, agent = full.setup, make_agent(name, game, True)
    ladder, found = LADDERS[setup.rules.name][str(seats)], []
    rungs = {rung: make_agent(rung, game, True) for rung in ladder}
    for seed in range(trials):

        def play(rung, deals, dealt, seed=seed):
            return play_match(setup, agent, rungs[rung], deals * seats, seed, first_deal=dealt)

        found.append(short_rating(play, ladder, seats, games, full.elo))
    return summary(found)


def short_rating(play, ladder, seats, games, full):
    matches = list(within_budget(play, ladder, seats, games // seats))
    _, low, high = fit_to_few_games(matches, ladder)
    return low <= full <= high, high - low


def summary(found):
    covered, widths = zip(*found, strict=True)
    return float(np.mean(covered)), float(np.median(widths))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--misfit", type=float, default=50, help="in Elo")
    parser.add_argument("--real", nargs="+", metavar="NAME", help="a game, and then agents")
    parser.add_argument("--players", type=int, default=2)
    arguments = parser.parse_args()
    games, trials = arguments.games, arguments.trials
    line = "{}: covers {:.1%}, median width {:.0f} Elo"
    if arguments.real:
        game, *agents = arguments.real
        for name in agents:
            print(line.format(name, *play_for_real(game, name, arguments.players, games, trials)))
        return
    for game, ladders in LADDERS.items():
        for seats, ladder in ladders.items():
            figures = simulate(ladder, int(seats), games, arguments.misfit, trials)
            print(line.format(f"{game} for {seats}", *figures), flush=True)


if __name__ == "__main__":
    main()
