"""The time of what an InstantSearch page sends. Run it on an idle machine.

    python benchmarks/algolia_speed.py SHOP_FOLDER...

Queries are those of `shop_speed.py`, each from a visitor of its own, with 20 highlighted hits and three facets. The
refined search also has a brand, a category and a price range, so it takes the five requests that InstantSearch sends.
Two more calls are ten times the usual size: 200 hits, and ten refined searches. HTTP is one worker on loopback,
with one connection and page logging on.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from reporting import print_table
from shop_speed import latency, served, workloads

from floorwalker import Shop

ROUTE = "/1/indexes/*/queries"
COUNTING = {"hitsPerPage": 0, "analytics": False}


def plain(query: str, visitor: int) -> dict:
    return {
        "indexName": "products",
        "query": query,
        "userToken": f"visitor-{visitor}",
        "facets": ["brand", "category.lvl0", "price"],
        "maxValuesPerFacet": 10,
        "highlightPreTag": "__ais-highlight__",
        "highlightPostTag": "__/ais-highlight__",
    }


def refined(shop: Shop, request: dict) -> list[dict]:
    """To the brand and the category of the first hit."""
    first = next((hit.fields for hit in shop.search(request["query"], limit=1).hits), {})
    path = first.get("category", "").split(" > ")
    brand, top = [f"brand:{first.get('brand')}"], [f"category.lvl0:{path[0]}"]
    category, levels = [f"category.lvl1:{' > '.join(path[:2])}"], ["category.lvl0", "category.lvl1"]
    priced = request | {"numericFilters": ["price>=5", "price<=500"]}
    return [
        priced | {"facets": ["brand", *levels, "price"], "facetFilters": [brand, category]},
        priced | COUNTING | {"facets": "brand", "facetFilters": [category]},
        request | COUNTING | {"facets": "price", "facetFilters": [brand, category]},
        priced | COUNTING | {"facets": levels, "facetFilters": [brand, top]},
        priced | COUNTING | {"facets": levels[:1], "facetFilters": [brand]},
    ]


def calls(shop: Shop) -> dict[str, list[dict]]:
    """All but the last workload have different queries, so that none finds its matches kept from another."""
    requests = [plain(search["query"], n) for n, search in enumerate(workloads(shop, 1000)["search"][1])]
    narrowed = [refined(shop, request) for request in requests]
    tens = [[each for five in narrowed[n : n + 10] for each in five] for n in range(0, len(narrowed) - 9, 10)]
    batches = {
        "first load": [[request | {"query": ""}] for request in requests[::3]],
        "search": [[request] for request in requests[::3]],
        "200 hits": [[request | {"hitsPerPage": 200}] for request in requests[1::3]],
        "refined search": narrowed[2::3],
        "ten refined searches": tens,
    }
    return {label: [{"requests": batch} for batch in each] for label, each in batches.items()}


def measure(folder: Path, scratch: Path) -> dict[str, str]:
    shop = Shop(shutil.copytree(folder, scratch / folder.name))
    loads = calls(shop)
    with served(shop) as ask:
        times = {label: latency(ask, ROUTE, bodies) for label, bodies in loads.items()}
    return {"Shop": f"{folder.name}, {shop.search().total:,} products"} | times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    with tempfile.TemporaryDirectory() as scratch:
        rows = [measure(folder, Path(scratch)) for folder in parser.parse_args().folders]
    print("Milliseconds: median / 99th percentile\n")
    print_table(rows)


if __name__ == "__main__":
    main()
