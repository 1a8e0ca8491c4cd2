import pytest
from analytics.scenes import Scene


@pytest.fixture
def scene(tmp_path):
    return Scene(tmp_path / "shop")
