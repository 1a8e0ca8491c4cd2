import pytest
from browser import settled
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def served(shop):
    return next(build.name for build in shop.snapshots() if build.served)


def test_building_with_progress_and_rolling_back(visit, shop):
    page, first = visit("models"), served(shop)
    builds = page.get_by_role("region", name="Builds")
    expect(builds).to_contain_text("Too few searches to train")
    settled(page)
    page.get_by_role("button", name="Build now").press("Enter")
    expect(builds.get_by_role("progressbar")).to_be_visible()
    expect(page.get_by_role("button", name="Build now")).to_be_disabled()

    page.get_by_role("button", name="Roll back").click()
    assert served(shop) != first
    page.get_by_role("dialog").get_by_role("button", name="Roll back").click()
    expect(builds.get_by_role("row", name=first)).to_contain_text("Served")
    assert served(shop) == first


def test_an_evaluation_that_cannot_be_done_says_why(visit):
    page = visit("models")
    expect(page.get_by_text("Not evaluated yet")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("region", name="Evaluation").locator(".notice")).to_contain_text("too few searches")
