import polars as pl
import pytest

from floorwalker.simulation import SimulatedLog, SimulatedShop


@pytest.fixture(scope="package")
def simulated() -> SimulatedShop:
    return SimulatedShop()


@pytest.fixture(scope="package")
def log(simulated) -> SimulatedLog:
    return simulated.log()


@pytest.fixture(scope="package")
def products(simulated) -> pl.DataFrame:
    """The first variant of each product, with the product's id as `item`."""
    rows = simulated.catalog.with_columns(item=pl.coalesce("group_id", "id"))
    return rows.unique("item", keep="first", maintain_order=True).join(simulated.product_types, on="item")
