import csv

import pytest
from playwright.sync_api import expect
from server.console.corner_shop import FORMULA, HOSTILE

pytestmark = pytest.mark.slow

PLANTED_DAY = "analytics?days=7&until=2025-01-01"


def test_the_figures_and_reading_a_chart_by_keyboard(visit):
    page = visit(PLANTED_DAY)
    expect(page.locator(".tile strong")).to_have_text(["10", "90.0%", "60.0%", "180", "–"])
    expect(page.get_by_text("The log does not say what searches found")).to_be_visible()
    page.get_by_role("radio", name="7 shoppers").press("ArrowRight")
    page.get_by_role("group", name="Click rate").focus()
    expect(page.locator(".tip")).to_have_text("Jan 1Click rate 90.0%")
    page.keyboard.press("ArrowLeft")
    expect(page.locator(".tip")).to_have_text("Dec 31Click rate –")
    page.get_by_label("Last day").fill("2024-06-01")
    expect(page.get_by_text("No searches from May 26, 2024 to Jun 1, 2024")).to_be_visible()


def test_blocking_a_rewrite(visit, shop):
    page = visit(PLANTED_DAY)
    assert shop.search("ketle").rewritten == "kettle"
    page.get_by_role("button", name="Block: “ketle”").click()
    expect(page.get_by_role("region", name="Rewrites").get_by_text("No search was rewritten")).to_be_visible()
    assert shop.search("ketle").rewritten is None


def test_hostile_queries_stay_text_in_the_page_and_the_export(visit):
    page = visit(PLANTED_DAY)
    with page.expect_download() as saved:
        page.get_by_role("button", name="Export top searches as CSV").click()
    with saved.value.path().open(encoding="utf-8-sig", newline="") as file:
        searches = {row["query"]: row["searches"] for row in csv.DictReader(file)}
    assert searches == {"kettle": "6", "ketle": "2", HOSTILE: "1", f"'{FORMULA.lower()}": "1"}

    page.get_by_role("region", name="Top searches").get_by_role("link", name=HOSTILE).click()
    expect(page.get_by_role("searchbox")).to_have_value(HOSTILE)
