"""Small exports of one invented shop, in each platform's shape. Every cost is 7.77."""

import csv
import io

COST = "7.77"

SHOPIFY = """\
Handle,Title,Body (HTML),Vendor,Product Category,Type,Tags,Published,Option1 Name,Option1 Value,Option2 Name,\
Option2 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,\
Variant Compare At Price,Variant Barcode,Image Src,Variant Image,Cost per item,\
Material (product.metafields.shopify.material),Paid (product.metafields.custom.unit_cost),Status
parka,Fjord parka,"<p>W<b>arm</b> &amp; dry.</p>
<style>p {}</style><p>Lined.</p>",Hale,Apparel > Coats,Parkas,"winter, wool",TRUE,Size,S,Colour,Moss,'0071,\
shopify,0,deny,180.00,220.00,'0123456789012,parka.jpg,,7.77,wool,7.77,active
parka,,,,,,,,,M,,Moss,PK-M,shopify,0,continue,185.00,,,,parka-m.jpg,7.77,,,
parka,,,,,,,,,,,,,,,,,,,parka-back.jpg,,,,,
mug,Camp mug,,Nord,,Mugs,,TRUE,Title,Default Title,,,,,0,deny,12.50,,,mug.jpg,,7.77,,,active
kite,Box kite,,Nord,,Toys,,TRUE,Price,Low,,,,shopify,4,deny,30.00,,,,,7.77,,,draft
"""
SHOPIFY_RENAMED = {
    "Handle": "URL handle",
    "Body (HTML)": "Description",
    "Published": "Published on online store",
    "Variant SKU": "SKU",
    "Variant Barcode": "Barcodes",
    "Variant Price": "Price",
    "Variant Compare At Price": "Compare-at price",
    "Variant Inventory Tracker": "Inventory tracker",
    "Variant Inventory Qty": "Inventory quantity",
    "Variant Inventory Policy": "Continue selling when out of stock",
    "Image Src": "Product image URL",
    "Variant Image": "Variant image URL",
}

WOO_HEADERS = [
    *("ID", "Type", "SKU", "GTIN, UPC, EAN, or ISBN", "Name", "Published", "Is featured?", "Visibility in catalog"),
    *("Short description", "Description", "Date sale price starts", "Date sale price ends", "Tax status", "Tax class"),
    *("In stock?", "Stock", "Low stock amount", "Backorders allowed?", "Sold individually?", "Weight (kg)"),
    *("Length (cm)", "Width (cm)", "Height (cm)", "Allow customer reviews?", "Purchase note", "Sale price"),
    *("Regular price", "Categories", "Tags", "Shipping class", "Images", "Download limit", "Download expiry days"),
    *("Parent", "Grouped products", "Upsells", "Cross-sells", "External URL", "Button text", "Position"),
    *("Cost of goods", "Brands", "Download 1 ID", "Download 1 name", "Download 1 URL"),
    *(f"Attribute {number} {part}" for number in (1, 2) for part in ("name", "value(s)", "visible", "global")),
    "Meta: _wc_cog_cost",
]


def _woo(id_, kind, name, *attributes, **cells):
    row = {"ID": id_, "Type": kind, "Name": name, "Published": "1", "Visibility in catalog": "visible"}
    row |= {"In stock?": "1", "Cost of goods": COST, "Meta: _wc_cog_cost": COST}
    for number, (label, values) in enumerate(attributes, 1):
        row |= {f"Attribute {number} name": label, f"Attribute {number} value(s)": values}
        row |= {f"Attribute {number} global": "1"}
    names = {header.lower().replace(" ", "_").strip("?"): header for header in WOO_HEADERS}
    return row | {names[name]: cell for name, cell in cells.items()}


