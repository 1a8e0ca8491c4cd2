import shutil

import pytest
from browser import browser, site, tab
from litestar.testing import TestClient
from server.algolia.stock import CATALOG, EVENTS, SETTINGS, Algolia
from server.running import KEYS, running

from floorwalker import Shop
from floorwalker.server import create_app

__all__ = ["browser", "site", "tab"]


@pytest.fixture(scope="session")
def stocked(make_shop):
    return make_shop(CATALOG, EVENTS, SETTINGS + "\nrequests_per_minute = 1000000")


@pytest.fixture(scope="module")
def shop(stocked, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, key in KEYS.items():
            patch.setenv(name, key)
        yield Shop(shutil.copytree(stocked.path, tmp_path_factory.mktemp("algolia") / "shop"))


@pytest.fixture(scope="module")
def algolia(shop):
    with TestClient(create_app(shop.path)) as client:
        yield Algolia(client, shop)


@pytest.fixture(scope="module")
def server(shop):
    with running(shop.path) as started:
        yield started
