"""Keep OpenSearch, and let Floorwalker mend the query before it and order the hits after it.

python rewrite_and_rerank_for_opensearch.py myshop http://127.0.0.1:9200/products "runing shoes" u17

Each document has the `id` that its product has in the shop. Over HTTP, the two calls are /v1/understand and /v1/rerank.
"""

import sys

import httpx

from floorwalker import Shop

CANDIDATES = 100


def search(shop: Shop, index: str, typed: str, user: str | None = None) -> list[dict]:
    query = shop.understand(typed).rewritten or typed
    match = {"multi_match": {"query": query, "fields": ["title", "brand", "category"], "type": "most_fields"}}
    answer = httpx.post(f"{index}/_search", json={"query": match, "size": CANDIDATES}).raise_for_status().json()
    documents = {hit["_source"]["id"]: hit["_source"] for hit in answer["hits"]["hits"]}
    return [documents[hit.id] for hit in shop.rerank(list(documents), query=typed, user=user).hits]


if __name__ == "__main__":
    for document in search(Shop(sys.argv[1]), *sys.argv[2:])[:10]:
        print(document["id"], document["title"])