WOO_ROWS = [
    _woo(9, "variation", "Parka - Moss", ("Colour", "Moss"), ("Size", ""), parent="PK", regular_price="180,50"),
    _woo(
        10, "variable", "Fjord parka", ("Size", "S, M"), ("Colour", "Moss, Rust"), sku="PK", brands="Hale",
        categories="Clothes, Sale, Clothes > Coats", tags=r"wool, 1\,5 kg", images="a.jpg, b.jpg",
        short_description="Warm.", description=r"<p>Dry.</p>\nLined.",
    ),
    _woo(
        11, "variation", "Parka - Rust", ("Colour", "Rust"), ("Size", "M"), parent="PK", sku="PK-RM", in_stock="0",
        regular_price="185", sale_price="150", date_sale_price_starts="2020-01-01 0:00:00",
    ),
    _woo(
        12, "simple, virtual", "'+Pro mug", sku="MUG", in_stock="backorder", regular_price="12,5", sale_price="9",
        date_sale_price_ends="2020-01-31 23:59:59",
    ),
    _woo(13, "variable", "Box kite", published="'-1"),
    _woo(14, "variation", "Box kite - Red", ("Colour", "Red"), parent="id:13", regular_price="30"),
    _woo(15, "grouped", "Camp set", grouped_products="MUG, id:14", visibility_in_catalog="catalog"),
]  # fmt: skip


def woocommerce(rows=WOO_ROWS, headers=WOO_HEADERS):
    text = io.StringIO()
    csv.writer(text).writerows([headers, *([row.get(name, "") for name in WOO_HEADERS] for row in rows)])
    return "\ufeff" + text.getvalue()


RSS = """\
<?xml version="1.0"?>
<rss version="2.0" xmlns:g="http://base.google.com/ns/1.0"><channel><title>Shop</title>
<item><g:id>PK-S</g:id><title>Fjord parka</title><link>https://shop.example/parka?a=1&amp;b=2</link>
  <g:shipping><g:country>US</g:country><g:price>4.00 USD</g:price></g:shipping><!-- not its price -->
  <description><![CDATA[<p>Warm & dry</p>]]></description><g:price>180.00 USD</g:price>
  <g:sale_price>150.00 USD</g:sale_price><g:availability>out of stock</g:availability>
  <g:sale_price_effective_date>2020-01-01T00:00-0800/2099-01-01T00:00-08:00</g:sale_price_effective_date>
  <g:item_group_id>PK</g:item_group_id><g:product_type>Clothes &gt; Coats</g:product_type>
  <g:product_type>Sale</g:product_type><g:gtin>0123456789012</g:gtin>
  <g:cost_of_goods_sold>7.77 USD</g:cost_of_goods_sold></item>
<item><g:id>TV</g:id><g:title>"Luna" 24" TV</g:title><g:price>1,099.00 USD</g:price>
  <g:sale_price>5.00 USD</g:sale_price><g:availability>preorder</g:availability>
  <g:sale_price_effective_date>2020-01-01T00:00Z/2020-02-01T00:00Z</g:sale_price_effective_date>
  <g:google_product_category>404</g:google_product_category></item>
</channel></rss>
"""
ATOM = (
    RSS.replace('<rss version="2.0"', '<feed xmlns="http://www.w3.org/2005/Atom"')
    .replace("<channel>", "")
    .replace("</channel></rss>", "</feed>")
    .replace("<item>", "<entry><id>tag:shop.example,2025:1</id>")
    .replace("</item>", "</entry>")
    .replace("description>", "summary>")
    .replace("<link>", '<link rel="self" href="feed"/><link href="')
    .replace("</link>", '"/>')
)
GOOGLE_TSV = (
    "id\ttitle\tlink\tdescription\tprice\tsale price\tsale_price_effective_date\tavailability\titem group id\t"
    "product_type\tgoogle_product_category\tgtin\tshipping(country:price)\tcost_of_goods_sold\n"
    "PK-S\tFjord parka\thttps://shop.example/parka?a=1&b=2\t<p>Warm & dry</p>\t180.00 USD\t150.00 USD\t"
    "2020-01-01T00:00-0800/2099-01-01T00:00-08:00\tout_of_stock\tPK\tClothes > Coats\t\t0123456789012\tUS:4 USD\t7.77\n"
    'TV\t"Luna" 24" TV\t\t\t1,099.00 USD\t5.00 USD\t2020-01-01/2020-02-01\tpreorder\t\t\t404\t\t\t\n'
)

