"""Build the inverted index, and bring one up to date by reading only the products that have changed."""

from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
from numba import njit
from scipy import sparse

from floorwalker.build.columns import strings_of
from floorwalker.build.fields import ProductTexts, fingerprints
from floorwalker.build.reading import Reading, read_texts
from floorwalker.data.arrays import Sparse
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN, IdMap, Strings
from floorwalker.data.settings import Settings
from floorwalker.rose import Speller
from floorwalker.search.index import TextIndex
from floorwalker.search.synonyms import spelt_in, stand_ins
from floorwalker.text import Language

DESCRIPTORS = 12
COMMONEST_DESCRIPTOR = 0.05  # share of the catalog


def build_index(texts: ProductTexts) -> TextIndex:
    settings, language, n_products = texts.settings, texts.language, texts.cells.height
    reading = read_texts(texts, {})
    terms, counts = IdMap.of(strings_of(reading.terms)), np.diff(reading.frequencies.indptr)
    synonyms = _synonyms(settings, language, terms, counts)
    reading.spellings.update(spelt_in(settings.synonyms, language))
    return TextIndex(
        settings.language,
        n_products,
        terms,
        _postings(reading.frequencies),
        *_spelling_tables(reading.spellings),
        synonyms,
        *_descriptors(reading, language, counts, n_products),
        fingerprints(texts.variants, settings),
        reading.mean_lengths,
    )


def reindex(index: TextIndex, changed: np.ndarray, texts: ProductTexts, former: ProductTexts) -> TextIndex:
    """With new `texts` for the `changed` products, which rise. Those that it has already had the `former` ones."""
    n_products, settings = max(index.n_products, int(changed[-1]) + 1), texts.settings
    reading = read_texts(texts, index.mean_lengths)
    terms, postings, renumbered = _merged(index, reading, changed, n_products)
    counts = np.diff(postings.starts)

    spellings = Counter(dict(zip(index.spellings, index.spelling_counts.tolist(), strict=True)))
    spellings.update(reading.spellings)
    spellings.subtract(read_texts(former, {}).spellings)
    spelt, spelling_counts, speller = _spelling_tables(spellings)

    def patched(rows: np.ndarray, new: np.ndarray) -> np.ndarray:
        rows = np.concatenate([rows, np.zeros((n_products - len(rows), *rows.shape[1:]), rows.dtype)])
        rows[changed] = new
        return rows

    numbers = np.append(terms.numbers(reading.terms), np.int32(UNKNOWN))
    descriptors, weights = _descriptors(reading, index.language, counts[numbers[:-1]], n_products)
    return replace(
        index,
        n_products=n_products,
        terms=terms,
        postings=postings,
        spellings=spelt,
        spelling_counts=spelling_counts,
        speller=speller,
        synonyms=_synonyms(settings, index.language, terms, counts),
        descriptors=patched(renumbered[index.descriptors], numbers[descriptors]),
        descriptor_weights=patched(index.descriptor_weights, weights),
        fingerprints=patched(index.fingerprints, fingerprints(texts.variants, settings)),
        mean_lengths=reading.mean_lengths,
    )


