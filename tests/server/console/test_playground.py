from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import quote

import pytest
from browser import settled
from playwright.sync_api import expect
from server.console.corner_shop import HOSTILE, ODD_ID
from server.running import until

from floorwalker.data.changes import Page

pytestmark = pytest.mark.slow

KETTLES = ["Steel Kettle", "Glass Kettle", "🫖 Copper Kettle"]


def titles(page, region="Results"):
    return page.get_by_role("region", name=region, exact=True).locator(".title")


def test_typing_finds_highlights_and_mends(visit):
    page = visit("playground")
    expect(titles(page)).to_have_count(6)
    page.keyboard.press("/")
    page.keyboard.type("kett")
    expect(titles(page)).to_have_count(3)
    expect(titles(page).locator("mark")).to_have_text(["Kettle"] * 3)  # the emoji moves no span

    page.get_by_role("searchbox").fill("velvit sofa")
    expect(page.get_by_text("for “velvet sofa”")).to_be_visible()
    page.reload()
    page.get_by_role("button", name="Search as typed").click()
    expect(page.get_by_text("as typed")).to_have_text("for “velvit sofa”, as typed")
    page.get_by_role("searchbox").fill("xylophone")
    expect(page.get_by_text("Nothing matches “xylophone”")).to_be_visible()


def test_facets_and_sorting(visit):
    page = visit("playground")
    page.get_by_role("checkbox", name="Home").check()
    settled(page)
    page.get_by_role("checkbox", name="Lamps").check()
    expect(titles(page)).to_have_count(2)
    expect(page.get_by_role("checkbox", name="Home")).not_to_be_checked()

    page = visit("playground?q=kettle")
    expect(titles(page)).to_have_text(KETTLES)
    page.get_by_role("checkbox", name="Birch").press("Space")
    expect(titles(page)).to_have_text(["Glass Kettle"])
    expect(page.get_by_role("checkbox", name="Birch")).to_be_focused()
    page.get_by_role("checkbox", name="Cole").check()
    page.get_by_label("Order", exact=True).select_option("Price, high to low")
    expect(titles(page)).to_have_text([KETTLES[2], KETTLES[1]])
    page.get_by_label("Price to").fill("50")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Glass Kettle"])
    page.get_by_role("button", name="Clear filters").click()
    expect(titles(page)).to_have_text(KETTLES[::-1])


def test_a_shopper_beside_a_stranger_and_why(visit):
    page = visit("playground?q=kettle")
    page.get_by_role("combobox", name="Search as a shopper").fill("cop")
    expect(page.get_by_role("option", name="copper-fan")).to_contain_text("31 actions")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="History of customer copper-fan")).to_contain_text("Bought")
    theirs = titles(page, "For customer copper-fan")
    expect(theirs.first).to_have_text(KETTLES[2])
    expect(titles(page, "For an anonymous visitor")).to_have_text(KETTLES)

    theirs.first.press("Enter")
    for reason in "Why it is number 1 for customer copper-fan", "Has every word of “kettle”", "Has bought it before":
        expect(page.get_by_role("dialog")).to_contain_text(reason)
    page.keyboard.press("Escape")
    expect(theirs.first).to_be_focused()
    page.get_by_role("radio", name="Buy again").check()
    expect(titles(page, "Recommended for customer copper-fan")).to_have_text([KETTLES[2]])


def test_pinning_hiding_and_undoing(visit, shop):
    page = visit("playground?q=kettle")
    page.get_by_role("button", name="Pin to the top").last.press("Enter")
    expect(titles(page)).to_have_text([KETTLES[2], *KETTLES[:2]])
    assert shop.search("kettle").hits[0].pinned
    page.get_by_role("button", name="Hide from this search").last.click()
    expect(titles(page)).to_have_text([KETTLES[2], KETTLES[0]])
    page.get_by_role("button", name="Undo").click()
    expect(titles(page)).to_have_count(3)
    assert [(rule.item, rule.query) for rule in shop.rules.list()] == [("k3", "kettle")]
    page.get_by_role("link", name="See its rules").click()
    expect(page.locator(".rules p")).to_have_text([f"Pin {KETTLES[2]} at number 1 in searches for “kettle”"])


def test_burying_from_the_drawer_is_explained(visit):
    page = visit("playground?q=kettle")
    titles(page).first.click()
    page.get_by_role("button", name="Bury").click()
    page.get_by_role("button", name="Save the rule").click()
    expect(titles(page)).to_have_text([*KETTLES[1:], KETTLES[0]])
    titles(page).last.click()
    expect(page.get_by_role("dialog")).to_contain_text("A rule buries it")


def test_adding_a_synonym(visit):
    page = visit("playground?q=chesterfield")
    page.get_by_role("button", name="Add a synonym").click()
    page.get_by_label("Words that mean the same").fill("chesterfield, sofa")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Velvet Sofa"])


def test_nothing_is_logged_or_joins_an_experiment(visit, shop, server):
    shop.experiments.start("impersonal", treatment={"personalize": False}, share=0.99)
    log = shop._folder.log
    start = log.last()
    page = visit("playground?q=kettle&user=copper-fan")
    expect(titles(page, "For customer copper-fan").first).to_have_text(KETTLES[2])
    settled(page)
    page.get_by_role("checkbox", name="Cole").check()
    settled(page)
    titles(page, "For customer copper-fan").first.click()
    expect(page.get_by_role("dialog")).to_contain_text("Similar products")

    # Pages are written in order, so once this one is in the log, any of the Playground's would be.
    server.post("search", query="sofa", visitor="last").raise_for_status()
    until(lambda: log.latest_pages(None, "last", 1))
    assert [page.query for _, page in log.read(start, log.last(), [Page])] == ["sofa"]


def test_hostile_text_stays_text(visit, shop):
    page = visit(f"playground?q={quote(HOSTILE)}&user={quote(HOSTILE)}")
    expect(page.get_by_role("searchbox")).to_have_value(HOSTILE)
    expect(page.get_by_role("heading", name=f"History of customer {HOSTILE}")).to_be_visible()
    settled(page)
    page.get_by_role("button", name="Pin to the top").first.click()
    expect(page.locator(".hit").get_by_text("Pinned").first).to_be_visible()
    assert shop.rules.list()[0].item == ODD_ID
    titles(page).first.click()
    expect(page.get_by_role("dialog", name=f"Lamp {HOSTILE}")).to_contain_text("A rule pins it here")
    expect(page.locator("main img, dialog :is(img, a), body :is(script, #odd)")).to_have_count(0)


def test_pictures_load_from_another_origin_only_once_allowed(visit, shop, server, tmp_path):
    (tmp_path / "sofa.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>')
    asked = []

    class Pictures(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.headers)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Pictures, directory=tmp_path)) as host:
        Thread(target=host.serve_forever, daemon=True).start()
        shop.update_products([{"id": "s1", "image": f"http://127.0.0.1:{host.server_port}/sofa.svg"}])
        until(lambda: "sofa.svg" in server.post("search", query="sofa", log=False).text)
        page = visit("playground?q=sofa")
        expect(page.get_by_text(f"Pictures are on 127.0.0.1:{host.server_port}")).to_be_visible()
        assert not asked
        page.get_by_role("button", name="Show pictures").click()
        expect(page.locator(".hit img").first).to_have_js_property("naturalWidth", 7)
        assert not any("Referer" in headers or "Authorization" in headers for headers in asked)
        page.get_by_role("button", name="Stop loading pictures").click()
        expect(page.get_by_role("button", name="Show pictures")).to_be_visible()
        host.shutdown()
