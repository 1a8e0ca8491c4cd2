"""How often a shop with no events mends simulated typos in real queries, and how often it changes real queries.

    python benchmarks/shop_spelling.py DATA [--fit]

Half of the queries are for `--fit`, which prints the weights of `search/spelling.py`. The other half are measured.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from reporting import print_table
from rose_workloads import cached_queries, clicked_queries, simulated_typos
from scipy import optimize
from shop_data import read_catalog, view_of

from floorwalker.search.mends import mends
from floorwalker.search.query import Query
from floorwalker.search.retrieve import retrieve
from floorwalker.search.spelling import WEIGHTS, Judge
from floorwalker.search.view import View
from floorwalker.text import normalise

TYPOS_PER_QUERY = 0.7
WORD = re.compile(r"[a-z]{3,}")


def shops(data: Path) -> Iterator[tuple[str, View, list[str]]]:
    """Each with real queries that are taken to be spelt right, as some catalog or several shoppers use each word."""
    catalogs = {task: read_catalog(data / task) for task in ("homedepot", "bestbuy", "beauty", "groceries")}
    general = list(map(normalise, (data / "extras/shopping-queries.txt").read_text().splitlines()))
    titles = normalise(" ".join(title for catalog in catalogs.values() for title in catalog["title"].drop_nulls()))
    attested = {*WORD.findall(titles), *(w for w, n in Counter(WORD.findall(" ".join(general))).items() if n > 1)}

    def sound(queries: Iterable[str]) -> list[str]:
        return [query for query in queries if attested.issuperset(WORD.findall(query))]

    yield "Home Depot", view_of(catalogs["homedepot"]), sound(cached_queries(data))
    yield "Best Buy", view_of(catalogs["bestbuy"]), sound(query for query, n, _ in clicked_queries(data) if n > 1)
    view = view_of(catalogs["beauty"])
    queries = (Query(view.snapshot.index, text) for text in sound(general))
    yield "Amazon Beauty", view, [q.text for q in queries if q.scored.words.max(initial=0) > 0.7 * q.n_words > 1]


def squashed(query: Query) -> str:
    return "".join(query.index.language.stem(word.text) for word in query.words)


def contest(view: View, typed: str, meant: str) -> tuple[np.ndarray, np.ndarray]:
    """The evidence for leaving the query and for each mend, and which of those are right."""
    index, key = view.snapshot.index, view.snapshot.index.language.key
    query = Query(index, typed)
    options = [] if query.is_in_catalog() else mends(query, view.snapshot.learned.rewrites)

    def is_meant(text: str) -> bool:
        return f" {key(text)} " in f" {key(meant)} "

    replaced = (" ".join(word.text for word in query.words[mend.start : mend.end]) for mend in options)
    right = [is_meant(mend.text) and not is_meant(old) for mend, old in zip(options, replaced, strict=True)]
    return np.array([[0] * len(WEIGHTS), *map(Judge(query).evidence, options)]), np.array([not any(right), *right])


def fit(contests: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """A conditional logit."""
    evidence, right = map(np.concatenate, zip(*contests, strict=True))
    owner = np.repeat(np.arange(len(contests)), [len(options) for options, _ in contests])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = np.exp((evidence @ weights).clip(-60, 60))
        of_all, of_right = np.bincount(owner, odds), np.bincount(owner, odds * right)
        return np.log(of_all / of_right).sum(), (odds / of_all[owner] - odds * right / of_right[owner]) @ evidence

    return optimize.minimize(loss, np.zeros(len(WEIGHTS)), jac=True).x


def measure(view: View, queries: list[str], typos: list[tuple[str, str]]) -> dict[str, str]:
    def understood(text: str, may_rewrite: bool = True) -> str:
        return squashed(retrieve(view, text, may_rewrite).query)

    mended = [understood(typo) in (understood(meant), understood(meant, False)) for typo, meant in typos]
    changed = [understood(query) != understood(query, False) for query in queries]
    return {"Typos mended": f"{np.mean(mended):.3f}", "Real queries changed": f"{np.mean(changed):.3f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true")
    args = parser.parse_args()
    rows, contests = [], []
    for name, view, queries in shops(args.data):
        queries = random.Random(0).sample(queries, len(queries))[args.fit :: 2]
        typos = simulated_typos(queries, max(1500, int(TYPOS_PER_QUERY * len(queries))))
        if args.fit:
            contests += [contest(view, *pair) for pair in [*typos, *zip(queries, queries, strict=True)]]
        else:
            rows.append({"Shop": name, "Queries": f"{len(queries):,}"} | measure(view, queries, typos))
    print_table(rows or [dict(zip(WEIGHTS, fit(contests).round(2), strict=True))])


if __name__ == "__main__":
    main()
