"""Signing in, and what holds on every page."""

import pytest
from browser import settled
from playwright.sync_api import expect
from server.console.corner_shop import HOSTILE
from server.running import ADMIN_KEY, SEARCH_KEY

PAGES = ["Playground", "Analytics", "Rules", "Models", "Experiments"]


def test_signing_in_by_keyboard_and_seeing_every_page(tab, server):
    tab.goto(f"http://127.0.0.1:{server.port}/")
    for key, answer in ("wrong", "not this shop's admin key"), (SEARCH_KEY, "can only search"):
        tab.get_by_label("Admin key").fill(key)
        tab.keyboard.press("Enter")
        expect(tab.get_by_role("alert")).to_contain_text(answer)
    tab.get_by_label("Admin key").fill(ADMIN_KEY)
    tab.keyboard.press("Enter")

    for name in PAGES:
        tab.get_by_role("navigation").get_by_role("link", name=name).press("Enter")
        expect(tab.get_by_role("heading", level=1)).to_have_text(name)
        expect(tab.get_by_role("main")).to_be_focused()
        settled(tab)
        expect(tab.get_by_text("That did not work")).to_have_count(0)
    assert ADMIN_KEY not in tab.url + str(tab.context.storage_state())

    tab.get_by_role("button", name="Sign out").click()
    tab.reload()
    expect(tab.get_by_label("Admin key")).to_be_focused()


@pytest.mark.slow
def test_no_page_is_wider_than_a_phone_or_makes_markup_of_text(visit, tab, shop):
    shop.rules.add({"kind": "redirect", "query": HOSTILE, "url": "/" + "long" * 100, "note": HOSTILE})
    tab.set_viewport_size({"width": 360, "height": 740})
    for place in ["playground?q=lamp&user=copper-fan", *map(str.lower, PAGES[1:])]:
        visit(place)
        expect(tab.get_by_role("heading", level=1)).to_have_text(place.partition("?")[0].title())
        settled(tab)
        assert tab.evaluate("document.documentElement.scrollWidth") == 360, place
        expect(tab.locator("body :is(script, #odd, [onerror])")).to_have_count(0)


@pytest.mark.slow
def test_the_browser_itself_refuses_markup(visit):
    attempt = "() => { try { document.body.innerHTML = '<b>' } catch (error) { return error.name } }"
    assert visit("rules").evaluate(attempt) == "TypeError"


@pytest.mark.slow
def test_a_failure_is_shown_and_can_be_tried_again(visit, tab):
    tab.route("**/v1/admin/rules", lambda route: route.abort(), times=1)
    visit("rules")
    expect(tab.get_by_role("alert")).to_contain_text("The server does not answer")
    tab.get_by_role("button", name="Try again").click()
    expect(tab.get_by_text("No rules yet")).to_be_visible()


@pytest.mark.slow
def test_the_theme_is_kept(visit):
    page = visit("rules")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
