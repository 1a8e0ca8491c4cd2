"""Correcting a query word by word against the catalog, for when no whole cached query is near."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from floorwalker.search.query import Query, completions
from floorwalker.text import Role, Word

# A mend is judged as by a noisy channel: log P(mend | the other words) - NATS_PER_EDIT * edits.
NATS_PER_EDIT = 5.0
SPLIT_COST = 1.0  # edits
COMPLETION_COST = 0.8
SMOOTHING = 2.0  # products: how much evidence it takes to believe that two words go together
SHORTEST_DOUBTED = 4  # letters. Among shorter real words, nearly every one is an edit from another
MAX_MENDS = 4  # a query with more unknown words is not a misspelling


class Mend(NamedTuple):
    start: int  # the places of the words that it replaces
    end: int
    text: str
    cost: float


def correct(query: Query) -> Query:
    """Replace the words that no product has, then at most one real word that is plainly a slip."""
    tried: set[str] = set()
    for _ in range(MAX_MENDS):
        unknown = [place for place in query.unknown() if query.words[place].text not in tried]
        if not unknown:
            break
        tried.add(query.words[unknown[0]].text)
        query = _mend_unknown(query, unknown[0])
    return query if query.n_words < 2 or query.is_met() else _mend_real_word(query)


def _mend_unknown(query: Query, place: int) -> Query:
    judged = [(_judge(query, mend), mend) for mend in _mends(query, place) if _is_supported(query, mend)]
    return _apply(query, max(judged)[1]) if judged else query


def _mend_real_word(query: Query) -> Query:
    """`join compound` is `joint compound`, if the catalog has the second phrase and no product has the first."""
    judged = []
    for place, word in enumerate(query.words):
        if (
            word.role is Role.WORD
            and len(word.text) >= SHORTEST_DOUBTED
            and not _neighbourly(query, place, place + 1, [word])
        ):
            as_typed = _judge(query, Mend(place, place + 1, word.text, 0))
            for mend in _mends(query, place):
                if mend.cost <= 1 and _neighbourly(query, mend.start, mend.end, query.index.language.words(mend.text)):
                    judged.append((_judge(query, mend) - as_typed, mend))
    if judged and max(judged)[0] > 0 and (mended := _apply(query, max(judged)[1])).is_met():
        return mended
    return query


def _mends(query: Query, place: int) -> Iterator[Mend]:
    index, word = query.index, query.words[place]
    if word.role is not Role.WORD or _is_in_code(query, word):
        return
    for text, cost in index.speller.candidates(word.text):
        yield Mend(place, place + 1, text, cost)
    for cut in range(2, len(word.text) - 1):
        if word.text[:cut] in index.spellings and word.text[cut:] in index.spellings:
            yield Mend(place, place + 1, f"{word.text[:cut]} {word.text[cut:]}", SPLIT_COST)
    for start in (place - 1, place):
        pair = query.words[max(start, 0) : start + 2]
        if len(pair) == 2 and all(part.role is Role.WORD for part in pair):
            for text, cost in index.speller.candidates(pair[0].text + pair[1].text, limit=2):
                if cost <= 1:
                    yield Mend(start, start + 2, text, cost + SPLIT_COST / 2)
    if place == len(query.words) - 1:
        for text in completions(index, word.text)[:4]:
            yield Mend(place, place + 1, text, COMPLETION_COST)


def _is_in_code(query: Query, word: Word) -> bool:
    """A few letters beside a digit are part of a model number, which no speller should touch."""
    return len(word.text) <= 4 and re.search(rf"\d-?{word.text}\b|\b{word.text}-?\d", query.text) is not None


def _others(query: Query, mend: Mend) -> list[int]:
    """The terms of the query's other words, as far as the catalog has them."""
    words = query.words[: mend.start] + query.words[mend.end :]
    terms = (query.index.terms.number(word.term) for word in words if word.role is Role.WORD)
    return [term for term in terms if term >= 0]


def _terms(query: Query, mend: Mend) -> list[int]:
    """The terms of a mend. A synonym that no product has is stood in for by one that some do."""
    index, terms = query.index, []
    for word in index.language.words(mend.text):
        numbers = map(index.terms.number, [word.term, *index.synonyms.get(word.term, ())])
        terms.append(max(numbers, key=index.count))
    return terms


def _is_supported(query: Query, mend: Mend) -> bool:
    """A correct word that the shop does not sell is better left alone than turned into a far one that it does."""
    index, terms, others = query.index, _terms(query, mend), _others(query, mend)
    if len(terms) == 2 and not index.overlap(*terms):
        return False
    return mend.cost <= 1 or not others or any(index.overlap(terms[0], other) for other in others)


def _judge(query: Query, mend: Mend) -> float:
    index, terms = query.index, _terms(query, mend)
    count = index.overlap(*terms) if len(terms) == 2 else index.count(terms[0])
    nats = math.log(count + 0.5) - NATS_PER_EDIT * mend.cost
    for other in _others(query, mend):
        by_chance = index.count(other) / index.n_products
        together = min(index.overlap(term, other) for term in terms)
        nats += math.log((min(together, count) + SMOOTHING * by_chance) / (count + SMOOTHING) / by_chance)
    return nats + math.log1p(_neighbourly(query, mend.start, mend.end, index.language.words(mend.text)))


def _neighbourly(query: Query, start: int, end: int, words: list[Word]) -> int:
    """How many products have these words right beside those that come before or after them in the query."""
    index = query.index
    beside = [*query.words[max(start - 1, 0) : start], words[0]], [words[-1], *query.words[end : end + 1]]
    return sum(
        index.count(index.terms.number(index.language.joined(*pair)))
        for pair in beside
        if len(pair) == 2 and pair[0].role is pair[1].role is Role.WORD
    )


def _apply(query: Query, mend: Mend) -> Query:
    """The query with the mend written in, and all else just as it was typed."""
    spans = query.index.language.spans(query.text)
    start, end = spans[mend.start][0], spans[mend.end - 1][1]
    return Query(query.index, query.text[:start] + mend.text + query.text[end:])
