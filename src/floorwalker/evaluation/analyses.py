"""The NAM paper's three analyses: calibration, similarity measures, and products met before."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import sparse

from floorwalker.build.log import Log, Part, gathered
from floorwalker.data.evaluation import Calibration, Familiarity, HitRate
from floorwalker.data.ids import UNKNOWN
from floorwalker.evaluation.figures import ratio_figure
from floorwalker.evaluation.trial import Tested
from floorwalker.search.kernels import top

LEVELS = {"top 1%": 0.01, "1% to 5%": 0.05, "5% to 20%": 0.2, "bottom 80%": 1.0}
NEAREST = 30
MOST_TRIGGERS = 2000


def popularity_levels(past: Log, products: np.ndarray) -> dict[str, np.ndarray]:
    """For each level, which of `products` are in it, by how often each was shown in a search or acted on."""

    def exposure(part: Part) -> np.ndarray:
        rows = part.outcomes.filter("shown"), part.actions
        return np.bincount(np.concatenate([each["product"].to_numpy() for each in rows]), minlength=past.n_products)

    shares_above = np.argsort(np.argsort(-sum(past.map(exposure)), kind="stable")) / past.n_products
    levels = np.searchsorted(list(LEVELS.values()), shares_above, side="right")[products]
    return {name: (levels == level) & (products != UNKNOWN) for level, name in enumerate(LEVELS)}


def calibrations(tested: Tested, converted: np.ndarray, levels: dict[str, np.ndarray]) -> Iterator[Calibration]:
    shown, shoppers = tested.searches["shown"].to_numpy()[:, None], tested.searches["chooser"].to_numpy()
    for level, within in levels.items():
        actual = (converted * within * shown).sum(1)
        for name, chances in tested.chances.items():
            pcoc = ratio_figure((chances * within * shown).sum(1), actual, shoppers)
            yield Calibration(name, level, round(actual.sum()), pcoc)


def familiarity(tested: Tested, converted: np.ndarray, levels: dict[str, np.ndarray]) -> Iterator[Familiarity]:
    shoppers = tested.searches["chooser"].to_numpy()
    for level, within in levels.items():
        kinds = within & tested.met, within & ~tested.met
        yield Familiarity(level, *(ratio_figure((converted & kind).sum(1), kind.sum(1), shoppers) for kind in kinds))


def hit_rates(tested: Tested, past: Log) -> Iterator[HitRate]:
    """The trigger is the shopper's last product, and the target any other that they chose in the search."""
    pairs = gathered(past, lambda part: part.actions.select("shopper", "product").drop_nulls().unique()).to_numpy().T
    met = sparse.csr_array((np.ones(pairs.shape[1], np.float32), tuple(pairs)), (len(past.owners), past.n_products))
    by_product = met.T.tocsr()
    users = np.diff(by_product.indptr)

    @cache
    def nearest(trigger: int) -> list[list[int]]:
        row = by_product[[trigger]] @ met
        others, both = row.indices[row.indices != trigger], row.data[row.indices != trigger]
        jaccard, cosine = both / (users[trigger] + users[others] - both), both / np.sqrt(users[others])
        return [others[top(each, NEAREST)].tolist() for each in (both, jaccard, cosine)]

    cases = [
        (search["chooser"], search["last"], targets)
        for search in tested.searches.iter_rows(named=True)
        if search["last"] != UNKNOWN and (targets := _chosen(search) - {search["last"]})
    ][-MOST_TRIGGERS:]
    shoppers = np.array([shopper for shopper, _, _ in cases], int)
    for n, measure in enumerate(["co-occurrence", "Jaccard", "cosine"]):
        found = np.array([not targets.isdisjoint(nearest(trigger)[n]) for _, trigger, targets in cases], float)
        yield HitRate(measure, ratio_figure(found, np.ones(len(cases)), shoppers))


def _chosen(search: dict) -> set[int]:
    outcomes = zip(search["product"], search["clicked"], search["bought"], strict=True)
    return {product for product, clicked, bought in outcomes if clicked or bought}
