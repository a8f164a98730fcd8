import dataclasses
import json
import pickle
from collections import Counter

import numpy as np
import pytest
from connect_four import CONNECT_FOUR
from liars_dice import LIARS_DICE, liars_dice_v0
from pig import PIG, pig_v0

from meeplezoo import authoring as mz
from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.core.errors import InputError

FLAT = mz.Layout([mz.Field("board", (2, 2, 3)), mz.Field("coins", (3,))])


def reloaded(game):
    return mz.GameModule(game.rules).from_position(json.loads(json.dumps(game.position())))


def pig_with(**changes):
    return dataclasses.replace(PIG, **changes)


def test_the_number_of_players_is_an_option_only_where_it_can_vary():
    assert (PIG.option_names, LIARS_DICE.option_names) == (["num_players"], [])
    assert reloaded(pig_v0.new_game(0, num_players=3)).setup.options == {"num_players": 3}
    with pytest.raises(InputError, match="num_players must be a whole number from 2 to 4"):
        PIG.setup(num_players=5)
    assert pig_with(players=(3, 4)).setup().num_players == 3


def test_an_option_in_a_field_of_its_name_comes_back_with_a_position():
    def configure(state, at_stake=0):
        state.at_stake = mz.whole_number("at_stake", at_stake, 0, 105)
        return {"at_stake": at_stake}

    game = reloaded(mz.GameModule(pig_with(configure=configure)).new_game(0, at_stake=7))
    assert (game.setup.options, game.num_players) == ({"at_stake": 7}, 2)


def test_a_position_holds_the_fields_and_without_list_legal_the_legal_actions():
    game = liars_dice_v0.new_game(0)
    game.play("bid 2 x 5")
    position = game.position()
    assert (position["highest_bid"], position["legal"]) == (10, ["bid 2 x 6", "liar"])
    assert (reloaded(game).state_bytes == game.state_bytes).all()
    assert "legal" not in pig_v0.new_game(0).position()


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"faces": [1, 7]}, r"position.faces\[1\] must be a whole number from 1 to 6"),
        ({"faces": [1]}, "position.faces must list 2 entries"),
        ({"bids": [[0] * 12, 3]}, r"position.bids\[1\] must list 12 entries"),
        ({"legal": None}, "must list the 'legal' actions"),
        ({"legal": ["lair"]}, "did you mean 'liar'"),
        ({"face": [1, 1]}, "did you mean 'faces'"),
    ],
)
def test_a_default_position_is_checked(change, complaint):
    with pytest.raises(InputError, match=complaint):
        liars_dice_v0.from_position(liars_dice_v0.new_game(0).position() | change)


def test_nested_records_flags_and_fractions_go_through_a_position():
    purse = np.dtype([("coins", np.uint8, (2,)), ("is_open", np.bool_), ("share", np.float32)])
    state = mz.state_dtype(2, 4, [("purses", purse, (2,)), ("own", purse), ("at_stake", np.int8)])
    game = mz.GameModule(pig_with(state=state, public=["purses", "own"])).new_game(0)
    game.state.purses[1] = ([200, 3], True, 0.1)
    game.state["own"] = ([1, 2], False, -2.5)
    assert game.position()["own"] == {"coins": [1, 2], "is_open": False, "share": -2.5}
    assert reloaded(game).position() == game.position()


def test_default_text_lists_what_a_seat_observes_and_nothing_hidden():
    game = pig_v0.from_position({"game": "pig_v0", "format": 1, "scores": [7, 31], "at_stake": 4})
    assert game.text(1).splitlines() == [
        "You are seat 1. Seat 0 decides.",
        "scores (Banked points, yours first): [31, 7, 0, 0]",
        "at_stake (This turn's total): 4",
    ]
    assert game.text() == "Seat 0 decides.\nscores: [7, 31]\nat_stake: 4"
    liars = [liars_dice_v0.new_game(0).resample(0, seed) for seed in range(40)]
    assert [len({game.text(seat) for game in liars}) for seat in (0, 1, None)] == [1, 6, 6]


def test_the_exact_spelling_of_an_action_wins_and_a_doubtful_one_is_refused():
    game = mz.GameModule(pig_with(actions=("bxc4", "Bxc4"))).new_game(0)
    while game.legal_actions() != [0, 1]:
        game.play(0)
    for typed, action in (("bxc4", 0), (" bxc4\n", 0), ("Bxc4", 1), ("Bxc4 ", 1)):
        after = game.clone()
        after.play(typed)
        assert after.state.last_action == action
    with pytest.raises(InputError, match="illegal action 'BXC4'"):
        game.play("BXC4")


def test_default_shaping_is_by_the_scores():
    game = pig_v0.from_position({"game": "pig_v0", "format": 1, "scores": [21, 84]})
    assert [game.potential(0), game.potential(1)] == pytest.approx([0.2, 0.8])


