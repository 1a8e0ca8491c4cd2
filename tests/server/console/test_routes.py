"""The console's own routes, with no browser."""

import shutil

import pytest
from litestar.testing import TestClient
from server.console.corner_shop import CDN, HOSTILE, ODD_ID
from server.running import ADMIN_KEY, KEYS, SEARCH_KEY

from floorwalker import Shop
from floorwalker.server import create_app
from floorwalker.server.console import tickets
from floorwalker.server.console.simulated import MARK, NOTICE

ADMIN = {"Authorization": f"Bearer {ADMIN_KEY}"}


@pytest.fixture(scope="module")
def shop(corner_shop, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name, key in KEYS.items():
            patch.setenv(name, key)
        yield Shop(shutil.copytree(corner_shop.path, tmp_path_factory.mktemp("routes") / "shop"))


@pytest.fixture(scope="module")
def client(shop):
    with TestClient(create_app(shop.path)) as client:
        yield client


def shoppers(client, prefix):
    return client.post("/console/api/shoppers", json={"prefix": prefix}, headers=ADMIN).json()


@pytest.mark.parametrize("route", ["GET shop", "GET evaluation", "POST evaluation", "POST shoppers", "POST products"])
def test_data_needs_the_admin_key(client, route):
    method, name = route.split()
    assert client.request(method, f"/console/api/{name}").status_code == 401
    public = {"Authorization": f"Bearer {SEARCH_KEY}"}
    assert client.request(method, f"/console/api/{name}", headers=public).status_code == 403


def test_the_policy_takes_only_origins_from_the_cookie(client):
    assert "img-src 'self';" in client.get("/").headers["content-security-policy"]
    cookie = {"Cookie": f"floorwalker-pictures={CDN}|*|https://*.test|https://a.test 'unsafe-inline'|data:"}
    assert f"img-src 'self' {CDN};" in client.get("/console", headers=cookie).headers["content-security-policy"]


def test_a_ticket_works_once_and_not_for_long(client, shop, monkeypatch):
    def redeem(path):
        return client.post("/console/api/ticket", json={"ticket": path.rpartition("=")[2]})

    first, second = tickets.sign_in_path(shop.path), tickets.sign_in_path(shop.path)
    assert redeem("=made-up").status_code == 401
    assert redeem(first).json() == {"key": ADMIN_KEY}
    assert redeem(first).status_code == 401
    monkeypatch.setattr(tickets, "LIFETIME", 0)
    assert redeem(second).status_code == 401


def test_shoppers_come_busiest_first_with_their_history(client):
    busiest, *_ = shoppers(client, "")
    assert (busiest["user"], busiest["actions"], busiest["purchases"]) == ("copper-fan", 31, 1)
    assert busiest["brands"] == ["Cole"]
    assert [(action["event"], action["item"]) for action in busiest["latest"][:2]] == [
        ("purchase", "k3"),
        ("view", "k3"),
    ]
    assert [found["user"] for found in shoppers(client, "u")] == [f"u{number}" for number in range(6)]
    assert [found["user"] for found in shoppers(client, HOSTILE[:5])] == [HOSTILE]
    assert shoppers(client, "nobody") == []


def test_a_newcomer_is_found_by_id_and_an_erased_shopper_is_not(client, shop):
    shop.record([{"visitor": "fresh", "event": "rating", "item": "s1", "rating": 4}])
    (found,) = shoppers(client, "fresh")
    assert (found["visitor"], found["latest"][0]["event"], found["latest"][0]["rating"]) == ("fresh", "rating", 4)
    shop.erase_user("u5")
    assert [found["user"] for found in shoppers(client, "u")] == [f"u{number}" for number in range(5)]


def test_products_are_looked_up_even_if_hidden(client, shop):
    shop.rules.add({"kind": "hide", "items": [ODD_ID]})
    found = client.post("/console/api/products", json={"items": [ODD_ID, "unknown"]}, headers=ADMIN).json()
    assert {name: fields["price"] for name, fields in found.items()} == {ODD_ID: 5}


def test_only_a_simulated_shop_has_drawn_pictures(client, shop):
    assert client.get("/console/pictures/red-kettles.svg").status_code == 404
    (shop.path / MARK).write_bytes(NOTICE)
    assert client.get("/console/pictures/red-kettles.svg").headers["content-type"].startswith("image/svg+xml")
    assert client.get("/console/pictures/red-unicorns.svg").status_code == 404
    assert client.get("/console/api/shop", headers=ADMIN).json()["simulated"]


def test_only_the_consoles_own_files_are_served(client):
    assert client.get("/console/static/parts/dom.js").headers["content-type"].startswith("text/javascript")
    for name in "%00", "a" * 300, "%2e%2e/page.py", "parts":
        assert client.get(f"/console/static/{name}").status_code == 404
