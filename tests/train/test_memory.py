"""A network that carries a state from one of its seat's decisions to the next."""

import numpy as np
import onnxruntime
import pytest
import torch

from meeplezoo import authoring as mz
from meeplezoo.agents import make_agent
from meeplezoo.core.errors import InputError
from meeplezoo.evaluate import evaluate
from meeplezoo.models import Network, load_checkpoint, register_network
from meeplezoo.models.export import export_onnx, export_sb3
from meeplezoo.train import train
from tests.train.test_runs import Interrupt
from tests.train.test_studies import same_weights

SIGNS, ROUNDS = 4, 3
TURN, SIGN = mz.Field("turn", high=2 * ROUNDS), mz.Field("sign", (SIGNS,))


@mz.kernel
def start(state):
    for seat in range(2):
        state.signs[seat] = mz.below(state.dice, SIGNS)
    mz.allow(state, 0)


@mz.kernel
def play(state, action):
    """Each seat sees a sign in the first round, when it has no choice, and names it in the last."""
    if state.turn >= 2 * (ROUNDS - 1):
        state.right[state.player] = action == state.signs[state.player]
    state.turn += 1
    mz.pass_turn(state)
    mz.allow_each(state, 0, 1 if state.turn < 2 else (1 << SIGNS) - 1)
    if state.turn == 2 * ROUNDS:
        first, second = state.right[0], state.right[1]
        mz.end_game(state, mz.FINISHED, (first >= second) + 2 * (second >= first))


@mz.kernel
def observe(state, seat, out):
    out[0] = state.turn
    if state.turn < 2:
        out[1 + state.signs[seat]] = 1


@mz.kernel
def redraw(state, seat):
    for other in range(2):
        state.right[other] = 0
        if other != seat or state.turn >= 2:
            state.signs[other] = mz.below(state.dice, SIGNS)


RECALL = mz.Rules(
    name="recall_v0",
    state=[TURN, mz.Field("signs", (2,), high=SIGNS - 1), mz.Field("right", (2,))],
    actions=[f"sign {number}" for number in range(SIGNS)],
    observation=[TURN, SIGN],
    start=start,
    play=play,
    observe=observe,
    redraw=redraw,
)
mz.register_game(RECALL)


class Remembering(Network):
    memory_size = 16

    def __init__(self, rules):
        super().__init__(rules)
        self.cell = torch.nn.GRUCell(self.layout.size, self.memory_size)
        self.heads = torch.nn.Linear(self.memory_size, 1 + SIGNS)

    def forward(self, observations, masks, memory):
        memory = self.cell(observations.float(), memory)
        heads = self.heads(memory)
        return heads[:, 1:], heads[:, 0], {"memory": memory}


register_network("remembering", Remembering)
BRIEF = {"threads": 1, "evaluation_games": 0, "progress_bar": False, "rollout": 8}
BRIEF |= {"network": "remembering", "games": 64, "minibatch": 128, "learning_rate": 0.03}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(RECALL, tmp_path_factory.mktemp("run"), steps=40_000, checkpoints=1, **BRIEF)


@pytest.mark.learns
def test_it_wins_a_game_that_takes_remembering_in_matches_and_move_by_move(run):
    # Who always remembers wins 75%, and never loses. Without a memory it is 19% either way.
    for agent in (run.folder, f"{run.folder}+noise:0"):
        result = evaluate(RECALL, agent, "random", games=400).to_json()["results"][0]
        assert (result["wins"] > 270, result["losses"]) == (True, 0)
    agent = make_agent(run, RECALL, best_move=True)
    for seed in range(8):
        game = mz.GameModule(RECALL).new_game(seed)
        while not game.is_over:
            agent.analyse(game)  # Which must not disturb what it remembers.
            game.play(agent.choose(game, new=game.state.turn < 2))
        assert game.state.right.tolist() == [1, 1]


def test_a_resume_keeps_the_memory_of_the_learner_and_of_the_league(tmp_path):
    settings = BRIEF | {"steps": 4096, "checkpoints": 4, "league": 0.7, "opponents": []}
    whole = train(RECALL, tmp_path / "whole", **settings)
    assert not train(RECALL, tmp_path / "cut", callback=Interrupt(3), **settings).finished
    assert same_weights(train(RECALL, tmp_path / "cut", resume=True), whole)


def test_onnx_takes_the_memory_and_gives_the_next(run, tmp_path):
    checkpoint = load_checkpoint(run)
    export_onnx(checkpoint, tmp_path / "agent.onnx")
    observations, masks = mz.GameModule(RECALL).batch(5, 0).observe()
    memory = np.full((5, 16), 0.5, np.float32)
    inputs = {"observation": observations, "action_mask": masks, "memory": memory}
    (after,) = onnxruntime.InferenceSession(tmp_path / "agent.onnx").run(["next_memory"], inputs)
    heads = checkpoint.network(*map(torch.from_numpy, inputs.values()))[2]
    np.testing.assert_allclose(after, heads["memory"].detach(), atol=1e-5)


def test_what_would_lose_the_memory_refuses_the_network(run, tmp_path):
    for use in (
        lambda: make_agent(f"{run.folder}+search:4", RECALL),
        lambda: export_sb3(load_checkpoint(run), tmp_path / "agent.zip"),
        lambda: run.model.predict(np.zeros(5, np.int8)),
        lambda: train(RECALL, tmp_path, algorithm="alphazero", **BRIEF),
        lambda: train(RECALL, tmp_path, algorithm="lookahead", **BRIEF),
    ):
        with pytest.raises(InputError, match="cannot carry a network's memory"):
            use()
