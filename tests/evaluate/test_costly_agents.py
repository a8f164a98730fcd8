"""Agents that are slow, costly or wrong: illegal answers, resuming, and few games."""

import csv
import dataclasses
import functools
import io
import json
import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from pig import HOLD, PIG, ROLL

from benchmarks.scale import LADDERS, simulate
from meeplezoo.cli.main import main
from meeplezoo.core.compiling import kernel
from meeplezoo.core.errors import GameError, IllegalActionError, InputError
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.evaluate import as_csv, as_html, as_text, compare, evaluate, rate, tournament
from meeplezoo.models.checkpoint import checkpoint_bytes, load_checkpoint
from tests.testing.broken import BROKEN, RARE_SEED, SHOW, SWAP

STORED = Path(__file__).parents[1] / "stored"
CALLS = {
    "evaluate": lambda agent, **how: evaluate("basilica", agent, ["random"] * 2, games=20, **how),
    "compare": lambda agent, **how: compare("basilica", agent, "random", games=36, margin=1, **how),
    "mixed": lambda agent, **how: evaluate(
        "istanbul", agent, ["random"] * 2, games=30, mixed=True, max_rounds=4, **how
    ),
    "tournament": lambda agent, **how: tournament("basilica", [agent, "random"], games=4, **how),
    "rate": lambda agent, **how: rate("basilica", agent, games=9, **how),
}
each_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


class Player:
    """Its move depends on the position alone. It is wrong in about one of `errs_every`."""

    name = "player"

    def __init__(self, errs_every=None, fails_after=np.inf, failure=ConnectionError):
        self.asked = self.wrong = 0
        self._errs_every, self._fails_after, self._failure = errs_every, fails_after, failure

    def __call__(self, observations, masks):
        if self.asked > self._fails_after:
            raise self._failure
        keys = observations.astype(np.int64) @ np.arange(observations.shape[1])
        picks = (masks.cumsum(axis=1) > (keys % masks.sum(axis=1))[:, None]).argmax(axis=1)
        is_wrong = keys % self._errs_every == 0 if self._errs_every else np.zeros(len(keys), bool)
        self.asked += len(keys)
        self.wrong += int(is_wrong.sum())
        return np.where(is_wrong, -1, picks)


def untimed(result):
    return result.to_json() | {"seconds_per_decision": None}


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def decisions_of_player(record):
    deciders = [record.agents[game.player] for game in record.replay() if not game.is_over]
    return deciders.count("player")


@each_call
def test_an_illegal_answer_stops_everything_unless_a_mode_says_otherwise(call):
    with pytest.raises(IllegalActionError, match="agent player"):
        call(Player(errs_every=7))
    player = Player(errs_every=7)
    result = call(player, illegal="random")
    counted = {"asked": player.asked, "illegal": player.wrong, "forfeits": 0}
    assert result.answers()["player"] == counted
    assert counted in result.to_json()["answers"].values()
    assert player.wrong > 0
    for written in (as_text(result), as_html(result), result._repr_html_()):
        assert "A random move was played for each" in written
        assert "decisions asked" in written


@pytest.mark.parametrize(("game", "seats"), [("basilica", 2), ("istanbul", 3)])
def test_a_forfeit_is_a_loss_and_its_record_says_so(game, seats, tmp_path):
    player, options = Player(errs_every=5), {"num_players": 3} if seats == 3 else {}
    result = evaluate(
        game, player, "random", games=6, illegal="forfeit", record=tmp_path, **options
    )
    (row,) = csv.DictReader(io.StringIO(as_csv(result)))
    assert [row[key] for key in ("losses", "illegal", "forfeits")] == ["6"] * 3
    assert (row["asked"], row["opponent_forfeits"]) == (str(player.asked), "0")
    assert "6 games forfeited" in repr(result)
    assert "Seat advantage" not in as_html(result)
    for record in map(Record.load, tmp_path.iterdir()):
        assert record.final().returns()[record.agents.index("player")] == -1