def test_a_hidden_die_is_rolled_afresh_and_evenly_for_the_other_seat_alone():
    game = liars_dice_v0.new_game(3)
    faces = np.array([game.resample(1, seed).state.faces for seed in range(1200)])
    assert set(faces[:, 1]) == {game.state.faces[1]}
    assert np.bincount(faces[:, 0]) == pytest.approx([0] + [200] * 6, abs=45)
    assert game.full_state()[-2:].tolist() == game.state.faces.tolist()


def test_hidden_cards_are_shuffled_within_their_pool_and_empty_places_stay():
    def deal(state):
        state.hands[0, 0], state.hands[0, 1], state.hands[1, 0], state.hands[1, 1] = 0, 1, 2, -1
        state.deck[0], state.deck[1], state.deck[2] = 3, 3, -1
        state.omens[0], state.omens[1] = 8, 9
        mz.allow(state, 0)

    cards = {"low": -1, "high": 9}
    shapes = {"hands": (3, 2), "deck": (3,), "omens": (2,)}
    rules = mz.Rules(
        name="cards_v0",
        state=[mz.Field(name, shape, **cards) for name, shape in shapes.items()],
        hidden=[
            mz.Hidden("hands", "owner", pool="cards"),
            mz.Hidden("deck", pool="cards"),
            mz.Hidden("omens", pool="omens"),
        ],
        players=(2, 3),
        actions=["Knock"],
        observation=[mz.Field("nothing")],
        start=deal,
        play=lambda state, action: mz.end_game(state, mz.FINISHED, 1),
        observe=lambda state, seat, out: None,
    )
    game = mz.GameModule(rules).new_game(0)
    guesses = [game.resample(0, seed).position() for seed in range(600)]
    for guess in guesses:
        (own, other, empty_seat), deck = guess["hands"], guess["deck"]
        assert (own, other[1], deck[2], empty_seat) == ([0, 1], -1, -1, [0, 0])
        assert (sorted([other[0], *deck[:2]]), sorted(guess["omens"])) == ([2, 3, 3], [8, 9])
    assert Counter(guess["hands"][1][0] for guess in guesses)[2] == pytest.approx(200, abs=40)
    assert {guess["omens"][0] for guess in guesses} == {8, 9}
    game.play(" KNOCK")
    assert game.is_over


def test_defaults_follow_a_changed_part_and_survive_pickling():
    louder = pig_with(observation=[mz.Field("points", (4,), high=105), mz.Field("pot", high=105)])
    for rules in (louder, pickle.loads(pickle.dumps(louder))):
        assert mz.GameModule(rules).new_game(0).text(0).endswith("pot: 0")
    renamed = pickle.loads(pickle.dumps(dataclasses.replace(LIARS_DICE, name="bluff_v0")))
    with pytest.raises(InputError, match="from 1 to 6"):
        mz.GameModule(renamed).from_position({"game": "bluff_v0", "format": 1, "faces": [0, 0]})
    assert pickle.loads(pickle.dumps(PIG)) is PIG


def test_every_part_can_still_be_given_by_position():
    usual = basilica_v0.rules
    parts = [getattr(usual, part.name) for part in dataclasses.fields(usual)][:27]
    rules = mz.Rules(*parts)
    assert all(
        getattr(rules, f.name) is part
        for f, part in zip(dataclasses.fields(rules), parts, strict=False)
    )


def test_planes_need_no_field_that_is_everywhere():
    planes = mz.Planes(FLAT, (2, 3), {"board": ["x", "o"]}, {}, [0, -1])
    assert planes.channels == ("x", "o", "packed 0")


def planes_with(**changes):
    usual = {"board": (2, 3), "on_sites": {"board": ["x"]}, "everywhere": {}, "action_sites": [0]}
    return mz.Planes(FLAT, **usual | changes)


