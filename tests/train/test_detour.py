"""A quick reward hides a better plan of several steps."""

import numpy as np
import pytest

from meeplezoo import authoring as mz
from meeplezoo.agents import make_agent
from meeplezoo.train import train
from meeplezoo.train.algorithms.lookahead.detour import Detour, without

PICK, PLANT, REST = range(3)
TURNS, TREES_FOR_A_HARVEST, HARVEST = 12, 8, 30
TURN, TREES = mz.Field("turn", high=2 * TURNS), mz.Field("trees", (2,), high=TURNS)
BRIEF = {"algorithm": "lookahead", "threads": 1, "checkpoints": 1, "evaluation_games": 0}


@mz.kernel
def start(state):
    mz.allow_each(state, 0, 0b111)


@mz.kernel
def play(state, action):
    seat = state.player
    if action == PICK:
        state.scores[seat] += 1
    elif action == PLANT:
        state.trees[seat] += 1
        state.scores[seat] += HARVEST * (state.trees[seat] == TREES_FOR_A_HARVEST)
    state.turn += 1
    mz.pass_turn(state)
    if state.turn == 2 * TURNS:
        first, second = state.scores[0], state.scores[1]
        mz.end_game(state, mz.FINISHED, (first >= second) + 2 * (second >= first))


@mz.kernel
def observe(state, seat, out):
    out[0], out[1], out[2] = state.turn, state.trees[seat], state.trees[1 - seat]
    out[3], out[4] = state.scores[seat], state.scores[1 - seat]


ORCHARD = mz.Rules(
    name="orchard_v0",
    state=[TURN, TREES],
    actions=("pick", "plant", "rest"),
    observation=[TURN, TREES, mz.Field("scores", (2,), high=HARVEST + TURNS)],
    start=start,
    play=play,
    observe=observe,
)


def scores_after_training(folder, **settings):
    run = train(ORCHARD, folder, steps=400_000, games=128, rollout=16, **BRIEF, **settings)
    agent, game = make_agent(f"{run.folder}+search:1", ORCHARD), mz.GameModule(ORCHARD).new_game(0)
    while not game.is_over:
        game.play(agent.choose(game, 0))
    return game.scores()


@pytest.mark.learns
def test_by_default_it_finds_the_plan_that_it_misses_without_a_detour(tmp_path):
    assert min(scores_after_training(tmp_path / "default")) >= HARVEST
    assert max(scores_after_training(tmp_path / "direct", detour=0)) <= TURNS


def forbidden_over_a_run(before, on_trial):
    detour = Detour(len(before), 0.3)
    detour.count(np.array(before), 0.01)
    detour.count(np.array(on_trial), 0.07)
    detour.count(np.full(len(before), 99), 0.2)
    return [detour.forbidden(progress) for progress in (0.04, 0.06, 0.3, 0.36)]


def test_a_ban_needs_a_favourite_and_lasts_only_if_something_else_scores():
    assert forbidden_over_a_run([1, 8, 1, 0], [0, 0, 0, 1]) == [None, 1, 1, None]
    assert forbidden_over_a_run([1, 8, 1, 0], [0, 5, 0, 0]) == [None, 1, None, None]
    assert forbidden_over_a_run([3, 2, 3, 2], [1, 1, 1, 1]) == [None] * 4
    assert forbidden_over_a_run([0, 0, 0, 0], [0, 0, 0, 0]) == [None] * 4


def test_the_only_legal_action_is_never_forbidden():
    values = np.array([[1, 2], [-np.inf, 2]], np.float32)
    assert without(values, 1).tolist() == [[1, -np.inf], [-np.inf, 2]]


def test_a_refinement_takes_no_detour(tmp_path):
    tiny = BRIEF | {"steps": 64, "games": 8, "rollout": 8}
    first = train(ORCHARD, tmp_path / "first", **tiny)
    refined = train(ORCHARD, tmp_path / "refined", start_from=first, **tiny)
    assert (first.settings.detour, refined.settings.detour) == (0.3, 0)
