import numpy as np
import pytest

from tests.envs.istanbul.table import NUMBERS, goods, seat, table
from tests.playing import legal, play


def moving(at="wainwright", **fields):
    return table(at, phase="move", **fields)


def reach(game):
    return {NUMBERS[move[8:]] for move in legal(game) if move[8:] in NUMBERS}


def test_a_merchant_moves_one_or_two_steps():
    assert reach(moving()) == {2, 3, 5, 6, 9}
    assert reach(moving("fruit warehouse")) == {2, 3, 7, 8, 12}


def test_an_assistant_is_left_or_rejoins():
    left = seat(play(moving(), "move to post office"))
    assert (left["stack"], left["assistants"]) == (3, [5])
    back = seat(play(moving(assistants=[5]), "move to post office"))
    assert (back["stack"], back["assistants"]) == (4, [])


def test_leaving_no_assistant_ends_the_turn_before_any_meeting():
    game = play(moving(governor=5, cards=["lira"]), "move to post office and stop")
    assert (game.player, seat(game)["merchant"], seat(game)["stack"]) == (1, 5, 4)


def test_with_an_empty_stack_one_acts_only_where_an_assistant_waits():
    game = moving(assistants=[2, 13, 14, 15])
    assert reach(game) == {2}
    assert "move to post office and stop" in legal(game)


def test_each_other_merchant_is_paid_two_lira():
    game = moving(lira=5, others=[{"merchant": 2, "lira": 0}] * 2)
    assert legal(play(game, "move to fabric warehouse")) == {"pay", "end turn"}
    game.play("pay")
    assert [seat(game, number)["lira"] for number in range(3)] == [1, 2, 2]
    assert "fill cart" in legal(game)


def test_who_cannot_pay_all_pays_nobody_and_leaves_the_assistant():
    game = play(moving(lira=3, others=[{"merchant": 2, "lira": 0}] * 2), "move to fabric warehouse")
    assert (game.player, seat(game)["lira"], seat(game)["assistants"]) == (1, 3, [2])
    assert seat(game, 1)["lira"] == 0


def test_a_neutral_merchant_is_paid_and_moves_on():
    game = moving(lira=2, others=[{"lira": 3}], neutrals=[2, 15, 16], next_dice=[4, 5])
    play(game, "move to fabric warehouse", "pay")
    assert (game.position()["neutrals"], seat(game)["lira"], seat(game, 1)["lira"]) == (
        [9, 15, 16],
        0,
        3,
    )


def test_the_fountain_is_free_and_needs_no_assistant():
    game = play(
        moving("caravansary", assistants=[1, 2, 3, 4]), "move to fountain", "bring back all"
    )
    assert (seat(game)["stack"], seat(game)["lira"], game.player) == (4, 0, 1)


def test_not_acting_does_not_end_the_turn():
    assert "meet governor" in legal(play(table("post office", governor=5), "skip action"))


def test_family_members_must_each_be_sent_back_for_lira_or_a_card():
    game = play(table("post office", others=[{"family": 5}] * 2), "skip action")
    assert legal(game) == {"catch for lira", "catch for a card"}
    play(game, "catch for lira", "catch for a card")
    assert (seat(game)["lira"], len(seat(game)["cards"])) == (3, 1)
    assert [seat(game, number)["family"] for number in (1, 2)] == [12, 12]


def test_nobody_is_caught_at_the_police_station_and_never_ones_own_family():
    assert legal(table("police station", family=3)) == {"end turn"}
    assert play(table("post office", family=5), "collect mail").player == 1


def test_meetings_come_in_any_order_and_one_at_a_time():
    game = table(
        "post office", governor=5, smuggler=5, others=[{"family": 5}, {}], lira=2, cards=["lira"]
    )
    game.play("skip action")
    assert {"meet governor", "smuggle fruit", "catch for lira"} <= legal(game)
    game.play("meet governor")
    assert all(move == "pay" or move.startswith("discard") for move in legal(game))


def test_the_governor_can_be_paid_with_the_card_just_drawn():
    game = play(table("post office", governor=5, next_dice=[1, 2]), "skip action", "meet governor")
    (only,) = legal(game)
    game.play(only)
    assert (seat(game)["cards"], len(game.position()["discards"])) == ([], 1)
    assert game.position()["governor"] == 3


def test_the_governor_is_met_once_even_if_he_rolls_the_same_place():
    game = table("post office", governor=5, lira=9, next_dice=[1, 4])
    play(game, "skip action", "meet governor", "pay")
    assert (seat(game)["lira"], len(seat(game)["cards"])) == (7, 1)
    assert "meet governor" not in legal(game)


