from collections import Counter

import pytest

from meeplezoo import basilica_v0
from meeplezoo.envs.basilica.rules.tiles import default_tiles
from tests.envs.basilica.table import built, cathedral, table
from tests.playing import legal, play

FIVE_BUILDERS = "a1 red 0, b1 red 0, c1 red 0, d1 red 0, e1 red 0"


def cells_for(game, slot):
    return {move.split()[2] for move in legal(game) if move.startswith(f"vault {slot}")}


def test_the_default_set_has_ten_of_each_colour_and_eighteen_of_two():
    vaults = Counter(face.as_row()["vault"] for face in default_tiles())
    assert [vaults[colour] for colour in ("yellow", "blue", "red", "green")] == [10] * 4
    assert vaults.total() == 58


def test_set_up():
    game = basilica_v0.new_game(seed=0)
    start = game.position()
    assert (start["king"], start["scores"], start["coins"]) == (0, [0, 0], [1, 1])
    assert (start["player"], start["actions_left"], start["cathedral"]) == (0, 3, {})
    assert [len(start[pile]) for pile in ("orders", "vaults", "deck", "discards")] == [3, 3, 52, 0]
    seen = game.rules.observation.split(game.observe(0)["observation"])
    assert seen["builders_in_hand"].tolist() == [5, 5]
    assert seen["tokens_in_hand"].sum(axis=1).tolist() == [4, 4]
    assert start["deck"] != basilica_v0.new_game(seed=1).position()["deck"]


def test_the_top_tile_is_seen_on_both_sides_and_the_discards_are_open():
    game = table(deck=["red crown move recall", "blue"], discards=2)
    seen = game.rules.observation.split(game.observe(1)["observation"])
    assert seen["tile_colours"][6].tolist() == [0, 0, 1, 0]
    assert seen["tile_crowns"][6] == 1
    assert (seen["tile_orders"][6].argmax(), seen["tile_paid_orders"][6].argmax()) == (1, 3)
    assert seen["whereabouts"][6:10].tolist() == [1, 1, 2, 2]


def test_a_turn_is_three_actions_in_any_mix():
    game = play(table(), "order 1", "a1", "vault 1 b1")
    assert game.player == 0
    game.play("builder")
    assert (game.player, game.position()["actions_left"]) == (1, 3)


def test_a_vault_goes_in_row_one_or_beside_a_vault_or_scaffold():
    game = table("a1 red, c3 scaffold")
    assert cells_for(game, 1) == {"b1", "c1", "d1", "e1", "a2", "c2", "b3", "d3", "c4"}


def test_the_table_ends_at_row_twelve():
    assert cells_for(table("e12 red"), 1) == {"a1", "b1", "c1", "d1", "e1", "d12", "e11"}


def test_two_colour_vaults_may_not_share_an_edge():
    game = table("b1 red/blue", vaults=["yellow/green", "red"])
    assert cells_for(game, 1) == {"d1", "e1"}
    assert cells_for(game, 2) == {"a1", "c1", "d1", "e1", "b2"}


def test_the_order_above_flips_down_and_the_deck_refills_it():
    after = play(table(), "vault 2 c1").position()
    assert (after["vaults"], after["orders"], after["deck"][0]) == ([0, 4, 2], [3, 6, 5], 7)
    assert after["cathedral"]["c1"]["tile"] == 1


@pytest.mark.parametrize(("face", "king"), [("red crown", 4), ("red", 3)])
def test_only_a_crown_moves_the_king(face, king):
    assert play(table(vaults=[face], king=3), "vault 1 a1").position()["king"] == king


def test_a_builder_goes_on_the_vault_just_placed_and_only_one():
    game = table()
    assert "builder" not in legal(game)
    play(game, "vault 1 a1", "builder")
    assert built(game) == cathedral("a1 green 0")
    assert "builder" not in legal(game)