@pytest.mark.parametrize(
    ("build", "complaint"),
    [
        (
            lambda: mz.Rules("a_v0", [], ["go"], FLAT),
            "kernel for start and for play and for observe",
        ),
        (lambda: pig_with(name=None), "name is text"),
        (lambda: pig_with(state={"pot": int}), "list of Field or a state_dtype"),
        (lambda: pig_with(state=[("pot", np.int8)]), "list of Field"),
        (lambda: pig_with(state=[mz.Field("dice")]), "every state has a field 'dice'"),
        (lambda: pig_with(state=[mz.Field("game")]), "every position has a 'game'"),
        (lambda: pig_with(state=[mz.Field("pot"), mz.Field("pot")]), "'pot' occurs more than once"),
        (lambda: pig_with(state=[mz.Field("pot", high=2**70)]), "does not fit 64 bits"),
        (lambda: pig_with(state=[mz.Field("scores", high=10**5)]), "scores are int16"),
        (lambda: pig_with(state=mz.state_dtype(2, 2, [])), "no room for 2 actions and 4 players"),
        (lambda: pig_with(actions=7), "text of each action"),
        (lambda: pig_with(actions="roll"), "text of each action"),
        (lambda: pig_with(actions=("roll", "roll")), "two actions have the text 'roll'"),
        (lambda: pig_with(observation=[mz.Field("pile", high=200)]), "pile must lie within -128"),
        (lambda: pig_with(planes=CONNECT_FOUR.planes), "Layout of this game's observation"),
        (lambda: pig_with(public="at_stake"), "public must list the names"),
        (lambda: pig_with(public=["at_steak"]), "did you mean 'at_stake'"),
        (lambda: pig_with(observation=[]), "at least one Field"),
        (lambda: pig_with(players=(4, 2)), "from 4 to 15, not 2"),
        (
            lambda: pig_with(play=lambda state: None),
            r"play must take the arguments \(state, action\)",
        ),
        (lambda: pig_with(observe=3), "observe must be a kernel"),
        (lambda: pig_with(as_text="Pig"), "as_text must be a function"),
        (lambda: pig_with(policies=[PIG.start]), "policies must map"),
        (lambda: pig_with(planes=FLAT), "planes must be a Planes"),
        (lambda: pig_with(secrets=FLAT), "secrets must be a pair"),
        (lambda: pig_with(summary=["Roll."]), "summary must be text"),
        (lambda: pig_with(configure=lambda state: None).setup(), "must return the options"),
        (lambda: pig_with(hidden=["at_stake"]), "list of Hidden"),
        (lambda: pig_with(hidden=[mz.Hidden("at_steak")]), "did you mean 'at_stake'"),
        (lambda: pig_with(hidden=[mz.Hidden("at_stake")] * 2), "hidden twice"),
        (lambda: pig_with(hidden=[mz.Hidden("at_stake", "owner")]), "begin with the 4 seats"),
        (lambda: dataclasses.replace(CONNECT_FOUR, hidden=[mz.Hidden("discs")]), "-128 to 127"),
        (lambda: mz.Hidden("deck", "others"), "unknown seen_by 'others'"),
        (lambda: mz.Field(3), "name must be text"),
        (lambda: mz.Field("pot", "The pot"), "needs a shape"),
        (lambda: mz.Field("pot", (), 9), "text for its meaning"),
        (lambda: mz.Field("pot", low=3), "low <= high"),
        (lambda: mz.Field("pot", (2,), typical=(1, 2, 3)), "one typical value"),
        (lambda: mz.Layout(mz.Field("pot")), "list of Field"),
        (lambda: mz.Layout([mz.Field("the pot")]).starts(), "'the pot'"),
        (lambda: mz.Layout([mz.Field("pot", high=200)]).high, "pot must lie within -128 to 127"),
        (lambda: mz.Hints([], PIG.observe, ()), "must be a Layout"),
        (lambda: mz.Symmetry("flip", [0, 0], [0]), "each index once"),
        (lambda: mz.state_dtype(("roll",), 2, []), "the number of actions"),
        (lambda: mz.state_dtype(2, 2, ["pot"]), r"\(name, type\)"),
        (lambda: mz.register_game(pig_v0), "takes a game's Rules"),
        (lambda: mz.GameModule(None), "unknown game None"),
        (lambda: planes_with(board=6), r"\(rows, columns\)"),
        (lambda: planes_with(on_sites={"bord": ["x"]}), "did you mean 'board'"),
        (
            lambda: planes_with(on_sites={"board": ["x", "o", "z"]}),
            "need 18 entries, and it has 12",
        ),
        (lambda: planes_with(on_sites=["board"]), "names of channels by field"),
        (lambda: planes_with(everywhere={"coins": "gold"}), "must be a list"),
        (lambda: planes_with(action_sites=[6]), "from 0 to 5, or -1"),
        (lambda: planes_with(moving_sites=["inn"]), "one site for each of 6 cells"),
        (lambda: planes_with(suits=("coins", "board")), "unknown field of on_sites"),
    ],
)
def test_a_wrong_part_is_refused_by_name(build, complaint):
    with pytest.raises(InputError, match=complaint):
        build()


@pytest.mark.parametrize("module", [basilica_v0, istanbul_v1])
def test_what_a_call_returns_is_one_short_line_in_a_notebook(module):
    rules, batch = module.rules, module.batch(1000, 0)
    shown = {
        f"rules of {rules.name}": rules,
        f"setup of {rules.name} for": batch.setup,
        f"batch of 1,000 {rules.name} games": batch,
        f"step of 1,000 {rules.name} games, 0 ended": batch.reset(),
        f"layout of {rules.observation.size:,} entries": rules.observation,
        f"planes of shape {rules.planes.shape}": rules.planes,
        "symmetry identity": module.symmetries()[0],
        "hints of": rules.hints,
        "kernel meeplezoo.envs": rules.play,
        f"game module {rules.name}": mz.GameModule(rules),
    }
    for words, thing in shown.items():
        assert repr(thing).startswith(f"<{words}")
        assert len(repr(thing)) < 200
