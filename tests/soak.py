"""Many games of random and greedy play, with every invariant checked after every decision.

NUMBA_BOUNDSCHECK=1 python -m tests.soak istanbul 1000000
"""

import functools
import itertools
import sys
from collections import Counter

import numpy as np

from meeplezoo.core.batch import Batch
from meeplezoo.core.compiling import entry
from meeplezoo.core.jit.game_kernels import transitions_of
from meeplezoo.core.memory import as_record, copy_into, spare_record
from meeplezoo.core.registry import find_game
from meeplezoo.core.state import FINISHED, RUNNING, count_legal, is_legal, random_legal
from meeplezoo.core.streams import derive
from tests.invariants import INVARIANTS

NO_LEGAL_ACTION, ILLEGAL_CHOICE = 100, 101
RANDOM_IN_EIGHT = {"random": 8, "greedy": 0, "mixed": 2}


@functools.cache
def _player(rules):
    dtype, decide = rules.state, transitions_of(rules).decide
    greedy, broken = rules.policies["greedy"], INVARIANTS[rules.name]

    @entry
    def play_checked(states, random_in_eight, ever_legal):
        for game in range(len(states)):
            state = as_record(states[game], dtype)
            trial = spare_record(state)
            while state.status == RUNNING:
                if count_legal(state) == 0:
                    return game, NO_LEGAL_ACTION
                for word in range(len(state.legal)):
                    ever_legal[word] |= state.legal[word]
                noise = derive(state.seed, 1000 + state.decisions)
                action = random_legal(state, noise)
                if noise & np.uint64(7) >= random_in_eight:
                    copy_into(trial, state)
                    trial.dice.counter = noise
                    action = greedy(trial)
                if not is_legal(state, action):
                    return game, ILLEGAL_CHOICE
                decide(state, action)
                if broken(state):
                    return game, broken(state)
        return 0, 0

    return play_checked


def soak(setup, games, style, seed=0):
    """The batch when it is over, and the actions that were ever legal."""
    batch = Batch(setup, games, seed, restart=False, threads=1)
    ever_legal = np.zeros_like(batch.read("legal")[0])
    game, fault = _player(setup.rules)(batch.states, RANDOM_IN_EIGHT[style], ever_legal)
    assert fault == 0, f"invariant {fault} broke in {batch.game(game).position()}"
    seen = batch.observe(players=0)[0]
    assert ((batch.layout.low <= seen) & (seen <= batch.layout.high)).all()
    flags = np.unpackbits(ever_legal.view(np.uint8), bitorder="little")
    return batch, {setup.rules.actions[action] for action in np.flatnonzero(flags)}


def main(game, games):
    rules, tables = find_game(game), [{}]
    if "layout" in rules.option_names:
        layouts = ("short", "long", "ordered", "random")
        tables = [{"num_players": n, "layout": layout} for n in range(2, 6) for layout in layouts]
    parts = list(itertools.product(RANDOM_IN_EIGHT, tables))
    never_legal, tally = set(rules.actions), Counter()
    for seed, (style, options) in enumerate(parts):
        batch, offered = soak(rules.setup(**options), -(-int(games) // len(parts)), style, seed)
        never_legal -= offered
        tally[f"{style} games"] += len(batch)
        tally[f"{style} games finished"] += int((batch.read("status") == FINISHED).sum())
        tally["decisions"] += int(batch.read("decisions").sum())
    print(dict(tally), "never legal:", sorted(never_legal))


if __name__ == "__main__":
    main(*sys.argv[1:])
