"""The manual's commands and snippets run, with their budgets cut short."""

import re
import shlex
from pathlib import Path

import pytest

from docs.tables import refreshed
from meeplezoo.cli.main import build_parsers, main
from meeplezoo.train.reporting.groups import open_runs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TRAINING = "--minutes 0.001 --games 16 --evaluation-games 2 --threads 1"
BRIEFLY = {
    "train": TRAINING,
    "exploit": f"{TRAINING} --test-games 2",
    "evaluate": "--games 1",
    "compare": "--games 1",
    "tournament": "--games 1",
    "dataset": "--games 1",
    "check": "--positions 20",
    "bench": "--rounds 1 --seconds 0.001",
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def run_command(command):
    name = build_parsers()[0].parse_args(shlex.split(command)).command
    if name == "train" and "--resume --minutes" in command:  # Just beyond what any seed has spent.
        spent = max(run.clock.steps for run in open_runs([command.split()[3]]))
        command, name = re.sub(r"--minutes \d+", f"--steps={spent + 1}", command), "extend"
    if name != "play":  # It would never return; the browser tests run it.
        brief = re.sub(r"--steps \d+", "", re.sub(r"(mcts|search):\d+", r"\1:2", command))
        assert main(shlex.split(f"{brief} {BRIEFLY.get(name, '')}")) == 0


@each_page
def test_commands_and_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("meeplezoo.evaluate.rating._ROUNDS", (2, 2))
    monkeypatch.setattr("meeplezoo.evaluate.rating._PROBE", 2)
    names = {"__name__": "snippet"}
    for language, code in re.findall(r"```(python|bash)\n(.*?)```", page.read_text("utf-8"), re.S):
        if part_of_file := re.match(r"# (\w+\.py)\n", code):
            with open(part_of_file[1], "a") as file:
                file.write(code)
        elif language == "python":
            if page.name != "tutorial.md":  # Its notebook runs these.
                exec(compile(code, page.name, "exec"), names)
        else:
            for command in re.findall(r"(?:^|&& )meeplezoo ([^&\n]+)", code, re.M):
                run_command(command)


@each_page
def test_tables_are_current_and_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    assert refreshed(text) == text, "run python docs/tables.py"
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w-]", "", h.lower().replace(" ", "-")) for h in headings]
