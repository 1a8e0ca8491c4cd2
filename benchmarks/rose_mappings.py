"""The paper's table on Best Buy's queries: both hashings, an exact map, an edit-distance scan, and FAISS.

python benchmarks/rose_mappings.py DATA

The queries of the log's first quarter are cached, and each distinct query of the rest is mapped to one of them,
or to none. A mapping is right if both queries have the same most clicked product in the whole log. A method that
gives a similarity misses below a threshold: the one with the best F1 on the other half of the queries.
"""

import argparse
import time
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path

import faiss
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from rapidfuzz import process
from rapidfuzz.distance import OSA
from reporting import print_table, with_interval
from rose_workloads import clicked_queries, latency
from tokenizers import Tokenizer

from floorwalker import RobustCache
from floorwalker.rose import Match, ProductTypes

CACHED_SHARE = 0.25
BANDS = {"frequent": (5, np.inf), "middling": (2, 4), "rare": (1, 1)}  # by clicks in the whole log
MODEL = "Xenova/all-MiniLM-L6-v2"

Mapper = Callable[[str], tuple[str | None, float]]  # to a cached query and a similarity
Rows = list[tuple[str, int, str]]


def first(matches: list[Match]) -> tuple[str | None, float]:
    return (matches[0].query, matches[0].similarity) if matches else (None, 0.0)


def verified(cached: Rows) -> Mapper:
    queries, clicks, _ = zip(*cached, strict=True)
    cache = RobustCache.build(queries, frequencies=clicks)
    return lambda query: (getattr(cache.lookup(query), "query", None), 1.0)


def lexical(cached: Rows) -> Mapper:
    queries, clicks, _ = zip(*cached, strict=True)
    cache = RobustCache.build(queries, frequencies=clicks)
    return lambda query: first(cache.neighbours(query, 1))


def weighted(cached: Rows) -> Mapper:
    """These games have no product types. The words that tell which game is clicked take the weight instead."""
    queries, clicks, products = zip(*cached, strict=True)
    learned = ProductTypes.fit(queries, products)
    strengths = dict(zip(learned.words, learned.strengths, strict=True))
    cache = RobustCache.build(queries, frequencies=clicks, product_types=strengths)
    return lambda query: first(cache.neighbours(query, 1))


def exact(cached: Rows) -> Mapper:
    known = {query: query for query, _, _ in cached}
    return lambda query: (known.get(query), 1.0)


def scan(cached: Rows) -> Mapper:
    queries = [query for query, _, _ in cached]
    return lambda query: process.extractOne(query, queries, scorer=OSA.normalized_similarity)[:2]


class Embeddings:
    """The mean of MiniLM's token vectors, searched exactly."""

    def __init__(self) -> None:
        tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
        tokenizer.padding = None  # the file pads every query to 128 tokens, which would slow the model down
        self.tokenizer = tokenizer.compile()
        self.model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))

    def embed(self, texts: list[str]) -> np.ndarray:
        encoded = [self.tokenizer.encode(text).ids for text in texts]
        ids = np.array(list(zip_longest(*encoded, fillvalue=0)), np.int64).T.copy()
        mask = (ids > 0).astype(np.int64)
        tokens = self.model.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        sums = np.einsum("qtd,qt->qd", tokens, mask.astype(np.float32))
        return sums / np.linalg.norm(sums, axis=1, keepdims=True)

    def __call__(self, cached: Rows) -> Mapper:
        queries = [query for query, _, _ in cached]
        vectors = np.vstack([self.embed(queries[at : at + 64]) for at in range(0, len(queries), 64)])
        index = faiss.IndexFlatIP(vectors.shape[1])
        index.add(vectors)

        def nearest(query: str) -> tuple[str, float]:
            similarities, numbers = index.search(self.embed([query]), 1)
            return queries[numbers.item()], similarities.item()

        return nearest


def scores(mapped: np.ndarray, right: np.ndarray) -> tuple[float, float, float]:
    """Precision, recall and F1, from whether each query was mapped and whether its nearest is right."""
    n_right = (mapped & right).sum()
    return (
        n_right / mapped.sum() if mapped.any() else np.nan,
        n_right / len(right),
        2 * n_right / (mapped.sum() + len(right)),
    )


def above_threshold(similarities: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Which queries are mapped. Each half takes the threshold that is best on the other."""
    mapped, half = np.zeros(len(right), bool), np.random.default_rng(0).random(len(right)) < 0.5
    for own in half, ~half:
        others = similarities[~own], right[~own]
        f1s = {least: scores(others[0] >= least, others[1])[2] for least in np.arange(1, 100) / 100}
        mapped[own] = similarities[own] >= max(f1s, key=f1s.__getitem__)
    return mapped


def measure(build: Callable[[Rows], Mapper], cached: Rows, asked: Rows, products: dict[str, str]) -> dict[str, object]:
    build(cached[:10])("warm up")
    start = time.perf_counter()
    mapper = build(cached)
    built, queries = time.perf_counter() - start, [query for query, _, _ in asked]
    timing, answers = latency(mapper, queries), list(map(mapper, queries))
    right = np.array([products.get(got) == products[query] for query, (got, _) in zip(queries, answers, strict=True)])
    mapped = above_threshold(np.array([similarity if got else 0.0 for got, similarity in answers]), right)
    clicks, row = np.array([count for _, count, _ in asked]), {}
    for name, (fewest, most) in BANDS.items():
        band = (fewest <= clicks) & (clicks <= most)
        figures = (f"{score:.2f}".replace("nan", "-") for score in scores(mapped[band], right[band]))
        row[f"{name} ({band.sum():,})"] = " / ".join(figures)
    overall = {"F1, all": f"{scores(mapped, right)[2]:.3f}", "recall, all": with_interval((mapped & right) * 1.0)}
    return row | overall | {"build ms": f"{1e3 * built:,.1f}", "median µs": timing["median µs"]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    everything, cached = clicked_queries(args.data), clicked_queries(args.data, CACHED_SHARE)
    products, early_clicks = {query: item for query, _, item in everything}, {query: n for query, n, _ in cached}
    asked = [row for row in everything if row[1] > early_clicks.get(row[0], 0)]
    methods = {
        "ROSE-LP, `neighbours`": lexical,
        "ROSE-PT, `neighbours`": weighted,
        "ROSE-LP, `lookup` (verified)": verified,
        "Exact map": exact,
        "Edit-distance scan": scan,
        "FAISS on MiniLM": Embeddings(),
    }
    title = f"{len(cached):,} cached: precision / recall / F1"
    print_table([{title: name} | measure(build, cached, asked, products) for name, build in methods.items()])
