"""Hits, highlights, facets, sorting and paging in Algolia's shape."""

import json
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from server.algolia.stock import MUGS, ids, rows
from server.running import until

from floorwalker.server.algolia.parameters import Parameters

PLACEHOLDERS = {"highlightPreTag": "__ais-highlight__", "highlightPostTag": "__/ais-highlight__"}


def lasting(answer):
    return {name: value for name, value in answer.items() if name not in ("queryID", "processingTimeMS")}


@pytest.mark.parametrize("query", ["stone mug", "", "42", "true", "salt & pepper"])
def test_every_encoding_and_route_gives_one_answer(algolia, query):
    flat = {"query": query, "facets": ["brand"], "facetFilters": [["brand:Birch & Sons"]], "hitsPerPage": 3, "page": 1}
    texts = {name: value if isinstance(value, str) else json.dumps(value) for name, value in flat.items()}
    encoded = {"params": urlencode(texts | {"userToken": "undefined", "filters": "undefined"}, quote_via=quote)}
    answers = algolia.results(flat, encoded, {"params": flat})
    answers += [algolia.post("indexes/products/query", body).json() for body in (flat, encoded)]
    assert [lasting(answer) for answer in answers] == [lasting(answers[0])] * 5
    assert (answers[0]["query"], answers[0]["page"], answers[0]["index"]) == (query, 1, "products")


def test_pages_cover_the_matches_once(algolia):
    pages = [algolia.search("mug", hitsPerPage=10, page=page) for page in range(4)]
    assert {(page["nbHits"], page["nbPages"]) for page in pages} == {(24, 3)}
    found = [id_ for page in pages for id_ in ids(page)]
    assert sorted(found) == sorted(row["id"] for row in MUGS)
    assert ids(algolia.search("mug", offset=7, length=5)) == found[7:12]


def test_hits_are_the_matches_that_are_counted_and_no_looser_ones(algolia):
    answer = algolia.search("stone teapot")
    assert (ids(answer), answer["nbHits"]) == (["0042"], 1)


def test_the_last_word_may_be_unfinished_or_misspelt(algolia):
    assert ids(algolia.search("stone tea", facetFilters="category:Kitchen > Teapots")) == ["0042"]
    assert ids(algolia.search("tele")) == ids(algolia.search("televisoin")) == ["tv"]
    assert algolia.search("televisoin")["parsedQuery"] == "television"
    for finished in {"query": "tele "}, {"query": "tele", "queryType": "prefixNone"}, {"query": "televisoin"}:
        assert ids(algolia.search(**finished, typoTolerance=False)) == []


@pytest.mark.parametrize(
    ("index", "column", "sign"),
    [
        ("products_price_asc", "price", 1),
        ("my_shop_price_desc", "price", -1),
        ("p_review_count_desc", "review_count", -1),
    ],
)
def test_the_index_name_sorts(algolia, index, column, sign):
    hits = algolia.search("mug", indexName=index, filters="in_stock:true", hitsPerPage=30)["hits"]
    assert [sign * hit[column] for hit in hits] == sorted(sign * row[column] for row in MUGS if row["in_stock"])


def test_facets_count_products_and_ranges_span_variants(algolia):
    answer = algolia.search("shirt", facets=["brand", "price", "in_stock", "color"])
    assert answer["facets"] == {"brand": {"Hale": 1}, "price": {"20": 1, "25": 1}, "in_stock": {"true": 1}}
    assert answer["facets_stats"] == {"price": {"min": 20, "max": 25}}


def test_a_range_is_whole_however_few_values_are_listed(algolia):
    answer = algolia.search("mug", facets="price", maxValuesPerFacet=2)
    assert (len(answer["facets"]["price"]), answer["facets_stats"]["price"]) == (2, {"min": 7, "max": 30})


def test_facet_values_go_by_count_or_by_name(algolia):
    asked = {"facets": "brand", "maxValuesPerFacet": 2}
    assert list(algolia.search(**asked)["facets"]["brand"].items()) == [("Alder", 9), ("Birch & Sons", 8)]
    assert list(algolia.search(**asked, sortFacetValuesBy="alpha")["facets"]["brand"]) == ["-80C", "Alder"]


def test_each_level_of_the_category_is_a_facet(algolia):
    assert algolia.search(facets=["cat.lvl0", "cat.lvl1", "cat.lvl2"], maxValuesPerFacet=2)["facets"] == {
        "cat.lvl0": {"Kitchen": 22, "Garden": 4},
        "cat.lvl1": {"Kitchen > Mugs": 20, "Garden > Mugs": 4},
        "cat.lvl2": {"Kitchen > Cold > Boxes": 1},
    }


def test_a_star_gives_every_facet_that_is_ordered(algolia):
    answer = algolia.search(facets=["*"])
    order = answer["renderingContent"]["facetOrdering"]["facets"]["order"]
    assert {"brand", "category.lvl0", "price", "ratio"} <= set(order) <= set(answer["facets"])


@pytest.mark.parametrize(
    ("typed", "highlighted"),
    [
        ("so", [("Birch &amp; <em>So</em>ns", 8)]),
        ("ela NO", [("<em>No</em>rd <em>Éla</em>n", 1)]),
        ("-8", [("<em>-8</em>0C", 1)]),
        ("lder", []),
        ("", [("Alder", 9), ("Birch &amp; Sons", 8)]),
    ],
)
def test_facet_search(algolia, typed, highlighted):
    asked = {"facetQuery": typed, "maxFacetHits": 2}
    by_route = algolia.post("indexes/products/facets/brand/query", asked).json()
    assert [(hit["highlighted"], hit["count"]) for hit in by_route["facetHits"]] == highlighted
    assert algolia.search(type="facet", facet="brand", params=asked)["facetHits"] == by_route["facetHits"]


