"""How often the interval of `rate` covers an agent's rating against the whole ladder.

python benchmarks/scale.py                   simulated agents on each ladder of scale 1
python benchmarks/scale.py --real istanbul pretrained:plain mcts:10 --players 3

A real agent first plays many deals against each rung. A trial draws its deals from those.
"""

import argparse
import json

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.core.options import with_seats
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate.elo import expected_share
from meeplezoo.evaluate.matches import deals_for, play_match
from meeplezoo.evaluate.rating import _PROBE, _ROUNDS
from meeplezoo.evaluate.results import LOSS, WIN, Match
from meeplezoo.evaluate.scale import placement, uncertainty
from meeplezoo.evaluate.scale.ladders import SCALE_FILE

LADDERS = json.loads(SCALE_FILE.read_text())["ladders"]
BEYOND_THE_LADDER, POOL, GLANCE = 200, 600, 40


def simulated_pool(ladder, seats, misfit, chance):
    """Of any strength. Against each rung it is better or worse, with the spread `misfit`."""
    ends = min(ladder.values()) - BEYOND_THE_LADDER, max(ladder.values()) + BEYOND_THE_LADDER
    elo = chance.uniform(*ends)
    leads = {rung: elo - own + chance.normal(0, misfit) for rung, own in ladder.items()}
    return {
        rung: np.where(chance.random((POOL, seats)) < expected_share(lead, seats), WIN, LOSS)
        for rung, lead in leads.items()
    }


def real_pool(setup, name, ladder):
    """A rung against which it wins all or none of some games gets no more than those."""
    agent, pool = make_agent(name, setup.rules, True), {}
    for rung in ladder:
        players = setup, agent, make_agent(rung, setup.rules, True)
        match = play_match(*players, GLANCE, 1)
        pool[rung] = (play_match(*players, POOL, 2) if 0 < match.win_rate < 1 else match).outcomes
    return pool


def as_match(rung, outcomes):
    return Match("agent", rung, *[outcomes] * 6)  # Only the first array is read.


def trial(pool, ladder, games, chance):
    """Whether the interval covers, its width, and whether one number is said not to do."""
    seats = next(iter(pool.values())).shape[1]

    def play(rung, deals, dealt):
        return as_match(rung, chance.choice(pool[rung], deals))

    whole = [as_match(rung, np.resize(own, (POOL, seats))) for rung, own in pool.items()]
    if games:
        matches = list(placement.within_budget(play, ladder, seats, games // seats))
    else:
        rounds = [deals_for(count, seats) for count in _ROUNDS]
        matches = list(placement.in_fixed_rounds(play, ladder, "greedy", rounds))
    elo = placement.fit_to_ladder(matches, ladder)
    matches += [] if games else placement.probes(play, ladder, elo, deals_for(_PROBE, seats), 0)
    results = placement.by_rung(matches, ladder)
    low, high = uncertainty.interval_on_ladder(results, ladder, elo)
    is_doubted = uncertainty.disagreement(results, ladder) is not None
    return low <= placement.fit_to_ladder(whole, ladder) <= high, high - low, is_doubted


def summary(pools, ladder, games):
    chance = np.random.default_rng(0)
    covered, widths, doubted = zip(*(trial(p, ladder, games, chance) for p in pools), strict=True)
    return float(np.mean(covered)), float(np.median(widths)), float(np.mean(doubted))


def simulate(ladder, seats, games, misfit, trials):
    chance = np.random.default_rng(1)
    pools = (simulated_pool(ladder, seats, misfit, chance) for _ in range(trials))
    return summary(pools, ladder, games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40, help="of the short rating")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--misfit", type=float, default=50, help="in Elo")
    parser.add_argument("--real", nargs="+", metavar="NAME", help="a game, and then agents")
    parser.add_argument("--players", type=int, default=2)
    arguments = parser.parse_args()
    line = "{}, {} games: covers {:.0%}, median width {:.0f} Elo, doubts one number in {:.0%}"
    if arguments.real:
        rules, seats = find_game(arguments.real[0]), arguments.players
        setup, ladder = rules.setup(**with_seats(rules, {}, seats)), LADDERS[rules.name][str(seats)]
        for name in arguments.real[1:]:
            pools = [real_pool(setup, name, ladder)] * arguments.trials
            for games in (None, arguments.games):
                print(line.format(name, games or "all", *summary(pools, ladder, games)), flush=True)
        return
    for game, ladders in LADDERS.items():
        for seats, ladder in ladders.items():
            for games in (None, arguments.games):
                figures = simulate(ladder, int(seats), games, arguments.misfit, arguments.trials)
                print(line.format(f"{game} for {seats}", games or "all", *figures), flush=True)


if __name__ == "__main__":
    main()
