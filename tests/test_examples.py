"""Each script in examples/ runs, and does what it says."""

import json
import re
import runpy
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from litestar.testing import TestClient

from floorwalker.server import create_app

EXAMPLES = Path(__file__).parents[1] / "examples"
LAMPS = [{"id": metal, "title": f"{metal} desk lamp"} for metal in ("brass", "steel", "copper")]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Gives the lines that an example prints."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


@pytest.fixture(scope="module")
def shop(make_shop):
    shop = make_shop(LAMPS)
    shop.record([{"user": "u17", "event": "cart", "item": "copper"}])
    return shop


class OpenSearch(BaseHTTPRequestHandler):
    """A stand-in, which forgives no typo."""

    def do_POST(self):
        query = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["query"]["multi_match"]["query"]
        hits = [{"_source": lamp} for lamp in LAMPS if set(query.split()) & set(lamp["title"].split())]
        self.send_response(200 if self.path == "/products/_search" else 404)
        self.end_headers()
        self.wfile.write(json.dumps({"hits": {"hits": hits}}).encode())


@pytest.fixture
def index():
    with HTTPServer(("127.0.0.1", 0), OpenSearch) as server:
        Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}/products"
        server.shutdown()


def test_every_example_has_a_test():
    assert {f"test_{path.stem}" for path in EXAMPLES.glob("*.py")} <= set(globals())


def test_mend_typos_with_a_cache(run):
    assert run("mend_typos_with_a_cache") == [
        "runing shoos: running shoes ['p1', 'p2']",
        "gardenhose: garden hose ['p4']",
        "iphone 13 case: not cached",
    ]


def test_recommend_from_ratings(run):
    lines = [re.findall(r"\b[up]\d+", line) for line in run("recommend_from_ratings")]
    assert [len(set(ids)) for ids in lines] == [4, 4, 4]  # whom or what it is for, and three other products


@pytest.mark.slow
def test_predict_clicks_and_purchases(run):
    lamp, shoes = ([*map(float, re.findall(r"([\d.]+)%", line))] for line in run("predict_clicks_and_purchases"))
    assert lamp[0] > shoes[0] and lamp[0] > lamp[1] > shoes[1]


def test_shop_from_data_frames(run):
    assert run("shop_from_data_frames") == [
        "desk lamp ['brass', 'steel'] {'brand': {'Hale': 1, 'Nord': 1}}",
        "['steel', 'brass']",
    ]


def test_sign_a_customers_token(run, shop, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_TOKEN_KEY", shop.keys().token)
    [token] = run("sign_a_customers_token", "u17")
    with TestClient(create_app(shop.path)) as client:
        client.headers["Authorization"] = f"Bearer {token}"
        assert client.post("/v1/search", json={"query": "lamp"}).json()["hits"][0]["id"] == "copper"
        assert client.post("/v1/search", json={"query": "lamp", "user": "u18"}).status_code == 403


def test_rewrite_and_rerank_for_opensearch(run, shop, index):
    found = run("rewrite_and_rerank_for_opensearch", shop.path, index, "lmap", "u17")
    assert len(found) == 3 and found[0] == "copper copper desk lamp"
    assert run("rewrite_and_rerank_for_opensearch", shop.path, index, "xylophone") == []
