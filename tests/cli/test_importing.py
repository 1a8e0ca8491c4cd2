import json

from readers import exports
from readers.reading import written
from typer.testing import CliRunner

from floorwalker.cli.commands import app


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


def test_an_export_and_two_logs_are_imported_and_checked(tmp_path):
    shop, orders = tmp_path / "shop", "When;Item;Price\n01/02/2025;mug;1.299\n02/02/2025;PK-M;5\nTotal;;\n"
    said = run(
        *("import", shop, "--catalog", written(tmp_path, exports.SHOPIFY, "products")),
        *("--events", written(tmp_path, exports.GA4, "ga4"), "--events", written(tmp_path, orders, "orders")),
        *("--items", written(tmp_path, "item,id\na,mug\nb,parka\n", "items"), "--event", "purchase"),
        *("--column", "time=When", "--dates", "day-first", "--decimal", ","),
    )
    for words in (
        "(Shopify): 3 products in 4 rows",
        "cost_per_item",
        "7 added",
        "page_view (1)",
        "row 4: time 'Total'",
    ):
        assert words in said
    assert "6 of 6 (100%) events with an item match" in run("check", shop)
    health = json.loads(run("check", shop, "--json"))
    assert (health["clicks_joined"], health["last"]) == ({"count": 1, "of": 1}, "2025-02-02T00:00:00Z")