def failing(failure):
    """Like `Player(errs_every=199)`, but where that one is wrong, it fails for the whole call."""
    player = Player(errs_every=199)

    def agent(observations, masks):
        actions = player(observations, masks)
        return failure() if (actions < 0).any() else actions

    agent.name = "player"
    return agent


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (lambda: 1 / 0, "ZeroDivisionError: division by zero"),
        (sys.exit, "called sys.exit"),
        (lambda: None, "not None"),
        (lambda: [[1], [2, 3]], "ValueError"),
    ],
)
def test_an_entrant_that_fails_loses_those_games_and_no_more(failure, words):
    how = {"games": 16, "illegal": "forfeit"}
    result = tournament("basilica", [failing(failure), "random"], **how)
    wrong = tournament("basilica", [Player(errs_every=199), "random"], **how)
    assert 0 < result.answers()["player"]["forfeits"] < 32
    assert result.to_json()["results"] == wrong.to_json()["results"]
    assert as_text(result).count(words) == 1


def test_an_error_that_does_not_come_again_costs_one_game():
    calls = iter(range(-20, 10**6))
    result = evaluate(
        "basilica",
        lambda _, masks: masks.argmax(1) + 0 * (1 // next(calls)),
        "random",
        games=8,
        illegal="forfeit",
    )
    assert result.answers()["<lambda>"]["forfeits"] == 1


def noisy(observations, masks):
    print("thinking")
    os.write(1, b"thinking in C\n")
    return masks.argmax(axis=1)


def leaving(observations, masks):
    sys.exit()


def test_an_agent_can_neither_spoil_the_output_nor_end_the_command_well(capfd):
    words = "evaluate basilica py:tests.evaluate.test_costly_agents:{} --against random --games 2"
    assert main([*words.format("noisy").split(), "--json"]) == 0
    printed = capfd.readouterr()
    assert json.loads(printed.out)["results"][0]["games"] == 2
    assert "thinking\n" in printed.err
    assert "thinking in C" in printed.err
    assert main(words.format("leaving").split()) == 2
    assert "called sys.exit" in capfd.readouterr().err


def test_each_agent_is_charged_with_its_own_time_but_not_its_first_call(monkeypatch):
    clock = [0.0]

    def slow(observations, masks):
        clock[0] += len(masks) * 0.25 if clock[0] else 1000
        return masks.argmax(axis=1)

    monkeypatch.setattr(time, "perf_counter", lambda: clock[0])
    result = evaluate("basilica", slow, "random", games=4)
    assert result.to_json()["seconds_per_decision"] == {"slow": 0.25, "random": 0}
    assert result.to_pandas()["seconds_per_decision"].tolist() == [0.25]
    assert "250 ms" in as_text(result)


def test_a_verdict_from_forfeits_says_so():
    result = compare("basilica", "random", Player(errs_every=1), illegal="forfeit")
    assert result.verdict == "stronger"
    assert f"from {result.games} games ({result.games} games forfeited)" in as_text(result)


@each_call
def test_a_resumed_result_is_the_unbroken_one_and_no_finished_game_is_played_twice(call, tmp_path):
    how = {"illegal": "random", "resume": True}
    whole, folder = Player(errs_every=7), tmp_path / "broken"
    unbroken = call(whole, record=tmp_path / "whole", **how)
    assert untimed(unbroken) == untimed(call(Player(errs_every=7), illegal="random"))
    with pytest.raises(ConnectionError):
        call(Player(errs_every=7, fails_after=whole.asked * 0.97), record=folder, **how)
    assert 0 < len(contents(folder)) < len(contents(tmp_path / "whole"))
    paid = sum(decisions_of_player(Record.load(path)) for path in folder.iterdir())
    (folder / ".match000-deal00000-seat0.json.1234.part").write_text("{")  # As a kill leaves one.
    for still_to_ask in (whole.asked - paid, 0):
        player = Player(errs_every=7)
        resumed = call(player, record=folder, illegal="random", resume="assume-same")
        assert untimed(resumed) == untimed(unbroken)
        assert player.asked == still_to_ask
    assert untimed(call(Player(errs_every=7), record=folder, **how)) == untimed(unbroken)
    assert contents(folder) == contents(tmp_path / "whole")


@each_call
def test_ctrl_c_is_raised_with_the_games_so_far(call):
    call(whole := Player())
    with pytest.raises(KeyboardInterrupt) as stop:
        call(Player(fails_after=whole.asked * 0.97, failure=KeyboardInterrupt))
    (result,) = stop.value.args
    assert result.partial
    assert result.results


def test_illegal_answers_that_stopped_an_evaluation_are_counted_when_it_is_resumed(tmp_path):
    def play(player, folder, **how):
        how |= {"games": 2, "record": tmp_path / folder, "resume": True}
        return evaluate("basilica", player, "random", **how)

    wrong = 0
    for folder in ("a", "a", "b"):
        with pytest.raises(IllegalActionError):
            play(player := Player(errs_every=1), folder)
        wrong += player.wrong * (folder == "a")
    asked = play(Player(), "whole").answers()["player"]["asked"]
    for _ in range(2):
        result = play(Player(), "a")
        assert result.answers()["player"] == {"asked": asked + wrong, "illegal": 2, "forfeits": 0}
        assert "gave its game another try" in as_text(result)
    assert contents(tmp_path / "a").keys() == contents(tmp_path / "whole").keys()
    resumed, unbroken = (play(Player(errs_every=1), name, illegal="forfeit") for name in "bc")
    assert untimed(resumed) == untimed(unbroken)


MODEL = torch.nn.Linear(1, 1)


def by_global_model(observations, masks):
    return masks.argmax(axis=1) + 0 * int(MODEL.bias.item())


def test_new_weights_are_noticed_wherever_an_agent_keeps_them(tmp_path):
    models = {"policy": MODEL}

    def by_closure(observations, masks):
        return masks.argmax(axis=1) + 0 * len(models)

    def by_argument(model, observations, masks):
        return masks.argmax(axis=1)

    def play(number, agent):
        how = {"games": 2, "record": tmp_path / str(number), "resume": "assume-same"}
        return untimed(evaluate("basilica", agent, "random", **how))

    agents = list(enumerate([by_global_model, by_closure, functools.partial(by_argument, MODEL)]))
    assert [play(*agent) for agent in agents] == [play(*agent) for agent in agents]
    with torch.no_grad():
        MODEL.bias += 1
    for agent in agents:
        with pytest.raises(InputError, match="other weights"):
            play(*agent)


@each_call
def test_an_agent_that_plays_differently_cannot_resume(call, tmp_path):
    """Its weights are in a file, where no digest could find them."""

    def from_file(observations, masks):
        return (np.load(tmp_path / "weights.npy")[: masks.shape[1]] * masks).argmax(axis=1)

    folder, weights = tmp_path / "records", 1 + np.arange(len(find_game("basilica").actions))
    np.save(tmp_path / "weights.npy", weights)
    call(from_file, record=folder)
    max(folder.iterdir()).unlink()
    before = contents(folder)
    np.save(tmp_path / "weights.npy", weights[::-1])
    with pytest.raises(InputError, match=r"play a recorded game differently.*--assume-same"):
        call(from_file, record=folder, resume=True)
    assert contents(folder) == before


def test_a_game_whose_code_has_changed_cannot_resume(tmp_path):
    """Random play does not show a change in a policy."""

    @kernel
    def timid(state):
        return HOLD if state.at_stake >= 10 else ROLL

    def play(rules, resume):
        return evaluate(rules, "random", "greedy", games=4, record=tmp_path, resume=resume)

    first, changed = play(PIG, True), dataclasses.replace(PIG, policies={"greedy": timid})
    assert untimed(play(PIG, True)) == untimed(first)
    with pytest.raises(InputError, match="the game's code is not"):
        play(changed, True)
    words = f"evaluate pig random --against greedy --games 4 --record {tmp_path} --assume-same"
    assert main(words.split()) == 0


def test_ctrl_c_or_an_illegal_answer_can_be_resumed_too(tmp_path, capsys):
    call, how = CALLS["evaluate"], {"record": tmp_path, "resume": True}
    with pytest.raises(KeyboardInterrupt):
        call(Player(fails_after=1000, failure=KeyboardInterrupt), **how)
    assert "--resume goes on from there" in capsys.readouterr().err
    assert (
        call(Player(), illegal="forfeit", **how).to_json()["results"]
        == (call(Player()).to_json()["results"])
    )
    with pytest.raises(InputError, match="illegal 'forfeit', not 'raise'"):
        call(Player(), **how)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("evaluate istanbul greedy --against random --seed 1", "seed 0, not 1"),
        ("evaluate istanbul greedy --against random --games 6", "games 4, not 6"),
        ("evaluate istanbul greedy --against random --sample", "best_move True, not False"),
        ("evaluate istanbul greedy --against random --layout long", "other options"),
        ("evaluate istanbul random --against greedy", "other agents"),
        ("evaluate istanbul_v0 greedy --against random", "game 'istanbul_v1', not 'istanbul_v0'"),
        ("compare istanbul greedy random", "command 'evaluate', not 'compare'"),
    ],
)
def test_another_request_cannot_resume(words, complaint, tmp_path, capsys):
    folder = shutil.copytree(STORED / "records", tmp_path / "records")
    command, *rest = words.split()
    shared = ["--players", "2", "--max-rounds", "3", "--games", "4", "--record", str(folder)]
    assert main([command, *shared, "--resume", *rest]) == 2
    assert complaint in capsys.readouterr().err
    assert contents(folder) == contents(STORED / "records")


