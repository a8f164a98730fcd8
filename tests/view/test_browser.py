import contextlib
import os
import random
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from meeplezoo.cli.main import main
from meeplezoo.core.records import Record
from tests.playing import child

CHROMIUM = os.environ.get("MEEPLEZOO_CHROMIUM") or shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no chromium on PATH or in MEEPLEZOO_CHROMIUM")


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        own = ("http://127.0.0.1:", "file:", "data:")
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on(
            "request", lambda request: request.url.startswith(own) or faults.append(request.url)
        )
        yield page
        browser.close()
    assert faults == []


@contextlib.contextmanager
def served(*words):
    command = ("-m", "meeplezoo", "play", *words, "--no-browser", "--seed", "1")
    with child(*command, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def await_turn(page):
    page.wait_for_selector(
        "main[aria-busy=false] :is(#hint:enabled, #save:not([hidden]))", timeout=120_000
    )


def click_a_move(page, chance):
    """Any lit spot or shown button; after a vault slot, one of its cells."""
    moves = page.locator("[data-spot].legal, #choices button")
    moves.nth(chance.randrange(moves.count())).dispatch_event("click")
    if page.locator(".picked").count() and page.get_attribute("main", "aria-busy") == "false":
        page.locator("[data-spot].legal:not([data-spot*=' '])").first.click()
    await_turn(page)


@pytest.mark.parametrize(
    "game", [["basilica"], ["istanbul", "--players", "2"]], ids=lambda words: words[0]
)
def test_a_whole_game_is_played_by_clicking_saved_and_replayed(page, game, tmp_path):
    chance = random.Random(0)
    with served(*game, "--against", "greedy", "random", "--seat", "1") as address:
        page.goto(address)
        page.select_option("#pace", "0")
        await_turn(page)
        start = page.inner_text("#log")
        page.click("#hint")
        expect(page.locator("#prompt")).to_contain_text("Hint:")
        page.click("button.hinted")
        await_turn(page)
        moved = page.inner_text("#log")
        assert moved != start
        page.reload()
        page.select_option("#pace", "0")
        await_turn(page)
        assert page.inner_text("#log") == moved
        page.click("#undo")
        await_turn(page)
        assert page.inner_text("#log") == start
        while page.is_hidden("#save"):
            click_a_move(page, chance)
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "game.json")
        page.click("#setup summary")
        page.select_option(".opponent", "random")
        page.click("#new")
        expect(page.locator("#status")).to_have_text("Your move, as seat 0")

    record = Record.load(tmp_path / "game.json")
    assert record.final().is_over
    assert main(["replay", str(tmp_path / "game.json"), "--agent", "pretrained"]) == 0
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#opinion")).to_contain_text("Value for seat 0")
    boards = {page.inner_html("#board")}
    for _ in record.actions:
        page.keyboard.press("ArrowRight")
        boards.add(page.inner_html("#board"))
    expect(page.locator("#count")).to_have_text(f"{len(record.actions)} / {len(record.actions)}")
    assert len(boards) > len(record.actions) * 0.9
    page.fill("#slider", "3")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#count")).to_contain_text("2 /")
    page.set_viewport_size({"width": 375, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 375
