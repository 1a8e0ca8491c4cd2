"""The plain engine whose pages fill the log: word match plus popularity plus noise, the same for everyone."""

import numpy as np
import polars as pl

from floorwalker.simulation import clock
from floorwalker.simulation.catalog import words
from floorwalker.simulation.products import Products

PAGE_SIZES = (10, 16)
POOL_SIZE = 48  # a query's best products, among which the noise decides
POSTINGS_PER_WORD = 4000  # only the most popular products with a word, so a huge catalog is no slower
POINTS_PER_WORD = 3.5
POINTS_PER_APPEAL = 0.8
POPULARITY_ERROR = 0.5  # the engine knows a product's appeal only roughly
PAGE_NOISE = 0.6
MENDED_TYPO_SHARE = 0.6
SEARCHES_PER_BATCH = 50_000


def _stems(text: pl.Expr) -> pl.Expr:
    """Distinct words, less the endings that tell plural from singular."""
    stems = text.str.to_lowercase().str.replace_all(r"\B[es]+\b", "").str.extract_all(r"[\w-]+")
    return stems.list.unique(maintain_order=True)


class LoggingRanker:
    def __init__(self, products: Products, catalog: pl.DataFrame, rng: np.random.Generator) -> None:
        self._products = products
        self._popularity = POINTS_PER_APPEAL * rng.normal(products.appeal, POPULARITY_ERROR)
        self._bestsellers = np.argsort(-self._popularity)[:POOL_SIZE]
        product_type = pl.col("category").str.extract(r"[^>]+$", 0)
        colors = pl.col("color").unique(maintain_order=True).str.join(" ")
        postings = (
            catalog.with_columns(product=products.variants.product)
            .group_by("product", maintain_order=True)
            .agg(pl.first("title", "category", "material"), colors)
            .select("product", word=_stems(words("title", product_type, "material", "color")))
            .sort(pl.Series(self._popularity), descending=True)
            .explode("word")
            .group_by("word")
            .agg(pl.col("product").head(POSTINGS_PER_WORD))
        )
        self._postings = {
            word: rows.to_numpy() for word, rows in zip(postings["word"], postings["product"], strict=True)
        }

    def show(self, searches: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
        """One row per impression: `search` (a row of `searches`), `product` and `position`."""
        mended = pl.Series(rng.random(len(searches)) < MENDED_TYPO_SHARE)
        queries = searches["intended_query"].zip_with(mended, searches["query"])
        distinct = queries.unique(maintain_order=True)
        pools = [self._pool(stems) for stems in pl.select(_stems(pl.lit(distinct))).to_series().to_list()]
        pool_products, pool_scores = (np.stack(column) for column in zip(*pools, strict=True))
        pool_of = queries.cast(pl.Enum(distinct)).to_physical().to_numpy()
        day = clock.to_days(searches["time"])

        pages = []
        for start in range(0, len(searches), SEARCHES_PER_BATCH):
            batch = slice(start, start + SEARCHES_PER_BATCH)
            page = self._pages(pool_products[pool_of[batch]], pool_scores[pool_of[batch]], day[batch], rng)
            pages.append(page.with_columns(pl.col("search") + start))
        return pl.concat(pages)

    def _pool(self, stems: list[str]) -> tuple[np.ndarray, np.ndarray]:
        """The best products and their scores. Bestsellers fill the page when too little matches."""
        postings = [self._postings[stem] for stem in stems if stem in self._postings]
        candidates, counts = np.unique(np.concatenate([self._bestsellers, *postings]), return_counts=True)
        counts[np.searchsorted(candidates, self._bestsellers)] -= 1
        scores = POINTS_PER_WORD * counts + self._popularity[candidates]
        best = np.sort(np.argpartition(scores, -POOL_SIZE)[-POOL_SIZE:])
        return candidates[best], scores[best]

    def _pages(self, pools: np.ndarray, scores: np.ndarray, day: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
        """`pools` and `scores` are (searches, POOL_SIZE)."""
        scores = np.where(self._products.on_sale(pools, day[:, None]), rng.normal(scores, PAGE_NOISE), -np.inf)
        order = np.argsort(-scores, axis=1)
        page_size = rng.integers(*PAGE_SIZES, size=len(pools), endpoint=True)
        search, rank = np.nonzero(np.arange(POOL_SIZE) < page_size[:, None])
        return pl.DataFrame({"search": search, "product": pools[search, order[search, rank]], "position": rank + 1})
