import pytest
from playwright.sync_api import expect
from server.running import until

pytestmark = pytest.mark.slow


def test_starting_reading_and_stopping(visit, shop, server):
    page = visit("experiments")
    page.get_by_role("button", name="New experiment").press("Enter")
    expect(page.get_by_label("Name")).to_be_focused()
    page.keyboard.type("no-rewrites")
    page.get_by_role("group", name="Treatment").get_by_label("Typo rewriting").uncheck()
    page.get_by_role("button", name="Start").click()
    expect(page.get_by_role("heading", name="Too early to tell")).to_be_visible()
    expect(page.get_by_role("button", name="New experiment")).to_be_disabled()
    (experiment, *_) = shop.experiments.list().experiments
    assert (experiment.control.rewrite, experiment.treatment.rewrite, experiment.days) == (True, False, 14)

    for number in range(10):
        found = server.post("search", query="kettle", visitor=f"v{number}").json()
        click = {"event": "click", "visitor": f"v{number}", "item": "k3", "search_id": found["search_id"]}
        server.post("events", events=[click]).raise_for_status()
    until(lambda: (report := shop.experiments.report()).control.shoppers + report.treatment.shoppers == 10)
    page.reload()
    treated = page.get_by_role("region", name="The split").get_by_role("row", name="No typo rewriting")
    expect(treated.get_by_role("cell").nth(1)).to_have_text(str(shop.experiments.report().treatment.shoppers))
    assert shop.experiments.report().metrics[0].lift.value is not None
    expect(page.locator(".intervals")).to_have_count(0)  # too few for bounds

    page.get_by_role("button", name="Stop").click()
    page.get_by_role("button", name="Stop it").click()
    expect(page.get_by_text("Stopped early, on")).to_be_visible()
    assert shop.experiments.list().running is None