def test_nobody_can_put_a_builder_on_the_third_action_of_a_turn():
    game = play(table(actions_left=1), "vault 1 a1")
    assert game.player == 1
    assert "builder" not in legal(game)


def test_the_builder_must_follow_the_vault_at_once():
    game = play(table(), "vault 1 a1", "order 1", "e1")
    assert game.player == 0
    assert "builder" not in legal(game)


def test_a_builder_must_be_in_hand():
    assert "builder" not in legal(play(table(FIVE_BUILDERS), "vault 1 a2"))


def test_an_executed_order_is_discarded_and_its_slot_refilled():
    after = play(table(), "order 3", "a1").position()
    assert (after["orders"], after["discards"], after["vaults"]) == ([3, 4, 6], [5], [0, 1, 2])


def test_with_no_legal_action_an_order_is_discarded_without_effect():
    stuck = {"vaults": ["red/blue"] * 3, "orders": ["recall"] * 3}
    blocked = "a1 blue/red, c1 blue/red, e1 blue/red"
    game = table(blocked, **stuck)
    assert legal(game) == {"discard 1", "discard 2", "discard 3"}
    after = play(game, "discard 2").position()
    assert (after["discards"], after["actions_left"]) == ([4], 2)
    assert built(game) == cathedral(blocked)
    assert "discard 1" not in legal(table())


@pytest.mark.parametrize("king", [9, 19])
def test_a_scoring_ends_the_turn_before_a_builder_can_come(king):
    game = play(table("a3 red 1", vaults=["red crown"], king=king), "vault 1 b3")
    after = game.position()
    assert (after["scores"], after["player"], after["actions_left"]) == ([0, 2], 1, 3)
    assert "builder" not in legal(game)


def test_a_plain_vault_does_not_score_again_while_the_king_rests_on_ten():
    assert play(table("a1 red 0", king=10), "vault 1 e1").scores() == [0, 0]


def test_after_a_scoring_two_rows_go_and_the_rest_moves_up():
    before = "a1 red glass, a2 blue 1, c3 red 0 mason glass, c4 scaffold"
    game = play(table(before, vaults=["red crown"], king=9), "vault 1 e1")
    assert built(game) == cathedral("c1 red glass")
    assert len(game.position()["discards"]) == 3
    seen = game.rules.observation.split(game.observe(0)["observation"])
    assert (seen["builders_in_hand"].sum(), seen["tokens_in_hand"].sum()) == (10, 8)


@pytest.mark.parametrize(
    ("scores", "returns"), [([5, 5], [1, -1]), ([5, 6], [0, 0]), ([5, 7], [-1, 1])]
)
def test_the_game_ends_with_the_scoring_at_thirty(scores, returns):
    game = play(table("a1 red 0", vaults=["blue crown"], king=29, scores=scores), "vault 1 e1")
    assert game.is_over
    assert game.returns() == returns
    assert legal(game) == set()


def test_the_first_empty_deck_is_renewed_from_the_discards():
    game = play(table(deck=[], discards=5), "vault 1 a1")
    after = game.position()
    assert not game.is_over
    assert (after["reshuffled"], after["discards"]) == (True, [])
    assert sorted([after["orders"][0], *after["deck"]]) == [6, 7, 8, 9, 10]


def test_taking_the_last_tile_does_not_end_the_game():
    assert not play(table(deck=[""], reshuffled=True), "vault 1 a1").is_over


@pytest.mark.parametrize("piles", [{"discards": 5, "reshuffled": True}, {"discards": 0}])
def test_a_deck_that_cannot_be_renewed_ends_the_game_with_one_scoring(piles):
    game = play(table("a1 red 0", vaults=["red crown"], king=9, deck=[], **piles), "vault 1 b1")
    assert game.is_over
    assert (game.scores(), game.position()["king"]) == ([2, 0], 9)


def test_an_order_can_end_the_game():
    game = play(table("a1 red 1", orders=["glass"], deck=[], reshuffled=True), "order 1")
    assert (game.is_over, game.scores()) == (True, [0, 3])
