"""Each way to filter selects what a plain reference selects, or is refused."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from server.algolia.stock import BRANDS, MUGS, SECRET, ids

from floorwalker import InputError
from floorwalker.server.algolia.parameters import read_parameters

COMPARISONS = {"<": float.__lt__, "<=": float.__le__, "=": float.__eq__, "!=": float.__ne__, ">": float.__gt__}
ALL = {row["id"] for row in MUGS}


def where(test):
    return {row["id"] for row in MUGS if test(row)}


def mugs(shop, **parameters):
    condition = read_parameters(parameters, indexName="products").condition
    return {hit.id for hit in shop.search("mug", filters=condition, limit=100).hits}


def compared(sign, number):
    return f"price{sign}{number}", where(lambda row: COMPARISONS[sign](row["price"], float(number)))


def between(low, high):
    return f"price:{low} TO {high}", where(lambda row: low <= row["price"] <= high)


def joined(keyword, parts):
    combine = set.intersection if keyword == "AND" else set.union
    return "(" + f" {keyword} ".join(text for text, _ in parts) + ")", combine(*(kept for _, kept in parts))


def negated(part):
    return f"NOT {part[0]}", ALL - part[1]


# Each is a filter's text, and the mugs that it keeps.
prices = st.integers(5, 31)
numeric = st.builds(compared, st.sampled_from(list(COMPARISONS)), prices) | st.builds(between, prices, prices)
facets = [(f"brand:{brand}", where(lambda row, brand=brand: row["brand"] == brand)) for brand in [*BRANDS, "Nobody"]]
facets += [
    ("in_stock:false", {"mug-23"}),
    ("objectID:mug-3", {"mug-3"}),
    ("review_count:6", {"mug-6", "mug-13", "mug-20"}),
]
facets += [("_tags:sale", where(lambda row: "sale" in row["tags"]))]
signed = st.sampled_from(facets + [(text.replace(":", ":-"), ALL - kept) for text, kept in facets])
quoted = st.sampled_from([(text.replace(":", ':"') + '"', kept) for text, kept in facets])
expressions = st.recursive(
    numeric | quoted,
    lambda inner: (
        st.builds(joined, st.sampled_from(["AND", "OR"]), st.lists(inner, min_size=1, max_size=3)) | inner.map(negated)
    ),
    max_leaves=6,
)


@given(expressions)
def test_the_filters_string(shop, expression):
    assert mugs(shop, filters=expression[0]) == expression[1]


@given(*(st.lists(st.lists(leaf, min_size=1, max_size=3), max_size=3) for leaf in (signed, numeric)))
def test_outer_lists_are_and_and_inner_lists_are_or(shop, by_facet, by_number):
    def spelt(groups):
        return [[text for text, _ in group] if len(group) > 1 else group[0][0] for group in groups]

    kept = ALL.intersection(*(set.union(*(kept for _, kept in group)) for group in by_facet + by_number))
    assert mugs(shop, facetFilters=spelt(by_facet), numericFilters=spelt(by_number)) == kept


@settings(max_examples=400)
@given(
    st.sampled_from(["filters", "facetFilters", "numericFilters", "tagFilters"]),
    st.lists(
        st.sampled_from(
            [*"()[]:<>=!-,\"'\\ 5é\n", "price", "brand", "not", "or", "1e999", " AND ", " OR ", "NOT ", " TO "]
        ),
        max_size=8,
    ).map("".join),
)
def test_any_text_is_read_or_refused(shop, name, text):
    with suppress(InputError):
        assert mugs(shop, **{name: text}) <= ALL
        assert read_parameters({name: text}, indexName="products").condition or not text.strip('[],\n "')


@pytest.mark.parametrize(
    ("parameters", "found"),
    [
        ({"facetFilters": ["ratio:16:9"]}, ["tv"]),
        ({"facetFilters": [["temp:\\-18C"]]}, ["box"]),
        ({"facetFilters": "brand:\\-80C"}, ["mill"]),
        ({"facetFilters": ["price:12", "brand:-\\-80C"]}, ["mug-18"]),
        ({"facetFilters": '[["size:L<score=2>"], []]'}, ["shirt"]),
        ({"facetFilters": ["categories.lvl1:Kitchen > Cold"]}, ["box"]),
        ({"facetFilters": ["categories.lvl0:Kitchen > Cold"]}, []),
        ({"facetFilters": ["size:S"], "numericFilters": ["price>20"]}, []),
        ({"numericFilters": "price>50,(price<61, price = 5)"}, ["box"]),
        ({"tagFilters": "gift,-sale", "filters": "price > 28"}, ["mug-1"]),
        ({"tagFilters": [["sale", "other"]], "filters": "price > 26"}, ["mug-2"]),
        ({"filters": "temp:-18C"}, ["box"]),
        ({"filters": "ratio:'16:9' OR brand:ANDY"}, ["tv"]),
        ({"filters": "'brand':\"nord \\élan\"<score=3> AND NOT sale"}, ["tv"]),
        ({"filters": "objectID:0042"}, ["0042"]),
        (
            {"filters": " AND ".join(["price>=60", *(f"NOT objectID:p{n}" for n in range(500)), "NOT objectID:tv"])},
            ["box"],
        ),
    ],
)
def test_values_are_taken_as_algolia_takes_them(algolia, parameters, found):
    assert ids(algolia.search(**parameters)) == found


@pytest.mark.parametrize(
    ("parameters", "named"),
    [
        ({"filters": "brand:Birch & Sons"}, "Quote"),
        ({"filters": "brand:Alder AND"}, "end"),
        ({"filters": "brand:Alder and price<5"}, "and price"),
        ({"filters": "brand:Alder OR brand:Cedar AND price<5"}, "brackets"),
        ({"filters": "price > cheap"}, "cheap"),
        ({"filters": "brand > 5"}, "brand"),
        ({"filters": "NOT " * 4000 + "sale"}, "deep"),
        ({"filters": "sale OR " * 4000 + "gift"}, "longer"),
        ({"facetFilters": ["Alder"]}, "attribute:value"),
        ({"facetFilters": [[["brand:Alder"]]]}, "facetFilters"),
        ({"facetFilters": ["price:low"]}, "price"),
        ({"numericFilters": ["price=>5"]}, "numericFilters"),
        ({"filter": "brand:Alder"}, "'filter' is not supported"),
        ({"aroundLatLng": "1,2"}, "aroundLatLng"),
        ({"params": "insideBoundingBox=%5B%5B1%2C2%2C3%2C4%5D%5D"}, "insideBoundingBox"),
        ({"restrictSearchableAttributes": ["title"]}, "restrictSearchableAttributes"),
        ({"advancedSyntax": True}, "advancedSyntax"),
        ({"indexName": "products_brand_asc"}, "price"),
    ],
)
def test_what_cannot_be_honoured_is_refused(algolia, parameters, named):
    assert named in algolia.refusal(query="no such thing", **parameters)


def test_what_narrows_nothing_is_passed_over(algolia):
    harmless = {"optionalFilters": ["brand:Alder"], "aroundLatLngViaIP": False, "ruleContexts": ["a"], "sessionID": "1"}
    assert algolia.search("mug", advancedSyntax=False, filters=" ", **harmless)["nbHits"] == 24


@pytest.mark.parametrize(
    "probe",
    [
        lambda name: {"filters": f"NOT {name}:{SECRET}"},
        lambda name: {"facetFilters": [["brand:Alder", f"{name}:{SECRET}"]]},
        lambda name: {"numericFilters": [f"{name}>1"]},
        lambda name: {"facets": ["*", name]},
        lambda name: {"type": "facet", "facet": name},
        lambda name: {"indexName": f"products_{name}_asc"},
        lambda name: {"route": "recommendations", "model": "trending-facets", "facetName": name},
        lambda name: {"route": "recommendations", "model": "trending-items", "facetName": name, "facetValue": "3"},
    ],
)
def test_a_private_column_is_refused_just_as_one_that_does_not_exist(algolia, probe):
    assert len({algolia.refusal(**probe(name)).replace(name, "") for name in ("supplier", "cost", "absent")}) == 1


def test_a_private_column_is_never_shown(algolia):
    names = ["*", "supplier", "cost"]
    asked = dict.fromkeys(["attributesToRetrieve", "attributesToHighlight", "attributesToSnippet"], names)
    text = str(algolia.search(facets=["*"], **asked))
    assert "Alder" in text
    assert not any(word in text for word in (SECRET, "supplier", "cost"))
