import csv
import io
import resource
from collections import Counter

import minari
import pytest

from meeplezoo import basilica_v0
from meeplezoo.agents import make_agent
from meeplezoo.cli.main import main
from meeplezoo.core.errors import InputError
from meeplezoo.core.records import Record
from meeplezoo.core.streams import FIRST_EVALUATION_SEED
from meeplezoo.core.system.terminal import remark
from meeplezoo.datasets.minari import make_dataset
from meeplezoo.datasets.text import make_text_dataset
from meeplezoo.evaluate import as_csv, as_html, as_text, evaluate, tournament


class Named:
    def __init__(self, name, interrupts_after=None):
        self.name, self._calls_left = name, interrupts_after or 10**9

    def __call__(self, observations, masks):
        self._calls_left -= 1
        if self._calls_left == 0:
            raise KeyboardInterrupt
        return masks.argmax(axis=1)


def test_records_agree_with_the_counts_and_each_deal_is_played_from_every_seat(setup, tmp_path):
    seats = setup.num_players
    result = evaluate(
        setup.rules, "greedy", "random", games=3 * seats - 1, record=tmp_path, **setup.options
    )
    counts, seats_by_deal, margins = Counter(), {}, []
    for record in map(Record.load, tmp_path.iterdir()):
        final, seat = record.final(), record.agents.index("greedy")
        seats_by_deal.setdefault(record.start.seed, set()).add(seat)
        counts["truncated"] += final.is_truncated
        counts["wins"] += final.returns()[seat] == 1
        scores = final.scores()
        margins.append(scores.pop(seat) - max(scores))
    assert list(seats_by_deal.values()) == [set(range(seats))] * 3
    assert min(seats_by_deal) >= FIRST_EVALUATION_SEED
    (summary,) = result.to_json()["results"]
    assert {key: summary[key] for key in counts} == counts
    assert summary["mean_margin"] == pytest.approx(sum(margins) / len(margins))
    assert ("equal player" in as_text(result)) == (seats > 2)
    with pytest.raises(InputError, match="not empty"):
        evaluate(setup.rules, "greedy", record=tmp_path)


def test_a_seed_gives_the_same_result_on_any_number_of_threads():
    def result(**how):
        against = ["greedy", "mcts:5"]
        return evaluate(
            "istanbul", "pretrained", against, games=40, **{"best_move": False} | how
        ).to_json()["results"]

    assert result(threads=1) == result(threads=3)
    assert result() != result(seed=1)
    assert result() != result(best_move=True)


def test_an_interruption_is_raised_with_the_whole_deals_so_far():
    with pytest.raises(KeyboardInterrupt) as stop:
        evaluate("basilica", Named("slow", interrupts_after=150), "random", games=5000)
    (result,) = stop.value.args
    assert result.partial
    assert 0 < result.results[0].games < 5000
    assert "Partial" in as_text(result)
    assert "Partial" in as_html(result)


def test_a_tournament_is_anchored_on_greedy_and_names_stay_text():
    names = ["<script>alert(1)</script>", "=1+1", "\x1b[2J"]
    result = tournament("basilica", ["random", *map(Named, names)], games=8)
    assert (result.ratings[0].agent, result.ratings[0].elo, len(result.results)) == (
        "greedy",
        0,
        10,
    )
    page = as_html(result)
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert all(part in page for part in ("Cross table", "Seat advantage", "glass orders"))
    assert "'=1+1" in {row["agent"] for row in csv.DictReader(io.StringIO(as_csv(result)))}
    shown = [result, *result.results, *result.ratings]
    assert "\x1b" not in "".join([*map(str, shown), *map(repr, shown)])


def test_a_name_cannot_steer_the_terminal_from_a_repr_or_an_error(capsys):
    def wrong(observations, masks):
        return masks.argmin(axis=1)

    wrong.name = "\x1b[31mred\x07"
    with pytest.raises(InputError, match=r"^agent \?\[31mred\? chose"):
        evaluate("basilica", wrong, games=2)
    assert repr(make_agent(wrong, "basilica")) == "<agent ?[31mred?>"
    assert "?[31mred? wins" in repr(evaluate("basilica", wrong, games=2, illegal="forfeit"))
    remark(f"{wrong.name}\nnext")
    assert capsys.readouterr().err == "?[31mred?\nnext\n"