def _merged(index: TextIndex, new: Reading, changed: np.ndarray, n_products: int) -> tuple[IdMap, Sparse, np.ndarray]:
    """The terms and postings of both, and each old term's new number, with a last entry that keeps UNKNOWN so."""
    known = index.terms.numbers(new.terms)
    added = [term for term, number in zip(new.terms, known, strict=True) if number == UNKNOWN]
    places = index.terms.ids.places_for(added)
    is_old = np.insert(np.ones(len(index.terms), np.bool_), places, False)
    old_rows = is_old.nonzero()[0]
    new_rows = np.empty(len(known), np.int64)
    new_rows[known != UNKNOWN], new_rows[known == UNKNOWN] = old_rows[known[known != UNKNOWN]], (~is_old).nonzero()[0]

    def matrix(rows: np.ndarray, starts: np.ndarray, products: np.ndarray, weights: np.ndarray) -> sparse.csr_array:
        lengths = np.zeros(len(is_old) + 1, np.int32)
        lengths[rows + 1] = np.diff(starts)
        return sparse.csr_array((weights, products, lengths.cumsum(dtype=np.int32)), (len(is_old), n_products))

    stays = np.ones(n_products, np.bool_)
    stays[changed] = False
    old, fresh = index.postings, new.frequencies
    # A sum of sparse matrices is one merge of their sorted rows, and leaves the zeros out.
    both = matrix(old_rows, old.starts, old.columns, old.weights * stays[old.columns])
    both += matrix(new_rows, fresh.indptr, changed[fresh.indices].astype(np.int32), fresh.data.astype(np.float32))

    is_used = np.diff(both.indptr) > 0
    postings = Sparse(np.append(0, both.indptr[1:][is_used]), both.indices, both.data)
    renumbered = np.append(np.where(is_used, is_used.cumsum() - 1, UNKNOWN)[old_rows], UNKNOWN).astype(np.int32)
    if not added and is_used.all():
        return index.terms, postings, renumbered
    return IdMap.of(index.terms.ids.inserted(places, Strings.of(added), is_used)), postings, renumbered


def _postings(frequencies: sparse.csr_array) -> Sparse:
    starts, products, weights = frequencies.indptr, frequencies.indices, frequencies.data
    return Sparse(starts.astype(np.int64), products.astype(np.int32, copy=False), weights)


def _spelling_tables(spellings: Counter[str]) -> tuple[IdMap, np.ndarray, Speller]:
    words = sorted(+spellings)
    counts = np.array([spellings[word] for word in words], np.int32)
    return IdMap.of(words), counts, Speller.build(words, counts)


def _synonyms(settings: Settings, language: Language, terms: IdMap, counts: np.ndarray) -> dict[str, list[str]]:
    try:
        return stand_ins(settings.synonyms, language, lambda term: counts[terms.number(term)] if term in terms else 0)
    except InputError as error:
        raise InputError(f"settings.toml: {error}") from None


def _descriptors(
    reading: Reading, language: Language, counts: np.ndarray, n_products: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each product's weightiest words by TF-IDF, leaving out those that one product has, or very many.

    The terms are numbered as in the reading, and `counts` of them are over all `n_products` of the catalog.
    """
    stems = pl.Series(map(language.stem, reading.spellings), dtype=pl.String)
    words = np.flatnonzero(reading.terms.is_in(stems.implode()).to_numpy()).astype(np.int32)
    words = words[(counts[words] > 1) & (counts[words] <= max(100, COMMONEST_DESCRIPTOR * n_products))]
    matrix, rarities = reading.frequencies, np.log1p(n_products / counts[words])
    terms = np.full((matrix.shape[1], DESCRIPTORS), UNKNOWN, np.int32)
    vectors = np.zeros(terms.shape, np.float32)
    _keep_weightiest(words, rarities, matrix.indptr, matrix.indices, matrix.data, terms, vectors)
    return terms, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)


@njit(cache=True, nogil=True)
def _keep_weightiest(
    words: np.ndarray, rarities: np.ndarray, starts: np.ndarray, products: np.ndarray, frequencies: np.ndarray,
    terms: np.ndarray, weights: np.ndarray,
) -> None:  # fmt: skip
    """Insert the postings of some `words` into each product's row of `terms` and `weights`, the weightiest first."""
    for number, word in enumerate(words):
        for posting in range(starts[word], starts[word + 1]):
            product, term, weight = products[posting], word, np.float32(frequencies[posting] * rarities[number])
            is_placed = False
            for place in range(DESCRIPTORS):
                if is_placed := is_placed or weight > weights[product, place]:
                    terms[product, place], term = term, terms[product, place]
                    weights[product, place], weight = weight, weights[product, place]
                    if term == UNKNOWN:
                        break
