import pytest
from litestar.testing import TestClient

from floorwalker import Shop, ShopError
from floorwalker.server import create_app


@pytest.mark.parametrize(("error", "status"), [(ShopError("/srv/shop is damaged"), 503), (KeyError("/srv/shop"), 500)])
def test_a_failure_of_ours_tells_the_caller_no_details(shop, monkeypatch, error, status):
    def fail(*_):
        raise error

    with TestClient(create_app(shop.path)) as client:
        monkeypatch.setattr(Shop, "answer", fail)
        answer = client.post("/v1/search", json={}, headers={"Authorization": f"Bearer {shop.keys().search}"})
    assert answer.status_code == status
    assert "/srv" not in answer.json()["error"]