def test_stored_records_resume_and_damaged_ones_are_named(tmp_path):
    folder = shutil.copytree(STORED / "records", tmp_path / "records")

    def played(**how):
        options = {"num_players": 2, "max_rounds": 3}
        return untimed(evaluate("istanbul", "greedy", "random", games=4, **options, **how))

    with pytest.raises(InputError, match="or go on with --resume"):
        played(record=folder)
    assert played(record=folder, resume=True) == played()
    file = folder / "match000-deal00000-seat0.json"
    record = json.loads(file.read_text())
    record["match"]["result"]["answers"] = [1, 2]
    older = (STORED / "istanbul-record.json").read_text()
    for text, complaint in [(json.dumps(record), "damaged"), ("{", "JSON"), (older, "too old")]:
        file.write_text(text)
        with pytest.raises(InputError, match=f"{file.name}.*{complaint}"):
            played(record=folder, resume=True)
    with pytest.raises(InputError, match="name it with --record"):
        played(resume=True)


def test_other_weights_under_the_same_name_cannot_resume(tmp_path):
    run, player = shutil.copytree(STORED / "run", tmp_path / "run"), Player()
    player.network = torch.nn.Linear(1, 1)

    def play(agent, folder):
        how = {"games": 1, "num_players": 2, "max_rounds": 2, "resume": True}
        evaluate("istanbul", agent, "random", record=tmp_path / folder, **how)

    cases = [(run, "a"), (f"{run}+noise:0.1", "b"), (player, "c")]
    for case in cases * 2:
        play(*case)
    checkpoint = load_checkpoint(run)
    torch.nn.init.ones_(next(checkpoint.network.parameters()))
    (run / "latest.safetensors").write_bytes(checkpoint_bytes(checkpoint))
    player.network = torch.nn.Linear(1, 1)
    for case in cases:
        with pytest.raises(InputError, match="other weights"):
            play(*case)


