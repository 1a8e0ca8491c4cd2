"""Read many texts at once, into columns of word numbers. Python sees each distinct stretch of text only once."""

from array import array
from collections import defaultdict
from functools import cached_property
from itertools import count, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import polars as pl

from floorwalker.build.columns import number_codes, numbered, starts_after, tidied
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
        self.texts, self.language = texts, language
        stretches = tidied(texts, fold).str.extract_all(STRETCH)
        distinct, picks = numbered(stretches.explode(empty_as_null=False))
        number_of: dict[Word, int] = defaultdict(count().__next__)
        numbers, ends = array("i"), array("q", [0])
        for words in map(language.words_of_folded, distinct.to_list()):
            numbers.extend(map(number_of.__getitem__, words))
            ends.append(len(numbers))
        by_stretch = Ragged(np.asarray(ends), np.asarray(numbers)).take(picks)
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
        """The `text`, `term` or `form` of each word of the vocabulary."""
        return pl.Series(map(attrgetter(attribute), self.vocabulary), dtype=pl.String)

    def pairs(self) -> tuple[np.ndarray, pl.Series, np.ndarray]:
        """The places at which pairs end, the terms of the distinct pairs, and which of those each one is."""
        partners, size = self.syntax.partners, len(self.vocabulary)
        ends = np.flatnonzero(partners != UNPAIRED)
        lefts, rights = self.numbers[partners[ends]], self.numbers[ends]
        firsts, picks = number_codes(lefts * np.int64(size) + rights)
        sides = (map(self.vocabulary.__getitem__, side[firsts].tolist()) for side in (lefts, rights))
        return ends, pl.Series(list(map(self.language.join, *sides, strict=True)), dtype=pl.String), picks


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
