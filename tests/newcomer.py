"""A simulated shop's files, as Shopify and GA4 would export them."""

import gzip
import json
from collections import defaultdict
from datetime import UTC
from urllib.parse import urlencode

import polars as pl

GA4_NAMES = {"click": "select_item", "view": "view_item", "cart": "add_to_cart", "purchase": "purchase"}


def write_shopify(catalog, path):
    """Only a product's first row has its text."""
    catalog = catalog.with_columns(product=pl.coalesce("group_id", "id"))
    handle = pl.concat_str("title", "product", separator="-").str.to_lowercase().str.replace_all(r"\W+", "-")
    text = {
        "Title": pl.col("title"),
        "Body (HTML)": pl.format("<p>{}</p>", "description"),
        "Vendor": pl.col("brand"),
        "Product Category": pl.col("category"),
        "Type": pl.col("category").str.split(" > ").list.last(),
        "Published": pl.lit("TRUE"),
        "Status": pl.lit("active"),
        "Option1 Name": pl.when(pl.col("color").is_null()).then(pl.lit("Title")).otherwise(pl.lit("Color")),
        "Option2 Name": pl.when(pl.col("size").is_not_null()).then(pl.lit("Size")),
    }
    variant = {
        "Option1 Value": pl.col("color").fill_null("Default Title"),
        "Option2 Value": "size",
        "Variant SKU": "sku",
        "Variant Inventory Tracker": pl.lit("shopify"),
        "Variant Inventory Qty": 12 * pl.col("in_stock").cast(int),
        "Variant Inventory Policy": pl.lit("deny"),
        "Variant Price": "price",
        "Cost per item": "cost",
    }
    first = {name: pl.when(pl.col("product").is_first_distinct()).then(value) for name, value in text.items()}
    catalog.select(Handle=handle, **first, **variant).write_csv(path)


def write_ga4(catalog, events, folder):
    """A file for each day. Items have Shopify's inner numbers, which its export lacks, and their titles."""
    products, items = {}, {}
    for number, row in enumerate(catalog.iter_rows(named=True)):
        product = row["group_id"] or row["id"]
        id_ = f"shopify_US_{products.setdefault(product, 7_000_000 + number)}_{4_000_000 + number}"
        items[row["id"]] = {"item_id": id_, "item_name": row["title"], "price": row["price"]}
        items.setdefault(product, items[row["id"]])
    queries = dict(events.filter(event="search").select("search_id", "query").iter_rows())
    pages = events.filter(event="impression").sort("position").rows_by_key("search_id", named=True)
    days = defaultdict(list)

    def log(event, name, lines=(), **parameters):
        time = event["time"].replace(tzinfo=UTC)
        parameters = {"ga_session_id": f"{time:%Y%m%d}"} | parameters
        row = {
            "event_timestamp": str(int(time.timestamp() * 1e6)),
            "event_name": name,
            "user_id": event["user"],
            "user_pseudo_id": event["visitor"] or f"browser-of-{event['user']}",
            "event_params": [{"key": key, "value": {"string_value": value}} for key, value in parameters.items()],
            "items": [
                items[line["item"]] | {"item_list_index": str(line["position"] or "(not set)")} for line in lines
            ],
        }
        days[f"{time:%Y%m%d}"].append(json.dumps(row) + "\n")

    for event in events.filter(pl.col("event").is_in(["search", *GA4_NAMES])).iter_rows(named=True):
        query = queries.get(event["search_id"])
        page = {"page_location": f"https://shop.example/search?{urlencode({'q': query})}"} if query else {}
        if event["event"] == "search":
            log(event, "page_view", **page)
            log(event, "view_search_results", search_term=query, **page)
            log(event, "view_item_list", pages.get(event["search_id"], ()), **page)
        elif event["event"] == "click":
            log(event, "select_item", [event], **page)
        else:
            log(event, GA4_NAMES[event["event"]], [event], transaction_id=event["order_id"])
    folder.mkdir()
    for day, lines in days.items():
        (folder / f"events_{day}.json.gz").write_bytes(gzip.compress("".join(lines).encode()))
