"""Queries and typos for the ROSE benchmarks. All typos and padding phrases made here are simulated."""

import json
import random
import re
import string
import time
import zlib
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from floorwalker import RobustCache
from floorwalker.text import normalise

Rewrite = Callable[[str], str | None]

KEYBOARD = ["qwertyuiop", "asdfghjkl", "zxcvbnm"]
KEY_AT = {(x + y / 2, y): key for y, row in enumerate(KEYBOARD) for x, key in enumerate(row)}
NEIGHBOURS = {
    key: [other for (u, v), other in KEY_AT.items() if 0 < abs(u - x) <= 1 and abs(v - y) <= 1]
    for (x, y), key in KEY_AT.items()
}
RESPELLINGS = "c:k c:s ck:k ph:f s:z x:cks tion:shun ee:ea le:el ou:ow ie:ei ight:ite qu:kw g:j m:n t:d er:a"


def slip(word: str, rng: random.Random) -> str:
    """One mistake in a word of lower-case letters, of the fingers or of spelling."""
    i = rng.randrange(1, len(word)) if len(word) > 1 and rng.random() < 0.93 else 0
    before, letter, after = word[:i], word[i], word[i + 1 :]
    pairs = [pair.split(":")[::way] for pair in RESPELLINGS.split() for way in (1, -1)]
    old, new = rng.choice([pair for pair in pairs if pair[0] in word] or [("", "")])
    vowel = rng.choice([j for j, other in enumerate(word) if other in "aeiouy"] or [i])
    shares = {
        "omitted": (22, before + after),
        "undoubled": (12, re.sub(r"(.)\1", r"\1", word, count=1)),
        "doubled": (6, before + letter * 2 + after),
        "swapped": (10, before + after[:1] + letter + after[1:]),
        "next key": (10, before + rng.choice(NEIGHBOURS[letter]) + after),
        "extra key": (5, before + letter + rng.choice(NEIGHBOURS[letter]) + after),
        "other vowel": (16, word[:vowel] + rng.choice("aeiou") + word[vowel + 1 :]),
        "extra vowel": (5, before + letter + rng.choice("aeiou") + after),
        "by ear": (9, word.replace(old, new, 1)),
        "any letter": (4, before + rng.choice(string.ascii_lowercase) + after),
        "any extra": (3, before + rng.choice(string.ascii_lowercase) + letter + after),
    }
    weights, typos = zip(*shares.values(), strict=True)
    return rng.choices(typos, weights)[0] or word


def misspell(query: str, rng: random.Random) -> str:
    """The query with one to three mistakes, mostly in its long words, and at times in its spacing."""
    parts = re.split(r"([a-z]{3,})", query)
    words = range(1, len(parts), 2)
    at = 0
    for _ in range(rng.choices([1, 2, 3], [74, 22, 4])[0] if words else 0):
        if not at or rng.random() < 0.4:
            at = rng.choices(words, [len(parts[i]) ** 2 for i in words])[0]
        word, chance = parts[at].replace(" ", ""), rng.random()
        if chance < 0.07 and parts[at + 1] == " ":
            parts[at + 1] = ""
        elif chance > 0.95 and len(word) > 5:
            cut = rng.randrange(2, len(word) - 1)
            parts[at] = f"{word[:cut]} {word[cut:]}"
        else:
            parts[at] = slip(word, rng)
    return "".join(parts)


def simulated_typos(queries: list[str], count: int, seed: int = 0) -> list[tuple[str, str]]:
    """Pairs of a typo that is not among the queries, and the query meant."""
    rng, known = random.Random(seed), set(queries)
    pairs = ((misspell(query, rng), query) for query in iter(lambda: rng.choice(queries), None))
    return list(islice((pair for pair in pairs if pair[0] not in known), count))


def cached_queries(data: Path) -> list[str]:
    return (data / "typos/cache.txt").read_text().splitlines()


def real_probes(data: Path) -> tuple[list[tuple[str, str]], list[str]]:
    """Shoppers' misspellings with their corrections, and correct queries that are not cached."""
    probes = [json.loads(line) for line in (data / "typos/probes.jsonl").read_text().splitlines()]
    misspelt = [(probe["query"], probe["right"]) for probe in probes if probe["right"]]
    return misspelt, [probe["query"] for probe in probes if not probe["right"]]


