import pytest
from playwright.sync_api import expect
from server.console.corner_shop import HOSTILE, ODD_ID

pytestmark = pytest.mark.slow


def sentences(page):
    return page.locator(".rules p")


def test_adding_editing_and_removing_a_pin(visit, shop):
    page = visit("rules")
    page.get_by_role("button", name="New rule").press("Enter")
    page.get_by_label("These words").fill("kettle")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_have_text("Choose the product to pin.")
    page.get_by_role("combobox", name="Product", exact=True).fill("velv")
    expect(page.get_by_role("option", name="Velvet Sofa")).to_be_visible()
    page.keyboard.press("Enter")
    page.get_by_label("Place").fill("2")
    page.keyboard.press("Enter")
    expect(sentences(page)).to_have_text(["Pin Velvet Sofa at number 2 in searches for “kettle”"])
    assert shop.search("kettle").hits[1].id == "s1"

    page.get_by_role("button", name="Edit").click()
    page.get_by_label("Last day").fill("2020-01-31")
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_text("Ended Jan 31, 2020")).to_be_visible()
    (rule,) = shop.rules.list()
    assert (rule.item, rule.position, rule.end) == ("s1", 2, "2020-01-31")

    page.get_by_role("button", name="Remove").click()
    expect(page.get_by_text("No rules yet")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(sentences(page)).to_have_count(1)
    assert list(shop.rules.list()) == [rule]


def test_hiding_a_brand(visit, shop):
    page = visit("rules")
    page.get_by_role("button", name="New rule").click()
    page.get_by_role("radio", name="Hide").check()
    page.get_by_label("And all products with").fill("ard")
    page.get_by_role("option", name="Brand: Arden").click()
    page.get_by_role("button", name="Save the rule").click()
    expect(sentences(page)).to_have_text(["Hide products with Brand: Arden from every search"])
    assert shop.search("sofa").total == 0


def test_a_refusal_is_shown_in_the_form(visit, shop):
    page = visit("rules")
    page.get_by_role("button", name="New rule").click()
    page.get_by_role("radio", name="Redirect").check()
    page.get_by_label("These words").fill("help")
    page.get_by_label("Address").fill("javascript:throw 1")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("must begin with https://")
    assert not shop.rules.list()


@pytest.mark.parametrize(
    "given",
    [
        {
            "kind": "boost",
            "items": [ODD_ID],
            "filters": {"price": {"max": 20}, "not": {"brand": "Cole"}},
            "factor": 0.5,
        },
        {"kind": "synonyms", "words": ["1,5 l", "<b>big"], "start": "2020-01-31T09:00+01:00", "note": HOSTILE},
    ],
)
def test_saving_loses_nothing_that_the_form_could_not_have_written(visit, shop, given):
    rule = shop.rules.add(given)
    page = visit("rules")
    expect(page.locator(".rules")).to_contain_text(HOSTILE)
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("button", name="Save the rule").click()
    expect(page.get_by_text("Rule saved")).to_be_visible()
    assert list(shop.rules.list()) == [rule]


def test_finding_one_among_many(visit, shop):
    shop.rules.replace({"kind": "verbatim", "query": f"word{number}"} for number in range(150))
    page = visit("rules")
    expect(sentences(page)).to_have_count(100)
    page.get_by_label("Find a rule").press_sequentially("word0")
    expect(sentences(page)).to_have_text(["Never rewrite “word0”"])
