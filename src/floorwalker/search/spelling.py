"""Correcting a query word by word, as a noisy channel: a mend must make it likelier by more than its edits cost."""

import math
from functools import cache, partial
from operator import mul, sub

from floorwalker.data.ids import UNKNOWN
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.mends import Mend, mends
from floorwalker.search.query import Query
from floorwalker.text import Role, Word

# In nats. `benchmarks/shop_spelling.py --fit` fits them to simulated typos in the queries of three shops.
WEIGHTS = {
    "known words": -0.97,
    "frequency": 0.59,  # the log of the share of products that have the word
    "spelling": 0.24,  # the log of the share of those that spell it so
    "new spellings": -1.59,  # known by their stem alone, or as two words
    "unknown words": -5.7,
    "unknown letters": -0.91,
    "side by side": 0.35,  # how much oftener than by chance neighbouring words are neighbours in products
    "together": 0.6,  # and how much oftener two words are in one product
    "edits": -3.56,
    "edits per letter": -1.79,
    "mend": -0.73,
}
SMOOTHING = 3.0  # products: how much evidence it takes to believe that two words go together
CONTEXT = 4  # words to either side of a mend
MAX_MENDS = 4  # a query that needs more is not a misspelling


def correct(query: Query, phrases: RobustCache) -> Query:
    """Make the best mend until none is worth its cost. Each one is context for the next."""
    for _ in range(MAX_MENDS):
        judge = Judge(query)
        gain, best = max(((judge.gain(mend), mend) for mend in mends(query, phrases)), default=(0.0, None))
        if best is None or gain <= 0:
            break
        query = mended(query, best)
    return query


def mended(query: Query, mend: Mend) -> Query:
    """The query with the mend written in, and all else just as it was typed."""
    spans = query.index.language.spans(query.text)
    start, end = spans[mend.start][0], spans[mend.end - 1][1]
    return Query(query.index, query.text[:start] + mend.text + query.text[end:])


class Judge:
    """Weighs the mends of one query against a language model that is read off the index."""

    def __init__(self, query: Query) -> None:
        self._index, self._words = query.index, query.words
        self._term = cache(partial(_term_of, query.index))
        self._as_typed: dict[tuple[int, int], list[float]] = {}

    def gain(self, mend: Mend) -> float:
        return sum(map(mul, WEIGHTS.values(), self.evidence(mend)))

    def evidence(self, mend: Mend) -> list[float]:
        """In the order of `WEIGHTS`."""
        fluency = self._fluency(mend.start, mend.end, self._index.language.words(mend.text))
        if (span := (mend.start, mend.end)) not in self._as_typed:
            self._as_typed[span] = self._fluency(*span, self._words[mend.start : mend.end])
        return [*map(sub, fluency, self._as_typed[span]), mend.cost, mend.cost / len(mend.text), 1.0]

    def _fluency(self, start: int, end: int, words: list[Word]) -> list[float]:
        """What `words` would add to the likelihood of the query, in place of those from `start` to `end`."""
        index = self._index
        before, after = self._words[max(start - CONTEXT, 0) : start], self._words[end : end + CONTEXT]
        others = [self._term(word) for word in before + after if word.role in (Role.WORD, Role.NUMBER)]
        known = frequency = spelling = new = unknown = letters = together = 0.0
        for place, word in enumerate(words):
            if count := index.count(term := self._term(word)):
                known += 1
                frequency += math.log(count / index.n_products)
                times = index.times_spelt(word.text)
                spelling, new = spelling + math.log(min(1, (times + 0.5) / count)), new + (not times)
                company = [*others, *map(self._term, words[:place])]
                lifts = [self._lift(index.overlap(term, other), term, other) for other in company]
                together += sum(lifts) / math.sqrt(len(lifts) or 1)
            else:
                unknown, letters = unknown + 1, letters + len(word.text)
        row = [*before[-1:], *words, *after[:1]]
        side_by_side = sum(
            self._lift(index.count(index.term_number(pair)), self._term(row[left]), self._term(row[right]))
            for left, right, pair in index.language.pairs(row)
        )
        return [known, frequency, spelling, new, unknown, letters, side_by_side, together]

    def _lift(self, both: int, term: int, other: int) -> float:
        """Never below 0: shoppers do put together words that no product does."""
        if not both or UNKNOWN in (term, other):
            return 0.0
        count = self._index.count
        return math.log1p(both * self._index.n_products / (count(term) + SMOOTHING) / (count(other) + SMOOTHING))


def _term_of(index: TextIndex, word: Word) -> int:
    """A synonym that no product has is stood in for by one that some do."""
    return max(map(index.term_number, [word.term, *index.synonyms.get(word.term, ())]), key=index.count)
