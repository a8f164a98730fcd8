"""A preview counts on the cards for lira, for the Sultan's goods and for the Small Market."""

import itertools

import numpy as np
import pytest

from meeplezoo import istanbul_v0, istanbul_v1
from meeplezoo.envs.istanbul.features import previews as at
from meeplezoo.envs.istanbul.rules import pieces
from meeplezoo.envs.istanbul.rules.pieces import GOODS
from tests.envs.istanbul.table import goods, seat, table
from tests.playing import legal, play, positions

ACTS = ("extend", "fill", "collect", "draw", "bring back all", "roll dice", "call", "sell all")
ACTS += ("deliver", "buy", "send family", "play market card", *(f"take {g} tile" for g in GOODS))


def preview_of(game, move):
    seen = game.observe(game.player, hints=True)["observation"]
    return game.rules.layout(True).split(seen)["previews"][game.rules.action_numbers[move]]


def moves(game, mover, *starts):
    is_still_there = game.player == mover and not game.is_over
    return sorted(move for move in legal(game) if move.startswith(starts) and is_still_there)


def with_the_sultans_goods(game, mover):
    """Each card for a good goes to what he names, and then to whatever fits."""
    while moves(game, mover, "play good card") and not moves(game, mover, "deliver"):
        player = game.state.players[mover]
        short = pieces.SULTAN_DEMANDS[game.state.sultan_demand, :4] - player["goods"]
        good = short.argmax() if short.max() > 0 else player["goods"].argmin()
        game.play(f"play good card for {GOODS[good]}")


def acted(game, mover):
    """Possible, lira, goods and rubies, by playing. Dice are left alone."""
    place, before = game.state.turn.acting_at, game.state.players[mover].copy()
    if place == pieces.SULTANS_PALACE:
        with_the_sultans_goods(game, mover)
    acts = moves(game, mover, *ACTS)
    if not acts or place in (pieces.BLACK_MARKET, pieces.TEA_HOUSE):
        return None if acts else [0, 0, 0, 0]
    if place != pieces.POLICE_STATION:
        game.play(acts[0])
        while more := moves(game, mover, "sell", "give"):
            game.play(more[0])
    after = game.state.players[mover]
    gained = np.maximum(0, after["goods"] - before["goods"]).sum() * (place < pieces.CARAVANSARY)
    gained += (after["stack"] - before["stack"]) * (place == pieces.FOUNTAIN)
    return [1, max(0, after["lira"] - before["lira"]), gained, after["rubies"] - before["rubies"]]


def check_place(game, move):
    promised, mover, old = preview_of(game, move), game.player, game.state.players[game.player]
    game = game.clone()
    while moves(game, mover, "play lira card"):
        game.play("play lira card")
    if not moves(game, mover, move):
        return
    game.play(move)
    if move.startswith("move"):
        now = game.state.players[mover]
        assert promised[at.STACK] == now["stack"]
        spent = (old["cards"] - now["cards"])[[pieces.STAY_CARD, pieces.FAR_CARD]].sum()
        assert promised[at.COSTS_CARD] == spent
        if moves(game, mover, "pay"):
            lira = now["lira"]
            assert promised[at.FEES] == lira - play(game, "pay").state.players[mover]["lira"]
    given = acted(game, mover)
    if given is not None and not game.is_over:
        assert promised[at.POSSIBLE : at.RUBY + 1].tolist() == given, (move, game.position())
        return promised[at.RUBY]


@pytest.mark.parametrize("players", [2, 5])
def test_a_preview_promises_what_playing_gives(players):
    rubies, setup = 0, istanbul_v1.rules.setup(num_players=players, max_rounds=200 // players)
    for game in positions(setup, players, "expert"):
        for move in moves(game, game.player, "move to", "send family"):
            rubies += 0 if move.endswith("stop") else check_place(game, move) or 0
        for move in moves(
            game, game.player, "smuggle", "play good card", *(f"take {g}" for g in GOODS)
        ):
            if not move.endswith("tile") and not move.startswith("smuggle"):
                held = seat(play(game.clone(), move), game.player)["goods"][move.split()[-1]]
                assert preview_of(game, move)[at.GOODS] == held
    assert rubies > 2


def test_a_full_cart_has_no_room_for_the_sultans_ninth_good():
    full = dict.fromkeys(GOODS, 2)
    game = table("tea house", phase="move", sultan_demand=9, cards=["good"], **full)
    assert check_place(game, "move to sultan's palace") == 0
    first = istanbul_v0.from_position(
        game.position() | {"game": "istanbul_v0", "gemstone_price": 15}
    )
    assert preview_of(first, "move to sultan's palace")[at.RUBY] == 1


@pytest.mark.parametrize(
    ("place", "cart", "near"),
    [
        ("post office", {"jewelry": 1, "fabric": 2, "spice": 1}, True),
        ("post office", {"jewelry": 1, "fruit": 2, "spice": 1}, False),
    ],
)
def test_the_sultan_is_near_only_with_the_goods_that_he_names(place, cart, near):
    game = table("caravansary", phase="move", **cart)
    assert preview_of(game, f"move to {place}")[at.NEAR_SULTAN] == near
    game = play(game, f"move to {place}", "collect mail")
    there = table("sultan's palace", **dict(zip(GOODS, goods(game), strict=True)))
    assert ("deliver goods" in legal(there)) == near


def test_where_dice_are_rolled_it_promises_the_average():
    def average(place, move, measure, **cart):
        rolls = itertools.product(range(1, 7), repeat=2)
        return np.mean([measure(play(table(place, next_dice=r, **cart), move)) for r in rolls])

    lira = average("tea house", "call 7", lambda game: seat(game)["lira"])
    assert preview_of(table("tea house"), "call 7")[at.LIRA] == round(4 * lira)
    assert preview_of(table("post office", phase="move"), "move to tea house")[at.LIRA] == round(
        lira
    )
    full = {"fabric": 2, "spice": 2, "fruit": 2}
    jewelry = average("black market", "roll dice", lambda game: goods(game)[3], **full)
    assert preview_of(table(phase="move", **full), "move to black market")[at.GOODS] == round(
        jewelry
    )
