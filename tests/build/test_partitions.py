"""A log in parts must give what it gives whole."""

import polars as pl
import pytest
from build.comparing import assert_same_counts, served, untidy
from logs import CATALOG, at_random, fickle, searches
from msgspec import structs

from floorwalker import Shop
from floorwalker.build import splitting
from floorwalker.build.pipeline import Builder, later_searches
from floorwalker.build.progress import silently
from floorwalker.build.splitting import Source, read_log
from floorwalker.build.workers import HERE
from floorwalker.data import events as event_columns
from floorwalker.data import pages as page_columns
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.settings import Settings
from floorwalker.readers import read_table

PRODUCTS = clean_catalog(read_table(CATALOG))


@pytest.fixture
def log_of(tmp_path, monkeypatch):
    def read(events, pages, part_events):
        sources = []
        for table, rows, columns in ("events", events, event_columns), ("pages", pages, page_columns):
            for number, some in enumerate(pl.DataFrame(rows, columns.COLUMNS).iter_slices(300)):
                some.write_parquet(path := tmp_path / f"{table}-[{number}]")
                sources.append(Source(table, path, some.height))
        monkeypatch.setattr(splitting, "PART_EVENTS", part_events)
        return read_log(PRODUCTS, sources, tmp_path, HERE, silently)

    return read


def sizes(log):
    return list(log.map(lambda part: part.actions.height))


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_counts_are_the_same_now_and_as_they_stood_earlier(log_of, seed):
    whole, split = (Builder(PRODUCTS, log_of(*untidy(seed), size), Settings()) for size in (10**6, 2000))
    assert len(sizes(whole.activity)) == 1 and sum(map(bool, sizes(split.activity))) > 3
    assert split.activity.n_events == whole.activity.n_events < whole.everything.n_events == split.everything.n_events
    later, same = (later_searches(each.activity).drop("search", "chooser") for each in (whole, split))
    assert later.height > 50 and later.equals(same)
    assert_same_counts(*(each.snapshot(each.activity, "") for each in (whole, split)))
    assert_same_counts(*(each.snapshot(each.activity.before(later["time"][0]), "") for each in (whole, split)))


@pytest.mark.parametrize("placeholder", [{"visitor": "undefined"}, {"search_id": "0"}, {"user": None}])
def test_an_id_that_everyone_shares_or_lacks_does_not_make_one_huge_part(log_of, placeholder):
    events = [event | placeholder for event in searches(fickle, 1000)]
    assert max(sizes(log_of(events, [], 400))) < 300


def test_parts_may_be_empty(log_of):
    events = searches(at_random, 6, users=1)
    whole, split = (Builder(PRODUCTS, log_of(events, [], size), Settings()) for size in (100, 4))
    assert sorted(sizes(split.activity)) == [0, 0, 6]
    assert_same_counts(*(each.snapshot(each.activity, "") for each in (whole, split)))


@pytest.mark.slow
def test_a_shop_built_in_parts_has_the_same_ranker_and_leaves_no_files(tmp_path, monkeypatch):
    shop = Shop(tmp_path)
    shop.import_data(CATALOG, searches(fickle, impressions=True))
    whole, snapshot, files = shop.build(), served(shop), sorted(tmp_path.iterdir())
    monkeypatch.setattr(splitting, "PART_EVENTS", 10_000)
    split = shop.build()
    assert_same_counts(snapshot, served(shop))
    assert split.ranker == "nam" and split.validation == pytest.approx(whole.validation, abs=0.01)
    assert structs.astuple(split)[1:6] == structs.astuple(whole)[1:6]
    assert sorted(tmp_path.iterdir()) == files
