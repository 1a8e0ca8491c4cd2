"""The speller on simulated typos, and product types on held-out titles.

python benchmarks/rose_words.py DATA [--words 1000000]
"""

import argparse
import random
import re
import time
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import Stemmer
from reporting import print_table
from rose_workloads import latency, slip

from floorwalker.rose import ProductTypes, Speller
from floorwalker.text import normalise

CATALOGS = {
    "Amazon Beauty": "beauty/catalog.csv",
    "Complete Journey": "groceries/catalog.csv",
    "Best Buy phones": "extras/phones-catalog.csv",
}
N_PROBES = 3000


def words_of(text: str) -> list[str]:
    return re.findall(r"\b[a-z]{3,}\b", normalise(text))


def score_speller(counts: Counter[str], size: int) -> dict[str, object]:
    """The vocabulary is padded to `size` with simulated words: the start of one and the end of another."""
    rng, real, counts = random.Random(0), list(counts), counts.copy()
    meant = rng.choices(real, list(counts.values()), k=N_PROBES)
    while len(counts) < size:
        counts.setdefault(rng.choice(real)[: rng.randint(3, 6)] + rng.choice(real)[-rng.randint(2, 6) :], 1)
    start = time.perf_counter()
    speller = Speller.build(counts, counts.values())
    row: dict[str, object] = {"words": f"{len(speller):,}", "build s": f"{time.perf_counter() - start:.2f}"}
    typos = meant
    for name in "one slip", "two slips":
        typos = [slip(word, rng) for word in typos]
        pairs = [(typo, word) for typo, word in zip(typos, meant, strict=True) if typo != word and len(typo) > 2]
        found = [([near for near, _ in speller.candidates(typo)], word) for typo, word in pairs]
        row[f"{name}: first"] = f"{np.mean([word in near[:1] for near, word in found]):.3f}"
        row[f"{name}: in 8"] = f"{np.mean([word in near for near, word in found]):.3f}"
    return row | latency(speller.candidates, typos)


def score_types(name: str, path: Path) -> dict[str, object]:
    """A phrase is a title's first seven words. A query is the first and last three of a held-out phrase."""
    stem = Stemmer.Stemmer("english").stemWords
    rows = pl.read_csv(path, infer_schema=False).select("title", "category").drop_nulls().rows()
    random.Random(1).shuffle(rows)
    phrases = [(stem(words_of(title)[:7]), category) for title, category in rows]
    held_out, known = phrases[: len(phrases) // 5], [(" ".join(w), c) for w, c in phrases[len(phrases) // 5 :]]
    start = time.perf_counter()
    model = ProductTypes.fit(*zip(*known, strict=True))
    seconds, seen = time.perf_counter() - start, dict(known)
    probes = [(query, c) for w, c in held_out if w and (query := " ".join(w[:1] + w[1:][-3:])) not in seen]
    guesses = [(model.predict(query), category) for query, category in probes]
    right = np.array([bool(guess and guess.type == category) for guess, category in guesses])
    confidence = np.array([guess.confidence if guess else 0 for guess, _ in guesses])
    return {
        "catalog": name,
        "phrases": f"{len(known):,}",
        "types": len(model.names),
        "right": f"{right.mean():.3f}",
        "mean confidence": f"{confidence.mean():.3f}",
        "right above 0.8": f"{right[confidence > 0.8].mean():.3f}",
        "fit s": f"{seconds:.2f}",
    } | latency(model.predict, [query for query, _ in probes])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--words", type=int, default=1_000_000)
    args = parser.parse_args()
    Speller.build(["warm"]), ProductTypes.fit(["warm"], ["up"])
    titles = pl.read_csv(args.data / "homedepot/catalog.csv")["title"]
    vocabulary = Counter(word for title in titles for word in words_of(title))
    print_table([score_speller(vocabulary, size) for size in (0, args.words)])
    print_table([score_types(name, args.data / path) for name, path in CATALOGS.items()])
