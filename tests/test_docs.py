"""The manual's examples run, its links lead somewhere, and it leaves out no page or command."""

import gzip
import json
import re
import shutil
from pathlib import Path

import pytest
from readers.exports import SHOPIFY, UBI
from server.running import until
from typer.main import get_command

from floorwalker import Shop
from floorwalker.cli.commands import app
from floorwalker.simulation import SimulatedShop

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}
SLOW = {"changes.md", "nam.md", "ray.md"}  # they start processes, or train NAM


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text(), re.DOTALL)


def prose(path):
    return re.sub(r"```.*?```", "", path.read_text(), flags=re.DOTALL)


def anchors(path):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture(scope="module")
def demo(make_shop):
    simulated = SimulatedShop(products=500, shoppers=100)
    return make_shop(simulated.catalog, simulated.events(500))


@pytest.fixture
def reader(demo, tmp_path, monkeypatch):
    """A reader's folder: a small demo shop, the files that data.md shows, and those that importing.md names."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(demo.path, "demo-shop")
    for name, text in zip(["products.csv", "events.csv"], blocks("data.md", "csv"), strict=True):
        Path(name).write_text(text)
    Path("products_export.csv").write_text(SHOPIFY)
    query, *actions = (json.dumps(row).replace('"a"', '"parka"').replace('"b"', '"mug"') for row in UBI)
    Path("queries.jsonl").write_text(query)
    Path("events.jsonl.gz").write_bytes(gzip.compress("\n".join(actions).encode()))


@pytest.mark.parametrize(
    "page",
    [pytest.param(page, marks=[pytest.mark.slow] * (page in SLOW)) for page in sorted(PAGES) if blocks(page, "python")],
)
def test_the_python_blocks_run(page, reader, capsys):
    code = "\n".join(blocks(page, "python"))
    # What the fragments take for granted.
    exec(code, names := {"shop": Shop("myshop" if "import_catalog" in code else "demo-shop"), "customer_id": "u17"})
    assert bool(capsys.readouterr().out.strip(" \n[]")) == ("print(" in code)
    if "start_build" in code:
        until(lambda: names["shop"].build_status().state != "running")
        assert names["shop"].build_status().state == "done"


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for path in PAGES.values():
        for link in re.findall(r"\]\((?!https?:)(.*?)\)", prose(path)):
            name, _, anchor = link.partition("#")
            target = path.parent / name if name else path
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{path.name}: {link}")
    assert broken == []


def test_the_readme_lists_every_page_and_example():
    linked = {ROOT / link for link in re.findall(r"\]\(([^#)]*)", prose(PAGES["README.md"]))}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.py")} - linked == set()


def test_the_page_of_commands_has_every_command():
    assert set(re.findall(r"^\| `([a-z]+) [^|]*SHOP", prose(PAGES["commands.md"]), re.MULTILINE)) == set(
        get_command(app).commands
    )
