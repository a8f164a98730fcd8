"""What a tip or a choice says is what the rules then do."""

import itertools
import re
from xml.etree import ElementTree

import pytest

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.envs.basilica.render.rulebook import SUMMARY, TWO_COLOURS
from meeplezoo.envs.istanbul.render import narration
from meeplezoo.envs.istanbul.render.labels import label
from meeplezoo.envs.istanbul.render.rulebook import CARD_NAMES
from meeplezoo.view.narration import scenes_between
from tests.envs.basilica.table import table
from tests.envs.istanbul.table import table as bazaar
from tests.playing import legal, play, positions
from tests.view.test_narration import moves_of, offered, told


def tips(game):
    parts = ElementTree.fromstring(game.svg()).iter()
    return {part.get("data-spot"): part.get("data-tip") for part in parts if part.get("data-spot")}


def test_a_two_colour_vault_is_said_to_score_only_beside_its_colour():
    before = table("a1 blue/red 0, b1 red, e1 yellow/green 1", ["green crown", "blue/red"], king=9)
    shown = tips(before)
    assert all(TWO_COLOURS in words for words in (shown["vault 2"], shown["a1"], SUMMARY))
    assert "in no blue area.\nIf scored now: Red area" in shown["a1"]
    assert shown["e1"].endswith("in no yellow or green area.")
    after = play(before.clone(), "vault 1 b2")
    assert after.scores() == [2, 0]
    sentence = f"{TWO_COLOURS} So nothing is scored for a1 (blue) and e1 (yellow, green)."
    assert sentence in told(before, "vault 1 b2")
    assert sentence in [scene.words for scene in scenes_between(before, after, 0)]


def test_the_tips_of_basilicas_cells_agree_with_the_legal_moves_and_the_scores():
    for game in list(positions(basilica_v0.rules.setup(), 3))[:-1:4]:
        shown, moves, position = tips(game), legal(game), game.position()
        cells = {name: tip for name, tip in shown.items() if " " not in name}
        for slot in (1, 2, 3) if game.state.phase == 0 else ():
            is_two_coloured = TWO_COLOURS in shown[f"vault {slot}"]
            wording = "open to any vault" if is_two_coloured else "open to"
            said = {f"vault {slot} {name}" for name, tip in cells.items() if wording in tip}
            assert said == {move for move in moves if move.startswith(f"vault {slot}")}
        # An area's sentence stands at each of its cells, and says how many those are.
        points = [0.0, 0.0]
        for claim in re.findall(r"If scored now: (.*)", "\n".join(cells.values())):
            for seat, won in re.findall(r"Seat (\d) scores (\d+)", claim):
                points[int(seat)] += int(won) / int(re.search(r"\((\d+) vault", claim)[1])
        assert points == pytest.approx(basilica_v0.score(without_tiles(position["cathedral"])))


def test_the_tips_of_basilicas_tiles_say_what_placing_a_vault_brings():
    placed = 0
    for before, after, _ in moves_of(basilica_v0.rules.setup(), 3):
        kind, *rest = before.describe(int(after.state.last_action)).split()
        if kind == "vault" and after.scores() == before.scores() and not after.is_over:
            old, new, (slot, cell) = tips(before), tips(after), rest
            colour = re.match(r"A (\S+) vault", old[f"vault {slot}"])[1]
            assert new[cell].startswith(f"{cell}: a {colour} vault")
            assert ("crown" in old[f"vault {slot}"]) == (after.state.king > before.state.king)
            back, crown = re.search(r"side is a (\S+) vault(.*)\.", old[f"order {slot}"]).groups()
            assert new[f"vault {slot}"].startswith(f"A {back} vault")
            assert ("crown" in new[f"vault {slot}"]) == bool(crown)
            placed += 1
    assert placed > 20


