"""Whichever secret move a rival makes, a seat is handed the same."""

import dataclasses
import io
import json

import numpy as np
import pytest
from liars_dice import LIARS_DICE
from pig import PIG

from meeplezoo import authoring as mz
from meeplezoo.agents import Agent, TextAgent
from meeplezoo.core.errors import InputError
from meeplezoo.core.game import Game
from meeplezoo.core.history import History
from meeplezoo.core.looks import Choice, Looks
from meeplezoo.datasets.text import make_text_dataset
from meeplezoo.envs.aec import GameEnv
from meeplezoo.view.session import Session
from meeplezoo.view.text_play import TextPlay
from tests.agents.small_games import HIDDEN_COIN
from tests.playing import as_if_checked
from tests.testing.broken import BROKEN, MOST_SWAPS, SWAP

CARDS = 100


@mz.kernel
def list_cards(state):
    mz.allow_nothing(state)
    for card in range(CARDS):
        if state.player == 1 or card == state.cards[0]:
            mz.allow(state, card)


@mz.kernel
def deal_a_card(state):
    state.cards[0], state.cards[1] = mz.below(state.shuffles, CARDS), -1
    list_cards(state)


@mz.kernel
def lay_or_guess(state, action):
    """Seat 0 lays its only card, whose back shows only its suit. Seat 1 guesses the card."""
    if state.player == 1:
        mz.end_game(state, mz.FINISHED, 0b10 if action == state.cards[0] else 0b01)
        return
    mz.pass_turn(state)
    list_cards(state)


@mz.kernel
def observe_the_back(state, seat, out):
    out[0] = state.cards[seat]
    out[1] = state.last_action % 2 if state.player == 1 else 0


SUITS = mz.Rules(
    name="suits_v0",
    state=[mz.Field("cards", (2,), low=-1, high=CARDS - 1)],
    hidden=[mz.Hidden("cards", seen_by="owner")],
    actions=tuple(f"card {card}" for card in range(CARDS)),
    observation=[mz.Field("card", low=-1, high=CARDS - 1), mz.Field("suit")],
    start=deal_a_card,
    play=lay_or_guess,
    list_legal=list_cards,
    observe=observe_the_back,
    as_text=lambda state, viewer: f"The last action was {state.last_action}.",  # Careless.
)
as_if_checked(SUITS)


class Keeping(Agent):
    wants_history = True

    def act(self, decisions):
        self.state = decisions.batch.states[decisions.games[0]].tobytes()
        self.observation = decisions.observe()[0][0]
        return decisions.observe()[1].argmax(axis=1)


def handed_to_seat_1(env):
    game, history, prompts, agent = env.game, env.history("player_1"), [], Keeping()
    TextAgent(lambda asked: prompts.extend(asked) or [game.describe(0)]).choose(
        game, 0, True, history
    )
    agent.choose(game, 0, True, history)
    assert np.array_equal(agent.observation, env.observe("player_1")["observation"])
    return history, tuple(prompts), agent.state, str(env.infos["player_1"])


def test_nothing_that_a_seat_is_handed_tells_more_than_the_suit():
    env, by_suit = GameEnv(SUITS.setup()), [set(), set()]
    for seed in range(40):
        env.reset(seed=seed)
        (card,) = env.game.legal_actions()
        env.step(card)
        by_suit[card % 2].add(handed_to_seat_1(env))
        assert env.history("player_0")[0].action == card
    assert [len(handed) for handed in by_suit] == [1, 1]
    (move,) = by_suit[1].pop()[0]
    assert (move.action, str(move)) == (None, "seat 0: a secret move (suit is now 1.)")


def test_nor_does_a_text_dataset(tmp_path):
    file = make_text_dataset(SUITS, ["random"], tmp_path / "suits.jsonl", games=40)
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    assert (len(rows), len({row["prompt"][0]["content"] for row in rows})) == (40, 2)


@pytest.fixture
def printed(monkeypatch, capsys):
    def run(session, keys=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(keys))
        TextPlay(session).run()
        return capsys.readouterr().out

    return run


def test_nor_does_the_terminal(printed):
    sessions = [Session(SUITS, ["random"], "random", seat=1, seed=seed) for seed in range(40)]
    assert len({printed(session) for session in sessions}) == 2


def test_nor_does_the_number_of_steps_in_a_secret_choice(printed):
    histories, screens = set(), set()
    for seed in range(30):
        session = Session(HIDDEN_COIN, ["random"], "random", seat=1, seed=seed, in_steps=True)
        screens.add(printed(session))
        history = History(session._games[0])
        for game in session._games[1:]:
            history.play(int(game.state.last_action))
        histories.add((len(history), history.seen_by(1)))
    assert len(histories) > 1
    assert len({moves for _, moves in histories}) == len(screens) == 1


def test_an_agent_that_fails_does_not_show_its_moves(printed):
    session = Session(HIDDEN_COIN, ["random"], "random", seed=0)
    session.agents["random"] = TextAgent(lambda prompts: ["Move: door 9"])
    after_the_move = printed(session, "door 1\nmoves\n").partition("You: door 1")[2]
    assert "gave no legal move" in after_the_move
    assert "door" not in after_the_move


def test_a_games_own_policy_that_fails_does_not_show_its_moves():
    session = Session(BROKEN, ["greedy"], "random", seed=0, mistake="policy_cheats")
    session.game.state.swaps = MOST_SWAPS - 1
    session.play(SWAP)
    with pytest.raises(
        InputError, match=r"^the game.s policy greedy chooses an illegal action 0 \(swap\)$"
    ):
        session.advance()


def test_only_the_declared_actions_of_a_game_with_secrets_are_public():
    assert not PIG.is_secret.any()
    assert not LIARS_DICE.is_secret.any()
    some = dataclasses.replace(HIDDEN_COIN, public_actions=["door 2"])
    assert some.is_secret.tolist() == [True, False, True, True]
    with pytest.raises(InputError, match="unknown public action 'door'"):
        dataclasses.replace(HIDDEN_COIN, public_actions=["door"])
    with pytest.raises(InputError, match="True or a list"):
        dataclasses.replace(HIDDEN_COIN, public_actions="door 2")


def test_a_game_with_a_drawing_tells_its_words_for_a_secret_move_and_not_the_action():
    looks = Looks(
        draw=lambda state, viewer: "",
        choice=lambda state, action: Choice("Hide the coin", spots=(f"door {action}",)),
        consequences=lambda before, action, after: [],
        score_unit="points",
    )
    game, agent = Game.new(dataclasses.replace(HIDDEN_COIN, looks=looks).setup(), 0), Keeping()
    history = History(game)
    history.play("door 3")
    (move,) = history.seen_by(1)
    assert (move.action, move.text) == (None, "Hide the coin")
    agent.choose(history.game)
    assert game.rules.record(np.frombuffer(agent.state, np.uint8)).last_action == -1
