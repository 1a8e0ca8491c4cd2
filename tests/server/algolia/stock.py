"""A small shop whose answers can be worked out by eye, and a plain way to call Algolia's routes."""

from datetime import datetime, timedelta

from server.running import SEARCH_KEY
from shop.samples import stored

SECRET = "Zanzibar"  # in every private cell
BRANDS = ["Alder", "Birch & Sons", "Cedar"]
SETTINGS = 'public = ["ratio", "temp", "review_count", "count"]'
STORY = (
    "Our workshop has stood by the river since the flood, and every spring we fire the old kiln again. {} Sip slowly."
)

MUGS = [
    {"id": f"mug-{n}", "title": "Stone mug", "brand": BRANDS[n % 3], "price": 30.0 - n, "in_stock": n != 23}
    | {"category": "Kitchen > Mugs" if n < 20 else "Garden > Mugs", "review_count": n % 7, "count": -n}
    | {"tags": ["gift", "sale"][: n % 3], "description": STORY.format("This glazed mug keeps tea warm.")}
    for n in range(24)
]
OTHERS = [
    {"id": "shirt-s", "group_id": "shirt", "title": "Linen shirt", "brand": "Hale", "size": "S", "price": 20.0},
    {"id": "shirt-m", "group_id": "shirt", "title": "Linen shirt", "brand": "Hale", "size": "M", "price": 20.0},
    {"id": "shirt-l", "group_id": "shirt", "title": "Linen shirt", "brand": "Hale", "size": "L", "price": 25.0},
    {"id": "tv", "title": "Television", "brand": "Nord Élan", "ratio": "16:9", "price": 400.0},
    {"id": "box", "title": "Große Kühlbox", "temp": "-18C", "category": "Kitchen > Cold > Boxes", "price": 60.0},
    {"id": "mill", "title": "Salt & pepper <img src=x onerror=alert(1)> mill", "brand": "-80C", "price": 12.0},
    {"id": "0042", "title": "Stone teapot", "brand": "Alder", "category": "Kitchen > Teapots", "price": 45.0},
]
CATALOG = [row | {"supplier": SECRET, "cost": 3.0} for row in MUGS + OTHERS]
EVENTS = [
    {"event": "purchase", "user": f"u{n}", "item": item, "order_id": f"o{n}"}
    | {"time": datetime(2025, 1, 1) + timedelta(hours=n)}
    for n in range(8)
    for item in ("0042", "mill")
]


class Algolia:
    """Sends what a browser would: the key in the query string, and JSON under another content type."""

    def __init__(self, client, shop):
        self.client, self.shop = client, shop

    def post(self, route, body, key=SEARCH_KEY):
        headers = {"content-type": "text/plain"}
        return self.client.post(f"/1/{route}", json=body, params={"X-Algolia-API-Key": key}, headers=headers)

    def many(self, *requests, route="queries", key=SEARCH_KEY):
        return self.post(f"indexes/*/{route}", {"requests": [{"indexName": "products"} | r for r in requests]}, key)

    def search(self, query="", key=SEARCH_KEY, **parameters):
        return self.results({"query": query} | parameters, key=key)[0]

    def recommend(self, model, **parameters):
        return self.results({"model": model, "threshold": 0} | parameters, route="recommendations")[0]

    def results(self, *requests, **options):
        response = self.many(*requests, **options)
        assert response.status_code == 200, response.text
        return response.json()["results"]

    def refusal(self, route="queries", **request):
        response = self.many(request, route=route)
        assert (response.status_code, response.json().get("status")) == (400, 400), response.text
        return response.json()["message"]

    def send(self, *events, key=SEARCH_KEY):
        return self.post("events", {"events": events}, key)


def ids(answer):
    return [hit["objectID"] for hit in answer["hits"]]


def rows(shop, table, **wanted):
    return [row for row in stored(shop, table).to_dicts() if wanted.items() <= row.items()]
