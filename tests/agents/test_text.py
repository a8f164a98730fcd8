import contextlib
import dataclasses
import functools
import json
import re
from pathlib import Path

import pytest
from pig import PIG

from meeplezoo import basilica_v0, istanbul_v1
from meeplezoo.agents import TextAgent, make_agent, replies
from meeplezoo.agents.replies import UnreadableReplyError, read_reply
from meeplezoo.cli.main import main
from meeplezoo.core.errors import IllegalActionError, InputError
from meeplezoo.core.game import Game
from meeplezoo.datasets.text import make_text_dataset
from meeplezoo.evaluate import evaluate
from tests.playing import positions

ACTIONS = (*basilica_v0.rules.actions, *sorted(set(istanbul_v1.rules.actions) - {"pay"}))
ACTIONS += ("roll", "hold", "bxc4", "Bxc4")
LEGAL = ["vault 1 a1", "vault 1 a10", "builder", "order 2", "take fabric", "play lira card"]
LEGAL += ["move to tea house", "move to tea house and stop", "move to sultan's palace"]
LEGAL += ["roll", "hold"]


@functools.cache
def game_with(actions):
    return dataclasses.replace(PIG, actions=actions)


def read(reply, actions=ACTIONS, legal=LEGAL):
    return actions[read_reply(game_with(actions), reply, [actions.index(text) for text in legal])]


def legal_moves_in(prompt):
    return prompt.partition("Your legal moves:\n")[2].partition("\n\n")[0].splitlines()


@pytest.mark.parametrize(
    "wording",
    [
        "{}",
        "  {}.\n",
        '"{}"',
        "“{}”",
        "'{}'",
        "**{}**",
        "`{}`",
        "- {}",
        "1. {}",
        "```text\n{}\n```",
        "Move: {}",
        "**Move:** _{}_",
        "**Move**: `{}`.",
        "**Move: {}**",
        "### Final answer: {}",
        "Move: <{}>",
        "Order 1 is weak, and discard 2 is slow.\n\nMove: {}\nGood luck!",
        "Move: {}\nAlternative move: roll",
        "Move: {}\nReason for this choice: it pays best.",
        "Move: {}\nAlso good:\n- roll",
        "So:\n<answer>\n{}\n</answer>",
        "<think>Move: order 1? Or discard 2.</think>\n{}",
        "<thinking>One move is roll.</thinking>\n{}",
        "Move: roll\nNo.</think>Move: {}",
    ],
)
def test_an_answer_is_read_as_models_write_it(wording):
    for move in LEGAL:
        for spelled in (move, move.upper(), move.title().replace("'", "’")):
            assert read(wording.format(spelled)) == move


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("", "no line of the form"),
        ("7", "no line of the form"),
        ("I don't want to hold.", "no line of the form"),
        ("I choose hold", "no line of the form"),
        ("~~hold~~", "no line of the form"),
        ("hold?", "no line of the form"),
        ("The worst would be this:\nroll", "no line of the form"),
        ("The legal moves:\n1. builder\n2. order 2", "no line of the form"),
        ("Worst move: roll", "no line of the form"),
        ("A builder would be premature.\nMove: place vault 1 at a1", "not one whole move"),
        ("Move: move to tea house (stop)", "not one whole move"),
        ("Move: move to tea house <b>and stop</b>", "not one whole move"),
        ("Move: builder or order 2", "not one whole move"),
        ("Move: roll\nNo, wait.\nMove: fly", "'fly' is not one whole move"),
        ("Move: take fabric tile", "'take fabric tile' is not a legal move"),
        ("vault 1 a11", "'vault 1 a11' is not a legal move"),
        ("Move: roll\nMove: hold", "more than one move"),
        ("> Move: roll\n> No, too risky.\n\nhold", "more than one move"),
        ("<|channel|>analysis<|message|>\nMove: roll", "never closed"),
    ],
)
def test_anything_else_is_never_guessed_at(reply, reason):
    with pytest.raises(UnreadableReplyError, match=reason):
        read(reply)


