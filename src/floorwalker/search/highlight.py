"""Which characters of a hit answer the query. They are given as spans, so text never turns into markup."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate, compress, count
from typing import Any

from floorwalker.search.query import Query
from floorwalker.text import Language, Role
from floorwalker.text.prefixes import merged
from floorwalker.text.tokens import UNITS

Spans = list[tuple[int, int]]

HIGHLIGHTED = ("title", "brand", "category", "description", "color", "size", "material")
REMEMBERED_CHUNKS = 1 << 15
LONGEST_REMEMBERED = 40  # characters
# How many chunks before and after one may belong with it: `sun hat`, `1 1/2 cu. ft. x 4 in.`
WORD_REACH, NUMBER_REACH = (0, 1), (1, 5)
_NUMBER = "#"  # stands for any number among a chunk's terms
_CHUNK = re.compile(r"\s*\S+")


class Highlighter:
    """For the hits of one page.

    Reading words with their places is slow, so it is done only around the spaceless chunks that may hold a match.
    """

    def __init__(self, query: Query) -> None:
        self._language = language = query.index.language
        self._terms = {query.index.terms[term] for term, _, _ in query.clauses}
        # The first word of a pair, such as the sun of `sunhat`, begins the pair's term.
        self._clues = {term[:end] for term in self._terms for end in range(1, len(term) + 1)}
        if self._terms & _unit_terms(language):
            self._clues.add(_NUMBER)
        self._seen: set[str] = set()
        self._reach: dict[str, tuple[int, int]] = {}  # of the chunks that may hold a match
        self._marked: dict[str, Spans] = {}  # brands and categories repeat

    def highlights(self, fields: dict[str, Any]) -> dict[str, Spans]:
        texts = ((name, fields.get(name)) for name in HIGHLIGHTED if self._terms)
        return {name: spans for name, text in texts if text and (spans := self.spans(text))}

    def spans(self, text: str) -> Spans:
        if text not in self._marked:
            self._marked[text] = [
                (start + first, start + last)
                for start, end in merged(list(self._windows(text)))
                for first, last in matched(self._language, self._terms, text[start:end])
            ]
        return self._marked[text]

    def _windows(self, text: str) -> Iterator[tuple[int, int]]:
        chunks = text.split()
        for chunk in set(chunks) - self._seen:
            clues = (_remembered if len(chunk) <= LONGEST_REMEMBERED else _clues)(self._language, chunk)
            if not self._clues.isdisjoint(clues):
                self._reach[chunk] = NUMBER_REACH if _NUMBER in clues else WORD_REACH
        self._seen.update(chunks)
        if self._reach.keys().isdisjoint(chunks):
            return
        starts = [0, *accumulate(map(len, _CHUNK.findall(text)))]
        for place in compress(count(), map(self._reach.__contains__, chunks)):
            before, after = self._reach[chunks[place]]
            yield starts[max(place - before, 0)], starts[min(place + 1 + after, len(chunks))]


def matched(language: Language, terms: set[str], text: str) -> Spans:
    """The words, pairs of words and letters of unspaced scripts that are among the terms."""
    spans = language.spans(text)
    marked = [(start, end) for start, end, word in spans if word.term in terms]
    for left, right, term in language.pairs([word for _, _, word in spans]):
        if term in terms and not terms & {spans[left][2].term, spans[right][2].term}:
            marked += [spans[left][:2], spans[right][:2]]
    for start, _, word in spans:
        if word.role is Role.GRAM:
            marked += [(start + n, start + n + 1) for n, letter in enumerate(word.text) if letter in terms]
    return merged(marked)


def _clues(language: Language, chunk: str) -> tuple[str, ...]:
    clues: set[str] = set()
    for _, _, word in language.spans(chunk):
        clues.update(word.text if word.role is Role.GRAM else (), (word.text, word.term))
        if word.role is Role.NUMBER:
            clues.add(_NUMBER)
    return tuple(clues)


_remembered = lru_cache(REMEMBERED_CHUNKS)(_clues)


@cache
def _unit_terms(language: Language) -> set[str]:
    return {language.stem(unit) for unit in [*UNITS.values(), "cubic", "cu", "square", "sq", "fluid", "fl"]}
