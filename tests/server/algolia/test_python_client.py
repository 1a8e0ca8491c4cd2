"""Algolia's own Python client, which checks each answer against its published models."""

import pytest
from algoliasearch.http.exceptions import RequestException
from algoliasearch.http.hosts import Host, HostsCollection
from algoliasearch.insights.client import InsightsClientSync
from algoliasearch.insights.config import InsightsConfig
from algoliasearch.recommend.client import RecommendClientSync
from algoliasearch.recommend.config import RecommendConfig
from algoliasearch.search.client import SearchClientSync
from algoliasearch.search.config import SearchConfig
from server.algolia.stock import rows
from server.running import ADMIN_KEY, PATIENCE, SEARCH_KEY

pytestmark = pytest.mark.slow


@pytest.fixture
def connect(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def client(kind, config_kind, key=SEARCH_KEY):
        config = config_kind("floorwalker", key)
        config.hosts = HostsCollection([Host("127.0.0.1", scheme="http", port=server.port)])
        config.read_timeout = config.write_timeout = config.connect_timeout = PATIENCE * 1000
        return kind.create_with_config(config)

    return client


def test_searching(connect):
    client = connect(SearchClientSync, SearchConfig)
    found = client.search_single_index(
        "products_price_asc", {"query": "stoen mug", "filters": "brand:Alder", "facets": ["price"]}
    )
    assert (found.nb_hits, found.hits[0].object_id, found.facets_stats["price"].max) == (8, "mug-21", 30)
    assert found.hits[0].to_dict()["_highlightResult"]["title"]["value"] == "<em>Stone</em> <em>mug</em>"

    requests = [
        {"indexName": "products", "query": "shirt"},
        {"indexName": "products", "type": "facet", "facet": "size"},
    ]
    hits, values = (result.actual_instance for result in client.search({"requests": requests}).results)
    assert ([hit.object_id for hit in hits.hits], {hit.value for hit in values.facet_hits}) == (["shirt"], set("SML"))
    assert client.search_for_facet_values("products", "brand", {"facetQuery": "ce"}).facet_hits[0].count == 8
    with pytest.raises(RequestException, match="supplier"):
        client.search_single_index("products", {"filters": "supplier:Acme"})


def test_recommending(connect):
    asked = {"indexName": "products", "model": "bought-together", "objectID": "0042", "threshold": 0}
    [found] = connect(RecommendClientSync, RecommendConfig).get_recommendations({"requests": [asked]}).results
    assert [hit.to_dict()["objectID"] for hit in found.hits] == ["mill"]


def test_recording_and_erasing(connect, shop):
    client = connect(InsightsClientSync, InsightsConfig, ADMIN_KEY)
    bought = {"eventType": "conversion", "eventSubtype": "purchase", "eventName": "Paid", "index": "products"}
    client.push_events({"events": [bought | {"objectIDs": ["tv"], "userToken": "v", "authenticatedUserToken": "ann"}]})
    assert [row["event"] for row in rows(shop, "events", user="ann")] == ["purchase"]
    client.delete_user_token("ann")
    assert rows(shop, "events", user="ann") == []