@pytest.mark.parametrize("length", [0, 2_000])
@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<think>", "</think>"),
        ("<Pondering depth='2'>", "</pondering>"),
        ("<seed:think>", "</seed:think>"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<|begin_of_thought|>", "<|end_of_thought|>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
        ("```thinking", "```"),
    ],
)
def test_reasoning_is_never_the_answer(opening, closing, length):
    reasoning = f"{opening}\n{'Let me see. ' * length}\n<answer>roll</answer>\nMove: roll\n"
    assert read(f"{reasoning}{closing}\nhold") == "hold"
    for unanswered in (reasoning, reasoning + closing, f"Move: hold\n{reasoning}"):
        with pytest.raises(UnreadableReplyError):
            read(unanswered)


def test_the_exact_spelling_wins_and_one_that_fits_two_moves_is_refused():
    both = ["bxc4", "Bxc4"]
    assert [read(f"Move: **{move}**", legal=both) for move in both] == both
    with pytest.raises(UnreadableReplyError, match="may be 'bxc4' or 'Bxc4'"):
        read("Move: BXC4", legal=both)
    with pytest.raises(UnreadableReplyError, match="'bxc4' is not a legal move"):
        read("bxc4", legal=["Bxc4"])
    game = Game.new(game_with(("bxc4", "Bxc4")).setup(), 0)
    with pytest.raises(IllegalActionError, match="illegal action 'BXC4'"):
        game.play("BXC4")
    game.play(" bxc4 ")
    assert game.state.last_action == 0


def test_every_action_of_any_game_can_be_named():
    odd = ("+1", "-1", "1", "1.", "e2-e4", "?", "the", "R", "R'", "*", "<left>", "move: up")
    for actions in (ACTIONS, odd):
        for action in actions:
            for wording in ("{}", "Move: {}", "Move: '{}'", "- Move: {}"):
                assert read(wording.format(action), actions, actions) == action


@pytest.mark.parametrize("piece", ["I choose x ", "*", "Move: ", "Move: hold\n", "<a></a>", "."])
def test_the_text_that_is_looked_up_grows_in_step_with_the_reply(piece, monkeypatch):
    looked_up, spelled = [], replies.actions_spelled
    monkeypatch.setattr(
        replies,
        "actions_spelled",
        lambda rules, text: looked_up.append(len(text)) or spelled(rules, text),
    )
    reply = piece * 1_900
    with contextlib.suppress(UnreadableReplyError):
        read(reply)
    assert 0 < sum(looked_up) <= 15 * len(reply)


def test_a_prompt_holds_the_rules_the_position_the_latest_moves_and_the_legal_ones():
    env, prompts = istanbul_v1.env(num_players=2), []
    env.reset(seed=0)
    while env.game.player == 0 or len(env.history("player_1")) < 6:
        env.step(env.game.legal_actions()[0])
    game, history = env.game, env.history("player_1")

    def ask(asked):
        prompts.extend(asked)
        return [legal_moves_in(asked[0])[-1]]

    assert TextAgent(ask, recent=2).choose(game, history=history) == game.legal_actions()[-1]
    (prompt,) = prompts
    assert len(game.rules.summary) > 100
    for part in (game.rules.summary, game.text(1), "seat 1", *map(str, history[-2:])):
        assert part in prompt
    assert str(history[-3]) not in prompt
    assert legal_moves_in(prompt) == [game.describe(action) for action in game.legal_actions()]

    own = TextAgent(ask, prompt="{game} {{{seat}}}\nYour legal moves:\n{moves}")
    assert own.analyse(game).actions[0].action == game.legal_actions()[-1]
    assert len(prompts) == 2
    assert prompts[1].startswith("Istanbul {1}\n")


def test_only_unreadable_replies_are_asked_again_and_with_the_reason():
    batch, calls = basilica_v0.batch(3, 0), []
    script = iter([["vault 1 a1", "pay", None], ["vault 2 a1", "{hm}"], ["vault 3 a1"]])
    agent = TextAgent(lambda prompts: calls.append(prompts) or next(script))
    assert agent.actions(batch).tolist() == [0, 60, 120]
    assert calls[1][0].startswith(calls[0][1])
    assert "You replied: pay\nThat cannot be played: 'pay' is not a legal move" in calls[1][0]
    assert calls[2][0].count("You replied") == 1
    assert (agent.replies, agent.illegal_replies) == (6, 3)

    stubborn = TextAgent(lambda prompts: ["fly"] * len(prompts), name="bird", retries=1)
    with pytest.raises(IllegalActionError, match="agent bird last replied 'fly', and it has no"):
        evaluate("basilica", stubborn, "random", games=2)
    assert stubborn.replies == 2


