"""Which characters of a hit answer the query. They are given as spans, so text never turns into markup."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

from floorwalker.search.query import Query
from floorwalker.text import Language, Role
from floorwalker.text.prefixes import merged
from floorwalker.text.tokens import UNITS

Spans = list[tuple[int, int]]

HIGHLIGHTED = ("title", "brand", "category", "description", "color", "size", "material")
REMEMBERED_CHUNKS = 1 << 15
LONGEST_REMEMBERED = 40  # characters
MEASURE_CHUNKS = 5  # that may follow a number and belong with it, as in `2 cu. ft. x 4 in.`
_NUMBER = "#"  # stands for any number among a chunk's terms
_CHUNK = re.compile(r"\S+")


class Highlighter:
    """For the hits of one page.

    Reading words with their places is slow, so it is done only around the spaceless chunks that may hold a match.
    """

    def __init__(self, query: Query) -> None:
        self._language = language = query.index.language
        self._terms = {query.index.terms[clause.term] for clause in query.clauses}
        # The first word of a pair, such as the sun of `sunhat`, begins the pair's term.
        self._clues = {term[:end] for term in self._terms for end in range(1, len(term) + 1)}
        if self._terms & _unit_terms(language) or any(map(str.isdigit, "".join(self._terms))):
            self._clues.add(_NUMBER)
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
        chunks, language = text.split(), self._language
        clues = [_remembered(language, c) if len(c) <= LONGEST_REMEMBERED else _clues(language, c) for c in chunks]
        if not (places := [place for place, clue in enumerate(clues) if not self._clues.isdisjoint(clue)]):
            return
        bounds = [chunk.span() for chunk in _CHUNK.finditer(text)]
        for place in places:
            last = min(place + (MEASURE_CHUNKS if _NUMBER in clues[place] else 1), len(chunks) - 1)
            yield bounds[place][0], bounds[last][1]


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
