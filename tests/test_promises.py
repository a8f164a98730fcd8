"""What a release offered or stored keeps working. Add to `stored/`, but change nothing there."""

import importlib
import inspect
import json
import shutil
from pathlib import Path

import pytest

from meeplezoo.cli.main import build_parsers
from meeplezoo.core.game import Game
from meeplezoo.core.records import Record
from meeplezoo.core.registry import find_game
from meeplezoo.core.starts import Starts
from meeplezoo.evaluate import evaluate
from meeplezoo.models.tensors import read_tensors
from meeplezoo.train import train
from meeplezoo.view.server import make_app
from meeplezoo.view.session import Session

STORED = Path(__file__).with_name("stored")
PACKAGES = (
    "basilica_v0",
    "istanbul_v0",
    "istanbul_v1",
    "agents",
    "authoring",
    "evaluate",
    "models",
    "testing",
    "train",
    "wrappers",
)
OTHER_NAMES = {
    "core.batch": ["Batch"],
    "core.compiling": ["kernel", "inline_kernel"],
    "core.contract": ["Rules", "Hints"],
    "core.documents": ["Document"],
    "core.errors": [
        "InputError",
        "IllegalActionError",
        "MissingExtraError",
        "whole_number",
        "DivergedError",
    ],
    "core.game": ["Game"],
    "core.layout": ["Field", "Layout"],
    "core.lookahead": ["Lookahead", "Search", "add", "add_amount", "begin_part", "inputs_dtype"],
    "core.looks": ["Choice", "Looks", "Scene"],
    "core.memory": ["copy_into", "spare_array", "spare_record"],
    "core.records": ["Record"],
    "core.registry": ["register_game"],
    "core.planes": ["Planes"],
    "core.starts": ["Starts"],
    "core.state": ["FINISHED", "TRUNCATED", "allow", "allow_nothing", "end_game", "state_dtype"],
    "core.step": ["Step"],
    "core.streams": ["below", "shuffle", "shuffle_afresh"],
    "core.symmetry": ["Symmetry"],
    "envs.aec": ["GameEnv"],
    "envs.module": ["GameModule"],
    "evaluate.datasets": ["make_dataset"],
    "models.export": ["ExportedPolicy", "export_onnx", "export_sb3"],
    "view.replay": ["replay_gif", "replay_page"],
    "wrappers.sb3": ["SeatVecEnv"],
    "wrappers.seats": ["SeatBatch"],
}


def _arguments(name, thing):
    yield name
    if inspect.isroutine(thing) or (inspect.isclass(thing) and not issubclass(thing, Exception)):
        for index, parameter in enumerate(inspect.signature(thing).parameters.values()):
            by_position = parameter.kind == parameter.POSITIONAL_OR_KEYWORD
            if parameter.name != "self" and not parameter.name.startswith("_"):
                yield f"{name}({parameter.name}{f' at {index}' * by_position})"


def offered():
    for module_name in (*PACKAGES, *OTHER_NAMES):
        module = importlib.import_module(f"meeplezoo.{module_name}")
        for name in OTHER_NAMES.get(module_name) or module.__all__:
            thing = getattr(module, name)
            yield from _arguments(f"{module_name}.{name}", thing)
            for member, value in vars(thing).items() if inspect.isclass(thing) else ():
                if not member.startswith("_"):
                    plain = value if inspect.isfunction(value) else None
                    yield from _arguments(f"{module_name}.{name}.{member}", plain)
    for command, parser in build_parsers()[1].items():
        yield from (f"meeplezoo {command} {flag}" for flag in parser._option_string_actions)
    for game in ("basilica_v0", "istanbul_v0", "istanbul_v1"):
        yield from (f"{game} option {name}" for name in find_game(game).option_names)
    yield from (
        f"route {rule}" for rule in make_app(Session("basilica", ["random"])).url_map.iter_rules()
    )


def test_every_public_name_argument_and_flag_is_still_there():
    promised = set((STORED / "public-names.txt").read_text().splitlines())
    assert promised - set(offered()) == set(), "these were promised"
    assert set(offered()) - promised == set(), "add these to public-names.txt"


@pytest.mark.parametrize("game", ["basilica", "istanbul"])
def test_stored_positions_and_records_open_whole(game):
    position = json.loads((STORED / f"{game}-position.json").read_text())
    assert Game.from_position(find_game(game), position).position() == position
    record = json.loads((STORED / f"{game}-record.json").read_text())
    assert Record.from_json(record).to_json() == record


def test_stored_starts_open_whole(tmp_path):
    Starts.load(STORED / "starts.json").save(tmp_path / "again.json")
    again, stored = tmp_path / "again.json", STORED / "starts.json"
    assert json.loads(again.read_text()) == json.loads(stored.read_text())


def test_a_stored_run_plays_and_resumes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    stored = json.loads((STORED / "run-evaluation.json").read_text())
    (result,) = evaluate("istanbul", run, "random", games=4).to_json()["results"]
    assert result | {"agent": "run"} == stored["results"][0]
    resumed = train("istanbul", run, resume=True)
    assert (resumed.finished, resumed.steps, len(resumed.milestones)) == (True, 128, 2)
    assert resumed.game == "istanbul_v0"


def test_a_stored_state_of_soap_resumes(tmp_path):
    """Its tensors are named by the optimiser's library, which may rename them one day."""
    resumed = train("basilica", shutil.copytree(STORED / "soap-run", tmp_path / "run"), resume=True)
    header = read_tensors(resumed.folder / "resume.state", "state", 2)[1]
    assert (resumed.finished, header.get("updates")) == (True, 4)


def test_a_run_in_the_second_format_of_resume_state_resumes(tmp_path):
    resumed = train("istanbul", shutil.copytree(STORED / "run-2", tmp_path / "run"), resume=True)
    assert (resumed.game, resumed.resumed_at, resumed.steps) == ("istanbul_v1", 64, 128)


@pytest.mark.parametrize("line", range(12))
def test_the_yardsticks_play_as_they_always_did(line):
    pinned = (STORED / "yardsticks.jsonl").read_text().splitlines()[line]
    game, options, agent, lengths, margins = json.loads(pinned).values()
    (match,) = evaluate(game, agent, "greedy", games=len(lengths), **options).results
    assert (match.lengths.ravel().tolist(), match.margins.ravel().tolist()) == (lengths, margins)
