import shutil

import pytest
from browser import browser, tab
from server.console.corner_shop import CATALOG, EVENTS
from server.running import ADMIN_KEY, running

from floorwalker import Shop

__all__ = ["browser", "tab"]


@pytest.fixture(scope="package")
def corner_shop(make_shop):
    return make_shop(CATALOG, EVENTS)


@pytest.fixture(scope="package")
def served(corner_shop, tmp_path_factory):
    shop = Shop(shutil.copytree(corner_shop.path, tmp_path_factory.mktemp("console") / "shop"))
    with running(shop.path) as server:
        yield shop, server


@pytest.fixture
def shop(served):
    """The one that is served. Each test leaves it with no rules and no running experiment."""
    shop, _ = served
    yield shop
    shop.rules.replace([])
    if shop.experiments.list().running:
        shop.experiments.stop()


@pytest.fixture
def server(served):
    return served[1]


@pytest.fixture
def visit(tab, server, shop):
    """Opens a page, signed in. The test fails if the key is ever in an address, or the page breaks its own policy."""
    addresses, complaints = [], []
    tab.on("request", lambda request: addresses.append(request.url))
    tab.on("console", lambda message: complaints.append(message.text))

    def visit(place):
        tab.add_init_script(f"sessionStorage.setItem('floorwalker-key', '{ADMIN_KEY}')")
        tab.goto(f"http://127.0.0.1:{server.port}/console#/{place}")
        return tab

    yield visit
    assert not [address for address in addresses if ADMIN_KEY in address]
    assert not [text for text in complaints if "Content Security Policy" in text]
