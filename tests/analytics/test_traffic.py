import csv
import io
from datetime import date, datetime, timedelta

import polars as pl
import pytest

from floorwalker import InputError, Shop
from floorwalker.simulation import SimulatedShop

AT_ONCE, SECOND, DAY = timedelta(0), timedelta(seconds=1), timedelta(days=1)


def counted(rows):
    return {row.query: row.searches for row in rows}


def test_a_shop_with_no_traffic_has_an_empty_report(scene):
    traffic = scene.shop.analytics(days=3)
    assert (traffic.totals.searches, traffic.totals.click_rate, traffic.latency) == (0, None, None)
    assert [period.searches for period in traffic.series] == [0, 0, 0]
    assert traffic.csv("rewrites").decode("utf-8-sig").startswith("query,rewritten,searches,")


def test_searches_are_counted_with_what_they_led_to(scene):
    scene.event("click", search_id=scene.page("Lamp ", ms=2.0))
    scene.event("purchase", price=35.0, quantity=2, after=2 * DAY)
    scene.page("lamp", visitor="w", ms=4.0)
    scene.page("shirt", visitor=None, ms=6.0)
    scene.page("sofa", total=0)
    scene.page("returns", total=0, redirected=True)
    scene.event("click", "shirt", search_id=scene.page(None))  # a recommendation
    scene.event("purchase", "S2")
    scene.page("")
    traffic = scene.shop.analytics(days=3)
    totals = traffic.totals
    assert (totals.searches, totals.shoppers, totals.click_rate, totals.conversion) == (5, 2, 0.25, 0.25)
    assert (totals.no_results_rate, totals.revenue, traffic.shop_revenue) == (0.2, 70, 82)
    assert [(period.searches, period.revenue) for period in traffic.series] == [(1, 70), (0, 0), (4, 0)]
    assert list(counted(traffic.top_queries).items()) == [("lamp", 2), ("returns", 1), ("shirt", 1), ("sofa", 1)]
    assert (counted(traffic.no_results), counted(traffic.no_clicks)) == ({"sofa": 1}, {"shirt": 1})
    assert (traffic.latency.pages, traffic.latency.p50_ms, traffic.series[0].p95_ms) == (3, 4, 2)


def test_keystrokes_and_later_pages_are_one_search(scene):
    for typed in "l", "la", "lam":
        scene.page(typed, after=SECOND, total=0)
    first = scene.page("lamp", after=SECOND)
    scene.event("click", search_id=scene.page("lamp", search_id=first, offset=10))
    scene.page("lamp", offset=20)  # its first page was shown too long ago to be found
    scene.event("search", None, search_id=first, query="lamp")  # the shop logs it too
    traffic = scene.shop.analytics()
    assert (counted(traffic.top_queries), traffic.totals.click_rate, traffic.no_results) == ({"lamp": 1}, 1, [])


def test_a_day_has_the_same_figures_in_every_window(scene):
    search = scene.page()
    scene.event("purchase", search_id=search, query="lamp", after=3 * DAY)
    scene.event("purchase", search_id=search, after=10 * DAY)  # too late to be the search's doing
    days = [scene.shop.analytics(days=1, until=f"2025-03-{day}").totals for day in (10, 13)]
    assert [(day.searches, day.revenue) for day in days] == [(1, 40), (0, 0)]
    assert scene.shop.analytics().totals == days[0]


@pytest.mark.parametrize(
    ("lines", "revenue"),
    [
        ([{}], 40),
        ([{"item": "shirt"}, {"item": "S2", "quantity": 3}], 46),
        ([{"price": 0.0}], 0),
        ([{"price": 5000.0, "quantity": 100}], 500_000),
        ([{"order_id": "o"}, {"order_id": "o"}, {"order_id": "p"}], 80),
        ([{"order_id": "o", "event_id": "1"}, {"order_id": "o", "event_id": "2", "after": AT_ONCE}], 80),
        ([{"order_id": "o"}, {"order_id": "o", "quantity": -1}, {"price": -40.0}], 40),
        ([{"sender": "a", "price": 48.0}], 48),
        ([{"sender": "a", "price": 1e12}, {"sender": "a", "quantity": 1e9}], 40 + 800),
        ([{"sender": "a", "item": "unheard of", "price": 1e6}], 0),
        ([{"sender": "a", "order_id": "o", "item": "shirt"}, {"order_id": "o", "item": "S2", "price": 9.0}], 9),
    ],
)
def test_what_purchases_are_worth(scene, lines, revenue):
    for line in lines:
        scene.event("purchase", **line)
    assert scene.shop.analytics().shop_revenue == revenue


