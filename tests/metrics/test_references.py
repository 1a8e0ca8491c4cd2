"""The metrics against scikit-learn, and against TREC's own scripts as ir-measures wraps them."""

import shutil

import ir_measures
import numpy as np
import pytest
from sklearn.metrics import dcg_score, ndcg_score, roc_auc_score

from floorwalker.metrics import auc, dcg, err, gauc, mrr, ndcg, stop_chance

TOP_GRADE = 4  # fixed in TREC's script for ERR
LISTS, JUDGED, SHOWN = 60, 15, 10
RNG = np.random.default_rng(0)
# Each list's grades, in ranked order. Some lists have nothing relevant, and some only beyond what is shown.
GRADES = RNG.integers(1, TOP_GRADE + 1, (LISTS, JUDGED)) * (RNG.random((LISTS, JUDGED)) < RNG.random((LISTS, 1)) / 2)
LABELS, GROUPS = RNG.random(500) < 0.2, RNG.integers(60, size=500)
SCORES = np.round(RNG.normal(LABELS), 1)  # with ties

at_each_cutoff = pytest.mark.parametrize("k", [1, 5, SHOWN])


def by_trec(measure):
    """The measure for each list, cut to `SHOWN` places."""
    judgments = {str(n): {str(place): int(grade) for place, grade in enumerate(row)} for n, row in enumerate(GRADES)}
    run = {name: {str(place): float(-place) for place in range(SHOWN)} for name in judgments}
    values = {found.query_id: found.value for found in ir_measures.iter_calc([measure], judgments, run)}
    return np.array([values[name] for name in judgments])


@at_each_cutoff
def test_dcg_and_ndcg_are_scikit_learns(k):
    scores = [-np.arange(JUDGED)]
    assert dcg(GRADES, k) == pytest.approx([dcg_score([row], scores, k=k) for row in GRADES])
    assert ndcg(GRADES, k) == pytest.approx([ndcg_score([row], scores, k=k) for row in GRADES])


@at_each_cutoff
def test_ndcg_with_missed_items_is_trec_evals(k):
    assert ndcg(GRADES[:, :SHOWN], k, judged=GRADES) == pytest.approx(by_trec(ir_measures.nDCG @ k))


@at_each_cutoff
def test_mrr_is_the_mean_of_ir_measures_reciprocal_ranks(k):
    assert mrr(GRADES, k) == pytest.approx(by_trec(ir_measures.RR @ k).mean())


@at_each_cutoff
@pytest.mark.skipif(not shutil.which("perl"), reason="TREC's script for ERR is in Perl")
def test_err_is_gdevals(k):
    assert err(stop_chance(GRADES, TOP_GRADE), k) == pytest.approx(by_trec(ir_measures.ERR @ k), abs=1e-5)


def test_auc_is_scikit_learns():
    assert auc(LABELS, SCORES) == pytest.approx(roc_auc_score(LABELS, SCORES))


def test_gauc_is_the_weighted_mean_of_scikit_learns_aucs():
    groups = [group == GROUPS for group in np.unique(GROUPS)]
    mixed = [rows for rows in groups if 0 < LABELS[rows].mean() < 1]
    aucs = [roc_auc_score(LABELS[rows], SCORES[rows]) for rows in mixed]
    assert len(mixed) < len(groups)
    assert gauc(LABELS, SCORES, GROUPS) == pytest.approx(np.average(aucs, weights=np.sum(mixed, axis=1)))
