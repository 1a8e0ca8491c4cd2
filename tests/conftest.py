import pytest
from hypothesis import settings

import floorwalker

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def make_shop(tmp_path_factory):
    """Builds a shop from frames or lists of dictionaries, and the text of its settings."""

    def make(catalog, events=None, settings=""):
        shop = floorwalker.Shop(tmp_path_factory.mktemp("shop"))
        shop.import_data(catalog, events)
        (shop.path / "settings.toml").write_text(settings)
        shop.build()
        return shop

    return make
