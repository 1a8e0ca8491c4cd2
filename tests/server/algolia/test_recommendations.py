"""The models of the Recommend widgets."""

import pytest
from server.algolia.stock import ids, rows
from server.running import until


def test_bought_together_is_logged_so_that_clicks_join(algolia):
    answer = algolia.recommend("bought-together", objectID="0042", queryParameters={"userToken": "v"})
    assert ids(answer) == ["mill"]
    assert until(lambda: rows(algolia.shop, "pages", search_id=answer["queryID"]))[0]["visitor"] == "v"


@pytest.mark.parametrize("model", ["related-products", "looking-similar"])
def test_similar_products_are_filtered_and_limited(algolia, model):
    narrowed = {"filters": "brand:Cedar", "facetFilters": ["cat.lvl0:Kitchen"]}
    hits = algolia.recommend(model, objectID="mug-2", maxRecommendations=3, queryParameters=narrowed)["hits"]
    assert [(hit["brand"], hit["category"]) for hit in hits] == [("Cedar", "Kitchen > Mugs")] * 3
    assert "mug-2" not in ids({"hits": hits})


def test_other_products_stand_in_only_when_a_fallback_is_given(algolia):
    assert ids(algolia.recommend("bought-together", objectID="tv")) == []
    fallback = {"numericFilters": ["price>=60"]}
    assert ids(algolia.recommend("bought-together", objectID="tv", fallbackParameters=fallback)) == ["box"]


def test_trending_items_within_a_facet(algolia):
    answer = algolia.recommend("trending-items", facetName="cat.lvl0", facetValue="Garden")
    assert sorted(ids(answer)) == ["mug-20", "mug-21", "mug-22"]  # the fourth is sold out


def test_trending_facets(algolia):
    hits = algolia.recommend("trending-facets", facetName="cat.lvl0")["hits"]
    assert [(hit["facetName"], hit["facetValue"]) for hit in hits] == [("cat.lvl0", "Kitchen"), ("cat.lvl0", "Garden")]


@pytest.mark.parametrize(
    ("asked", "named"),
    [
        ({"model": "horoscope"}, "horoscope"),
        ({"model": "related-products"}, "item"),
        ({"model": "trending-items", "threshold": 60}, "threshold"),
        ({"model": "trending-items", "facetName": "brand"}, "facetValue"),
        ({"model": "trending-items", "queryParameters": {"query": "mug"}}, "query"),
        ({"model": "trending-items", "queryParameters": {"aroundLatLng": "1,2"}}, "aroundLatLng"),
    ],
)
def test_what_cannot_be_honoured_is_refused(algolia, asked, named):
    assert named in algolia.refusal("recommendations", **asked)
