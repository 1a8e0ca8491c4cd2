"""NAM in a shop: what it learns, when it is served, and what it may never do."""

from itertools import permutations

import numpy as np
import pytest
from build.comparing import served
from logs import BRANDS, CATALOG, fickle, searches
from shops import Log, matches

from floorwalker import InputError
from floorwalker.build import pipeline
from floorwalker.build.replay import debiased
from floorwalker.store.folder import Folder
from floorwalker.store.snapshots import Snapshots


@pytest.fixture(scope="module")
def shop(make_shop):
    return make_shop(CATALOG, searches(fickle))


def prices(found):
    return [hit.fields["price"] for hit in found.hits]


def test_a_habit_carries_over_to_another_kind_at_once(shop):
    for user, model, price in ("saver", 0, 10), ("spender", 2, 70):
        shop.record([{"user": user, "event": "purchase", "item": f"rug-Acme-{model}"}])
        found = shop.search("lamp", user=user, limit=3)
        assert (found.ranker, prices(found)) == ("nam", [price] * 3)
        assert {hit.fields["brand"] for hit in found.hits} == {"Bolt", "Crow", "Dune"}


def test_the_build_says_which_ranker_won_and_why(shop):
    report = shop.build()
    assert report.ranker == "nam"
    assert report.validation["nam"] > report.validation["text"]
    assert report.reason.startswith("NAM beat the untrained ranking on the latest 72 searches")


def test_a_ranker_that_is_worse_is_not_served(make_shop, monkeypatch):
    train = pipeline.train_ranker

    def backwards(*arguments):
        ranker = train(*arguments)
        score = ranker.score

        def reversed_score(*inputs):
            scores = score(*inputs)
            scores.rank = -scores.rank
            return scores

        ranker.score = reversed_score
        return ranker

    monkeypatch.setattr(pipeline, "train_ranker", backwards)
    shop = make_shop(CATALOG)
    shop.import_events(searches(fickle))
    assert "did not beat" in shop.build().reason
    assert shop.search("lamp", user="u0").ranker == "text"


def test_no_liking_lifts_a_product_over_an_exact_match(shop):
    shop.record([{"user": "fan", "event": "purchase", "item": "lamp-Bolt-0", "event_id": f"e{n}"} for n in range(30)])
    found = shop.search("acme lamp model2", user="fan")
    assert found.hits[0].id == "lamp-Acme-2"
    assert matches(found) == ["lamp-Acme-2"]


def test_rerank_orders_another_engines_candidates(shop):
    given = ["lamp-Crow-2", "gone", "lamp-Bolt-0", "lamp-Crow-2"]
    for user, model, order in ("a", 0, ["lamp-Bolt-0", "lamp-Crow-2"]), ("b", 2, ["lamp-Crow-2", "lamp-Bolt-0"]):
        shop.record([{"user": user, "event": "purchase", "item": f"rug-Acme-{model}"}])
        assert matches(shop.rerank(given, query="lamp", user=user)) == [*order, "gone"]
    assert shop.rerank([], query="lamp").hits == []


def test_without_impressions_the_scores_are_not_called_probabilities(shop):
    why = shop.search("lmap", user="u0", explain=True).hits[0].explanation
    assert why.keys() == {"searched_for", "text_score", "features", "gate", "attention"}
    assert why["searched_for"] == "lamp"
    assert why["attention"].keys() == {event["item"] for event in searches(fickle) if event["user"] == "u0"} - {None}
    assert sum(why["attention"].values()) == pytest.approx(1, abs=0.01)


def test_with_impressions_and_clicks_alone_there_is_one_probability(make_shop):
    shop = make_shop(CATALOG, searches(fickle, impressions=True, event="click"))
    whys = []
    for one, other in permutations(BRANDS, 2):  # each such shopper wants two of the lamps equally
        user = f"{one}-{other}"
        shop.record([{"user": user, "event": "click", "item": item} for item in (f"rug-{one}-0", f"kettle-{other}-0")])
        whys.append([hit.explanation for hit in shop.search("lamp", user=user, limit=12, explain=True).hits])
    assert not any("p_buy" in why for page in whys for why in page)
    anywhere = served(shop).ranker.examination[0]  # the chances given are those at the top of the page
    chances = anywhere * np.array([[why["p_click"] for why in page] for page in whys])
    assert chances[:, :2].mean() == pytest.approx(1 / 2, abs=0.15)
    assert chances[:, 2:].mean() < 0.05


def test_the_same_log_gives_the_same_models(make_shop):
    shops = [make_shop(CATALOG, searches(fickle)) for _ in range(2)]
    one, other = (Snapshots(Folder(shop.path)).find(None).files for shop in shops)
    assert len(one) > 10
    assert {name for name in one if one[name] != other[name]} <= {"fields.json"}  # it has the build's name


def test_an_unknown_encoder_is_refused(make_shop):
    with pytest.raises(InputError, match="'bert' is not one of nam, qem"):
        make_shop(CATALOG, Log(), 'encoder = "bert"')


def test_a_choice_far_down_counts_for_more():
    gains, weights = debiased(np.array([[2.0, 0], [0, 1], [0, 0]]), np.array([1, 0.25]), np.zeros(3))
    assert (gains.tolist(), weights.tolist()) == ([[2, 0], [0, 4], [0, 0]], [1, 4, 0])
