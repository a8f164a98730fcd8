import pytest

from meeplezoo.envs.istanbul.rules.pieces import CARD_COPIES, CARDS
from tests.envs.istanbul.table import goods, seat, table
from tests.playing import legal, play

EVERY_CARD = [card for card, copies in zip(CARDS, CARD_COPIES, strict=True) for _ in range(copies)]


@pytest.mark.parametrize(
    ("choice", "total"),
    [("keep dice", 7), ("turn lower die", 10), ("turn higher die", 5), ("roll again", 4)],
)
def test_the_fabric_tile_changes_a_roll_once(choice, total):
    for call, lira in ((total, total), (total + 1, 2)):
        game = play(table("tea house", tiles=["fabric"], next_dice=[6, 1, 2, 2]), f"call {call}")
        assert len(legal(game)) == 4
        game.play(choice)
        assert (seat(game)["lira"], game.player) == (lira, 1)


def test_the_fabric_tile_works_at_the_black_market():
    game = table("black market", tiles=["fabric"], next_dice=[1, 6])
    assert goods(play(game, "roll dice", "turn lower die", "take fruit")) == (0, 0, 1, 2)


def test_the_spice_tile_buys_one_more_good_once():
    game = play(table("fruit warehouse", tiles=["spice"], lira=5), "fill cart", "take jewelry")
    assert (goods(game), seat(game)["lira"], game.player) == ((0, 0, 2, 1), 3, 1)
    assert play(table("fruit warehouse", tiles=["spice"], lira=1), "fill cart").player == 1


def test_the_fruit_tile_brings_back_one_assistant_once_a_turn():
    game = table("wainwright", phase="move", tiles=["fruit"], lira=9, assistants=[3, 4])
    play(game, "use fruit tile", "bring back from spice warehouse")
    assert (seat(game)["lira"], seat(game)["assistants"]) == (7, [4])
    assert "use fruit tile" not in legal(play(game, "move to post office"))
    play(game, "end turn", *["move to caravansary and stop"] * 2)
    assert "use fruit tile" in legal(game)


def test_the_fruit_tile_may_fetch_the_assistant_just_left_but_not_before_paying():
    game = table("wainwright", phase="move", tiles=["fruit"], lira=9, others=[{"merchant": 5}, {}])
    assert "use fruit tile" not in legal(play(game, "move to post office"))
    play(game, "pay", "use fruit tile")
    assert (seat(game)["stack"], "collect mail" in legal(game)) == (4, True)


def test_a_tile_works_from_the_moment_it_is_taken():
    game = play(table("great mosque", fruit=2, lira=2, assistants=[15]), "take fruit tile")
    assert "use fruit tile" in legal(game)
    assert seat(play(table("great mosque", jewelry=2), "take jewelry tile"))["stack"] == 5


def test_a_card_for_a_good_comes_before_or_after_an_action():
    game = table("small mosque", spice=1, cards=["good", "good"])
    play(game, "play good card for spice", "take spice tile", "play good card for fruit")
    assert (goods(game), game.position()["discards"]) == ((0, 1, 1, 0), ["good", "good"])
    game = play(table("black market", cards=["good"]), "roll dice")
    assert "play good card for fruit" not in legal(game)


def test_a_card_for_lira_can_pay_the_merchants():
    game = table("wainwright", phase="move", cards=["lira"], others=[{"merchant": 5}, {}])
    assert seat(play(game, "move to post office", "play lira card", "pay"))["lira"] == 3


def test_two_rubies_for_26_lira_and_two_cards():
    game = table("gemstone dealer", gemstone_price=15, lira=26, cards=["lira", "gemstone"])
    assert "play card to act again" not in legal(play(game, "buy ruby"))
    play(game, "play lira card", "play card to act again")
    assert (seat(game)["rubies"], seat(game)["lira"], game.position()["gemstone_price"]) == (
        2,
        0,
        17,
    )


def test_two_cards_make_three_actions_at_the_post_office():
    game = play(table("post office", cards=["post", "post"]), "collect mail")
    play(game, "play card to act again", "play card to act again")
    assert (seat(game)["lira"], game.position()["mail"]) == (7, 3)


def test_acting_again_needs_the_right_card_an_action_and_no_meeting_between():
    again = "play card to act again"
    assert again not in legal(play(table("post office", cards=["sultan"]), "collect mail"))
    assert again not in legal(play(table("post office", cards=["post"], governor=5), "skip action"))
    game = table("post office", cards=["post"], others=[{"family": 5}, {}])
    assert again not in legal(play(game, "collect mail", "catch for lira"))


@pytest.mark.parametrize(("reward", "lira", "cards"), [("lira", 3, 0), ("a card", 0, 1)])
def test_the_family_card(reward, lira, cards):
    after = seat(play(table(family=3, cards=["family"]), f"play family card for {reward}"))
    assert (after["family"], after["lira"], len(after["cards"])) == (12, lira, cards)
    assert legal(table(cards=["family"])) == {"end turn"}


@pytest.mark.parametrize(("before", "after"), [([], [5]), ([5], [])])
def test_the_card_to_stay(before, after):
    game = table("post office", phase="move", cards=["stay"], assistants=before)
    play(game, "move to post office", "collect mail")
    assert (seat(game)["assistants"], seat(game)["cards"]) == (after, [])


def test_the_card_to_move_far_is_spent_only_on_three_or_four_steps():
    game = table("wainwright", phase="move", cards=["far"])
    assert "move to police station" not in legal(game)
    assert seat(play(game.clone(), "move to spice warehouse"))["cards"] == ["far"]
    for place in ("fruit warehouse", "black market"):
        assert seat(play(game.clone(), f"move to {place}"))["cards"] == []


def test_the_card_to_bring_back_an_assistant_comes_before_moving():
    game = table(phase="move", cards=["assistant"], assistants=[1, 2])
    assert "play assistant card" not in legal(play(game.clone(), "move to caravansary"))
    play(game, "play assistant card", "bring back from wainwright")
    assert (seat(game)["assistants"], game.position()["phase"]) == ([2], "move")


def test_the_card_to_sell_anything_works_at_the_small_market_for_five_goods():
    game = play(table("small market", cards=["market"], jewelry=5, fruit=1), "play market card")
    play(game, *["sell jewelry"] * 5)
    assert (seat(game)["lira"], goods(game)) == (20, (0, 0, 1, 0))
    assert "play market card" not in legal(table("large market", cards=["market"], jewelry=5))


def test_the_pile_is_shuffled_only_when_a_card_is_to_be_drawn_from_an_empty_deck():
    game = play(table("caravansary", deck=["far"]), "draw from deck")
    assert (game.position()["deck"], len(game.position()["discards"])) == ([], 25)
    game.play("draw from deck")
    assert (len(game.position()["deck"]), game.position()["discards"]) == (24, [])


@pytest.mark.parametrize("left", [0, 1, 2])
def test_there_is_no_hand_limit_and_drawing_needs_cards_on_the_table(left):
    game = table("caravansary", governor=6, others=[{"cards": EVERY_CARD[left:]}, {"family": 6}])
    assert ("draw from deck" in legal(game)) == (left >= 2)
    game.play("skip action")
    assert ("meet governor" in legal(game)) == ("catch for a card" in legal(game)) == (left >= 1)
