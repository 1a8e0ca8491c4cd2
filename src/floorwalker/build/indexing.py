"""Build the inverted index, with its BM25F weights worked out in advance."""

from __future__ import annotations

import re
from array import array
from collections import Counter, defaultdict
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from floorwalker.build.products import PRODUCT, product_types
from floorwalker.build.progress import Progress, tracked
from floorwalker.data.arrays import Sparse
from floorwalker.data.errors import InputError
from floorwalker.data.ids import UNKNOWN, IdMap
from floorwalker.data.settings import Settings
from floorwalker.data.table import column_name
from floorwalker.rose import Speller
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD, TextIndex
from floorwalker.search.query import LONGEST_SYNONYM, SHORTEST_CODE
from floorwalker.text import LANGUAGES, Language, Role, Word, fold, language_named
from floorwalker.text.tokens import squash

K1 = 1.2  # BM25's usual saturation
TAIL_WEIGHT = 0.3  # of the words after a title's first preposition: "case for phone" is hardly about phones
DESCRIPTORS = 12
COMMONEST_DESCRIPTOR = 0.05  # share of the catalog
SPELT = frozenset({Role.WORD, Role.UNIT, Role.LINK, Role.PREPOSITION})  # what the speller knows
JOINT = "\x1f"  # between the texts of one product's variants


class Field(NamedTuple):
    weight: float
    b: float  # BM25's length normalisation
    has_phrases: bool = True  # word order is indexed
    has_heads: bool = False  # it names the product


FIELDS = {
    "title": Field(1.0, 0.75, has_heads=True),
    "type": Field(0.7, 0.3, has_heads=True),
    "brand": Field(0.7, 0.0),
    "category": Field(0.3, 0.0),
    "color": Field(0.6, 0.0),
    "material": Field(0.6, 0.0),
    "size": Field(0.4, 0.0),
    "tags": Field(0.4, 0.3),
    "description": Field(0.2, 0.75, has_phrases=False),
}
OWN_FIELD = Field(0.4, 0.3)


def saturate(frequency: np.ndarray) -> np.ndarray:
    return frequency * (K1 + 1) / (frequency + K1)


def length_factor(lengths: np.ndarray, b: float) -> np.ndarray:
    """What BM25F divides a field's term frequencies by."""
    return 1 - b + b * lengths / lengths[lengths > 0].mean()


def build_index(variants: pl.DataFrame, settings: Settings, progress: Progress) -> TextIndex:
    if settings.language not in LANGUAGES:
        raise InputError(f"settings.toml: the language must be one of {', '.join(sorted(LANGUAGES))}")
    language = language_named(settings.language)
    fields = dict.fromkeys(map(column_name, settings.searchable), OWN_FIELD) | FIELDS
    texts = _texts_by_product(variants.with_columns(type=product_types(variants["category"])), [*fields, "sku"])
    is_visible = ~variants.group_by(PRODUCT, maintain_order=True).agg(pl.col("hidden").all())["hidden"]

    reader = _Reader(language, is_visible.to_numpy(), progress)
    parts = [reader.read_field(texts[name], field) for name, field in fields.items()]
    parts.append(reader.read_codes(texts["sku"]))
    terms = sorted(reader.numbers)
    for part in parts:
        part.resize(texts.height, len(terms))
    frequencies = sum(parts[1:], parts[0]).T.tocsr()[[reader.numbers[term] for term in terms]]
    frequencies.data = saturate(frequencies.data)

    term_map = IdMap.of(terms)
    synonyms = _synonyms(settings, language, term_map, np.diff(frequencies.indptr))
    for phrase in (phrase for group in settings.synonyms for phrase in group):
        reader.spellings.update(word.text for word in language.words(phrase) if word.role is Role.WORD)
    spellings = sorted(+reader.spellings)
    counts = np.array([reader.spellings[spelling] for spelling in spellings], np.int32)
    is_plain = term_map.numbers(sorted({language.stem(spelling) for spelling in spellings}))
    return TextIndex(
        settings.language,
        texts.height,
        term_map,
        Sparse(
            frequencies.indptr.astype(np.int64),
            frequencies.indices.astype(np.int32),
            frequencies.data.astype(np.float32),
        ),
        IdMap.of(spellings),
        counts,
        Speller.build(spellings, counts),
        synonyms,
        *_descriptors(frequencies, is_plain[is_plain != UNKNOWN]),
    )


