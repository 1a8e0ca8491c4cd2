"""Who is let in, with the clock stopped so that no bucket leaks."""

from types import SimpleNamespace

import pytest
from litestar.exceptions import HTTPException

from floorwalker.data.settings import Settings
from floorwalker.server import rates
from floorwalker.server.access import WRONG_KEYS_A_MINUTE, Door
from floorwalker.store.keys import Keys

RATE, LONG = 100, "k" * 32
PROXIED = [
    {"host": "shop.example"},
    {"version": "1.0"},
    {"via": "1.1 varnish"},
    {"forwarded": "for=203.0.113.7"},
    {"x_forwarded_proto": "https"},
    {"x_forwarded_for": "127.0.0.1"},
    {"x_real_ip": "203.0.113.7"},
]


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(rates, "time", clock)
    return clock


def door_with(admin_key):
    keys = Keys("public", admin_key, "t" * 32)
    return Door(SimpleNamespace(settings=lambda: Settings(requests_per_minute=RATE), keys=lambda: keys))


def knock(door, key, peer="127.0.0.1", version="1.1", **headers):
    headers = {"host": "localhost:7800", "authorization": f"Bearer {key}"} | headers
    headers = [(name.replace("_", "-").encode(), value.encode()) for name, value in headers.items()]
    try:
        caller = door.admit({"client": (peer, 1), "http_version": version, "headers": headers, "query_string": b""})
    except HTTPException as refusal:
        return refusal.status_code
    return "admin" if caller.is_admin else "public"


@pytest.mark.parametrize("way", [*PROXIED, {"peer": "203.0.113.7"}])
def test_a_short_admin_key_works_only_on_this_machine(way):
    assert knock(door_with("admin"), "admin") == knock(door_with(LONG), LONG, **way) == "admin"
    assert knock(door_with("admin"), "admin", **way) == 401


@pytest.mark.parametrize(("key", "when_guessed"), [("admin", 429), (LONG, "admin")])
def test_wrong_keys_lock_out_only_a_key_that_could_be_guessed(clock, key, when_guessed):
    door = door_with(key)
    assert [knock(door, f"guess-{n}") for n in range(WRONG_KEYS_A_MINUTE + 1)] == [401] * WRONG_KEYS_A_MINUTE + [429]
    assert (knock(door, key), knock(door, "public")) == (when_guessed, "public")
    clock.now += 60 / WRONG_KEYS_A_MINUTE
    assert [knock(door, key) for _ in range(3)] == ["admin"] * 3


@pytest.mark.parametrize("way", PROXIED)
def test_a_proxy_on_this_machine_is_limited(way):
    door = door_with(LONG)
    assert [knock(door, "public", **way) for _ in range(RATE + 1)] == ["public"] * RATE + [429]
    assert knock(door, "public", x_real_ip="203.0.113.8") == "public"


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1:7800", "[::1]:7800", "0.0.0.0:7800"])
def test_a_program_on_this_machine_is_not(host):
    door = door_with(LONG)
    assert {knock(door, "public", host=host) for _ in range(2 * RATE)} == {"public"}
