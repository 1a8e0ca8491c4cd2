from types import SimpleNamespace

import numpy as np
import pytest
from litestar.testing import TestClient
from prometheus_client import REGISTRY

from floorwalker import Shop, ShopError
from floorwalker.server import create_app


@pytest.mark.parametrize(("error", "status"), [(ShopError("/srv/shop is damaged"), 503), (KeyError("/srv/shop"), 500)])
def test_a_failure_of_ours_tells_the_caller_no_details(shop, monkeypatch, error, status):
    def fail(*_, **__):
        raise error

    with TestClient(create_app(shop.path)) as client:
        monkeypatch.setattr(Shop, "show", fail)
        answer = client.post("/v1/search", json={}, headers={"Authorization": f"Bearer {shop.keys().search}"})
    assert answer.status_code == status
    assert "/srv" not in answer.json()["error"]


@pytest.mark.parametrize("fault", [RuntimeError("out of memory"), float("nan")])
def test_when_the_ranker_fails_the_text_ranking_is_served_and_the_failure_counted(shop, fault):
    def score(*inputs):
        if isinstance(fault, Exception):
            raise fault
        return SimpleNamespace(rank=np.full(len(inputs[3]), fault))

    app, before = create_app(shop.path), REGISTRY.get_sample_value("floorwalker_ranker_failures_total")
    with TestClient(app) as client:
        vars(app.state.shop._follower.view().snapshot)["ranker"] = SimpleNamespace(score=score)
        headers = {"Authorization": f"Bearer {shop.keys().search}"}
        found = client.post("/v1/search", json={"query": "mug"}, headers=headers).json()
    assert [hit["id"] for hit in found["hits"]] == ["mug-a", "mug-b", "mug-c"]
    assert (found["ranker"], found["fallback"]) == ("text", True)
    assert REGISTRY.get_sample_value("floorwalker_ranker_failures_total") == before + 1
