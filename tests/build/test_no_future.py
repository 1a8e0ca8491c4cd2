"""A training row may know nothing of its own outcome, or of anything later."""

from dataclasses import asdict

import numpy as np
import polars as pl
import pytest
from logs import CATALOG, at_random, searches

from floorwalker.build.lessons import prepare_lessons
from floorwalker.build.pipeline import Builder, later_searches
from floorwalker.build.progress import silently
from floorwalker.data.activity import Activity
from floorwalker.data.catalog import clean_catalog
from floorwalker.data.events import clean_events
from floorwalker.data.settings import Settings
from floorwalker.metrics import auc
from floorwalker.readers import read_table
from floorwalker.search.features import FEATURES


def rows_from(events, folder):
    catalog = clean_catalog(read_table(CATALOG))
    builder = Builder(catalog, Activity.of(catalog, clean_events(read_table(events))), Settings())
    later = later_searches(builder.activity)
    earlier = builder.snapshot(builder.activity.before(later["time"][0]), "")
    return prepare_lessons(earlier, builder.activity, later, folder, silently).partitions


@pytest.mark.parametrize("impressions", [False, True])
def test_no_feature_predicts_labels_that_are_pure_noise(tmp_path, impressions):
    partitions = rows_from(searches(at_random, 6000, users=300, impressions=impressions), tmp_path)
    assert len(partitions) > 1  # so the counts were refreshed on the way
    bought = np.concatenate([rows.bought.ravel() for rows in partitions])
    columns = np.concatenate([np.dstack([rows.features, rows.candidate_users]) for rows in partitions])
    columns = dict(zip([*FEATURES, "IIF"], columns.reshape(len(bought), -1).T, strict=True))
    assert all(columns[name].std() > 0 for name in ("affinity", "similar", "chosen", "met", "users", "IIF"))
    assert {name: auc(bought, column) for name, column in columns.items()} == pytest.approx(
        dict.fromkeys(columns, 0.5),
        abs=0.03,  # four standard errors
    )


def test_a_log_of_regulars_still_has_rows_with_no_history(tmp_path):
    rows = rows_from(searches(at_random, users=20), tmp_path)[0]
    assert (rows.history[:, 0] == -1).mean() == (rows.shoppers == -1).mean() == pytest.approx(0.05)


def test_changing_the_future_changes_no_earlier_row(tmp_path):
    events = pl.DataFrame(searches(at_random), infer_schema_length=None)
    first_changed = 2400 - 720 + 100  # the hundredth search of the later part
    is_later = pl.col("search_id").cast(int) >= first_changed
    changed = events.with_columns(item=pl.when(is_later).then(pl.col("item").str.replace(r"\d", "1")).otherwise("item"))
    real, other = (rows_from(log, tmp_path / name)[0] for name, log in (("real", events), ("changed", changed)))
    for name, values in asdict(real.take(slice(101))).items():
        if name != "bought":
            width = min(values.shape[1], getattr(other, name).shape[1]) if values.ndim > 1 else None
            cut = np.s_[:101] if width is None else np.s_[:101, :width]
            np.testing.assert_allclose(values[cut], getattr(other, name)[cut], atol=1e-5, err_msg=name)
    assert not np.allclose(real.features[101:], other.features[101:], atol=1e-5)
