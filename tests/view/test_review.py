"""A review's list of mistakes says what its chart shows."""

import pytest
from connect_four import connect_four_v0

from meeplezoo import istanbul_v1
from meeplezoo.agents import make_agent
from meeplezoo.core.records import Record
from meeplezoo.view import review as reviewing
from meeplezoo.view.foresight import certain_chance, involves_luck
from meeplezoo.view.replay import replay_page
from tests.envs.istanbul.table import table as bazaar
from tests.playing import play, positions


def four(columns, **more):
    moves = [f"column {column}" for column in columns]
    return Record(connect_four_v0.new_game(0), moves, ["a", "b"], **more)


@pytest.fixture
def review(monkeypatch):
    """Each seat's chart comes as its points."""
    monkeypatch.setattr(
        reviewing, "chart_by_move", lambda panel: dict(zip(*panel.lines[0][1:3], strict=True))
    )
    return lambda name, games, viewer=None: reviewing.review(
        make_agent(name, games[0].rules), games, viewer
    )


def played_share(opinion):
    return next(option["share"] for option in opinion["options"] if option["played"])


@pytest.mark.parametrize("viewer", [None, 1])
def test_the_move_that_loses_at_once_is_the_worst_and_leaves_no_chance(review, viewer):
    found = review("mcts:1000", list(four("1414171").replay()), viewer)
    loser, blunder = found["seats"][-1], found["opinions"][5]
    assert (found["first_seat"], loser["mistakes"][0]) == (1, 5)
    assert blunder["fall"][1] == played_share(blunder) == loser["chart"][6] == 0
    assert [option["share"] > 0 for option in blunder["options"]] == [True, False, False, False]
    assert blunder["options"][0]["words"] == "column 1"


def test_every_mistake_is_a_fall_of_the_chart_and_the_steepest_comes_first(review):
    tables = [
        ("mcts:1000", list(positions(connect_four_v0.rules.setup(), 3, "random"))),
        ("mcts:40", list(positions(istanbul_v1.rules.setup(num_players=3, max_rounds=8), 0))),
    ]
    for name, games in tables:
        for viewer in (None, 0):
            found = review(name, games, viewer)
            assert any(seat["mistakes"] for seat in found["seats"])
            for seat in found["seats"]:
                chart, falls = seat["chart"], []
                for move in seat["mistakes"]:
                    following = min(later for later in chart if later > move)
                    before, after = (100 * chance for chance in found["opinions"][move]["fall"])
                    assert [before, after] == pytest.approx(
                        [chart[move], chart[following]], abs=0.1
                    )
                    falls.append(before - after)
                assert falls == pytest.approx(sorted(falls, reverse=True), abs=0.2)


def test_a_rival_with_a_hidden_hand_has_no_say_in_a_seats_chart(review):
    """Each seat's estimate rests on its own cards, so a line through both would zigzag."""
    games = list(positions(istanbul_v1.rules.setup(num_players=2, max_rounds=4), 0))
    whole, own = (review("mcts:40", games, viewer)["seats"][0] for viewer in (None, 0))
    assert whole == own
    four_moves = list(four("4455").replay())
    first, second = (seat["chart"] for seat in review("mcts:40", four_moves)["seats"])
    assert [first[move] + second[move] for move in range(4)] == pytest.approx([100] * 4)


def test_two_threats_are_a_certain_loss_and_one_is_not():
    two, one = four("33445").final(), four("14141").final()
    assert [certain_chance(two, seat) for seat in (0, 1)] == [1, 0]
    assert [certain_chance(one, seat) for seat in (0, 1)] == [None, None]


def test_nothing_is_certain_that_a_hidden_card_decides():
    """The last seat ends the game, and wins the tie only if its card is the one for lira."""
    rival = {"rubies": 6, "lira": 0, "merchant": 3, "cards": ["lira"]}
    game = bazaar(others=(rival,), rubies=6, lira=3, phase="meet", player=1)
    assert play(game.clone(), "end turn").returns() == [-1, 1]
    assert [certain_chance(game, seat) for seat in (0, 1)] == [None, 1]


def test_a_roll_is_luck_and_a_bad_one_after_the_best_call_is_no_mistake(review):
    start = bazaar("tea house", others=({},), next_dice=[1, 1])
    best = make_agent("mcts:200", "istanbul").analyse(start).actions[0]
    assert involves_luck(start, best.action)
    assert not involves_luck(bazaar("post office"), start.rules.action_numbers["collect mail"])
    opinion = review("mcts:200", [start, play(start.clone(), best.action)])["opinions"][0]
    assert (opinion["has_luck"], opinion["loss"]) == (True, 0)


def test_a_forfeit_is_not_blamed_on_the_move_before_it(review):
    plain, forfeited = (
        review("mcts:1000", list(four("441", forfeited=flag).replay())) for flag in (False, True)
    )
    assert (forfeited["opinions"], forfeited["first_seat"]) == (plain["opinions"], 1)


@pytest.mark.parametrize(
    ("columns", "forfeited", "result"),
    [
        ("1414171", False, "Seat 0 wins."),
        ("141", True, "Seat 1 forfeits: seat 0 wins."),
        ("141", False, "The game is unfinished."),
    ],
)
def test_a_replay_of_a_users_game_says_how_it_ended(columns, forfeited, result):
    assert f'<p id="status">{result}</p>' in replay_page(four(columns, forfeited=forfeited))
