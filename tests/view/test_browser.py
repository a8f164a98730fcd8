import contextlib
import random
import re
import subprocess

import pytest
from playwright.sync_api import expect

from meeplezoo.cli.main import main
from meeplezoo.core.records import Record
from meeplezoo.view.replay import replay_page
from meeplezoo.view.session import Session
from tests.envs.basilica.table import table
from tests.envs.istanbul.table import table as bazaar
from tests.playing import child
from tests.view.conftest import FIREFOX

UPRIGHT, ON_ITS_SIDE = (390, 664), (750, 342)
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
IS_IN_VIEW = """(selector) => [...document.querySelectorAll(selector)].map((part) => {
    const {left, right, top, bottom} = part.getBoundingClientRect(), x = (left + right) / 2;
    const banner = document.getElementById("banner").offsetHeight;
    const isOnTable = (y) => y > banner && !!document.elementFromPoint(x, y)?.closest("#board");
    return isOnTable(top + 1) && isOnTable(bottom - 1);
})"""
SMALLEST_CONTROL = """() => Math.min(...[...document.querySelectorAll("button, select, .button")]
    .map((e) => e.getBoundingClientRect()).filter(({width}) => width)
    .flatMap(({width, height}) => [width, height]))"""
CONTROLS = """() => ["hint", "undo", "pace", "begin", "explain"]
    .map((id) => document.getElementById(id).getBoundingClientRect()).map(({x, y}) => [x, y])"""


@contextlib.contextmanager
def served(*words):
    command = ("-m", "meeplezoo", "play", *words, "--no-browser", "--seed", "1")
    with child(*command, stdout=subprocess.PIPE) as server:
        yield server.stdout.readline().strip()


def basilica(hint="greedy"):
    return Session("basilica", ["greedy"], hint, seed=1)


def before_a_scoring(king=9):
    """With an area at the top of the table, and one far down."""
    column = ", ".join(f"a{row} green" for row in range(2, 8))
    built = f"a1 red 0, e1 blue 1, {column}, a8 yellow 0"
    return table(built, vaults=["red crown"], king=king)


def place_the_crown(page):
    await_turn(page)
    page.click("[data-spot='vault 1']")
    page.click("[data-spot=b1]")
    expect(page.locator("#status")).to_have_text("What happened: 1 of 4")


def await_turn(page):
    """Or a scene, which has buttons of its own."""
    ready = "#hint:enabled, #save:not([hidden]), #scene:not([hidden])"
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
        page.focus("#board")
        page.keyboard.press("ArrowUp")
        expect(page.locator("#tip")).to_be_visible()
        page.focus(".legal")
        while page.is_hidden("#save"):
            assert page.evaluate("document.activeElement.matches('.legal, #offer button')")
            scenes |= set(page.locator("#scene p").all_text_contents())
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
    assert page.url.endswith("#move=1&seat=" + page.input_value("#whose"))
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


@pytest.mark.skipif(bool(FIREFOX), reason="its driver sends a double click as two single ones")
def test_a_double_click_is_one_choice_and_a_finger_sees_a_move_before_it_is_made(open_page, serve):
    address = serve(basilica())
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


def test_a_scoring_waits_steps_back_and_outlasts_a_reload(open_page, serve):
    session = basilica()
    page = open_page(serve(session, before_a_scoring()))
    page.clock.install()
    place_the_crown(page)
    page.clock.run_for(60_000)
    page.click("#later")
    page.click("#earlier")
    expect(page.locator("#scene p")).to_contain_text("Yellow area")
    page.reload()
    expect(page.locator("#scene p")).to_contain_text("Yellow area")
    page.click("#later", click_count=6)
    expect(page.locator("#scene p")).to_contain_text("In all")
    assert len(session.log) == 1
    page.click("#leave")
    page.reload()
    expect(page.locator("#status")).to_contain_text("is playing")


def test_each_undo_counts_escape_drops_a_pick_and_hovering_keeps_colours(open_page, serve):
    session = basilica()
    page = open_page(serve(session, table(vaults=["yellow"])))
    await_turn(page)
    vault = page.locator("[data-spot='vault 1']")
    vault.click()
    assert vault.evaluate("(e) => [e.matches('.picked:hover'), getComputedStyle(e).fill]") == [
        True,
        "none",
    ]
    page.keyboard.press("Escape")
    expect(page.locator(".picked, [data-spot=a1].legal")).to_have_count(0)

    for move in ("vault 1 a1", "builder"):
        session.play(session.setup.rules.action_numbers[move])
    page.reload()
    await_turn(page)
    page.click("#undo", click_count=4)
    expect(page.locator("#log li")).to_have_count(0)
    await_turn(page)
    expect(page.locator("#error")).to_be_hidden()


def finish_the_game(page):
    place_the_crown(page)
    page.click("#leave")
    expect(page.locator("#review")).to_be_visible()