def test_a_forced_move_is_not_asked():
    games = positions(istanbul_v1.rules.setup(), 0)
    game = next(game for game in games if len(game.legal_actions()) == 1)
    assert [TextAgent(pytest.fail).choose(game)] == game.legal_actions()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"ask": "gpt"}, "ask must be a function"),
        ({"ask": lambda prompts: "b"}, "a list with one string for each of the 1 prompts"),
        ({"ask": lambda prompts: [{"text": "builder"}]}, "one string for each"),
        ({"prompt": "{board}"}, r"only fields are \{game\}.*board"),
        ({"prompt": '{"move": 1}'}, "brace doubled"),
        ({"retry": None}, "retry must be text"),
        ({"retries": -1}, "retries must be a whole number"),
    ],
)
def test_bad_settings(settings, complaint):
    with pytest.raises(InputError, match=complaint):
        TextAgent(**{"ask": list} | settings).choose(basilica_v0.new_game(0))


def test_text_data_holds_what_a_text_agent_is_asked_and_the_result(tmp_path):
    asked, options = [], {"num_players": 2, "max_rounds": 4}

    def ask(prompts):
        asked.extend(prompts)
        return [legal_moves_in(prompt)[0] for prompt in prompts]

    agents = [TextAgent(ask, name="first"), "greedy"]
    file = make_text_dataset("istanbul", agents, tmp_path / "a.jsonl", games=2, **options)
    rows = [json.loads(line) for line in file.read_text().splitlines()]
    own = [row for row in rows if row["agent"] == "first"]
    assert sorted(row["prompt"][0]["content"] for row in own) == sorted(asked)
    assert {(row["seat"], row["result"]) for row in own} == {(0, "unfinished"), (1, "unfinished")}
    stored = (Path(__file__).parents[1] / "stored/text-dataset.jsonl").read_text().splitlines()[0]
    kinds = [
        {key: type(value) for key, value in row.items()} for row in (json.loads(stored), *rows)
    ]
    assert all(each == kinds[0] for each in kinds)


def test_the_command_writes_replies_that_play_the_game_again(tmp_path, capsys):
    out = tmp_path / "games.jsonl"
    command = f"dataset basilica greedy random --games 1 --quiet --format jsonl --out {out}".split()
    assert main(command) == 0
    rows = [json.loads(line) for line in out.read_text().splitlines()]
    printed = capsys.readouterr()
    longest = max(len(f"{row['prompt']}{row['completion']}".encode()) for row in rows)
    assert printed.out == f"{out}\n"
    assert longest < int(re.search(r"max_length=(\d+)", printed.err)[1]) < 2 * longest
    answers = (row["completion"][0]["content"] for row in rows)
    game = Game.new(basilica_v0.rules.setup(), rows[0]["seed"])
    agent = make_agent(TextAgent(lambda prompts: [next(answers)], retries=0), "basilica")
    while not game.is_over:
        game.play(agent.choose(game))
    assert game.returns() == [1, -1]
    assert {(row["agent"], row["result"], row["reward"]) for row in rows} == {
        ("greedy", "win", 1),
        ("random", "loss", -1),
    }
    for words, complaint in (
        (command, "already exists"),
        (command[:-2], "needs --out"),
        ([*command, "--hints"], "are for --format minari"),
        (command[:-4], "give --id"),
    ):
        assert main(words) == 2
        assert complaint in capsys.readouterr().err


def test_a_dataset_that_fails_leaves_nothing(tmp_path):
    with pytest.raises(IllegalActionError):
        make_text_dataset("basilica", [TextAgent(lambda p: [""] * len(p))], tmp_path / "a", games=1)
    assert list(tmp_path.iterdir()) == []
