"""Helpers that play games."""

import contextlib
import random
import signal
import subprocess
import sys
import threading

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.core.checks import first_use
from meeplezoo.core.game import Game

PATIENCE = 300


def positions(setup, seed, agent="greedy"):
    """Each position of one game, half of whose moves are random. The last is over."""
    chance, player = random.Random(seed), make_agent(agent, setup.rules)
    game = Game.new(setup, seed)
    while not game.is_over:
        yield game.clone()
        at_random = chance.random() < 0.5
        game.play(chance.choice(game.legal_actions()) if at_random else player.choose(game, seed))
    yield game


def legal(game):
    return {game.describe(action) for action in game.legal_actions()}


def play(game, *moves):
    for move in moves:
        game.play(move)
    return game


def sample(masks, chance):
    return (chance.random(np.shape(masks)) * masks).argmax(axis=-1)


def python(*words, **how):
    how = {"capture_output": True, "text": True, "timeout": PATIENCE} | how
    return subprocess.run([sys.executable, *map(str, words)], **how)


@contextlib.contextmanager
def child(*words, **how):
    """Python, killed at the time limit. It hears Ctrl-C even if the tests were started with &."""
    with subprocess.Popen(
        [sys.executable, *map(str, words)],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        text=True,
        **how,
    ) as process:
        timer = threading.Timer(PATIENCE, process.kill)
        timer.start()
        try:
            yield process
        finally:
            timer.cancel()
            process.kill()


def as_if_checked(rules):
    """For a game that is careless on purpose, as one might be too rarely for a check to see it."""
    first_use._being_checked.add(rules)