@pytest.mark.parametrize(
    ("payment", "cart", "lira"),
    [("pay", (1, 0, 0, 1), 0), ("give fabric", (0, 0, 0, 1), 2), ("give jewelry", (1, 0, 0, 0), 2)],
)
def test_the_smuggler(payment, cart, lira):
    game = table("post office", smuggler=5, lira=2, fabric=1, next_dice=[6, 6])
    play(game, "skip action", "smuggle jewelry", payment)
    assert (goods(game), seat(game)["lira"], game.position()["smuggler"]) == (cart, lira, 12)


def test_a_good_beyond_the_cart_is_lost_before_the_payment():
    game = play(table("post office", smuggler=5, fruit=2), "skip action", "smuggle fruit")
    assert goods(game) == (0, 0, 1, 0)


def test_the_governor_and_smuggler_stay_unless_dealt_with():
    after = play(table("post office", governor=5, smuggler=5), "skip action", "end turn").position()
    assert (after["governor"], after["smuggler"]) == (5, 5)


@pytest.mark.parametrize(("players", "goal"), [(2, 6), (3, 5), (4, 5), (5, 5)])
@pytest.mark.parametrize("short", [0, 1])
def test_the_rubies_that_end_the_game(players, goal, short):
    game = table(rubies=goal - short, others=[{}] * (players - 1), player=players - 1)
    assert play(game, "end turn").is_over == (not short)


def test_the_round_is_played_out():
    buyer = {"merchant": 16, "rubies": 4, "lira": 13}
    game = play(table(others=[buyer, {}, {}], player=1, governor=1, smuggler=1), "buy ruby")
    for number in (2, 3):
        assert (game.is_over, game.player) == (False, number)
        game.play("move to caravansary and stop")
    assert game.returns() == [-1 / 3, 1, -1 / 3, -1 / 3]


@pytest.mark.parametrize(
    ("own", "rival", "returns"),
    [
        ({"rubies": 6}, {"lira": 50}, [1, -0.5, -0.5]),
        ({"lira": 1}, {"goods": {"fruit": 2}}, [1, -0.5, -0.5]),
        ({"lira": 4}, {"cards": ["lira"]}, [-0.5, 1, -0.5]),
        ({"fruit": 1}, {"cards": ["far", "far"]}, [1, -0.5, -0.5]),
        ({"fruit": 1}, {"cards": ["good", "good"]}, [-0.5, 1, -0.5]),
        ({"cards": ["far"]}, {}, [1, -0.5, -0.5]),
        ({"lira": 1}, {"cards": ["family"], "family": 3}, [1, -0.5, -0.5]),
        ({}, {}, [0.5, 0.5, -1]),
    ],
)
def test_tie_breaks(own, rival, returns):
    game = table(**{"rubies": 5} | own, others=[{"rubies": 5, "lira": 0} | rival, {}], player=2)
    assert play(game, "end turn").returns() == returns


def test_a_card_for_a_good_is_kept_at_the_end_if_the_cart_is_full():
    game = table(rubies=5, fabric=2, spice=2, fruit=2, jewelry=1, cards=["good"] * 2, player=2)
    game.play("end turn")
    assert (goods(game), seat(game)["cards"]) == ((2, 2, 2, 2), ["good"])


@pytest.mark.parametrize(("rubies", "truncated"), [(4, True), (5, False)])
def test_the_last_allowed_round(rubies, truncated):
    game = play(table(rubies=rubies, player=2, round=100), "end turn")
    assert (game.is_over, game.is_truncated, any(game.returns())) == (
        True,
        truncated,
        not truncated,
    )


def test_another_hand_shows_only_its_size_and_cards_seen_to_be_taken():
    game = table("caravansary", discards=["far"], cards=["post"])
    play(game, "draw from pile", "discard post card")  # The second card can only be the deck's.
    seen = game.rules.observation.split(game.observe(1)["observation"])
    assert seen["hand_sizes"].tolist() == [0, 0, 2, 0, 0]
    assert seen["known_cards"][2].tolist() == [0, 0, 0, 0, 0, 0, 0, 1, 0, 0]
    assert not seen["hand"].any()


def test_a_turn_takes_as_many_decisions_whatever_a_hidden_card_is():
    for card in ("lira", "sultan"):
        game = play(table("post office", cards=[card]), "collect mail")
        assert game.player == 0
    assert play(table("post office"), "collect mail").player == 1


def test_no_count_overflows_in_a_hundred_rounds_at_the_tea_house():
    lira = 0
    for _ in range(100):
        game = play(table("tea house", lira=lira, next_dice=[6, 6]), "call 12")
        lira = seat(game)["lira"]
    seen = game.rules.observation.split(game.observe(0)["observation"])
    assert seat(game)["lira"] == 1200
    assert seen["lira"][0] + seen["more_lira"][0].astype(int) @ 100 ** np.arange(4) == 1200
