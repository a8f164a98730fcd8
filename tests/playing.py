"""Helpers that play games."""

import random
import subprocess
import sys

import numpy as np

from meeplezoo.agents import make_agent
from meeplezoo.core.game import Game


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
    return subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True, **how)
