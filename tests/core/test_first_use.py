"""A mistake in a user's game is an error for someone who never runs `check`."""

import dataclasses
import types

import numpy as np
import pytest

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0
from meeplezoo.cli.main import main
from meeplezoo.core.authoring.running import running
from meeplezoo.core.checks import first_use
from meeplezoo.core.errors import GameError
from meeplezoo.core.records import Record
from meeplezoo.evaluate import evaluate
from meeplezoo.train import train
from tests.testing.broken import BROKEN, RARE_SEED, SHOW, SWAP

broken_v0 = mz.GameModule(BROKEN)
WRONG = {"mistake": "writes_past_the_observation"}


@pytest.mark.parametrize(
    "use",
    [
        lambda: broken_v0.env(**WRONG),
        lambda: broken_v0.batch(4, **WRONG),
        lambda: broken_v0.new_game(**WRONG),
        lambda: broken_v0.from_position(broken_v0.new_game().position() | {"mistake": 2}),
        lambda: evaluate(BROKEN, "random", "random", **WRONG),
        lambda: train(BROKEN, "run", options=WRONG, steps=100),
    ],
    ids=["env", "batch", "new_game", "from_position", "evaluate", "train"],
)
def test_every_way_in_from_python_names_the_function(use, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(GameError, match=r"^observe reads or writes out of bounds"):
        use()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "command", ["play broken --text", "evaluate broken random", "dataset broken random --out set"]
)
def test_so_does_every_command(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*command.split(), "--option", "mistake=no_winner"]) == 2
    assert capsys.readouterr().err.startswith("meeplezoo: play ends the game with the wrong status")
    assert not list(tmp_path.iterdir())


RARE = {
    "writes_past_the_state": "swap reads or writes out of bounds",
    "writes_past_the_observation": "observe reads or writes out of bounds",
    "counts_too_far": "play leaves the state's field spare outside its range of 0 to 1",
    "stores_too_much": "swap stores a number in a field that holds only -128 to 127",
    "no_legal_action": "play leaves a running game with no legal action",
    "no_winner": "play ends the game with the wrong status or winners",
}


@pytest.mark.parametrize("mistake", RARE)
def test_a_mistake_too_rare_for_any_sample_is_an_error_where_it_happens(mistake):
    game = broken_v0.new_game(RARE_SEED, mistake=mistake, rarely=1)
    batch = broken_v0.batch(512, 0, threads=2, mistake=mistake, rarely=1)
    batch.set_game(400, game)

    def play_through(step):
        for action in (SWAP, SWAP, SWAP, SHOW):
            step(action)

    for step in (
        lambda action: (game.play(action), game.observe(0)),
        lambda action: batch.step(np.full(512, action)),
    ):
        with pytest.raises(GameError, match=f"^the game's {RARE[mistake]}"):
            play_through(step)


def test_nothing_is_written_that_cannot_be_read(tmp_path):
    game = broken_v0.new_game(0)
    game.state.swaps = 100
    with pytest.raises(GameError, match=r"read_position refuses .*swaps must be"):
        Record(game, [], ["a", "b"]).save(tmp_path / "game.json")
    assert not list(tmp_path.iterdir())


def test_the_same_code_is_checked_once_and_other_declarations_anew(tmp_path, monkeypatch):
    checks = []
    monkeypatch.setenv("MEEPLEZOO_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(first_use, "_check", lambda setup, options: checks.append(options))
    for changes, count in (({}, 1), ({}, 1), ({"public": ()}, 2), ({"as_text": None}, 3)):
        dataclasses.replace(BROKEN, **changes).setup()
        assert len(checks) == count


def test_our_own_kernels_run_bare_even_under_a_house_rule():
    usual = basilica_v0.rules
    house = dataclasses.replace(usual, start=lambda state: None)
    for name in ("start", "play", "list_legal", "observe", "redraw", "potential"):
        assert getattr(running(usual), name) is getattr(usual, name)
        assert (getattr(running(house), name) is getattr(usual, name)) == (name != "start")


NOTEBOOK = """
FIRST = np.array([5])
TAKEN = 1

@mz.kernel
def start(state):
    state.pile = FIRST[0]
    mz.allow(state, 0)

@mz.kernel
def play(state, action):
    state.pile = max(state.pile - TAKEN, 0)
    if state.pile == 0:
        mz.end_game(state, mz.FINISHED, 1)

@mz.kernel
def observe(state, seat, out):
    out[0] = state.pile

PILE = mz.Field("pile", high=9)
game = mz.GameModule(
    mz.Rules("pile_v0", [PILE], ["take"], [PILE], start=start, play=play, observe=observe)
)
"""


def test_new_games_follow_a_changed_constant_and_old_ones_keep_their_rules():
    notebook = types.ModuleType(__name__)
    notebook.np, notebook.mz = np, mz
    exec(NOTEBOOK, vars(notebook))
    old = notebook.game.batch(1, 0)  # Its `play` is not compiled yet.
    notebook.FIRST[0] = 9
    assert notebook.game.new_game().state.pile == 9
    notebook.TAKEN = 2
    new = notebook.game.new_game()
    new.play(0)
    old.play([0])
    assert (old.read("pile")[0], new.state.pile) == (4, 7)
