"""A refreshed snapshot against a fresh build of the same catalog."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.build import refreshing
from floorwalker.build.arrivals import note_arrivals
from floorwalker.build.pipeline import Builder
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import COLUMNS, with_all_columns
from floorwalker.data.events import COLUMNS as EVENT_COLUMNS
from floorwalker.data.ids import IdMap, Strings
from floorwalker.data.requests import SearchRequest
from floorwalker.data.settings import Settings
from floorwalker.search.answers import answer
from floorwalker.search.view import View

SETTINGS = Settings(public=("fit",), searchable=("fit",), synonyms=(("couch", "sofa"),))
WORDS = ["oak", "desk", "lamps", "sofa", "sun", "hat", "sunhat", "for", "12", "café", "桌子", "zinc"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join)


def optional(*values):
    return st.sampled_from([None, *values])


variants = st.fixed_dictionaries({
    "title": texts,
    "description": st.none() | texts,
    "group_id": optional(None, "g", "h", "a"),
    "brand": optional("Hale", "HALE", "Nord"),
    "category": optional("Home > Desks", "Home", "Hats"),
    "color": optional("red", "red | blue"),
    "tags": optional([], ["sale"], ["sale", "zinc"]),
    "sku": optional("AB-1234", "AB-1299", "b"),
    "price": optional(1.0, 5.0),
    "hidden": optional(False, True),
    "fit": optional("slim", "wide"),
})  # fmt: skip
names = st.sampled_from("abcdefgh")
edits = st.dictionaries(names, st.none() | variants, min_size=1, max_size=3)  # None removes


def frame(rows):
    return with_all_columns(pl.DataFrame([{"id": id_, **row} for id_, row in rows.items()], COLUMNS | {"fit": str}))


def built(rows):
    builder = Builder(frame(rows), Activity.of(frame(rows), pl.DataFrame(schema=EVENT_COLUMNS)), SETTINGS)
    snapshot = builder.snapshot(builder.activity, "")
    return replace(snapshot, arrivals=note_arrivals(snapshot, None))


def contents(snapshot):
    """What the index holds, by id, and so whatever the products' numbers."""
    index, ids = snapshot.index, snapshot.products.ids
    assert list(index.terms) == sorted(index.terms)
    assert all((np.diff(index.postings[term][0]) > 0).all() for term in range(len(index.terms)))
    holders = {term: {ids[product] for product in index.postings[index.terms.number(term)][0]} for term in index.terms}
    return holders, dict(zip(index.spellings, index.spelling_counts, strict=True)), index.synonyms


def found(snapshot, **asked):
    request = SearchRequest(facets=("brand", "category", "color", "tags", "fit"), limit=20, rewrite=False, **asked)
    results = answer(View(snapshot), request)
    return {hit.id: hit.fields for hit in results.hits if not hit.partial}, results.total, results.facets


@settings(max_examples=12)
@given(
    st.dictionaries(names, variants, min_size=2), st.lists(edits, min_size=1, max_size=3), st.lists(texts, max_size=3)
)
def test_a_refreshed_snapshot_matches_what_a_fresh_build_does(rows, rounds, queries):
    snapshot = built(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(refreshing, "MOST_MERGED", 1.0)  # or catalogs this small would be indexed anew
        for changes in rounds:
            rows = {id_: row for id_, row in (rows | changes).items() if row} or rows
            before, snapshot = snapshot, refreshing.refreshed(snapshot, frame(rows), SETTINGS)
            assert list(snapshot.products.ids)[: len(before.products)] == list(before.products.ids)
    fresh = built(rows)
    assert contents(snapshot) == contents(fresh)
    for query in ["", "couch", "ab12", *queries]:
        assert found(snapshot, query=query) == found(fresh, query=query)
    for filters in {"color": "blue"}, {"price": (2, 9)}, {"id": ["a", "b", "g"]}, {"not": {"category": "Home"}}:
        assert found(snapshot, filters=filters) == found(fresh, filters=filters)


def test_an_edited_product_is_weighed_as_a_build_would_weigh_it():
    rows = {str(n): {"title": f"{WORDS[n % 4]} {WORDS[4 + n % 3]} thing"} for n in range(12)}
    edited = rows | {"0": rows["1"], "1": rows["0"]}
    merged, fresh = refreshing.refreshed(built(rows), frame(edited), SETTINGS).index, built(edited).index
    for name in "descriptors", "descriptor_weights", "fingerprints":
        np.testing.assert_allclose(getattr(merged, name), getattr(fresh, name), rtol=1e-6)
    np.testing.assert_allclose(merged.postings.weights, fresh.postings.weights, rtol=1e-6)


@given(st.sets(st.text(max_size=3)), st.sets(st.text(max_size=3)))
def test_sorted_strings_merge_and_are_found(old, new):
    old, new = sorted(old), sorted(new - old)
    merged = IdMap.of(Strings.of(old).inserted(Strings.of(old).places_for(new), Strings.of(new)))
    assert list(merged) == sorted(old + new)
    assert merged.numbers(merged).tolist() == list(range(len(merged)))
