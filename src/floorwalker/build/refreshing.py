"""Give a snapshot today's catalog, with no training. Products keep their numbers, so what was learned still holds."""

import io
from dataclasses import replace

import numpy as np
import polars as pl

from floorwalker.build.arrivals import note_additions
from floorwalker.build.columns import numbered
from floorwalker.build.fields import ProductTexts, fingerprints
from floorwalker.build.indexing import build_index, reindex
from floorwalker.build.phrases import build_suggestions, catalog_phrases
from floorwalker.build.popularity import USUAL_REPEAT_RATE
from floorwalker.build.products import PRODUCT, build_products, public_variants
from floorwalker.data.arrays import Sparse
from floorwalker.data.catalog import PRODUCT_ID
from floorwalker.data.ids import UNKNOWN
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.search.index import TextIndex
from floorwalker.search.learned import PRODUCT_FEATURES, Learned, Popularity
from floorwalker.search.products import Products
from floorwalker.search.snapshot import Snapshot, Suggestions

MOST_MERGED = 0.4  # share of the catalog: a changed product is read twice, so beyond this a new index is quicker
_NO_QUERIES = pl.DataFrame(schema={"phrase": pl.String, "shoppers": pl.UInt32})


def refreshed(snapshot: Snapshot, catalog: pl.DataFrame, settings: Settings) -> Snapshot:
    """The parts that do not change are the same objects, so they need not be written again."""
    # A build refuses a public column that is missing. A refresh serves it empty, since the catalog is already stored.
    absent = set(map(column_name, settings.public)) - set(catalog.columns)
    catalog = catalog.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    variants = _numbered_as(snapshot.products, catalog, settings)
    products = replace(build_products(variants, snapshot.products), is_refreshed=True)
    n_added = len(products) - len(snapshot.products)

    is_edited = fingerprints(variants, settings)[: len(snapshot.products)] != snapshot.index.fingerprints
    is_changed = np.append(is_edited, np.ones(n_added, np.bool_))
    index, suggestions = snapshot.index, snapshot.suggestions
    changed = ProductTexts(variants.filter(is_changed[products.product_of]), settings)
    if is_changed.mean() > MOST_MERGED or settings.searchable != snapshot.settings.searchable:
        index = build_index(changed if is_changed.all() else ProductTexts(variants, settings))
    elif is_changed.any():
        former = ProductTexts(_variants_in(snapshot.products, is_edited.nonzero()[0], variants), settings)
        index = reindex(index, is_changed.nonzero()[0], changed, former)
    if is_changed.any():
        suggestions = _offering(suggestions, changed, index)

    snapshot = replace(snapshot, products=products, index=index, suggestions=suggestions, settings=settings)
    if not n_added:
        return snapshot
    snapshot = replace(snapshot, learned=_with_untried(snapshot.learned, n_added))
    return replace(snapshot, arrivals=note_additions(snapshot))


def _numbered_as(products: Products, catalog: pl.DataFrame, settings: Settings) -> pl.DataFrame:
    """`public_variants`, with new products after the known ones, and a hidden, untitled row for each that is gone."""
    known = pl.Series(list(products.ids), dtype=pl.String)
    numbers = numbered(pl.concat([known, catalog.select(PRODUCT_ID).to_series()]))[1][len(known) :]
    gone = (np.bincount(numbers, minlength=len(known)) == 0).nonzero()[0].astype(np.int32)
    rows = pl.DataFrame({"id": known[gone]}).with_columns(in_stock=False, hidden=True)
    return public_variants(pl.concat([catalog, rows], how="diagonal"), settings, pl.Series(np.append(numbers, gone)))


def _variants_in(products: Products, numbers: np.ndarray, like: pl.DataFrame) -> pl.DataFrame:
    """Some products' rows, read back from a snapshot."""
    if not len(numbers):
        return like.clear()
    rows = [variant for number in numbers.tolist() for variant in products.variants_of(number)]
    records = pl.read_ndjson(io.BytesIO(b"\n".join(map(products.records.raw, rows))), infer_schema_length=None)
    return records.with_columns(
        *(pl.lit(None, pl.String).alias(name) for name in like.columns if name not in records.columns)
    ).with_columns(pl.Series(PRODUCT, products.product_of[rows]), hidden=products.hidden[rows])


def _offering(old: Suggestions, texts: ProductTexts, index: TextIndex) -> Suggestions:
    """With the phrases of some more products. Those that no longer lead anywhere are dropped as they are served."""

    def is_new(phrase: str) -> bool:
        same = range(*old.endings.places_for([phrase, phrase + "\0"]))
        return all(old.phrases[old.phrase_of[ending]] != phrase for ending in same)

    phrases = catalog_phrases(texts)
    phrases = phrases.filter(pl.Series(map(is_new, phrases["phrase"]), dtype=pl.Boolean))
    if phrases.is_empty():
        return old
    new = build_suggestions(phrases, _NO_QUERIES, index, texts.settings)
    places = old.endings.places_for(new.endings)
    return Suggestions(
        old.phrases.inserted(np.full(len(new.phrases), len(old.phrases)), new.phrases),
        old.endings.inserted(places, new.endings),
        np.insert(old.phrase_of, places, new.phrase_of + len(old.phrases)),
        np.insert(old.weights, places, new.weights),
    )


def _with_untried(learned: Learned, n_added: int) -> Learned:
    """With room for more products, each like one that nobody has met. NAM has a row for those already."""
    popularity, more = learned.popularity, (0, n_added)
    features = np.pad(popularity.features, ((0, 0), more))
    features[PRODUCT_FEATURES.index("repeat_rate"), -n_added:] = USUAL_REPEAT_RATE

    def with_empty_rows(matrix: Sparse) -> Sparse:
        return replace(matrix, starts=np.pad(matrix.starts, more, "edge"))

    return replace(
        learned,
        popularity=Popularity(np.pad(popularity.users, more), features, np.pad(popularity.trending, more)),
        factor_rows=np.pad(learned.factor_rows, more, constant_values=UNKNOWN),
        similar=with_empty_rows(learned.similar),
        together=with_empty_rows(learned.together),
    )
