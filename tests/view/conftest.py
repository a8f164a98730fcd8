"""A browser for the tests of pages. MEEPLEZOO_FIREFOX=PATH runs them in Firefox.

Firefox 153 needs Playwright 1.62, since 1.66 sends it a command that it does not know.
"""

import os
import shutil
import threading

import pytest
from werkzeug.serving import make_server

from meeplezoo.view.server import make_app

CHROMIUM = os.environ.get("MEEPLEZOO_CHROMIUM") or shutil.which("chromium")
FIREFOX = os.environ.get("MEEPLEZOO_FIREFOX")


@pytest.fixture(scope="module")
def browser():
    if not (FIREFOX or CHROMIUM):
        pytest.skip("no chromium on PATH or in MEEPLEZOO_CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        if FIREFOX:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_page(browser):
    pages, faults, own = [], [], ("http://127.0.0.1:", "file:", "data:", "about:")

    def opened(address, width=1280, height=800):
        is_phone = width < 600 or height < 500
        page = browser.new_page(viewport={"width": width, "height": height}, has_touch=is_phone)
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


@pytest.fixture
def serve():
    """Gives a session's address. It is quicker than the command, and a test can set the table."""
    servers = []

    def address_of(session, start=None):
        if start:
            session._games = [start]
        servers.append(server := make_server("127.0.0.1", 0, make_app(session), threaded=True))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        return f"http://127.0.0.1:{server.port}/"

    yield address_of
    for server in servers:
        server.shutdown()
