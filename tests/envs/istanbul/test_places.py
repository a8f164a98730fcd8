import numpy as np
import pytest
from scipy.stats import chisquare

from meeplezoo import istanbul_v1
from meeplezoo.envs.istanbul.rules.pieces import GOODS
from tests.envs.istanbul.table import goods, seat, table
from tests.playing import legal, play

FULL = dict.fromkeys(GOODS, 5)
IN_ORDER = {"tiles": [0, 1, 2, 3, 4]}


@pytest.mark.parametrize(("capacity", "rubies"), [(2, 0), (3, 0), (4, 1)])
def test_the_wainwright(capacity, rubies):
    after = seat(play(table("wainwright", lira=8, capacity=capacity), "extend cart"))
    assert (after["lira"], after["capacity"], after["rubies"]) == (1, capacity + 1, rubies)


@pytest.mark.parametrize("own", [{"lira": 6}, {"lira": 7, "capacity": 5}])
def test_the_wainwright_needs_seven_lira_and_room(own):
    assert legal(table("wainwright", **own)) == {"end turn"}


@pytest.mark.parametrize("good", GOODS[:3])
def test_a_warehouse_fills_the_cart(good):
    game = play(table(f"{good} warehouse", capacity=4, **{good: 1}), "fill cart")
    assert seat(game)["goods"] == dict.fromkeys(GOODS, 0) | {good: 4}


def test_six_visits_to_the_post_office():
    mail, received = 0, []
    for _ in range(6):
        game = play(table("post office", mail=mail), "collect mail")
        mail = game.position()["mail"]
        received.append((*goods(game), seat(game)["lira"]))
    assert received == [
        *((0, 1, 1, 0, 2), (1, 0, 1, 0, 2), (1, 0, 1, 0, 3)),
        *((1, 0, 0, 1, 3), (1, 0, 0, 1, 4), (0, 1, 1, 0, 2)),
    ]


def test_both_cards_may_come_from_the_pile_and_a_new_one_go_back():
    game = table("caravansary", discards=["far", "stay", "post"])
    play(game, "draw from pile", "draw from pile", "discard far card")
    assert (seat(game)["cards"], game.position()["discards"]) == (["stay"], ["far", "post"])


def test_no_card_is_played_between_the_caravansarys_draws():
    game = play(table("caravansary", cards=["lira"], discards=["far"]), "draw from deck")
    assert legal(game) == {"draw from deck", "draw from pile"}


def test_the_fountain_brings_back_any_assistants():
    game = play(table(assistants=[1, 2, 3]), "bring back from wainwright")
    play(game, "bring back from spice warehouse", "done")
    assert (seat(game)["assistants"], seat(game)["stack"]) == ([2], 3)


@pytest.mark.parametrize(
    ("dice", "jewelry"),
    [([1, 5], 0), ([3, 4], 1), ([4, 4], 1), ([4, 5], 2), ([5, 5], 2), ([5, 6], 3), ([6, 6], 3)],
)
def test_the_black_market(dice, jewelry):
    game = play(table("black market", capacity=3, next_dice=dice), "roll dice")
    assert legal(game) == {"take fabric", "take spice", "take fruit"}
    assert goods(play(game, "take spice")) == (0, 1, 0, jewelry)


@pytest.mark.parametrize(("call", "lira"), [(3, 3), (8, 8), (9, 2)])
def test_the_tea_house(call, lira):
    game = table("tea house", next_dice=[3, 5])
    assert legal(game) == {"end turn", *(f"call {number}" for number in range(3, 13))}
    assert seat(play(game, f"call {call}"))["lira"] == lira


def test_the_dice_in_play_are_fair():
    batch, game = istanbul_v1.batch(7200, 0, num_players=3), table("black market")
    for index in range(len(batch)):
        batch.set_game(index, game)
    batch = batch.resample(seed=0)
    batch.play(np.full(len(batch), game.rules.action_numbers["roll dice"]))
    pairs, counts = np.unique(batch.read("turn")["roll"], axis=0, return_counts=True)
    assert chisquare(counts, np.where(pairs[:, 0] == pairs[:, 1], 200, 400)).pvalue > 0.001


@pytest.mark.parametrize(
    ("market", "demands"),
    [
        ("small", [(1, 2, 1, 1), (1, 2, 2, 0), (0, 2, 2, 1), (1, 1, 2, 1), (1, 3, 1, 0)]),
        ("large", [(1, 1, 1, 2), (1, 1, 0, 3), (2, 1, 0, 2), (1, 0, 1, 3), (2, 0, 1, 2)]),
    ],
)
def test_the_demand_tiles_come_round(market, demands):
    stack = IN_ORDER
    for demand in [*demands, demands[0]]:
        game = play(table(f"{market} market", **FULL, **{f"{market}_market": stack}), "sell all")
        assert tuple(5 - left for left in goods(game)) == demand
        stack = game.position()[f"{market}_market"]


@pytest.mark.parametrize(
    ("market", "double", "prices"),
    [("large", "jewelry", [3, 7, 12, 18, 25]), ("small", "spice", [2, 5, 9, 14, 20])],
)
def test_selling_one_to_five_goods(market, double, prices):
    for count, price in enumerate(prices, 1):
        game = table(f"{market} market", **FULL, **{f"{market}_market": IN_ORDER})
        play(game, *(f"sell {good}" for good in [*GOODS, double][:count]), *["done"] * (count < 5))
        assert (seat(game)["lira"], sum(goods(game))) == (price, 20 - count)


