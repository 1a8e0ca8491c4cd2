"""The examples in the docs run."""

import re
from pathlib import Path

import pytest

from floorwalker import Shop
from floorwalker.simulation import SimulatedShop

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With a small demo shop, and its files."""
    folder, simulated = tmp_path_factory.mktemp("docs"), SimulatedShop(products=500, shoppers=100)
    simulated.catalog.write_parquet(folder / "products.parquet")
    simulated.events(500).write_csv(folder / "events.csv")
    shop = Shop(folder / "demo-shop")
    shop.import_data(folder / "products.parquet", folder / "events.csv")
    shop.build()
    return folder


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in ("search", "recommendations", "ranking", "nam"))]
)
def test_the_examples_run_and_print_something(page, folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out.strip(" \n[]")
