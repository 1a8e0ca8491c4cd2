"""docs/getting-started.md, step by step: its own commands, a real server, and the two pages in Chromium."""

import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
from browser import browser, site, tab
from newcomer import write_ga4, write_shopify
from playwright.sync_api import expect
from server.running import running, until

from floorwalker import Shop
from floorwalker.simulation import SimulatedShop

__all__ = ["browser", "site", "tab"]

PAGE = (Path(__file__).parents[1] / "docs/getting-started.md").read_text()


@pytest.mark.slow
def test_from_two_exports_to_a_storefront(tmp_path, tab, site):
    simulated = SimulatedShop(products=300, shoppers=60)
    write_shopify(simulated.catalog, tmp_path / "products_export.csv")
    write_ga4(simulated.catalog, simulated.events(searches=200, days=10), tmp_path / "ga4")
    environment = os.environ | {"HOME": str(tmp_path), "PATH": str(Path(sys.executable).parent)}
    *commands, serve = re.findall(r"^floorwalker .*", PAGE, re.MULTILINE)
    imported, checked, built, found, keys = (
        subprocess.check_output(command, shell=True, env=environment, text=True) for command in commands
    )
    assert "Catalog (Shopify): 300 products" in imported and "Events (GA4)" in imported
    assert "(100%) events with an item match a product" in checked
    assert "Built 300 products" in built
    assert "Showing results for: running shoes" in found
    keys = dict(line.split()[:2] for line in keys.splitlines())

    assert serve == "floorwalker serve ~/myshop"
    with running(tmp_path / "myshop", environment={}) as server:
        address = f"http://127.0.0.1:{server.port}"
        tab.goto(f"{address}/console")
        tab.get_by_label("Admin key").fill(keys["admin"])
        tab.keyboard.press("Enter")
        tab.get_by_role("navigation").get_by_role("link", name="Analytics").click()
        expect(tab.get_by_role("main")).to_contain_text(Shop(tmp_path / "myshop").analytics().top_queries[0].query)

        [path] = re.findall(r":8000(/\S*)SEARCH_KEY", PAGE)
        tab.goto(f"{site}{path}{keys['search']}&server={address}")
        tab.get_by_placeholder("Search for products").fill("runing shoes")
        expect(tab.locator("#hits mark").first).to_have_text(re.compile("Running|Shoes"))
        last = tab.locator("#hits article:has(button:enabled)").last
        chosen, visitor = last.get_attribute("data-id"), tab.evaluate("userToken")
        last.get_by_role("button", name="Add to cart").click()
        ranked = partial(server.ids, "search", keys["search"], query="running shoes", log=False)
        until(lambda: ranked(visitor=visitor).index(chosen) < ranked().index(chosen))