def test_a_market_takes_only_what_its_tile_shows():
    game = table("small market", jewelry=2, small_market={"tiles": [1, 0, 2, 3, 4]})
    assert legal(game) == {"end turn"}


def test_a_family_member_pays_nobody_meets_nobody_and_stays():
    game = table("police station", governor=2, others=[{"merchant": 2}, {"family": 2}], lira=4)
    play(game, "send family to fabric warehouse", "fill cart")
    assert (game.player, seat(game)["family"], seat(game)["lira"]) == (1, 2, 4)
    assert (goods(game), seat(game, 2)["family"], game.position()["governor"]) == (
        (2, 0, 0, 0),
        2,
        2,
    )


def test_a_family_member_may_go_to_any_other_place_and_not_act():
    game = table("police station")
    assert sum(move.startswith("send family") for move in legal(game)) == 15
    play(game, "send family to post office", "end turn")
    assert (seat(game)["family"], seat(game)["lira"]) == (5, 0)


def test_cards_and_tiles_work_for_a_family_member():
    game = play(
        table("police station", cards=["post"]), "send family to post office", "collect mail"
    )
    assert seat(play(game, "play card to act again"))["lira"] == 4
    game = play(table("police station", tiles=["fabric"]), "send family to tea house", "call 7")
    assert "roll again" in legal(game)


def test_at_the_fountain_a_family_member_sends_assistants_to_the_merchant():
    game = play(
        table("police station", assistants=[1, 12]), "send family to fountain", "bring back all"
    )
    assert (seat(game)["stack"], seat(game)["merchant"]) == (4, 12)


def test_with_four_players_the_sultans_second_ruby_takes_one_more_of_any_kind():
    game = table(
        "sultan's palace", others=[{}] * 3, cards=["sultan"], fabric=3, spice=3, fruit=2, jewelry=2
    )
    assert goods(play(game, "deliver goods")) == (2, 2, 1, 1)
    assert legal(play(game, "play card to act again")) == {"give fabric", "give spice"}
    game.play("give spice")
    assert (goods(game), seat(game)["rubies"], game.position()["sultan_demand"]) == (
        (1, 0, 0, 0),
        2,
        6,
    )


@pytest.mark.parametrize(
    ("demand", "named"),
    [
        (6, (1, 1, 1, 2)),
        (7, (2, 1, 1, 2)),
        (8, (2, 2, 1, 2)),
        (9, (2, 2, 2, 2)),
        (10, (2, 2, 2, 2)),
    ],
)
def test_the_sultans_row(demand, named):
    game = play(table("sultan's palace", sultan_demand=demand, **FULL), "deliver goods")
    assert tuple(5 - left for left in goods(game)) == named
    play(game, *["give fruit"] * (demand - sum(named)))
    assert seat(game)["rubies"] == 1


@pytest.mark.parametrize(
    "own", [dict.fromkeys(GOODS, 1), FULL | {"jewelry": 0}, FULL | {"sultan_demand": 11}]
)
def test_the_sultan_refuses_too_few_goods_and_sells_out(own):
    assert legal(table("sultan's palace", **own)) == {"end turn"}


def test_a_mosque_tile_costs_one_good_whatever_it_shows():
    holder = [{"tiles": ["spice"]}, {}]
    assert legal(table("small mosque", spice=2, others=holder)) == {"end turn"}
    game = play(table("small mosque", spice=3, others=holder), "take spice tile")
    assert (goods(game), seat(game)["tiles"], seat(game)["rubies"]) == ((0, 2, 0, 0), ["spice"], 0)


@pytest.mark.parametrize(
    ("players", "stack"), [(2, [2, 4]), (3, [2, 3, 4]), (4, [2, 3, 4, 5]), (5, [2, 3, 4, 5, 6])]
)
def test_the_mosque_stacks(players, stack):
    """Six stands for no tile at all."""
    for taken, needed in enumerate(stack):
        others = [{"tiles": ["fruit"] * (other < taken)} for other in range(players - 1)]
        for held in range(6):
            offered = "take fruit tile" in legal(table("great mosque", fruit=held, others=others))
            assert offered == (held >= needed)


@pytest.mark.parametrize(
    ("mosque", "held", "other"), [("small", "fabric", "spice"), ("great", "jewelry", "fruit")]
)
def test_both_tiles_of_a_mosque_bring_a_ruby_and_none_comes_twice(mosque, held, other):
    game = table(f"{mosque} mosque", tiles=[held], **FULL)
    assert legal(game) == {f"take {other} tile", "end turn"}
    assert seat(play(game, f"take {other} tile"))["rubies"] == 1


@pytest.mark.parametrize(
    ("price", "lira", "sold"), [(15, 14, False), (23, 23, True), (24, 99, False)]
)
def test_the_gemstone_dealer(price, lira, sold):
    assert ("buy ruby" in legal(table("gemstone dealer", gemstone_price=price, lira=lira))) == sold
