"""A whole shop from data frames, in a new folder `frames-shop`. pandas frames do as well as these of Polars."""

from datetime import datetime

import polars as pl

from floorwalker import Shop

catalog = pl.DataFrame(
    [
        ("desk", "Oak desk", "Hale", "Furniture > Desks", 290.0),
        ("brass", "Brass desk lamp", "Nord", "Lighting > Lamps", 35.5),
        ("steel", "Steel desk lamp", "Hale", "Lighting > Lamps", 42.0),
    ],
    schema=["id", "title", "brand", "category", "price"],
    orient="row",
)
orders = pl.DataFrame({"time": datetime(2025, 1, 13), "event": "purchase", "user": ["u1", "u2"], "item": "brass"})

shop = Shop("frames-shop")
shop.import_data(catalog, orders)
shop.build()

found = shop.search("desk lmap", filters={"price": {"max": 100}}, facets=["brand"])
print(found.rewritten, [hit.id for hit in found.hits], found.facets)

shop.record([{"user": "u3", "event": "cart", "item": "steel"}])  # it counts in their next search
print([hit.id for hit in shop.search("lamp", user="u3").hits])
