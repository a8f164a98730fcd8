import pytest

from tests.envs.basilica.table import built, cathedral, table
from tests.playing import legal, play


def row(number, contents):
    return ", ".join(f"{column}{number} {contents}" for column in "abcde")


def begin(order, before, **fields):
    return play(table(before, orders=[order], **fields), "order 1")


@pytest.mark.parametrize(
    ("order", "before", "targets"),
    [
        ("recruit", "a1 red, b1 red 0, c1 red 1, d1 red, b2 red/blue, c2 red", {"a1", "b2"}),
        ("move", "a1 red 0, b1 red, c1 red 0, e1 red 0, b2 red 1", {"a1", "c1"}),
        ("confuse", "a1 red 0, b1 red 1, e1 red 1", {"b1", "e1"}),
        ("recall", "a1 red 0, b1 red 1, e1 red 0", {"a1", "e1"}),
        ("promote", "a1 red 0 mason, b1 red 1, c1 red 0, d1 red 0", {"c1", "d1"}),
        ("glass", "a1 red glass, b1 red/blue, c1 red 1, d1 red, e1 scaffold", {"c1", "d1"}),
        ("scaffold", "a1 red/blue, b1 scaffold", {"c1", "d1", "e1", "a2", "b2"}),
        (
            "destroy",
            "a1 red, b1 red glass, a2 scaffold, c1 red 0, d1 red, e1 red/blue",
            {"d1", "e1"},
        ),
    ],
)
def test_where_an_order_reaches(order, before, targets):
    assert legal(begin(order, before)) == targets


@pytest.mark.parametrize(
    ("order", "before"),
    [
        ("recruit", row(1, "red 0") + ", a2 red"),
        ("recruit", "e1 red 0, a2 red"),
        ("move", "a1 red 0, b1 scaffold, a2 red 1"),
        ("confuse", "a1 red 0"),
        ("recall", "a1 red 1"),
        ("promote", "a1 red 0 mason"),
        (
            "promote",
            "a1 red 0 mason, b1 red 0 squire, c1 red 0 architect, d1 red 0 carpenter, e1 red 0",
        ),
        (
            "glass",
            f"{row(1, 'red glass')}, {row(2, 'red glass')}, a3 red glass, b3 red glass, c3 red",
        ),
        ("scaffold", row(1, "scaffold") + ", a2 scaffold, b2 scaffold, c2 scaffold"),
        ("destroy", "a12 red, b12 scaffold, a11 scaffold"),
    ],
)
def test_an_order_that_cannot_be_carried_out_cannot_be_chosen(order, before):
    assert "order 1" not in legal(table(before, orders=[order]))


@pytest.mark.parametrize(
    ("order", "before", "choices", "after"),
    [
        ("recruit", "a1 red 0, b1 blue", [], "a1 red 0, b1 blue 0"),
        ("move", "a1 red, b1 red 0 mason, c1 red", ["c1"], "a1 red, b1 red, c1 red 0 mason"),
        ("confuse", "a1 red, b1 red 1 squire, c1 red", ["a1"], "a1 red 1 squire, b1 red, c1 red"),
        ("confuse", "a1 red 1 squire, b1 red 0", [], "a1 red, b1 red 0"),
        ("recall", "a1 red 0 architect glass", [], "a1 red glass"),
        ("promote", "a1 red 0, b1 red 1 mason", ["mason"], "a1 red 0 mason, b1 red 1 mason"),
        ("glass", "a1 red 1", [], "a1 red 1 glass"),
        ("scaffold", "a1 red", ["a2"], "a1 red, a2 scaffold"),
        ("destroy", "a1 red, a2 red 0", [], "a2 red 0"),
    ],
)
def test_what_an_order_does(order, before, choices, after):
    game = play(begin(order, before), *choices)
    assert built(game) == cathedral(after)
    assert (game.player, game.position()["actions_left"]) == (0, 2)


def test_only_a_token_in_hand_can_be_given():
    assert legal(begin("promote", "a1 red 0, b1 red 0 mason")) == {
        "architect",
        "carpenter",
        "squire",
    }


def test_a_destroyed_vault_is_discarded_and_the_king_stays():
    game = play(table(vaults=["red crown"], orders=["", "destroy"]), "vault 1 a1", "order 2")
    assert (game.position()["king"], game.position()["discards"]) == (1, [0, 4])


def test_a_paid_order_comes_after_the_main_one_and_before_the_discard():
    game = begin("glass promote", "a1 red 1")
    offered = game.position()
    assert (offered["player"], offered["turn_owner"], offered["discards"]) == (1, 0, [])
    assert offered["cathedral"]["a1"]["glass"]
    assert legal(game) == {"pay", "decline"}
    after = play(game, "pay", "squire").position()
    assert built(game) == cathedral("a1 red 1 squire glass")
    assert (after["coins"], after["player"], after["actions_left"]) == ([2, 0], 0, 2)
    assert after["discards"] == [3]


def test_a_paid_order_after_the_last_action_costs_the_payer_no_action():
    after = play(begin("glass recall", "a1 red 1", actions_left=1), "pay").position()
    assert (after["player"], after["actions_left"]) == (1, 3)


def test_declining_costs_nothing():
    after = play(begin("glass recall", "a1 red 1"), "decline").position()
    assert (after["coins"], after["player"], after["cathedral"]["a1"]["builder"]) == ([1, 1], 0, 1)


@pytest.mark.parametrize(("before", "coins"), [("a1 red 1", [2, 0]), ("a1 red 0", [1, 1])])
def test_a_paid_order_needs_a_coin_and_a_way_to_carry_it_out(before, coins):
    after = begin("glass recall", before, coins=coins).position()
    assert (after["player"], after["actions_left"]) == (0, 2)
