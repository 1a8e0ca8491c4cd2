import os
import shutil

import pytest
from shop.samples import CATALOG

from floorwalker import Shop


@pytest.fixture(scope="session")
def original(make_shop):
    return make_shop(CATALOG)


@pytest.fixture
def shop(original, tmp_path, monkeypatch):
    """A built shop that a test may change."""
    monkeypatch.setattr(os, "fsync", lambda _: None)  # most of a small build's time, and no test cuts the power
    return Shop(shutil.copytree(original.path, tmp_path / "shop"))