def test_text_is_escaped_once(algolia):
    def title(**tags):
        return algolia.search("pepper", **tags)["hits"][0]["_highlightResult"]["title"]["value"]

    assert title() == "Salt &amp; <em>pepper</em> &lt;img src=x onerror=alert(1)&gt; mill"
    assert title(**PLACEHOLDERS) == "Salt & __ais-highlight__pepper__/ais-highlight__ <img src=x onerror=alert(1)> mill"


def test_highlights_say_which_words_matched(algolia):
    marks = algolia.search("alder stone teapots")["hits"][0]["_highlightResult"]
    assert marks["title"] == {
        "value": "<em>Stone</em> <em>teapot</em>",
        "matchLevel": "partial",
        "matchedWords": ["stone", "teapots"],
        "fullyHighlighted": True,
    }
    title = algolia.search("kuhlbox")["hits"][0]["_highlightResult"]["title"]
    assert (title["value"], title["matchLevel"]) == ("Große <em>Kühlbox</em>", "full")


@pytest.mark.parametrize(
    ("query", "snippet"),
    [
        ("glazed", "…again. This <em>glazed</em> mug keeps tea…"),
        ("workshop", "Our <em>workshop</em> has stood by the…"),
        ("slowly", "…mug keeps tea warm. Sip <em>slowly</em>."),
        ("cedar", "Our workshop has stood by the…"),
    ],
)
def test_a_snippet_is_cut_around_the_match(algolia, query, snippet):
    hit = algolia.search(query, attributesToSnippet=["description:6"])["hits"][0]
    assert hit["_snippetResult"]["description"]["value"] == snippet


def test_only_what_is_asked_for_is_sent(algolia):
    answer = algolia.search("teapot", attributesToRetrieve=["title"], attributesToHighlight=[], attributesToSnippet=[])
    assert answer["hits"] == [{"objectID": "0042", "title": "Stone teapot"}]


def test_a_multi_query_logs_one_search(algolia):
    shared = {"query": "mug", "userToken": "five", "facetFilters": ["brand:Cedar"], "facets": "brand"}
    counting = shared | {"hitsPerPage": 0, "analytics": False}
    others = [
        counting,
        counting | {"analytics": True},
        shared | {"analytics": False},
        shared | {"type": "facet", "facet": "brand"},
    ]
    shown, *unlogged = algolia.results(shared, *others)
    [page] = until(lambda: rows(algolia.shop, "pages", visitor="five"))
    assert (page["search_id"], page["total"]) == (shown["queryID"], 8)
    assert not any("queryID" in answer for answer in unlogged)


def test_a_redirect_is_rendering_content(algolia):
    algolia.shop.rules.add({"kind": "redirect", "query": "returns", "url": "/help/returns"})
    assert algolia.search("returns")["renderingContent"]["redirect"] == {"url": "/help/returns"}
    assert "redirect" not in algolia.search("mug")["renderingContent"]


def test_query_suggestions(algolia):
    answer = algolia.search("sto", indexName="products_query_suggestions", hitsPerPage=2)
    first, second = answer["hits"]
    assert first["query"].startswith("stone") and first["popularity"] > second["popularity"]
    assert first["nb_words"] == len(first["query"].split())
    assert first["_highlightResult"]["query"]["value"].startswith("<em>sto</em>ne")
    recent = [[f"objectID:-{first['query']}"], ["objectID:-else"]]
    assert ids(algolia.search("sto", indexName="products_query_suggestions", facetFilters=recent))[0] == second["query"]
    assert "no filter" in algolia.refusal(indexName="products_query_suggestions", filters="brand:Alder")


def test_errors_have_algolias_shape(algolia):
    responses = [
        algolia.many({}, key="wrong"),
        algolia.client.post("/1/indexes/*/queries?x-algolia-api-key=the-search-key", content=b"{\xff"),
        algolia.many(*[{}] * 51),
        algolia.many(*[{"hitsPerPage": 1000}] * 3),
        algolia.many({"query": "a" * 600}),
        algolia.many({"page": 10**30}),
        algolia.many({"facetFilters": ["brand:Alder"] * 30_000}),
        algolia.post("indexes/products/batch", {}),
    ]
    assert [response.json()["status"] for response in responses] == [401, 400, 400, 400, 400, 400, 413, 404]
    assert all(
        response.status_code == response.json()["status"] and response.json()["message"] for response in responses
    )


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=6) | st.sampled_from(["brand", "*", "facet", "price"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=1),
    max_leaves=3,
)


@settings(max_examples=200)
@given(st.dictionaries(st.sampled_from([*Parameters.__struct_encode_fields__, "params"]), anything, max_size=2))
def test_no_parameter_breaks_the_server(algolia, parameters):
    assert algolia.many({"query": "mug", "analytics": False} | parameters).status_code in (200, 400)


def test_a_call_of_many_searches_is_cut_off_when_its_time_is_up_but_a_pages_few_are_not(algolia, monkeypatch):
    monkeypatch.setattr("floorwalker.server.storefront.MAX_SECONDS", -1)
    assert len(algolia.results(*[{"analytics": False}] * 10)) == 10
    assert "too long together" in algolia.many(*[{}] * 11).json()["message"]