def test_istanbuls_places_charge_and_give_what_they_show():
    checked, pile = set(), bazaar("caravansary", discards=["stay", "far"])
    moves = [(pile, play(pile.clone(), "draw from pile"))]
    moves += itertools.pairwise(positions(istanbul_v1.rules.setup(num_players=3), 1))
    for before, after in moves:
        move, seat = before.describe(int(after.state.last_action)), before.player
        old, new = (game.state.players[seat] for game in (before, after))
        place = int(before.state.turn.acting_at)
        if move in ("collect mail", "extend cart", "buy ruby") and not after.is_over:
            shown = int(re.search(r"(\d+) lira", label(before.state, place)[1])[1])
            assert new.lira - old.lira == (shown if move == "collect mail" else -shown)
        elif move == "draw from pile":
            name = re.search("On the pile is “(.*?)”", tips(before)[f"place {place}"])[1]
            assert (new.cards - old.cards)[CARD_NAMES.index(name)] > 0
        elif move == "meet governor" or move.startswith("smuggle"):
            who = "governor" if move == "meet governor" else "smuggler"
            assert f"The {who} offers" in tips(before)[f"place {old.merchant}"]
        elif move.startswith("move") and after.player == seat:
            there = tips(before)[f"place {new.merchant}"]
            has_own = re.search(rf"seat {seat}'s [^;]*assistant", there)
            assert bool(has_own) == (new.stack > old.stack)
        else:
            continue
        checked.add(move.split()[0])
    assert checked >= {"collect", "draw", "meet", "smuggle", "move"}


def without_tiles(cathedral):
    return {
        name: {k: v for k, v in cell.items() if k != "tile"} for name, cell in cathedral.items()
    }


@pytest.mark.parametrize(
    ("fields", "move", "ends"),
    [
        ({"king": 29}, "vault 1 a1", True),
        ({"king": 19}, "vault 1 a1", False),
        ({"deck": [], "discards": 1}, "vault 1 a1", False),
        ({"deck": [], "discards": 1, "reshuffled": True}, "vault 1 a1", True),
        ({"deck": [], "discards": 1, "reshuffled": True}, "order 1", True),
        ({"deck": []}, "vault 1 a1", True),
        ({"deck": []}, "order 1", False),
    ],
)
def test_a_move_that_ends_basilica_says_so(fields, move, ends):
    game = table("e1 red 0", ["red crown"], ["recall"], **fields)
    assert ("ends the game" in offered(game, move).detail) == ends == play(game, move).is_over


def test_jewelry_that_does_not_fit_is_not_promised():
    game = play(bazaar("black market", jewelry=1, tiles=["fabric"], next_dice=[6, 6]), "roll dice")
    assert offered(game, "keep dice").detail == "Get 1 jewelry."
    assert offered(game, "roll again").detail == "0.6 jewelry on average."  # 21 rolls in 36.


@pytest.mark.parametrize(
    ("fields", "place", "moves"),
    [
        ({"cards": ["good"]}, "small market", ["play good card for spice", "sell all"]),
        (
            {"cards": ["family"], "family": 1},
            "police station",
            ["play family card for lira", "send family to tea house"],
        ),
        (
            {"cards": ["family"], "family": 1, "others": ({"merchant": 3}, {})},
            "spice warehouse",
            ["play family card for lira", "pay", "fill cart"],
        ),
    ],
)
def test_no_move_is_called_useless_that_a_card_makes_useful(fields, place, moves):
    game = bazaar(phase="move", **fields)
    choice = offered(game, f"move to {place}")
    assert re.search("needs your cards", choice.detail)
    assert not choice.warning
    play(game, f"move to {place}", *moves)


def test_the_log_names_a_drawn_card_to_its_owner_alone():
    drawn = 0
    for before, after, _ in moves_of(istanbul_v1.rules.setup(num_players=2), 0):
        action, seat = int(after.state.last_action), before.player
        own, other, everyones = (
            narration.cards_drawn(before.state, action, after.state, viewer)
            for viewer in (seat, 1 - seat, None)
        )
        assert (other, everyones) == ([], own)
        if after.state.deck_size <= before.state.deck_size:
            cards = before.state.deck[after.state.deck_size : before.state.deck_size]
            assert re.findall("“(.*?)”", "".join(own)) == [CARD_NAMES[c] for c in sorted(cards)]
            drawn += len(cards)
    assert drawn > 2
    game = bazaar("caravansary", deck=["stay", "far"])
    assert "Drawn from the deck: “Stay”." in told(game, "draw from deck")
