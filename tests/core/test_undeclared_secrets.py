"""A field that a seat cannot see must be declared, or search would read it."""

import dataclasses

import pytest

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0
from meeplezoo.core.errors import GameError
from meeplezoo.evaluate import evaluate
from meeplezoo.evaluate.results import WIN

#: The option `unseen` makes `observe` leave something out.
UNSEEN = ("nothing", "coin", "first", "suit", "total", "turns", "jackpot", "scores")
U = mz.Layout([mz.Field(name) for name in UNSEEN]).starts()


def configure(state, unseen=0):
    state.unseen = unseen
    return {"unseen": unseen}


@mz.kernel
def start(state):
    state.coin = mz.below(state.dice, 2)
    for seat in range(2):
        state.hands[seat] = mz.below(state.dice, 4)
    state.jackpot = mz.below(state.dice, 1_000_000) == 0
    mz.allow_each(state, 0, 0b11)


@mz.kernel
def play(state, action):
    """Seat 0 makes a move, and seat 1 calls the coin."""
    state.turns += 1
    if state.player == 0:
        state.first, state.scores[0] = action, mz.below(state.dice, 3)
        mz.pass_turn(state)
    else:
        mz.end_game(state, mz.FINISHED, 0b10 if action == state.coin else 0b01)


@mz.kernel
def observe(state, seat, out):
    unseen = state.unseen
    out[0] = state.coin * (unseen != U.coin)
    out[1] = state.first * (unseen != U.first or seat == 0)
    out[2] = state.hands[seat]
    out[3] = state.hands[1 - seat] // (2 if unseen == U.suit else 1)
    if unseen == U.total:
        out[2], out[3] = state.hands[0] + state.hands[1], 0
    out[4] = state.turns * (unseen != U.turns)
    out[5] = state.jackpot * (unseen != U.jackpot)
    out[6] = state.scores[0] * (unseen != U.scores)


GUESS = mz.Rules(
    name="guess_v0",
    state=[
        *(mz.Field(name) for name in ("coin", "first", "jackpot")),
        mz.Field("hands", (2,), high=3),
        mz.Field("turns", high=2),
        mz.Field("unseen", high=len(UNSEEN)),
    ],
    actions=("heads", "tails"),
    observation=[mz.Field("all", (7,), high=6)],
    configure=configure,
    start=start,
    play=play,
    observe=observe,
)


@pytest.mark.parametrize("unseen", UNSEEN[1:])
def test_a_field_that_a_seat_cannot_see_is_refused_until_it_is_declared(unseen):
    field = "hands" if unseen in ("suit", "total") else unseen
    seat = 1 if unseen == "first" else 0
    with pytest.raises(GameError, match=rf"show seat {seat} all .* {field},.*public=\['{field}'\]"):
        evaluate(GUESS, "mcts:10", "random", unseen=getattr(U, unseen))
    declared = dataclasses.replace(GUESS, public=[field])
    assert declared.setup(unseen=getattr(U, unseen)).num_players == 2


def test_search_cannot_call_a_coin_that_is_declared_hidden():
    hidden = dataclasses.replace(GUESS, hidden=[mz.Hidden("coin")])
    (match,) = evaluate(hidden, "mcts:10", "random", games=800, unseen=U.coin).results
    assert (match.outcomes[:, 1] == WIN).mean() == pytest.approx(0.5, abs=0.1)


@mz.kernel
def redraw_for_seat_0_alone(state, seat):
    if seat == 0 and state.unseen == U.suit:
        state.hands[1] = state.hands[1] // 2 * 2 + mz.below(state.dice, 2)


@pytest.mark.parametrize(
    ("declaration", "unseen", "complaint"),
    [
        ({"redraw": redraw_for_seat_0_alone}, U.coin, "all of the state's field coin"),
        ({"redraw": redraw_for_seat_0_alone}, U.suit, "seat 1 may not see.* hands"),
        # One card that is shuffled with no other stays where it is.
        ({"hidden": [mz.Hidden("coin", pool="coins")]}, U.coin, "field coin as it is for seat 0"),
    ],
)
def test_a_redraw_must_cover_every_secret(declaration, unseen, complaint):
    with pytest.raises(GameError, match=complaint):
        dataclasses.replace(GUESS, **declaration).setup(unseen=unseen)


usual_observe, SCORES = basilica_v0.rules.observe, basilica_v0.rules.observation.slices["scores"]
FIRST_SCORE, AFTER_SCORES = SCORES.start, SCORES.stop


@mz.kernel
def observe_no_scores(state, seat, out):
    usual_observe(state, seat, out)
    out[FIRST_SCORE:AFTER_SCORES] = 0


def test_a_house_rule_declares_only_what_it_shows_less_of():
    house = dataclasses.replace(basilica_v0.rules, observe=observe_no_scores)
    with pytest.raises(GameError, match="all of the state's field scores"):
        house.setup()
    assert dataclasses.replace(house, public=["scores"]).setup().num_players == 2
