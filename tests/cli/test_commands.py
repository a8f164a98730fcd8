import json
import os
import signal

import pytest

from meeplezoo.cli.main import COMMANDS, build_parsers, main
from tests.playing import python


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from meeplezoo.cli.main import build_parsers;"
        "parser, commands = build_parsers();"
        "[p.format_help() for p in (parser, *commands.values())];"
        "print(len(commands), {'torch', 'numba', 'scipy', 'flask'} & set(sys.modules))"
    )
    assert python("-c", script).stdout == f"{len(COMMANDS)} set()\n"


def test_evaluate_prints_json_alone_and_writes_its_files(capsys, tmp_path):
    layout = ",".join(map(str, range(16, 0, -1)))
    words = f"evaluate istanbul greedy --against random --players 3 --layout {layout} --games 6"
    assert main(f"{words} --json --csv a.csv --report a.html --record games".split()) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    assert {
        "opponent",
        "games",
        "wins",
        "draws",
        "losses",
        "truncated",
        "win_rate",
        "interval",
    } <= set(result)
    assert (result["wins"], len(list(tmp_path.glob("games/*")))) == (6, 6)
    assert (tmp_path / "a.csv").read_text().startswith("agent,opponent,games")
    assert "sultan rubies" in (tmp_path / "a.html").read_text()


def test_bench_reports_ratios_to_its_peer(capsys):
    assert main(["bench", "basilica", "--rounds", "1", "--seconds", "0.01", "--json"]) == 0
    peer, *ours = json.loads(capsys.readouterr().out)["results"]
    assert [row["ratio"] for row in ours] == [row["median"] / peer["median"] for row in ours]
    assert len(ours) == 2


def signalling(observations, masks):
    """An agent that sends the signal when a match is well under way."""
    if len(masks) > 32:
        signal.raise_signal(signalling.number)
    return masks.argmax(axis=1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_and_sigterm_print_the_results_so_far(number, capsys):
    signalling.number, before = number, signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        code = main(f"evaluate basilica py:{__name__}:signalling --games 1e3 --json".split())
    finally:
        signal.signal(signal.SIGINT, before)
    printed = json.loads(capsys.readouterr().out)
    assert (code, printed["partial"]) == (130, True)
    assert 0 < printed["results"][0]["games"] < 1000


def test_files_are_written_though_nobody_reads_the_terminal(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = ("-m", "meeplezoo", "evaluate", "basilica", "random", "--games", "2", "--csv", "a.csv")
    assert python(*words, capture_output=False, stdout=writer, stderr=writer).returncode == 1
    assert (tmp_path / "a.csv").read_text().count("\n") == 3


def test_an_output_never_replaces_an_input(tmp_path, capsys):
    (tmp_path / "few.csv").write_text("vault,crown,order,paid\n" + "red,no,move,\n" * 7)
    assert main("evaluate basilica random --tiles few.csv --csv ./few.csv".split()) == 2
    assert "names it twice" in capsys.readouterr().err


def test_train_shows_its_defaults_and_ends_with_what_to_do_next(capsys):
    usage = " ".join(build_parsers()[1]["train"].format_help().split())
    assert "(n_envs) (default 1024; with lookahead" in usage
    assert "(default basilica 0.004, istanbul 0.003; with lookahead 0.005;" in usage
    assert main("train basilica --out run --steps 1e2 --games 4 --evaluation-games 2".split()) == 0
    assert capsys.readouterr().err.endswith(
        "% of its games against greedy.\nNext: meeplezoo evaluate basilica run\n"
    )
    assert main("train basilica --out run --resume".split()) == 0
    assert "nothing to do: it had already finished" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("", "COMMAND"),
        ("trian", "did you mean 'train'"),
        ("train basilca --out run", "did you mean 'basilica'"),
        ("train basilica --out run --minuts 1", "did you mean --minutes"),
        ("train basilica --out run --lr 1", "did you mean --learning-rate"),
        ("train basilica --out run --n_envs=8", "did you mean --games"),
        ("train basilica --out run --batch-size 8", "did you mean --minibatch"),
        ("train basilica --out run --steps 1.5", "invalid integer"),
        ("evaluate basilica greedy --csv x --report ./x", "names it twice"),
        ("evaluate basilica greedy --csv x --record x", "names it twice"),
        (f"evaluate basilica greedy --csv {'x' * 256}", "too long"),
        (f"evaluate basilica greedy --record {'x' * 256}", "too long"),
        ("train basilica --out run --minutes -1", "minutes must be a number"),
        ("train basilica --out run --config none.toml", "cannot read settings file"),
        ("train basilica --out run --resume", "no run to resume"),
        ("train basilica --out run --players 3", "is for 2 players"),
        ("train basilica --out run --layout long", "unknown option"),
        ("train istanbul --out run --players 6", "from 2 to 5"),
        ("evaluate istanbul greedy --max-rounds 0", "max_rounds"),
        ("evaluate basilica greedy --option games=3", "unknown option"),
        ("evaluate basilica runs/none --record games", "no checkpoint or run folder"),
        ("evaluate basilica greedy --games 0", "games must be"),
        ("evaluate basilica greedy --report nowhere/a.html", "there is no folder nowhere"),
        ("evaluate basilica greedy --load nowhere", "cannot import"),
        ("train basilica --out run --seeds 1 1", "different seeds"),
        ("train basilica --out run --seeds 1 2 --seed 3", "not both"),
        ("train basilica --out run --seeds 1 2 --network none", "unknown network"),
        ("train basilica --evaluate-against gredy --out run", "did you mean 'greedy'"),
        ("compare basilica greedy random --margin nan", "margin must be"),
        ("rate basilica greedy --players 3", "is for 2 players"),
        ("report none", "no run folder"),
        ("info none", "no checkpoint or run folder"),
        ("tournament basilica greedy", "needs 2 to"),
        ("exploit basilica gredy --out run", "did you mean 'greedy'"),
        ("play basilica --against greedy --seat 2", "seat must be"),
        ("play basilica --against greedy --port 70000", "port must be"),
        ("replay none.json", "cannot read record"),
        ("export basilica pretrained --out model.pt", ".onnx"),
        ("dataset istanbul greedy random --id a-v0 --out data", "one for each of the 4 seats"),
    ],
)
def test_bad_input_exits_with_two_and_one_line_and_writes_nothing(
    words, complaint, capsys, tmp_path
):
    assert main(words.split()) == 2
    printed = capsys.readouterr()
    assert complaint in printed.err
    assert (printed.err.count("\n"), printed.out, list(tmp_path.iterdir())) == (1, "", [])
