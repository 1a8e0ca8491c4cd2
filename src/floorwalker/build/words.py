"""Read many texts at once, into columns of word numbers. Python sees each distinct stretch of text only once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain, count, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.data.arrays import Ragged
from floorwalker.text import Language, Word, fold
from floorwalker.text.syntax import TRAITS, UNPAIRED, parse
from floorwalker.text.tokens import STRETCH

BATCH_BYTES = 1 << 23  # of text, which takes some thirty times as much memory while it is read


class Syntax(NamedTuple):
    """By place."""

    partners: np.ndarray  # the place at which the pair that ends here begins, or UNPAIRED
    is_main: np.ndarray
    is_head: np.ndarray


class Words:
    """`Language.words` of each text. Text `t` has the places from `starts[t]` to `starts[t + 1]`."""

    def __init__(self, texts: pl.Series, language: Language) -> None:
        self.language = language
        stretches = pl.Series(map(fold, texts.to_list()), dtype=pl.String).str.extract_all(STRETCH)
        distinct, picks = numbered(stretches.explode(empty_as_null=False))
        read = list(map(language.words_of_folded, distinct.to_list()))
        number_of: dict[Word, int] = defaultdict(count().__next__)
        numbers = np.fromiter(map(number_of.__getitem__, chain.from_iterable(read)), np.int32)
        by_stretch = Ragged(starts_after(np.fromiter(map(len, read), np.int64)), numbers).take(picks)
        self.vocabulary = list(number_of)
        self.numbers = by_stretch.values  # by place, in the vocabulary
        self.starts = by_stretch.starts[starts_after(stretches.list.len().to_numpy())]

    @cached_property
    def text_of(self) -> np.ndarray:
        return np.arange(len(self.starts) - 1, dtype=np.int32).repeat(np.diff(self.starts))

    @cached_property
    def traits(self) -> np.ndarray:
        return np.fromiter(map(attrgetter(*TRAITS.names or ()), self.vocabulary), TRAITS).take(self.numbers)

    @cached_property
    def syntax(self) -> Syntax:
        return Syntax(*parse(self.traits, self.starts, self.language.head_first))

    def column(self, attribute: str) -> pl.Series:
        """The `text` or the `term` of each word of the vocabulary."""
        return pl.Series(map(attrgetter(attribute), self.vocabulary), dtype=pl.String)

    def pairs(self) -> tuple[np.ndarray, Iterator[str], np.ndarray]:
        """The places at which pairs end, the terms of the distinct pairs, and which of those each one is."""
        partners, size = self.syntax.partners, len(self.vocabulary)
        ends = np.flatnonzero(partners != UNPAIRED)
        codes = self.numbers[partners[ends]] * np.int64(size) + self.numbers[ends]
        codes, picks = np.unique(codes, return_inverse=True)
        lefts, rights = (map(self.vocabulary.__getitem__, side.tolist()) for side in np.divmod(codes, size))
        return ends, map(self.language.join, lefts, rights), picks


def batches(texts: pl.Series) -> list[pl.Series]:
    """At least one."""
    sizes = starts_after(texts.str.len_bytes().to_numpy())
    cuts = np.flatnonzero(np.diff(sizes[:-1] // BATCH_BYTES)) + 1
    return [texts[start:end] for start, end in pairwise([0, *cuts.tolist(), len(texts)])]


def keys_of(texts: pl.Series, language: Language) -> pl.Series:
    """`Language.key` of each text."""
    words = Words(texts, language)
    terms = pl.DataFrame({"text": words.text_of, "term": words.column("term").gather(words.numbers)})
    keys = terms.filter(pl.col("term") != "").group_by("text").agg("term")
    blank = pl.repeat("", len(texts), eager=True).alias(texts.name)
    return blank.scatter(keys["text"], keys["term"].list.join(" "))


def mapped(texts: pl.Series, function: Callable[[str], str]) -> pl.Series:
    """The function of each text, called once for each distinct one."""
    distinct = texts.unique()
    return texts.replace(distinct, pl.Series(map(function, distinct.to_list()), dtype=pl.String))


def numbered(texts: pl.Series) -> tuple[pl.Series, np.ndarray]:
    """The distinct texts, and each one's place among them."""
    distinct = texts.unique(maintain_order=True)
    return distinct, texts.cast(pl.Enum(distinct)).to_physical().cast(pl.Int32).to_numpy()


def starts_after(lengths: np.ndarray) -> np.ndarray:
    return np.append(0, lengths.cumsum(dtype=np.int64))
