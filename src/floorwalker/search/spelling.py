"""Correcting a query word by word, as a noisy channel: a mend must make it likelier by more than its edits cost."""

import math
from operator import mul, sub

from floorwalker.data.ids import UNKNOWN
from floorwalker.rose import RobustCache
from floorwalker.search.index import Entry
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
        if not (possible := mends(query, phrases)):
            break
        gain, best = max(zip(map(Judge(query).gain, possible), possible, strict=True))
        if gain <= 0:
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
        self._query, self._index = query, query.index
        self._spans: dict[tuple[int, int], tuple[list[Entry], list[float]]] = {}  # their company, and their fluency

    def gain(self, mend: Mend) -> float:
        return sum(map(mul, WEIGHTS.values(), self.evidence(mend), strict=True))

    def evidence(self, mend: Mend) -> list[float]:
        """In the order of `WEIGHTS`."""
        start, end, text, cost = mend
        if (start, end) not in self._spans:
            words, entries = self._query.words, self._query.entries
            around = *range(max(start - CONTEXT, 0), start), *range(end, min(end + CONTEXT, len(words)))
            company = [entries[place] for place in around if words[place].role <= Role.NUMBER]
            self._spans[start, end] = company, self._fluency(start, end, words[start:end], company)
        company, as_typed = self._spans[start, end]
        fluency = self._fluency(start, end, self._index.language.words_of_short(text), company)
        return [*map(sub, fluency, as_typed, strict=True), cost, cost / len(text), 1.0]

    def _fluency(self, start: int, end: int, words: list[Word], company: list[Entry]) -> list[float]:
        """What `words` would add to the likelihood of the query, in place of those from `start` to `end`."""
        index = self._index
        known = frequency = spelling = new = unknown = letters = side_by_side = together = 0.0
        for word in words:
            if (entry := index.entry(word)).uses:
                known += 1
                frequency += math.log(entry.uses / index.n_products)
                spelling += math.log(min(1, (entry.times_spelt + 0.5) / entry.uses))
                new += not entry.times_spelt
                lifts = [self._lift(index.overlap(entry.meaning, other.meaning), entry, other) for other in company]
                together += sum(lifts) / math.sqrt(len(lifts) or 1)
            else:
                unknown, letters = unknown + 1, letters + len(word.text)
            company = [*company, entry]
        row = [*self._query.words[max(start - 1, 0) : start], *words, *self._query.words[end : end + 1]]
        for left, right, pair in index.pairs(row):
            if pair != UNKNOWN:
                side_by_side += self._lift(index.count(pair), index.entry(row[left]), index.entry(row[right]))
        return [known, frequency, spelling, new, unknown, letters, side_by_side, together]

    def _lift(self, both: int, one: Entry, other: Entry) -> float:
        """Never below 0: shoppers do put together words that no product does."""
        if not (both and one.uses and other.uses):
            return 0.0
        return math.log1p(both * self._index.n_products / (one.uses + SMOOTHING) / (other.uses + SMOOTHING))
