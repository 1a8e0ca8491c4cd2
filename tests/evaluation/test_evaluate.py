import json
import re
from pathlib import Path

import numpy as np
import pytest
from logs import CATALOG, at_random, fickle, searches
from msgspec.json import encode
from typer.testing import CliRunner

from floorwalker import Shop, ShopError
from floorwalker.cli.commands import app
from floorwalker.data.evaluation import ALL


def imported(path, events):
    shop = Shop(path)
    shop.import_data(CATALOG, events)
    return shop


def overall(found):
    return {quality.ranker: quality for quality in found.quality if quality.segment == ALL}


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    shop = imported(tmp_path_factory.mktemp("x") / "<b>shop", searches(fickle, impressions=True))
    return shop.evaluate(encoders=["qem"], report=shop.path / "report.html")


def test_the_planted_gain_is_found_where_it_was_planted(found):
    assert (found.searches, found.has_impressions, found.conversion) == (360, True, "purchase")
    assert list(overall(found)) == ["text", "untrained", "nam", "qem"]
    nam = overall(found)["nam"]
    assert 0 < nam.lift.low < nam.lift.value < nam.lift.high
    # A ranker that knows the habit narrows the twelve products down to 8, 3 or 2, as it learns about a shopper.
    users = [event["user"] for event in searches(fickle) if event["event"] == "search"]
    ranks = [np.arange((8, 3, 2)[users[:n].count(users[n])]) + 1 for n in range(2040, 2400)]
    assert nam.ndcg.value == pytest.approx(np.mean([np.mean(1 / np.log2(1 + r)) for r in ranks]), abs=0.04)
    assert nam.mrr.value == pytest.approx(np.mean([np.mean(1 / r) for r in ranks]), abs=0.05)
    assert nam.err.value == pytest.approx(0.75 * nam.mrr.value, abs=0.01)
    assert nam.gauc.value == pytest.approx(np.mean([np.mean(12 - r) / 11 for r in ranks]), abs=0.05)
    by_segment = {quality.segment: quality for quality in found.quality if quality.ranker == "nam"}
    assert by_segment["new shoppers"].searches + by_segment["returning shoppers"].searches == 360
    assert by_segment["frequent queries"].searches == 360


def test_calibration_covers_every_conversion(found):
    levels = [row for row in found.calibration if row.ranker == "nam"]
    assert sum(row.conversions for row in levels) == 360
    assert levels[-1].pcoc.value == pytest.approx(1, abs=0.3)  # on so short a log, seeds give 0.80 to 1.03


def test_the_report_is_one_page_with_its_plots(found):
    page = Path(found.report).read_text()
    assert page.count("<svg") == 5
    assert "&lt;b&gt;shop" in page
    assert overall(found)["nam"].ndcg.text() in page
    assert not re.search(r'(src|href)="(?!#|data:)', page)


@pytest.mark.slow
def test_noise_shows_no_gain_and_the_command_prints_it(tmp_path):
    shop = imported(tmp_path, searches(at_random, users=200, event="click"))
    answer = json.loads(CliRunner().invoke(app, ["evaluate", str(shop.path), "--json"]).stdout)
    nam = next(row for row in answer["quality"] if row["ranker"] == "nam")
    assert abs(nam["lift"]["value"]) < nam["lift"]["high"] - nam["lift"]["low"]  # four standard errors
    assert nam["auc"]["value"] == pytest.approx(0.5, abs=0.05)
    assert (answer["calibration"], answer["conversion"], answer["has_impressions"]) == ([], "click", False)
    assert answer["familiarity"][-1]["met"]["value"] == pytest.approx(1 / 12, abs=0.04)
    assert answer["report"] == str(tmp_path / "evaluation.html")

    shown = CliRunner().invoke(app, ["evaluate", str(shop.path)]).stdout
    assert f"{answer['quality'][0]['ndcg']['value']:.3f}" in shown
    assert all(title in shown for title in ("GAUC", "returning shoppers", "HitRate@30", "Met before"))


@pytest.mark.slow
def test_a_long_log_is_read_in_parts_and_gives_the_same_figures(found, monkeypatch):
    monkeypatch.setattr("floorwalker.build.splitting.PART_EVENTS", 12_000)
    shop, stages = Shop(Path(found.report).parent), set()
    parted = shop.evaluate(progress=lambda stage, *_: stages.add(stage))
    assert "Sorting events by shopper" in stages
    assert encode([parted.cut, parted.hit_rates, parted.familiarity]) == encode(
        [found.cut, found.hit_rates, found.familiarity]
    )
    assert [(q.segment, q.searches) for q in parted.quality if q.ranker == "nam"] == [
        (q.segment, q.searches) for q in found.quality if q.ranker == "nam"
    ]
    assert overall(parted)["text"].ndcg.value == pytest.approx(overall(found)["text"].ndcg.value, abs=0.01)
    assert overall(parted)["nam"].ndcg.value == pytest.approx(overall(found)["nam"].ndcg.value, abs=0.04)
    assert not (shop.path / "evaluating").exists()


def test_too_short_a_log_is_said_to_be(tmp_path):
    with pytest.raises(ShopError, match="too few searches to evaluate on: 100 have"):
        imported(tmp_path, searches(fickle, 100)).evaluate()
