"""The log accounts for all that happens, and a choice says what it does."""

import collections
import itertools
import re

import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.envs.istanbul.rules.pieces import GOODS
from meeplezoo.view.narration import scenes_between, tell
from meeplezoo.view.review import review
from tests.envs.basilica.table import table
from tests.envs.istanbul.table import table as bazaar
from tests.playing import play, positions

_STRIDE = 0x9E3779B97F4A7C15


def told(game, move):
    after = play(game.clone(), move)
    return tell(game, after)["notes"]


def offered(game, move):
    return game.rules.view().choice(game, game.rules.action_numbers[move])


def moves_of(setup, seed):
    for before, after in itertools.pairwise(positions(setup, seed)):
        yield before, after, tell(before, after)


def test_basilicas_log_accounts_for_every_point_coin_and_builder():
    for seed in range(25):
        points, coins = [0, 0], [1, 1]
        for before, after, move in moves_of(basilica_v0.rules.setup(), seed):
            notes = " ".join(move["notes"])
            for seat, won in re.findall(r"Seat (\d) scores (\d+)", notes):
                points[int(seat)] += int(won)
            for seat in map(int, re.findall(r"The coin goes to seat (\d)", notes)):
                coins[seat], coins[move["seat"]] = coins[seat] + 1, coins[move["seat"]] - 1
            assert (points, coins) == (after.scores(), after.state.coins.tolist())
            if "is scored" in notes:
                assert list(map(int, re.findall(r"and has (\d+)", notes))) == points
                continue
            old, new = (
                {name for name, cell in game.position()["cathedral"].items() if "builder" in cell}
                for game in (before, after)
            )
            assert all(cell in f"{move['words']} {notes}" for cell in new - old)
        assert "the game ends" in move["notes"][-1]


@pytest.mark.parametrize("players", [2, 3, 5])
def test_istanbuls_log_accounts_for_every_roll_coin_good_and_ruby(players):
    def holdings(game):
        return {
            (seat, name): int(count)
            for seat, own in enumerate(game.state.players[:players])
            for name, count in zip(
                ("lira", "ruby", "in", *GOODS),
                (own["lira"], own["rubies"], own["hand_size"], *own["goods"]),
                strict=True,
            )
        }

    for seed in range(4):
        for before, after, move in moves_of(istanbul_v1.rules.setup(num_players=players), seed):
            ledger = collections.Counter(holdings(before))
            for note in move["notes"]:
                seat = int(note[5]) if note.startswith("Seat") else move["seat"]
                for change, name in re.findall(r"([+-]\d+) (\w+)", note):
                    ledger[seat, name] += int(change)
            assert dict(ledger) == holdings(after)
            rolls = re.findall(
                r"The dice show (\d) and (\d)(?:: the (\w+))?", " ".join(move["notes"])
            )
            drawn = int(after.state.dice.counter) - int(before.state.dice.counter)
            assert (drawn - 2 * len(rolls) * _STRIDE) % 2**64 == 0
            moved = {who: int(low) + int(high) for low, high, who in rolls if who}
            for figure in ("governor", "smuggler"):
                assert after.state[figure] == moved.get(figure, before.state[figure])


def test_a_scoring_is_told_and_shown_area_by_area_on_the_board_that_was_scored():
    before = table(
        "a1 red 0 architect, b1 red 1, c1 red 0 glass, e1 blue 1", vaults=["red crown"], king=9
    )
    notes = told(before, "vault 1 d1")
    assert notes[:4] == [
        "The king reaches 10, so every area is scored.",
        "Blue area: builders 0 to 1. Seat 1 scores 1 (1 vault).",
        "Red area: builders 2 to 1. Seat 0 scores 12 (4 vaults + 2 for 1 window, "
        "doubled by an architect). Seat 1 scores 1 (1 builder).",
        "In all, seat 0 gains 12 and has 12; seat 1 gains 2 and has 2.",
    ]
    scenes = scenes_between(before, after := play(before.clone(), "vault 1 d1"), None)
    assert [scene.words[:9] for scene in scenes] == [note[:9] for note in notes[1:4]]
    assert all("d1: a red vault" in scene.picture for scene in scenes)
    assert ["12 : 1" in scene.picture for scene in scenes] == [False, True, True]
    assert "d1: empty" in after.svg()


def test_the_last_round_is_announced_and_the_end_says_why():
    last = told(table("a1 red", vaults=["red crown"], king=19), "vault 1 b1")
    assert last[-1] == "The last round: the scoring at 30 ends the game."
    assert "The deck ran out" in told(table(deck=[], discards=1, reshuffled=True), "vault 1 a1")[-1]
    game = bazaar("gemstone dealer", lira=20, rubies=4, others=({"rubies": 5, "lira": 9}, {}))
    looks = game.rules.view()
    assert looks.announcement(game.state) == "The last round: someone has 5 rubies."
    play(game, "buy ruby")
    while not game.is_over:
        game.play(next(a for a in game.legal_actions() if game.describe(a).endswith("stop")))
    assert looks.announcement(game.state) == "A tie at 5 rubies is broken by lira, 9 to 6."


def test_a_roll_that_ends_the_turn_is_shown():
    before = bazaar("tea house")
    (scene,) = scenes_between(before, after := play(before.clone(), "call 7"), 0)
    assert (after.player, scene.words) == (1, told(before, "call 7")[0])
    assert "called 7" in scene.picture


def test_a_choice_says_its_price_and_warns_when_it_gives_nothing():
    full = play(bazaar("fruit warehouse", lira=5, fabric=2, tiles=["spice"]), "fill cart")
    assert "full of fabric" in offered(full, "take fabric").warning
    assert not offered(full, "take spice").warning
    meeting = bazaar(phase="meet", governor=7, smuggler=7)
    assert all(
        "for 2 lira or a" in offered(meeting, m).words for m in ("meet governor", "smuggle fruit")
    )
    moving = bazaar(phase="move", fruit=2)
    assert offered(moving, "move to spice warehouse").detail == "Leave an assistant. Get 2 spice."
    assert "already full" in offered(moving, "move to fruit warehouse").warning
    assert "Nothing to do" in offered(bazaar(phase="move"), "move to great mosque").warning
    assert offered(bazaar("post office"), "end turn").passes


def test_no_caption_is_an_actions_raw_name():
    for game in list(positions(istanbul_v1.rules.setup(), 0))[1::3]:
        raw = game.describe(int(game.state.last_action))
        assert not re.search(
            rf">(Last move, s|S)eat \d:? {raw}<", game.svg().replace("&#x27;", "'")
        )


@pytest.mark.parametrize("name", ["master", "mcts:200"])
def test_a_review_keeps_to_one_seat_and_finds_a_blunder(name):
    start = table(
        "a1 red 0, b1 red, c1 red, d1 red, a2 red, b2 red", ["red crown"], ["recall"], king=29
    )
    games = [start, play(start.clone(), "order 1")]
    games.append(play(games[-1].clone(), "vault 1 e1"))
    found = review(make_agent(name, "basilica"), games, None)
    assert [seat["mistakes"][:1] for seat in found["seats"]] == [[0], []]
    blunder = found["opinions"][0]
    assert blunder["fall"][0] > 0.6
    assert [option["words"] for option in blunder["options"] if option["played"]] == [
        "Order 1: recall a builder"
    ]
    assert not blunder["options"][0]["played"]
