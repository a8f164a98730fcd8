"""`play --text`, and `play` and `replay` for a game with no drawing."""

import dataclasses
import io
import re

import pytest
from liars_dice import LIARS_DICE
from pig import PIG

from meeplezoo import basilica_v0
from meeplezoo.cli.main import main
from meeplezoo.core.game import Game
from meeplezoo.core.history import Move
from meeplezoo.core.records import Record
from meeplezoo.view.session import Session
from meeplezoo.view.text_play import TextPlay
from tests.view.test_server import Peeker


@pytest.fixture
def typed(monkeypatch, capsys):
    def run(command, *lines):
        keys = "\n".join(lines).encode("utf-8", "surrogateescape")
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(keys), "utf-8"))
        if isinstance(command, Session):
            TextPlay(command).run()
        else:
            assert main(["play", *command.split(), "--seed", "1"]) == 0
        return capsys.readouterr().out

    return run


BASILICA = "basilica --text --against greedy --hint greedy"


def test_a_move_is_its_text_in_any_case_or_its_number_and_undo_takes_it_back(typed):
    by_number = typed(BASILICA, "2", "180", "undo", "undo", "undo")
    by_text = typed(BASILICA, "  Vault  1 C1\r", "BUILDER", "Undo", "undo", "undo", "quit", "2")
    for out in (by_number, by_text):
        first, second = re.findall(r"^You: (.*)", out, re.M)
        assert (first.endswith("from slot 1 on c1"), second) == (True, "Put a builder on c1")
        assert out.count(basilica_v0.new_game(1).text(0)) == 2
        assert "there is no move to undo" in out


def test_an_actions_name_cannot_steer_the_terminal(typed, monkeypatch):
    monkeypatch.setattr(Game, "describe", lambda game, action: f"\x1b[31m{action}")
    out = typed(Session(PIG, ["random"], "random", seed=1), "moves", "hint", "0", "1")
    assert "Hint: ?[31m" in out
    assert "\x1b" not in out
    assert str(Move(0, 0, "\x1b[31mroll", (), None)) == "seat 0: ?[31mroll"


def test_what_is_no_move_is_explained_and_changes_nothing(typed):
    lines = ("", "bulder", "builder", "999", "9" * 5000, "\udcff\x1b[2J", "save a.json", "help")
    out = typed(BASILICA, *lines, "rules", "moves", "hint", "hint")
    for said in ("'builder' is not legal now", "unknown move '999'", "finish the game first"):
        assert said in out
    for said in ("take back your last move", "A turn is three", "A scoring would"):
        assert re.search(said, " ".join(out.split()))
    first, second = re.findall(r"Hint: (.*)", out)
    assert (first, "You:" in out, "\x1b" in out) == (second, False, False)


def test_the_terminal_shows_no_secret_and_a_seed_repeats_the_game(typed):
    def played():
        session = Session("istanbul", ["random"], "greedy", seat=2, seed=4, num_players=3)
        return session, typed(session, "show")

    session, out = played()
    assert session.game.text(2) in out
    assert session.game.text() not in out
    assert (out.count("1 unseen") >= 2, "Seat 1: " in out, played()[1]) == (True, True, out)


def test_a_game_with_no_drawing_is_played_to_its_end_saved_and_replayed(typed, tmp_path, capsys):
    path = tmp_path / "My Game.json"
    moves = ["roll", "hold"] * 150
    out = typed("pig --against greedy --hint greedy", *moves, f"save {path}", f"SAVE {path}")
    assert re.search(r"Seat \d wins, with scores of", out)
    assert "exists already" in out
    record = Record.load(path)
    assert (record.agents, record.final().is_over) == (["person", "greedy"], True)
    assert main(["replay", str(path), "--seat", "0"]) == 0
    assert "monospace" in path.with_suffix(".html").read_text("utf-8")
    for refused in (["replay", str(path), "--out", f"{path}.gif"], ["play", "pig", "--port", "80"]):
        assert main(refused) == 2
        assert "pig_v0 has no drawing" in capsys.readouterr().err


def test_a_long_list_of_moves_is_explained_only_on_request(typed):
    unasked, _, asked = typed(BASILICA, "moves").partition("Your move:")
    assert ("vault 3 e1" in unasked, "One action" in unasked) == (True, False)
    assert "vault 3 e1: One action" in asked


def test_a_game_that_keeps_no_score_ends_without_one(typed):
    session = Session(LIARS_DICE, ["random"], "random", seed=1)
    out = typed(session, "bid 2 x 6", "liar")
    assert re.search(r"Seat \d wins\. You were seat 0", out)
    assert "Not done: the game is over" in out


def test_a_users_agent_is_handed_neither_the_persons_hand_nor_the_dice(typed, monkeypatch):
    """The page drives the same session."""
    peeker, deals = Peeker(), 20
    monkeypatch.setattr("meeplezoo.view.session.make_agent", lambda *_, **__: peeker)
    hands_seen = []
    for seed in range(deals):
        peeker.games.clear()
        session = Session("istanbul", ["peeker"], "peeker", seed=seed, num_players=2)
        session.warm_up()
        hand = session.game.position()["players"][0]["cards"]
        typed(session, "move to post office and stop")
        handed = peeker.games[1:3]  # To warm up as the opponent, and for its first move.
        hands_seen.append([game.position()["players"][0]["cards"] == hand for game in handed])
        real_dice = {game.state.dice.tobytes() for game in session._games}
        assert real_dice.isdisjoint(game.state.dice.tobytes() for game in peeker.games)
    as_warm_up, as_decision = map(sum, zip(*hands_seen, strict=True))
    assert max(as_warm_up, as_decision) < deals * 0.7  # A guess is right about once in nine.


def test_a_game_with_no_master_is_played_against_a_search():
    assert Session("pig").names == ["person", "mcts:1000"]


def test_moves_that_are_called_by_digits_are_not_numbered(typed):
    rules = dataclasses.replace(PIG, actions=("1", "0"))
    out = typed(Session(rules, ["random"], "random", seed=1), "1")
    assert re.findall(r"^You: (.*)", out, re.M)[0] == "1"
    assert not re.search(r"^ +\d+ \d$", out, re.M)


def test_of_two_moves_that_differ_only_in_case_the_exact_one_is_played(typed):
    rules = dataclasses.replace(PIG, actions=("bxc4", "Bxc4"))
    out = typed(Session(rules, ["random"], "random", seed=1), "BXC4", "bxc4")
    assert "Not done: 'BXC4' may be 'bxc4' or 'Bxc4'" in out
    assert re.findall(r"^You: (.*)", out, re.M)[0] == "bxc4"