def test_a_result_says_whether_its_deals_were_paired(tmp_path):
    result = tournament("basilica", ["random", Named("mine")], games=2, record=tmp_path)
    seeds = [Record.load(path).start.seed for path in sorted(tmp_path.iterdir())]
    were_paired = [first == second for first, second in zip(seeds[::2], seeds[1::2], strict=True)]
    assert [match.paired for match in result.results] == were_paired == [True, False, False]
    rows = csv.DictReader(io.StringIO(as_csv(result)))
    assert [row["paired"] for row in rows] == ["True", "False", "False"]
    assert "mine against greedy and mine against random are not paired" in as_text(result)
    for agent, words in (("random", ", paired deals"), (Named("mine"), ", unpaired deals")):
        result = evaluate("basilica", agent, "random", games=2)
        assert words in as_text(result)
        assert words in as_html(result)
        assert result.to_json()["paired"] == (agent == "random")


def test_an_interrupted_dataset_leaves_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        make_text_dataset("basilica", [Named("slow", interrupts_after=3)], tmp_path / "a.jsonl")
    with pytest.raises(KeyboardInterrupt):
        make_dataset("basilica", [Named("slow", interrupts_after=3)], "aa/b-v0", root=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_habits_count_every_ruby(tmp_path):
    match = evaluate("istanbul", "expert", "greedy", games=4, record=tmp_path).results[0]
    assert match.habits.sum() == sum(
        sum(Record.load(path).final().scores()) for path in tmp_path.iterdir()
    )


def test_a_dataset_holds_each_seats_decisions_with_masks(tmp_path, monkeypatch):
    make_dataset("basilica", ["greedy", "random"], "basilica/mixed-v0", root=tmp_path, games=3)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    dataset = minari.load_dataset("basilica/mixed-v0")
    assert dataset.total_episodes == 6
    assert list(minari.list_local_datasets()) == ["basilica/mixed-v0"]
    assert minari.namespace.list_local_namespaces() == ["basilica"]
    for inside in ("data/x-v0", "basilica/mixed-v0/x-v0"):
        with pytest.raises(InputError, match=r"Minari keeps|cannot hold another"):
            make_dataset("basilica", ["random"], inside, root=tmp_path)
    about = list(dataset.storage.get_episode_metadata(range(6)))
    assert [each["options"]["agent"] for each in about[:4]] == [
        "greedy",
        "random",
        "random",
        "greedy",
    ]
    game, episodes, steps = (
        basilica_v0.new_game(int(about[0]["seed"])),
        [dataset[0], dataset[1]],
        [0, 0],
    )
    while not game.is_over:
        seat = game.player
        for key, seen in game.observe(seat).items():
            assert (episodes[seat].observations[key][steps[seat]] == seen).all()
        game.play(episodes[seat].actions[steps[seat]])
        steps[seat] += 1
    assert [episode.rewards.sum() for episode in episodes] == game.returns()
    assert episodes[0].terminations.tolist() == [False] * (steps[0] - 1) + [True]
    with pytest.raises(InputError, match="already exists"):
        make_dataset("basilica", ["random"], "basilica/mixed-v0", root=tmp_path)
    with pytest.raises(InputError, match="looks like"):
        make_dataset("basilica", ["random"], "../outside-v0", root=tmp_path)


def test_a_dataset_on_a_full_disk_fails_in_one_line_and_leaves_nothing(tmp_path, capfd):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, before[1]))
    try:
        code = main(f"dataset basilica random --id aa/bb/c-v0 --out {tmp_path}/new --quiet".split())
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert (code, list(tmp_path.iterdir())) == (1, [])
    assert capfd.readouterr().err == f"meeplezoo: {tmp_path}/new/aa/bb/c-v0: File too large\n"


def test_results_say_which_weights_played():
    played = evaluate("basilica", "pretrained:2", ["pretrained", "greedy"], games=2)
    weights = played.to_json()["weights"]
    assert weights.keys() == {"pretrained:2", "pretrained"}
    assert weights["pretrained:2"] != weights["pretrained"]
    rows = csv.DictReader(io.StringIO(as_csv(played)))
    assert [row["opponent_weights"] for row in rows] == [weights["pretrained"], ""]
