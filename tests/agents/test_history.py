import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from pig import pig_v0

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import Agent
from meeplezoo.core import history as module
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.envs.aec import GameEnv
from meeplezoo.evaluate import evaluate
from meeplezoo.train import Settings
from meeplezoo.train.league import League
from meeplezoo.train.self_play import SelfPlay
from meeplezoo.view.narration import tell
from meeplezoo.wrappers import SingleSeatEnv
from tests.agents.bet import BET
from tests.envs.istanbul.table import table
from tests.playing import positions


def after(game, *moves):
    history = History(game)
    for move in moves:
        history.play(move)
    return history


def test_every_move_is_listed_and_no_secret_changes_what_a_seat_is_told(setup):
    games = list(positions(setup, 0))[:60]
    actions = [int(game.state.last_action) for game in games[1:]]
    moves = after(games[0], *actions).seen_by(0)
    assert [(move.seat, move.action) for move in moves] == [
        (game.player, action) for game, action in zip(games, actions, strict=False)
    ]
    compared = 0
    for game, later, move in zip(games, games[1:], moves, strict=False):
        twin = game.resample(0, 1)
        twin.state.dice.counter = game.state.dice.counter
        if move.action in twin.legal_actions():
            history = after(twin, move.action)
            (told,) = history.seen_by(0)
            if np.array_equal(told.observation, move.observation):
                assert told == move
                on_the_page = tell(game, later, 0)
                assert tell(twin, history.game, 0) == on_the_page
                compared += 1
    assert compared > 15


def test_a_roll_is_told_to_all_and_a_draw_to_the_seat_that_drew():
    rolled = after(table("tea house", next_dice=[3, 4]), "call 9")
    assert all("3 and 4" in str(rolled.seen_by(seat)[0]) for seat in (0, 1))
    game = table("caravansary")
    draws = [after(game.resample(0, seed), "draw from deck") for seed in range(10)]
    own, rivals = ({str(each.seen_by(seat)[0]) for each in draws} for seat in (0, 1))
    assert len(own) > 3
    assert len(rivals) == 1


def test_a_game_without_words_tells_what_changed_and_keeps_a_sealed_move():
    env = pig_v0.env()
    env.reset(seed=1)
    env.step("roll")
    (move,) = env.history("player_1")
    assert str(move) == f"seat 0: roll (at_stake is now {env.game.state.at_stake}.)"

    sealed = after(Game.new(BET.setup(), 0), "tails")
    assert (sealed.seen_by(1)[0].action, sealed.seen_by(1)[0].text) == (1, "tails")
    assert (sealed.seen_by(0)[0].action, sealed.seen_by(0)[0].text) == (None, "a secret move")


def test_the_environment_tells_the_moves_since_its_reset():
    env = basilica_v0.env()
    with pytest.raises(ResetNeeded):
        env.history("player_0")
    env.reset(seed=0)
    action = np.array([0])
    env.step(action)
    action[0] = 180
    with pytest.raises(IllegalActionError):
        env.step("pay")
    assert len(env.history("player_1")) == 1
    env.step(action)
    assert [move.text for move in env.history("player_0")] == ["vault 1 a1", "builder"]
    with pytest.raises(InputError, match="unknown agent"):
        env.history(0)
    env.reset()
    assert env.history("player_0") == ()


class Following(Agent):
    wants_history, longest = True, 0

    def act(self, decisions):
        observations, masks = decisions.observe()
        counts = decisions.batch.read("decisions")[decisions.games]
        for moves, count, seen in zip(decisions.history, counts, observations, strict=True):
            assert len(moves) == count
            assert not moves or np.array_equal(moves[-1].observation, seen)
            self.longest = max(self.longest, count)
        return masks.argmax(axis=1)


def test_an_agent_is_told_every_move_wherever_it_sits():
    options, agents = {"num_players": 2, "max_rounds": 3}, [Following() for _ in range(3)]
    evaluate("istanbul", agents[0], "random", games=2, **options)
    env = SingleSeatEnv("istanbul", opponent=agents[1], **options)
    for seed in range(2):
        env.reset(seed=seed)
        while not any(env.step(env.action_masks().argmax())[2:4]):
            pass
    league = League(["following"], lambda _: agents[2])
    setup = istanbul_v1.rules.setup(**options)
    (games,) = SelfPlay([setup], league, Settings(games=2, league=1), 1).tables
    for _ in range(30):
        games.play(games.batch.random_actions())
        games.restart()
    assert min(agent.longest for agent in agents) > 5


def test_a_function_may_ask_too():
    lengths = []

    def player(observations, masks, history):
        lengths.extend(map(len, history))
        return masks.argmax(axis=1)

    player.wants_history = True
    evaluate(BET, player, "random", games=2)
    assert lengths == [0, 1]


def test_no_move_is_replayed_or_put_into_words_unless_someone_asks(monkeypatch):
    monkeypatch.setattr(module.History, "play", pytest.fail)
    evaluate(BET, lambda observations, masks: masks.argmax(axis=1), "random", games=2)
    env = GameEnv(BET.setup())
    env.reset()
    env.step(0)
    env.step(0)
    assert env.game.is_over