def test_a_finished_game_can_be_saved_after_a_failed_download_and_a_new_deal(open_page, serve):
    page = open_page(serve(basilica(), before_a_scoring(king=29)), *UPRIGHT)
    finish_the_game(page)
    expect(page.locator("#save")).to_be_in_viewport(ratio=1)
    with page.expect_download() as download:
        page.click("#save")
    download.value.cancel()
    page.click("#begin")
    page.click("#new")
    expect(page.locator("#log li")).to_have_count(0)
    with page.expect_download() as download:
        page.click("#save-earlier")
    assert Record.load(download.value.path()).actions == ["vault 1 b1"]


def test_undo_in_a_review_asks_and_names_the_move(open_page, serve):
    session = basilica()
    page = open_page(serve(session, before_a_scoring(king=29)))
    finish_the_game(page)
    page.keyboard.press("Home")
    page.click("#undo")
    expect(page.locator("#reopen")).to_contain_text("number 1: “Place the red vault from slot 1")
    page.click("#reopen >> text=Cancel")
    await_turn(page)
    assert session.game.is_over
    page.click("#undo")
    page.click("#take-back")
    expect(page.locator("#status")).to_contain_text("Your move")


@pytest.mark.parametrize("screen", [UPRIGHT, ON_ITS_SIDE])
def test_a_phone_says_that_a_list_goes_on_and_shows_what_you_hold(open_page, serve, screen):
    session = Session("istanbul", ["greedy"], "greedy", num_players=3)
    page = open_page(serve(session, bazaar("tea house", lira=7, spice=2, cards=["stay"])), *screen)
    await_turn(page)
    holdings, offer = page.locator("#holdings"), page.locator("#offer")
    expect(holdings).to_be_in_viewport(ratio=1)
    expect(holdings).to_contain_text(re.compile("7 lira.*2 spice.*Cards: Stay"))
    expect(offer).to_have_attribute("data-below", re.compile("[7-9] more below"))
    offer.evaluate("(list) => list.scrollTo(0, list.scrollHeight)")
    expect(page.locator("[data-below]")).to_have_count(0)


def test_the_form_for_a_new_game_names_each_seat(open_page, serve):
    page = open_page(serve(Session("istanbul", ["greedy"], "greedy", num_players=3)))
    await_turn(page)
    page.click("#begin")
    expect(page.locator("#setup label span")).to_have_text(["Seat 1", "Seat 2"])
    page.select_option("#seat", "1")
    expect(page.locator("#setup label span")).to_have_text(["Seat 0", "Seat 2"])


@pytest.mark.parametrize("screen", [UPRIGHT, ON_ITS_SIDE])
def test_a_phone_shows_what_changed_and_has_room_for_a_finger(open_page, serve, screen):
    page = open_page(serve(basilica(), before_a_scoring()), *screen)
    await_turn(page)
    assert page.evaluate(SMALLEST_CONTROL) >= 44
    assert page.evaluate(SMALLEST_TEXT) >= 11
    expect(page.locator("#explain")).to_be_in_viewport(ratio=1)
    dock = page.locator("#dock").bounding_box()
    assert max(dock["x"], dock["y"]) >= 380  # What is left for the table, beside it or above.
    page.evaluate("scrollTo(0, 2000)")
    page.click("#hint")
    await_turn(page)
    assert page.evaluate(IS_IN_VIEW, "#board .hinted")[-1]
    place_the_crown(page)
    for _ in range(3):
        assert set(page.evaluate(IS_IN_VIEW, "[data-changed]")) == {True}
        page.click("#later")


def test_a_review_opens_on_the_losers_worst_move_and_its_links_keep_the_seat(open_page, tmp_path):
    built = "a1 red 1, b1 red, c1 red, d1 red, a2 red, b2 red"
    start = table(built, ["red crown"], ["recall"], king=29, scores=[2, 0], player=1, turn_owner=1)
    path = tmp_path / "game.html"
    path.write_text(replay_page(Record(start, ["order 1", "vault 1 e1"], ["a", "b"]), "pretrained"))
    page = open_page(path.as_uri(), *UPRIGHT)
    expect(page.locator("#chart")).to_contain_text("seat 1 wins")
    worst = page.locator("#mistakes button").first
    expect(worst).to_have_text(re.compile(r"1\. Order 1: recall a builder\d+% → 0%"))
    expect(page.locator("#banner")).to_contain_text("Before move 1.")
    expect(page.locator("#opinion")).to_contain_text(re.compile(r"fell from \d+% to \d+%"))
    assert set(page.evaluate(IS_IN_VIEW, "#board .played")) == {True}
    assert page.evaluate(SMALLEST_CONTROL) >= 44
    page.select_option("#whose", "0")
    assert page.get_attribute("#log a", "href") == "#move=1&seat=0"
    expect(open_page(page.url).locator("#chart")).to_contain_text("seat 0 wins")


def test_a_report_shows_names_and_numbers_together_at_any_width(open_page, tmp_path):
    words = "tournament istanbul random greedy+noise:0.5 --games 4 --report"
    assert main([*words.split(), str(tmp_path / "report.html")]) == 0
    page = open_page((tmp_path / "report.html").as_uri())
    assert page.evaluate(OVERFLOW) == 0
    assert is_readable_on_a_phone(page)
    assert page.evaluate(OVERFLOW) == 0