def padding(data: Path, seed: int = 0) -> Iterator[str]:
    """Endless shopping-like phrases: the start of one real query or title, joined to the end of another.

    Half of the sources are from the shop whose queries are cached, so the padding crowds the same buckets.
    """
    general = (data / "extras/shopping-queries.txt").read_text().lower().splitlines()
    titles = pl.read_csv(data / "homedepot/catalog.csv")["title"].str.to_lowercase()[: len(general)]
    sources = [re.findall(r"[a-z0-9][a-z0-9./'-]*", text) for text in [*general, *titles]]
    starts = [" ".join(words[:n]) for words in sources if words for n in (1, 2, 3)]
    ends = [" ".join(words[-n:]) for words in sources if words for n in (1, 2)]
    rng = np.random.default_rng(seed)
    while True:
        picks = (rng.integers(len(halves), size=100_000).tolist() for halves in (starts, ends))
        yield from (f"{starts[i]} {ends[j]}" for i, j in zip(*picks, strict=True))


def padded(data: Path, size: int) -> Iterator[str]:
    """The real queries, then padding up to `size` distinct queries in all. No probe is among them."""
    queries, (misspelt, uncached) = cached_queries(data), real_probes(data)
    yield from queries
    # One bit per hash: a set of 60M strings would outweigh the cache. A few new phrases are lost with it.
    seen, n_bits = bytearray(size + 1), 8 * (size + 1)
    taken = {*queries, *uncached, *(typo for typo, _ in misspelt)}

    def is_new(phrase: str) -> bool:
        byte, bit = divmod(zlib.crc32(phrase.encode()) % n_bits, 8)
        before = seen[byte]
        seen[byte] |= 1 << bit
        return seen[byte] != before and phrase not in taken

    yield from islice(filter(is_new, padding(data)), max(size - len(queries), 0))


def rewriter(cache: RobustCache) -> Rewrite:
    return lambda query: getattr(cache.lookup(query), "query", None)


def call_times(call: Callable[[str], object], queries: list[str]) -> list[float]:
    """The seconds that each Python call takes."""
    seconds = []
    for query in queries:
        start = time.perf_counter()
        call(query)
        seconds.append(time.perf_counter() - start)
    return seconds


def latency(call: Callable[[str], object], queries: list[str]) -> dict[str, object]:
    return in_microseconds(call_times(call, queries))


def in_microseconds(seconds: list[float]) -> dict[str, object]:
    return {"median µs": f"{1e6 * np.median(seconds):.1f}", "p99 µs": f"{1e6 * np.quantile(seconds, 0.99):.1f}"}


def same_words(a: str, b: str) -> bool:
    """Equal but for order, spacing, punctuation and a plural s."""
    x, y = ([word.removesuffix("s") for word in re.findall(r"[a-z]+|\d+", query)] for query in (a, b))
    return sorted(x) == sorted(y) or "".join(x) == "".join(y)


def accuracy(rewrite: Rewrite, misspelt: list[tuple[str, str]], uncached: list[str]) -> dict[str, object]:
    """The shares of typos put right and of uncached queries changed, and how many got other digits."""
    answers = [(query, rewrite(query)) for query in uncached]
    strayed = [(query, got) for query, got in answers if got and not same_words(query, got)]
    return {
        "right": f"{sum(rewrite(typo) == right for typo, right in misspelt) / len(misspelt):.4f}",
        "strayed": f"{len(strayed) / len(uncached):.4f}",
        "renumbered": sum(len({str(sorted(re.findall(r"\d", q))) for q in pair}) > 1 for pair in strayed),
    }


def clicked_queries(data: Path, share: float = 1.0) -> list[tuple[str, int, str]]:
    """Best Buy's distinct queries, the most frequent first, each with its clicks and most clicked product.

    Only the earliest `share` of the clicks are counted.
    """
    events = pl.read_parquet(data / "bestbuy/events.parquet")
    searches = events.filter(event="search").select(
        "search_id", "time", pl.col("query").map_elements(normalise, return_dtype=pl.String)
    )
    clicks = searches.join(events.filter(event="click").select("search_id", "item"), on="search_id")
    clicks = clicks.sort("time", "search_id", "item").head(round(share * len(clicks)))
    by_item = clicks.group_by("query", "item").len().sort("len", "item", descending=True)
    by_query = by_item.group_by("query").agg(pl.col("len").sum(), pl.col("item").first())
    return by_query.filter(pl.col("query") != "").sort("len", "query", descending=[True, False]).rows()
