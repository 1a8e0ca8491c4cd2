"""The example page, with the real InstantSearch and search-insights, in Chromium on another origin."""

from urllib.parse import urlencode

import pytest
from browser import MODULES
from playwright.sync_api import expect
from server.algolia.stock import rows
from server.running import SEARCH_KEY, until

pytestmark = pytest.mark.slow


@pytest.fixture(params=["v5", "v4"])
def visit(request, tab, site, server):
    """Opens the example with one version of the client. Every call to the server must succeed."""
    if request.param == "v4":
        older = MODULES / "algoliasearch-v4/dist/algoliasearch-lite.umd.js"
        tab.route("**/algoliasearch/dist/**", lambda route: route.fulfill(path=older))
    responses = []
    tab.on("response", lambda response: responses.append((response.url, response.status)))

    def open_page(key=SEARCH_KEY):
        given = urlencode({"server": f"http://127.0.0.1:{server.port}", "key": key})
        tab.goto(f"{site}/?{given}")
        expect(tab.locator("#stats")).to_contain_text("29 results")
        return tab.evaluate("userToken")

    yield open_page
    assert any(f"JavaScript%20({request.param[1]}." in url for url, _ in responses)
    assert [(url, status) for url, status in responses if status >= 400] == []


def cards(tab):
    return [card.get_attribute("data-id") for card in tab.locator("#hits article").all()]


def expect_prices(tab, *prices):
    expect(tab.locator("#hits .price")).to_have_text([f"${price:.2f}" for price in prices])


def add(tab, name, widget):
    """Puts one more stock widget on the page."""
    tab.evaluate(f"""() => {{
        const container = document.body.appendChild(Object.assign(document.createElement("div"), {{id: "{name}"}}));
        search.addWidgets([widgets.{name}({{container, {widget}}})]);
    }}""")
    return tab.locator(f"#{name}")


def test_type_refine_sort_page_and_click(tab, visit, shop):
    visitor = visit()
    box = tab.get_by_placeholder("Search for products")
    box.press_sequentially("stoen mug")
    expect(tab.locator("#stats")).to_contain_text("24 results")
    expect(tab.locator("#hits h3").first.locator("mark")).to_have_text(["Stone", "mug"])
    expect(tab.locator("#hits .description mark").first).to_have_text("mug")
    before = cards(tab)

    tab.locator("#categories").get_by_text("Kitchen").click()
    tab.locator("#categories").get_by_text("Mugs").click()
    expect(tab.locator("#stats")).to_contain_text("20 results")
    tab.locator("#brands").get_by_text("Birch & Sons").click()
    expect(tab.locator("#stats")).to_contain_text("7 results")
    tab.locator("#brands input[type=search]").fill("ce")
    expect(tab.locator("#brands label")).to_have_text(["Cedar6"])
    tab.locator("#brands label").click()
    expect(tab.locator("#stats")).to_contain_text("13 results")
    expect(tab.locator(".ais-RangeInput-input--max")).to_have_attribute("placeholder", "29")
    tab.locator(".ais-RangeInput-input--min").fill("13")
    tab.locator(".ais-RangeInput-submit").click()
    expect(tab.locator("#stats")).to_contain_text("12 results")

    tab.locator("#sort select").select_option(label="Cheapest first")
    expect_prices(tab, 13, 14, 16, 17, 19, 20, 22, 23)
    tab.locator("#pages").get_by_label("Page 2", exact=True).click()
    expect_prices(tab, 25, 26, 28, 29)
    place, chosen = next((place, id_) for place, id_ in enumerate(cards(tab), 9) if id_ != before[0])
    tab.locator(f"#hits [data-id={chosen}] h3").click()

    [click] = until(lambda: rows(shop, "events", visitor=visitor))  # and no view of a list or click on a filter
    assert (click["event"], click["item"], click["position"]) == ("click", chosen, place)
    pages = until(lambda: rows(shop, "pages", search_id=click["search_id"], offset=8))
    assert (pages[0]["query"], pages[0]["rewritten"], pages[0]["sort"]) == ("stoen mug", "stone mug", "price:asc")
    assert chosen in [placement["item"] for placement in pages[0]["shown"]]

    assert visit() == visitor
    box.fill("stoen mug")
    expect(tab.locator("#stats")).to_contain_text("24 results")
    assert cards(tab)[0] == chosen != before[0]