START = 1_736_760_600  # 2025-01-13 09:30 UTC


def ga4(name, second, *items, visitor="17.29", **parameters):
    """As BigQuery writes it, with quoted integers. An item is its id, or its fields."""
    slots = dict.fromkeys(["string_value", "int_value", "float_value", "double_value"])
    unset = dict.fromkeys(["item_name", "item_list_name", "item_list_index"], "(not set)")
    return {
        "event_timestamp": str((START + second) * 10**6),
        "event_name": name,
        "event_params": [
            {"key": key, "value": slots | {"int_value" if isinstance(value, int) else "string_value": str(value)}}
            for key, value in ({"ga_session_id": 5} | parameters).items()
        ],
        "user_id": None,
        "user_pseudo_id": visitor,
        "items": [unset | (item if isinstance(item, dict) else {"item_id": item}) for item in items],
    }


def ubi(action, second, item, ordinal=None):
    attributes = {"object": {"object_id": item}, "position": {"ordinal": ordinal} if ordinal else {}}
    common = {"query_id": "q1", "client_id": "c", "timestamp": f"2025-01-13T09:30:{second:02}"}
    return common | {"action_name": action, "event_attributes": attributes}


def _metarank(event, second=0, fields=(), **more):
    fields = [{"name": name, "value": value} for name, value in dict(fields).items()]
    return {"event": event, "id": "e1", "timestamp": str((START + second) * 1000), "fields": fields, **more}


def _insights(kind, second, item, **more):
    common = {"index": "products", "userToken": "c", "queryID": "q1", "timestamp": (START + second) * 1000}
    return common | {"eventType": kind, "eventName": "Did", "objectIDs": [item], **more}


# In each log, a search for "parka" shows a and b, and b is clicked and bought.
GA4 = [
    ga4("page_view", 0),
    ga4("view_search_results", 1, search_term="parka"),
    ga4("view_item_list", 2, "a", "b", item_list_name="Search results"),
    ga4("select_item", 5, {"item_id": "b", "item_list_id": "search_results", "item_list_index": "2"}),
    ga4("purchase", 50, {"item_id": "b", "price": 1.299, "quantity": "2"}, transaction_id=77),
]
UBI = [
    {"query_id": "q1", "user_query": "parka", "client_id": "c", "timestamp": "2025-01-13T09:30:00Z"}
    | {"query_response_hit_ids": ["a", "b"]},
    ubi("impression", 1, "a", 1),
    ubi("click", 5, "b", {"index": 2}),
    ubi("page_exit", 6, None),
    ubi("purchase", 50, "b"),
]
METARANK = [
    _metarank("item", 9, {"price": 9.5}, item="a"),
    _metarank("item", 0, {"title": "Parka", "price": 12, "color": ["moss", "rust"]}, item="a"),
    _metarank("user", 0, {"age": 33}, user="u"),
    _metarank("ranking", 0, {"query": "parka"}, user="u", session="s", items=[{"id": "a"}, {"id": "b"}]),
    _metarank("interaction", 5, type="click", item="b", ranking="e1", user="u", session="s"),
    _metarank("interaction", 50, {"count": 2}, type="purchase", item="b", ranking="e1", user="u", session="s"),
]
INSIGHTS = [
    {"events": [_insights("click", 5, "b", positions=[2]), _insights("view", 6, "b", eventName="Hits Viewed")]},
    _insights("conversion", 50, "b", eventSubtype="purchase", objectData=[{"price": "9.5", "quantity": 2}]),
]
