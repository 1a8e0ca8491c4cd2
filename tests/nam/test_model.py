"""`Nam` alone, over catalog and event frames."""

import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from floorwalker import InputError, Nam
from floorwalker.nam import Rows
from floorwalker.nam.frames import Log

KINDS, BRANDS = ["lamp", "shoe", "mug"], ["Acme", "Bolt", "Crow", "Dune"]
CATALOG = pl.DataFrame(
    {"id": f"{kind}-{brand}-{n}", "sku": f"#{kind}{brand}{n}", "title": f"{kind} {n}", "brand": brand}
    for kind in KINDS
    for brand in BRANDS
    for n in range(3)
)
START = datetime(2024, 1, 1)


def events(count, impressions=False):
    """User `u<n>` buys from brand n mod 4 alone, ten hours after clicking."""
    rng, log = np.random.default_rng(0), []
    for search in range(count):
        user, kind = rng.integers(40), rng.choice(KINDS)
        page = [f"{kind}-{brand}-{rng.integers(3)}" for brand in BRANDS]
        time = START + timedelta(hours=search)
        common = {"time": time, "user": f"u{user}", "search_id": f"s{search}", "query": f"{kind}s"}
        for position, place in enumerate(rng.permutation(4) if impressions else [], 1):
            log.append(common | {"event": "impression", "item": page[place], "position": position})
        log.append(common | {"event": "click", "item": page[user % 4]})
        if search % 3 == 0:
            later = time + timedelta(hours=10)
            log.append(common | {"event": "purchase", "item": page[user % 4], "time": later})
    return pl.DataFrame(log)


@pytest.fixture(scope="module")
def model():
    return Nam().fit(CATALOG, events(600))


def test_each_user_gets_their_brand_of_what_they_asked_for(model):
    for user, brand in enumerate(BRANDS):
        best = model.predict("Lamp", CATALOG["id"], user=f"u{user}").argsort()[-3:]
        assert set(CATALOG["id"][best]) == {f"lamp-{brand}-{n}" for n in range(3)}


def test_impressions_give_probabilities(model):
    items = ["mug-Acme-0", "mug-Bolt-0"]
    fitted = Nam().fit(CATALOG, events(600, impressions=True))
    found = [fitted.explain("mug", items, f"u{user}") for user in range(0, 40, 4)]
    assert np.mean([scores.click for scores in found], 0) == pytest.approx([1, 0], abs=0.15)
    assert np.mean([scores.buy for scores in found], 0) == pytest.approx([1 / 3, 0], abs=0.12)
    assert model.explain("mug", items, "u0").click is None


@pytest.mark.parametrize("query", ["mug", "", "zzz 中文"])
@pytest.mark.parametrize("user", ["u1", "stranger", None])
@pytest.mark.parametrize("items", [[], ["mug-Acme-0", "no such item"]])
def test_cold_cases_are_ordinary(model, query, user, items):
    found = model.explain(query, items, user)
    assert np.isfinite(found.rank).all()
    assert found.attention.shape == (len(items), len(model.history(user)))


def test_a_sku_names_its_product(model):
    by_id, by_sku, unknown = model.predict("mug", ["mug-Acme-0", "#mugAcme0", "?"], "u0")
    assert by_id == pytest.approx(by_sku, abs=1e-5)
    assert unknown < by_id


def test_no_row_knows_its_own_outcome_or_anything_later():
    """Whatever happens from a search onwards, that search and all before it look the same."""
    log, search = events(100, impressions=True), 70
    is_later_action = (pl.col("time") >= START + timedelta(hours=search)) & (pl.col("event") != "impression")
    other_future = log.with_columns(item=pl.when(is_later_action).then(pl.lit("mug-Dune-0")).otherwise("item"))
    first, second = (
        Rows.stack(list(Log(CATALOG, frame, "english").replay(np.random.default_rng(0)))[: search + 1])
        for frame in (log, other_future)
    )
    assert first.features[search].any()
    assert (first.clicked[search] != second.clicked[search]).any()
    for name in "history", "history_users", "candidates", "candidate_users", "features":
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))


def test_drawn_negatives_stand_for_the_rest_of_the_catalog():
    rows = Rows.stack(list(Log(CATALOG, events(600), "english").replay(np.random.default_rng(0))))
    assert (rows.stands_for * (rows.candidates >= 0)).sum(1).mean() == pytest.approx(len(CATALOG), rel=0.25)


def test_a_saved_model_serves_without_pytorch_or_polars(model, tmp_path):
    model.save(tmp_path)
    script = (
        "import sys; from floorwalker.nam import Nam\n"
        "print(Nam.load(sys.argv[1]).predict('mug', ['mug-Bolt-0'], 'u1')[0])\n"
        "assert not {'torch', 'polars'} & sys.modules.keys()"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, tmp_path])
    assert float(printed) == pytest.approx(model.predict("mug", ["mug-Bolt-0"], "u1")[0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Nam().fit(CATALOG, events(10)), "Only 10 searches"),
        (lambda: Nam().fit(CATALOG, events(99).drop("query")), "Only 0 searches"),
        (lambda: Nam().fit(CATALOG, events(9).clear()), "Only 0 searches"),
        (lambda: Nam().fit(CATALOG.clear(), events(99)), "Only 0 searches"),
        (lambda: Nam().fit(CATALOG.drop("title"), events(99)), "no 'title' column"),
        (lambda: Nam().fit("catalog.csv", events(99)), "DataFrame"),
        (lambda: Nam().fit(CATALOG, events(99), language="elvish"), "language"),
        (lambda: Nam().predict("mug", []), "not trained"),
        (lambda: Nam.load("no such folder"), "does not hold"),
    ],
)
def test_mistakes_get_a_clear_error(call, message):
    with pytest.raises(InputError, match=message):
        call()
