"""Headless Chromium, for the tests of pages. Import `browser` and `tab` into a conftest."""

import os
import shutil
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 120_000  # milliseconds, since some pages wait for a build at low priority
LOOPBACK = "127.0.0.1"
STOREFRONT = Path(__file__).parents[1] / "examples/instantsearch"
MODULES = STOREFRONT / "node_modules"


@pytest.fixture(scope="module")
def browser():
    """Not for the whole session: while Playwright runs, its event loop keeps `asyncio.run` from starting."""
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    assert program, "The browser tests need Chromium on PATH"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        # No name resolves, so nothing leaves this machine whatever a page asks for.
        rules = f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {LOOPBACK}"
        yield playwright.chromium.launch(executable_path=program, args=[rules, "--no-proxy-server"])


@contextmanager
def new_tab(browser, **options):
    """A page with storage of its own. It fails the test if a script throws, or if it calls any other host."""
    errors, addresses = [], []
    with browser.new_context(**{"viewport": {"width": 1280, "height": 900}} | options) as context:
        context.set_default_timeout(PATIENCE)
        context.on("weberror", lambda thrown: errors.append(str(thrown.error)))
        context.on("request", lambda request: addresses.append(request.url))
        yield context.new_page()
    assert not errors
    assert [url for url in addresses if urlsplit(url).hostname not in (LOOPBACK, None)] == []


def settled(page):
    """Nothing in the console is loading. A click is lost if its target moves or is redrawn while the button is down."""
    expect(page.locator(".skeleton, [aria-busy]")).to_have_count(0)


@pytest.fixture
def tab(browser):
    with new_tab(browser) as page:
        yield page


@pytest.fixture(scope="module")
def site():
    """Serves the example storefront."""
    assert MODULES.exists(), "Run `make test-slow`, which installs its package.json"

    class Files(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=STOREFRONT)) as files:
        Thread(target=files.serve_forever).start()
        yield f"http://127.0.0.1:{files.server_port}"
        files.shutdown()