def test_a_purchase_with_no_price_converts_and_is_reported(scene):
    scene.event("purchase", "gift", search_id=scene.page("gift"))
    traffic = scene.shop.analytics()
    assert (traffic.totals.conversion, traffic.totals.revenue, traffic.unpriced) == (1, 0, 1)


def test_the_browser_gives_the_search_and_the_back_end_the_price(scene):
    scene.event("purchase", search_id=scene.page(), order_id="o", price=44.0, sender="a")
    scene.event("purchase", order_id="o", price=30.0, user="u", visitor=None)
    assert scene.shop.analytics().totals.revenue == 30


def test_days_are_those_of_the_time_zone(scene):
    scene.time = datetime(2025, 3, 29, 23, 30)  # in Paris it is Sunday, whose second hour is skipped
    scene.page()
    assert scene.shop.analytics().until == date(2025, 3, 29)
    paris = scene.shop.analytics(days=1, timezone="Europe/Paris")
    assert (paris.until, paris.step) == (date(2025, 3, 30), "hour")
    assert [period.searches for period in paris.series] == [1] + [0] * 22
    assert [period.start.isoformat()[11:] for period in paris.series[1:3]] == ["01:00:00+01:00", "03:00:00+02:00"]


@pytest.mark.parametrize(
    "wrong",
    [{"timezone": name} for name in ("Mars/Base", "Europe", "../etc", "", "a\0")]
    + [{"days": 0}, {"days": 10**6}, {"until": "soon"}, {"until": "0001-01-01"}, {"until": "9999-12-31"}, {"limit": 0}],
)
def test_a_wrong_request_is_refused(scene, wrong):
    with pytest.raises(InputError):
        scene.shop.analytics(**wrong)


def test_a_log_tells_of_empty_pages_only_if_it_has_impressions(scene):
    for query in "lamp", "sofa":
        scene.event("search", None, query=query)
    assert scene.shop.analytics().totals.no_results_rate is None
    for query in "shirt", "shirts":
        scene.event("impression", "shirt", query=query, visitor=query)
        scene.event("impression", "lamp", query=query, visitor=query)
    scene.event("click", query="desk", visitor="x")
    scene.event("impression", query="desk", visitor="x")
    assert counted(scene.shop.analytics().no_results) == {"lamp": 1, "sofa": 1}


def test_rewrites_are_those_logged_or_else_todays(scene):
    scene.page("lmap", rewritten="lamp")
    scene.page("gift", rewritten="shirt")
    scene.page("shirtt")  # rewriting was off
    scene.event("search", None, query="desk lampp")
    scene.event("search", None, query="long " * 200)
    scene.shop.build()
    rewrites = [(row.query, row.rewritten, row.active) for row in scene.shop.analytics().rewrites]
    assert rewrites == [("desk lampp", "desk lamp", True), ("gift", "shirt", False), ("lmap", "lamp", True)]


def test_hostile_queries_stay_text_in_a_spreadsheet(scene):
    hostile = ["=1+1", "+1", "-1", "@sum(a1)", " \t=1", "＝1", 'a;"=1', "a;=1", '"=1']
    harmless = ['t-shirt, 5" wide', "größe"]
    for number, query in enumerate(hostile + harmless):
        scene.page(query, visitor=str(number), rewritten="a\n=1")
    text = scene.shop.analytics().csv("rewrites").decode("utf-8-sig")
    assert set(harmless) < {row["query"] for row in csv.DictReader(io.StringIO(text))}
    for delimiter in ",;":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]


def test_a_simulated_log_gives_its_own_figures(tmp_path):
    simulated, shop = SimulatedShop(products=300, shoppers=200), Shop(tmp_path)
    events = simulated.events(2000, days=20)
    shop.import_data(simulated.catalog, events)
    traffic, bought = shop.analytics(), events.filter(event="purchase")
    amount = (pl.col("price") * pl.col("quantity")).sum()
    assert traffic.totals.searches == sum(period.searches for period in traffic.series) == 2000
    assert traffic.totals.click_rate == events.filter(event="click")["search_id"].n_unique() / 2000
    assert traffic.shop_revenue == pytest.approx(bought.select(amount).item())
    assert bought.drop_nulls("search_id").select(amount).item() - 0.01 <= traffic.totals.revenue < traffic.shop_revenue
