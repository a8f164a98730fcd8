"""A game is learned whichever way its scores point."""

import numpy as np
import pytest

from meeplezoo import authoring as mz
from meeplezoo.evaluate import evaluate
from meeplezoo.train import train
from meeplezoo.wrappers import shaped

WINNERS, ROUNDS = ("highest", "lowest", "by lot"), 6
SCORES = mz.Field("scores", (2,), high=4 * ROUNDS)
TURN = mz.Field("turn", high=2 * ROUNDS)


def configure(state, winner="lowest"):
    state.rule = WINNERS.index(winner)
    return {"winner": winner}


@mz.kernel
def start(state):
    mz.allow_each(state, 0, 0b111)


@mz.kernel
def play(state, action):
    state.scores[state.player] += action + mz.below(state.dice, 3)
    state.turn += 1
    mz.pass_turn(state)
    if state.turn == 2 * ROUNDS:
        lead = state.scores[0] - state.scores[1]
        ahead = (lead, -lead, 2 * mz.below(state.dice, 2) - 1)[state.rule]
        mz.end_game(state, mz.FINISHED, (ahead >= 0) + 2 * (ahead <= 0))


@mz.kernel
def observe(state, seat, out):
    out[0], out[1], out[2] = state.scores[seat], state.scores[1 - seat], state.turn


GOLF = mz.Rules(
    name="golf_v0",
    state=[SCORES, TURN, mz.Field("rule", high=2)],
    actions=("0 strokes", "1 stroke", "2 strokes"),
    observation=[SCORES, TURN],
    public=["rule"],
    configure=configure,
    start=start,
    play=play,
    observe=observe,
)


@pytest.mark.parametrize(("winner", "sign"), [("highest", 1), ("lowest", -1), ("by lot", 0)])
def test_shaping_and_leads_favour_the_scores_that_win(winner, sign):
    batch = shaped(mz.GameModule(GOLF).batch(8, 0, winner=winner))
    rewards = batch.step(np.full(8, 2)).rewards
    assert (np.sign(rewards) == [sign, -sign]).all()
    assert (batch.leads()[:, 0] == sign * batch.read("scores")[:, 0]).all()


@pytest.mark.learns
@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "lookahead", "steps": 20_000},
        {"algorithm": "ppo", "steps": 8_000, "shaping": 10, "shaping_fade": 1},
        {"algorithm": "alphazero", "steps": 8_000, "margin": 1, "simulations": 4},
    ],
    ids=lambda settings: settings["algorithm"],
)
def test_where_the_lowest_score_wins_an_agent_learns_to_win(tmp_path, settings):
    brief = {"games": 32, "minibatch": 64, "threads": 1, "checkpoints": 1, "evaluation_games": 0}
    run = train(GOLF, tmp_path, progress_bar=False, **brief | settings)
    assert evaluate(GOLF, run, "random", games=200).results[0].win_rate > 0.85