@pytest.mark.parametrize(("seats", "games"), [(2, 41), (3, 40)])
def test_a_rating_keeps_to_its_budget_and_seeks_the_agents_level(seats, games):
    rating = rate("istanbul", "greedy+noise:0.42", num_players=seats, games=games)
    ladder = LADDERS["istanbul_v1"][str(seats)]
    own, (low, high) = ladder["greedy+noise:0.42"], rating.interval
    assert rating.games == games - 1
    assert low < own < high < low + 350
    near = sum(match.games for match in rating.results if abs(ladder[match.opponent] - own) < 400)
    assert near > 0.7 * games


def test_a_few_lost_games_leave_the_rating_unbounded_below():
    rating = rate("basilica", Player(errs_every=1), games=20, illegal="forfeit")
    assert rating.interval[0] == -np.inf < rating.elo < rating.interval[1] < -1629
    assert rating.results[0].opponent == "random"


@pytest.mark.parametrize("seats", [2, 5])
def test_forty_games_cover_the_full_rating(seats):
    covered, width, _ = simulate(LADDERS["istanbul_v1"][str(seats)], seats, 40, 50, trials=100)
    assert covered >= 0.9
    assert width < 380


@pytest.mark.parametrize("illegal", ["raise", "forfeit", "random"])
@pytest.mark.parametrize(("mistake", "move"), [("no_legal_action", SWAP), ("no_winner", SHOW)])
def test_a_broken_game_is_never_blamed_on_an_agent(mistake, move, illegal, tmp_path, monkeypatch):
    def agent(observations, masks):
        return np.full(len(masks), move)

    def rare_deals(deals, seats, *agents):
        return np.full(len(deals) * seats, RARE_SEED, np.uint64)

    monkeypatch.setattr("meeplezoo.evaluate.matches.match_seeds", rare_deals)
    monkeypatch.setattr(
        "meeplezoo.evaluate.arena.play_digest", lambda *_: ""
    )  # It would fail first.
    with pytest.raises(GameError, match=r"^the game's play "):
        evaluate(BROKEN, agent, agent, illegal=illegal, record=tmp_path, mistake=mistake, rarely=1)
    assert not list(tmp_path.iterdir())
