"""The tutorial's notebook runs from top to bottom, with its budgets cut short."""

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from docs.notebook import PAGE, notebook_of
from tests.view.conftest import browser, open_page  # noqa: F401

BRIEFLY = {
    "minutes=5": "steps=1024, games=16, checkpoints=2, evaluation_games=2, threads=1",
    "games=1000": "games=2",
    'rate("basilica", run)': 'rate("basilica", run, games=4)',
}


def stored_notebook():
    return nbformat.read(PAGE.with_suffix(".ipynb"), 4)


@pytest.fixture(scope="module")
def shown(tmp_path_factory):
    """The value of each cell that has one, by its kind of media."""
    notebook = stored_notebook()
    for full, brief in BRIEFLY.items():
        (cell,) = (c for c in notebook.cells if c.cell_type == "code" and full in c.source)
        cell.source = cell.source.replace(full, brief)
    NotebookClient(notebook).execute(cwd=tmp_path_factory.mktemp("notebook"))
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output.data for output in outputs if output.output_type == "execute_result"]


def test_the_notebook_is_the_page():
    assert stored_notebook() == notebook_of(PAGE.read_text("utf-8")), "run python docs/notebook.py"


def test_it_shows_the_board_a_curve_and_the_results(shown):
    board, curves, evaluation, rating, _ = shown
    assert "<svg" in board["image/svg+xml"]
    assert "<img" in curves["text/html"]
    assert "greedy" in evaluation["text/html"]
    assert "on scale 1" in rating["text/html"]


def test_its_replay_can_be_stepped_through(shown, open_page, tmp_path):  # noqa: F811
    (tmp_path / "notebook.html").write_text(shown[-1]["text/html"], "utf-8")
    replay = open_page((tmp_path / "notebook.html").as_uri()).frame_locator("iframe")
    replay.locator("#log a").nth(2).click()
    expect(replay.locator("#count")).to_contain_text("3 /")