def _texts_by_product(variants: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    """A product has the words of all its variants."""
    cells = variants.select(
        PRODUCT,
        *(
            pl.col(name).cast(pl.List(pl.String)).list.join(", ")
            if variants[name].dtype == pl.List
            else pl.col(name).cast(pl.String)
            for name in names
        ),
    )
    if cells[PRODUCT].n_unique() == cells.height:
        return cells.fill_null("")
    return cells.group_by(PRODUCT, maintain_order=True).agg(
        pl.all().drop_nulls().unique(maintain_order=True).str.join(JOINT)
    )


class _Reader:
    """Turns fields into matrices of shape (products, terms so far), reading each distinct text once."""

    def __init__(self, language: Language, is_visible: np.ndarray, progress: Progress) -> None:
        self.language, self.is_visible, self.progress = language, is_visible, progress
        self.numbers: dict[str, int] = defaultdict(count().__next__)
        self.spellings: Counter[str] = Counter()  # of visible products, so that a rewrite gives no secret away

    def read_field(self, texts: pl.Series, field: Field) -> sparse.csr_array:
        distinct, rows = texts.unique().sort().to_list(), texts.rank("dense").to_numpy() - 1
        uses = np.bincount(rows, self.is_visible).astype(int).tolist()
        matrix, lengths = _Rows(self.numbers), []
        for text, times in zip(tracked(distinct, "Indexing the catalog", self.progress), uses, strict=True):
            phrases = [self.language.words(part) for part in text.split(JOINT)]
            lengths.append(sum(map(len, phrases)) / len(phrases))
            weights: dict[str, float] = {}
            for words in phrases:
                weights |= self._weigh(words, field)
            matrix.append(weights)
            spelt = {word.text for words in phrases for word in words if word.role in SPELT}
            self.spellings.update(spelt if times == 1 else dict.fromkeys(spelt, times))
        if not any(lengths):
            return sparse.csr_array((len(texts), 0), dtype=np.float32)
        scales = field.weight / length_factor(np.array(lengths)[rows].clip(min=0), field.b).clip(min=0.1)
        return sparse.diags_array(scales.astype(np.float32)) @ matrix.finish()[rows]

    def _weigh(self, words: list[Word], field: Field) -> dict[str, float]:
        """A term counts once in a field, so repeating a word gains a product nothing."""
        language = self.language
        main = language.main_part(words) if field.has_heads else len(words)
        weights = {word.term: TAIL_WEIGHT for word in words[main:]} | {word.term: 1.0 for word in words[:main]}
        if field.has_phrases:
            for left, _, term in language.pairs(words):
                weights.setdefault(term, 1.0 if left < main else TAIL_WEIGHT)
        if field.has_heads:
            weights |= {FORM + word.form: weights[word.term] for word in words if word.role is Role.WORD}
            for place in language.heads(words):
                weights[HEAD + words[place].term] = 1.0
        for word in words:
            if word.role is Role.GRAM:  # so that one character finds it too
                weights |= dict.fromkeys(word.text, 1.0)
        weights.pop("", None)
        return weights

    def read_codes(self, skus: pl.Series) -> sparse.csr_array:
        """SKUs are not split into words: the 13 in `IP12-13` must not answer `iphone 13`."""
        matrix = _Rows(self.numbers)
        for text in skus:
            weights: dict[str, float] = {}
            for sku in fold(text).split(JOINT):
                tails = (squash(sku[gap.end() :]) for gap in re.finditer(r"[\W_]+|(?<=[a-z])(?=\d)", sku))
                weights |= {
                    CODE_TAIL + tail: 0.5 for tail in tails if len(tail) >= SHORTEST_CODE and not tail.isalpha()
                }
                weights |= {CODE + squash(sku): 2.0} if squash(sku) else {}
            matrix.append(weights)
        return matrix.finish()


class _Rows:
    """A sparse matrix that grows by a row at a time."""

    def __init__(self, numbers: dict[str, int]) -> None:
        self.numbers = numbers
        self.starts, self.columns, self.weights = array("q", [0]), array("i"), array("f")

    def append(self, weights: dict[str, float]) -> None:
        self.columns.extend(map(self.numbers.__getitem__, weights))
        self.weights.extend(weights.values())
        self.starts.append(len(self.columns))

    def finish(self) -> sparse.csr_array:
        arrays = np.asarray(self.weights), np.asarray(self.columns), np.asarray(self.starts)
        return sparse.csr_array(arrays, shape=(len(self.starts) - 1, len(self.numbers)))


def _synonyms(settings: Settings, language: Language, terms: IdMap, counts: np.ndarray) -> dict[str, list[str]]:
    """A phrase is stood in for by its rarest pair of neighbouring words, which is one term of the index."""

    def stand_in(phrase: str) -> str:
        words = language.words(phrase)
        if not 0 < len(words) <= LONGEST_SYNONYM:
            raise InputError(f"settings.toml: the synonym {phrase!r} must have 1 to {LONGEST_SYNONYM} words")
        choices = [term for _, _, term in language.pairs(words)] or [word.term for word in words]
        return min(choices, key=lambda term: counts[terms.number(term)] if term in terms else 0)

    synonyms: dict[str, list[str]] = defaultdict(list)
    for group in settings.synonyms:
        for phrase in group:
            synonyms[language.key(phrase)] += [stand_in(other) for other in group if other != phrase]
    return dict(synonyms)


def _descriptors(frequencies: sparse.csr_array, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each product's weightiest `words` by TF-IDF, leaving out those that one product has, or very many."""
    n_products, counts = frequencies.shape[1], np.diff(frequencies.indptr)
    words = words[(counts[words] > 1) & (counts[words] <= max(100, COMMONEST_DESCRIPTOR * n_products))]
    entries = frequencies[words].tocoo()
    weights = entries.data * np.log1p(n_products / counts[words])[entries.row]
    kept = (
        pl.DataFrame({"product": entries.col, "term": words[entries.row], "weight": weights})
        .sort("product", "weight", "term", descending=[False, True, False])
        .with_columns(place=pl.int_range(pl.len()).over("product"))
        .filter(pl.col("place") < DESCRIPTORS)
    )
    terms = np.full((n_products, DESCRIPTORS), UNKNOWN, np.int32)
    vectors = np.zeros(terms.shape, np.float32)
    cells = kept["product"].to_numpy(), kept["place"].to_numpy()
    terms[cells], vectors[cells] = kept["term"].to_numpy(), kept["weight"].to_numpy()
    return terms, vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-9)
