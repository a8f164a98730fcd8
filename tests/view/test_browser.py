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

SMALLEST_TEXT = """() => Math.min(...[...document.querySelectorAll("body *")]
    .filter((e) => [...e.childNodes].some((n) => n.nodeType === 3 && n.data.trim()))
    .filter((e) => e.getBoundingClientRect().width)
    .map((e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1)))"""
CLICK_A_MOVE = """(share) => {
    const moves = document.querySelectorAll(".legal, #choices button");
    moves[Math.floor(share * moves.length)]?.dispatchEvent(new MouseEvent("click", {bubbles: true}))
}"""
OVERFLOW = """Math.max(...[...document.querySelectorAll(".scrolls")]
    .map((e) => e.scrollWidth - e.clientWidth))"""
CONTROLS = """() => ["hint", "undo", "pace", "begin", "explain"]
    .map((id) => document.getElementById(id).getBoundingClientRect()).map(({x, y}) => [x, y])"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    pages, faults, own = [], [], ("http://127.0.0.1:", "file:", "data:")

    def opened(address, width=1280):
        page = browser.new_page(viewport={"width": width, "height": 800}, has_touch=width < 600)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("request", lambda sent: sent.url.startswith(own) or faults.append(sent.url))
        page.goto(address)
        pages.append(page)
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []


@contextlib.contextmanager
def served(*words):
    command = ("-m", "meeplezoo", "play", *words, "--no-browser", "--seed", "1")
    with child(*command, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def await_turn(page):
    """Or a scene, which has buttons of its own."""
    ready = "#hint:enabled, #save:not([hidden]), #choices p"
    page.wait_for_selector(f"main[aria-busy=false] :is({ready})", timeout=120_000)


def is_readable_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    return (
        page.evaluate("document.documentElement.scrollWidth") <= 390
        and page.evaluate(SMALLEST_TEXT) >= 11
    )


def test_basilica_is_played_by_keys_alone_scored_in_sight_and_reviewed(open_page, tmp_path):
    with served("basilica", "--against", "greedy", "--hint", "pretrained") as address:
        page, scenes = open_page(address), set()
        page.select_option("#pace", "0")
        await_turn(page)
        for key in ("Shift+Tab",) * 4:
            page.keyboard.press(key)
        page.keyboard.press("ArrowUp")
        expect(page.locator("#tip")).to_be_visible()
        page.focus(".legal")
        while page.is_hidden("#save"):
            assert page.evaluate("document.activeElement.matches('.legal, #choices button')")
            scenes |= set(page.locator("#choices p").all_inner_texts())
            page.keyboard.press("Enter")
            await_turn(page)
        assert sum(words.startswith("In all") for words in scenes) >= 2
        expect(page.locator("#news")).to_contain_text("the game ends")
        expect(page.locator("#chart")).to_contain_text("% chance that seat 0 wins")
        page.click("#mistakes button")
        expect(page.locator("#banner")).to_contain_text("pretrained prefers")
        assert is_readable_on_a_phone(page)
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "game.json")

    record = Record.load(tmp_path / "game.json")
    assert main(["replay", str(tmp_path / "game.json"), "--agent", "pretrained"]) == 0
    page = open_page((tmp_path / "game.html").as_uri() + "#move=3")
    expect(page.locator("#count")).to_have_text(f"3 / {len(record.actions)}")
    page.click("#log li:first-child")
    expect(page.locator("#opinion")).to_contain_text("Move 1, seat 0")
    expect(page.locator("#opinion button", has_text="Played:")).to_have_count(1)
    assert page.url.endswith("#move=1")
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    expect(page.locator("#board")).to_contain_text("the total")
    assert is_readable_on_a_phone(page)


def test_istanbul_is_played_by_clicking_and_its_controls_stay_put(open_page):
    words = "istanbul --players 2 --max-rounds 12 --against greedy random --seat 1 --hint greedy"
    with served(*words.split()) as address:
        page, chance = open_page(address, 900), random.Random(0)
        page.select_option("#pace", "0")
        await_turn(page)
        start, controls = page.inner_text("#log"), page.evaluate(CONTROLS)
        assert page.locator("#board svg").bounding_box()["width"] > 560
        page.hover("[data-spot='place 9']")
        expect(page.locator("#tip")).to_contain_text("roll two dice")
        page.click("#hint")
        page.click("button.hinted")
        await_turn(page)
        moved = page.inner_text("#log")
        page.reload()
        await_turn(page)
        assert (page.inner_text("#log"), page.input_value("#pace")) == (moved, "0")
        page.click("#undo")
        await_turn(page)
        assert page.inner_text("#log") == start != moved
        while page.is_hidden("#save"):
            assert page.evaluate(CONTROLS) == controls
            page.evaluate(CLICK_A_MOVE, chance.random())
            await_turn(page)
        expect(page.locator("#news")).to_contain_text("Round 12 was the last")
        page.click("#begin")
        assert [page.input_value(box) for box in ("#seat", ".opponent")] == ["1", "greedy"]
        page.select_option(".opponent", "random")
        page.click("#new")
        expect(page.locator("#players")).to_have_text("Seat 0: random · Seat 1: you")
        await_turn(page)


def test_a_double_click_is_one_choice_and_a_finger_sees_a_move_before_it_is_made(open_page):
    with served("basilica", "--against", "greedy", "--hint", "greedy") as address:
        page = open_page(address)
        await_turn(page)
        page.click("[data-spot='vault 1']")
        page.dblclick("[data-spot=a1]", delay=120)
        await_turn(page)
        expect(page.locator("#log li")).to_have_count(1)
        page.click("#begin")
        expect(page.locator("#abandons")).to_be_visible()
        page.click("#keep")

        phone = open_page(address, 390)
        await_turn(phone)
        assert is_readable_on_a_phone(phone)
        phone.tap("[data-spot=a1]")
        expect(phone.locator("#tip")).to_contain_text("Put a builder on a1")
        expect(phone.locator("#log li")).to_have_count(1)
        phone.tap("[data-spot=a1]")
        expect(phone.locator("#log li")).to_have_count(2)


def test_a_report_shows_names_and_numbers_together_at_any_width(open_page, tmp_path):
    words = "tournament istanbul random greedy+noise:0.5 --games 4 --report"
    assert main([*words.split(), str(tmp_path / "report.html")]) == 0
    page = open_page((tmp_path / "report.html").as_uri())
    assert page.evaluate(OVERFLOW) == 0
    assert is_readable_on_a_phone(page)
    assert page.evaluate(OVERFLOW) == 0
