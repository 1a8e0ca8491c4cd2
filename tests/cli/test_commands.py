import io
import socket
import subprocess
import sys
from importlib.metadata import version

import pytest
from shop.samples import stored


@pytest.fixture
def files(tmp_path):
    (tmp_path / "catalog.csv").write_text("id,title,cost\n0042,Oak desk,3\n")
    (tmp_path / "events.csv").write_text("time,event,item,browser\n2025-01-02,view,0042,x\n2025-01-02,view,7,x\n")
    return "--catalog", tmp_path / "catalog.csv", "--events", tmp_path / "events.csv"


def test_import_then_build(run, tmp_path, files):
    said = run("import", tmp_path / "shop", *files).out
    assert all(part in said for part in ("1 products", "public: cost", "2 added", "1 name no product", "out: browser"))
    reports = run("import", tmp_path / "shop", *files, "--json").json()
    assert (reports["catalog"]["added"], reports["events"]["repeated"]) == (0, 2)
    assert "Built 1 products and 2 events" in run("build", tmp_path / "shop").out
    assert run("build", tmp_path / "shop", "--json").json()["ranker"] == "text"


def test_a_script_must_say_merge_or_force(run, shop, files):
    refused = run("import", shop.path, *files)
    assert (refused.status, "--merge or --force" in refused.err) == (1, True)
    assert run("import", shop.path, *files, "--merge", "--json").json()["catalog"]["products"] == 6
    assert run("import", shop.path, *files, "--force", "--json").json()["catalog"]["removed"] == 5


@pytest.mark.parametrize(("reply", "status", "rows"), [("y\n", 0, 1), ("\n", 1, 7)])
def test_a_person_is_asked_before_most_products_go(run, shop, files, monkeypatch, reply, status, rows):
    monkeypatch.setattr(sys, "stdin", io.StringIO(reply))
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    assert (run("import", shop.path, *files).status, stored(shop, "catalog").height) == (status, rows)


def test_search(run, original):
    said = run("search", original.path, "oak dsk", "--facet", "brand").out
    assert all(part in said for part in ("Showing results for: oak desk", "0042", "290.00", "brand: Hale (1)"))
    options = "--filters", '{"price": {"above": 9}}', "--sort", "-price", "--offset", 1, "--limit", 1, "--json"
    found = run("search", original.path, *options).json()
    assert ([hit["id"] for hit in found["hits"]], found["total"]) == (["42"], 3)
    assert run("search", original.path, "dsk", "--no-rewrite", "--json").json()["total"] == 0
    assert run("search", original.path, "desk", "--explain", "--json").json()["hits"][0]["explanation"]


def test_search_and_recommend_for_a_shopper(run, shop):
    shop.record(
        [{"user": "u", "event": "purchase", "item": "mug-c"}, {"visitor": "v", "event": "cart", "item": "mug-b"}]
    )
    assert run("search", shop.path, "mug", "--user", "u", "--json").json()["hits"][0]["id"] == "mug-c"
    assert run("search", shop.path, "mug", "--visitor", "v", "--json").json()["hits"][0]["id"] == "mug-b"
    assert run("recommend", shop.path, "--user", "u", "--kind", "buy-again", "--json").json()["total"] == 1
    assert "Too little is known" in run("recommend", shop.path, "--user", "new").out
    assert "mug-b" in run("recommend", shop.path, "--item", "mug-a", "--explain").out


def test_a_title_is_shown_as_text_on_any_terminal(run, shop, monkeypatch):
    shop.update_products([{"id": "42", "title": "[/b] \x1b[2Jlämp"}])
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    monkeypatch.setattr(sys, "stdout", terminal)
    assert run("search", shop.path, "desk lamp").status == 0
    assert b"[/b]  [2Jl?mp" in terminal.buffer.getvalue()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["import", "NEW"], "Give --catalog, --events or both"),
        (["import", "NEW", "--catalog", "absent.csv"], "absent.csv: No such file"),
        (["build", "NEW"], "There is no shop at"),
        (["search", "NEW", "desk", "--json"], "There is no shop at"),
        (["recommend", "NEW"], "There is no shop at"),
        (["evaluate", "NEW"], "There is no shop at"),
        (["serve", "NEW"], "There is no shop at"),
        (["search", "SHOP", "--filters", "brand=Hale"], "--filters is not JSON"),
        (["search", "SHOP", "--filters", "[1]"], "filters"),
        (["search", "SHOP", "--sort", "title"], "not a public numeric column"),
        (["search", "SHOP", "--limit", "-1"], "limit"),
        (["recommend", "SHOP", "--kind", "similar"], "take an item"),
        (["demo", "SHOP"], "is there already and is not a demo"),
    ],
)
def test_an_error_is_one_line_on_standard_error(run, original, tmp_path, arguments, cause):
    places = {"NEW": tmp_path / "new", "SHOP": original.path}
    status, out, err = run(*(places.get(argument, argument) for argument in arguments))
    assert (status, out, len(err.strip().splitlines())) == (1, "", 1)
    assert cause in err
    assert not places["NEW"].exists()


def test_a_file_cannot_be_a_shop(run, files):
    assert run("import", files[1], *files).status == 1
    assert files[1].read_text().startswith("id,title")


def test_a_port_that_is_in_use(run, shop):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        status, out, err = run("serve", shop.path, "--port", taken.getsockname()[1])
    assert (status, out, "Cannot listen on 127.0.0.1" in err) == (1, "", True)


def test_version(run):
    assert run("--version") == (0, f"{version('floorwalker')}\n", "")


def test_help_loads_no_heavy_library_and_cuts_nothing_short():
    command = [sys.executable, "-X", "importtime", "-m", "floorwalker", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert loaded & {"typer", "rich", "numpy", "polars", "sqlalchemy", "pydantic"} == {"typer"}
    assert "..." not in done.stdout.partition("Commands:")[2]