def test_a_customer_adds_to_the_cart_and_the_same_search_changes(tab, visit, shop):
    customer = f"customer-{visit()}"
    visit(key=shop.token_for(customer))
    box = tab.get_by_placeholder("Search for products")
    box.fill("mug")
    expect(tab.locator("#stats")).to_contain_text("24 results")
    chosen = cards(tab)[5]
    tab.locator(f"#hits [data-id={chosen}] button").click()
    [cart] = until(lambda: rows(shop, "events", user=customer))
    assert (cart["event"], cart["item"], cart["quantity"]) == ("cart", chosen, 1)

    box.fill("pepper")
    expect(tab.locator("#hits h3")).to_have_text(["Salt & pepper <img src=x onerror=alert(1)> mill"])
    box.fill("mug")  # which the client's own cache would answer as before
    expect(tab.locator("#hits article").first).to_have_attribute("data-id", chosen)


def test_the_other_widgets(tab, visit, shop):
    visit()
    stats = tab.locator("#stats")
    expect(tab.locator("#trending article")).to_have_count(4)
    titles = "templates: {item: (hit) => hit.objectID}"
    expect(add(tab, "frequentlyBoughtTogether", f"objectIDs: ['0042'], {titles}").locator("li")).to_have_text(["mill"])
    for name in "relatedProducts", "lookingSimilar":
        expect(add(tab, name, f"objectIDs: ['mug-1'], limit: 1, {titles}").locator("li")).to_contain_text(["mug-"])
    values = "facetName: 'category.lvl0', templates: {item: (hit) => hit.facetValue}"
    expect(add(tab, "trendingFacets", values).locator("li")).to_have_text(["Kitchen", "Garden"])

    def refines(choice, total):
        choice.click()
        expect(stats).to_contain_text(f"{total} result")
        tab.locator("#clear button").click()
        expect(stats).to_contain_text("29 results")

    refines(tab.locator("#in-stock input"), 28)
    refines(add(tab, "menu", "attribute: 'temp'").get_by_text("-18C"), 1)
    ranges = "attribute: 'count', items: [{label: 'All'}, {label: 'Few', start: -2, end: 0}]"
    refines(add(tab, "numericMenu", ranges).get_by_text("Few"), 3)
    refines(add(tab, "ratingMenu", "attribute: 'review_count', max: 7").get_by_label("6 & up"), 3)
    dynamic = "widgets: [(container) => widgets.refinementList({container, attribute: 'ratio'})]"
    refines(add(tab, "dynamicWidgets", dynamic).get_by_text("16:9"), 1)

    more = add(tab, "infiniteHits", titles)
    more.get_by_role("button").click()
    expect(more.locator("li")).to_have_count(16)
    assert len(set(more.locator("li").all_inner_texts())) == 16
    tab.evaluate("search.addWidgets([widgets.configure({filters: 'brand:Alder AND NOT price < 30'})]) && 0")
    expect(stats).to_contain_text("2 results")


def test_a_redirect_is_followed_on_enter(tab, visit, shop):
    shop.rules.add({"kind": "redirect", "query": "teapot", "url": "/shop.css"})
    visit()
    tab.get_by_placeholder("Search for products").fill("teapot")
    expect(tab.locator("#stats")).to_contain_text("1 result")
    tab.keyboard.press("Enter")
    tab.wait_for_url("**/shop.css")


def test_autocomplete_suggests_queries(tab, visit):
    visit()
    for package in "autocomplete-js", "autocomplete-plugin-query-suggestions":
        tab.add_script_tag(path=MODULES / f"@algolia/{package}/dist/umd/index.production.js")
    tab.evaluate("""() => {
        const { createQuerySuggestionsPlugin } = window["@algolia/autocomplete-plugin-query-suggestions"];
        window["@algolia/autocomplete-js"].autocomplete({
            container: document.querySelector("header").appendChild(document.createElement("div")),
            plugins: [createQuerySuggestionsPlugin({ searchClient, indexName: "products_query_suggestions" })],
            detachedMediaQuery: "none",
            insights,
        });
    }""")
    tab.locator(".aa-Input").fill("lin")
    expect(tab.locator(".aa-ItemContentTitle").first).to_contain_text("linen")
    expect(tab.locator(".aa-ItemContentTitle").filter(has_text="linen shirt").first).to_be_visible()
