"""Add up a query's clauses over the postings. Rare words find the products, and common ones only add to the scores."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic

# A clause is one way to meet some of a query's words: a term, a bit for each of those words, and one of these.
Clause = tuple[int, int, int]
TYPED, PAIRED, STANDING_IN, SAME_FORM, NAMING = range(5)
# For each: the share of those words' weight that it earns unless an earlier clause has, and a share that it earns
# in any case. The second are tuned on the titles of three catalogs: see `benchmarks/shop_text.py`.
EARNINGS = np.array([(1, 0), (1, 0.25), (0.7, 0), (0, 0.25), (0, 0.3)], np.float32)

MAX_WORDS = 62
LEAST_SCORE = 1e-9  # scores are divided by the best one

# Which words find products: the rarest, all but the common ones, or all. Half a catalog may have `oz` or `black`.
RAREST, UNCOMMON, ALL = range(3)
LEAST_COMMON, COMMONER = 2000, 4  # a common word is in so many products, and so many times those of the others
FEW_POSTINGS = 5000  # starting from the rarest word would save less than it costs to start again for looser matches
SKIPPING = 12  # postings for each product found, beyond which seeking beats reading them all


class Scored(NamedTuple):
    """Parallel arrays: products in rising order, their BM25F scores, and how many of the query's words each has."""

    products: np.ndarray
    scores: np.ndarray
    words: np.ndarray
    best_score: float | np.float32 = LEAST_SCORE
    most_words: int = 0
    is_narrow: bool = False  # it has every match, but only some of the looser ones


@njit(cache=True)
def score(
    starts: np.ndarray, products: np.ndarray, strengths: np.ndarray, n_products: int, clauses: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.float32, int, bool]:
    """The fields of `Scored`, from the postings (the first three) and the `clauses` (n, 3).

    The `reach` is widened until no product that it leaves out could have as many words as the best that it finds.
    """
    weights, sizes = _weigh_words(starts, n_products, clauses)
    choices, second = _finding_words(clauses, sizes)
    while True:
        finding = choices[reach]
        is_narrow = reach == RAREST and finding != choices[UNCOMMON]
        marks, ranks, found = _found_by(starts, products, n_products, clauses, finding, second * is_narrow)
        scores, covered = np.zeros(len(found), np.float32), np.zeros(len(found), np.int64)
        for term, covers, way in clauses:
            postings = products[starts[term] : starts[term + 1]], strengths[starts[term] : starts[term + 1]]
            _add_clause(*postings, covers, way, weights, marks, ranks, found, scores, covered)
        words, best_score, most_words = np.empty(len(found), np.int8), np.float32(LEAST_SCORE), 0
        for place in range(len(found)):
            words[place] = _bits(covered[place])
            best_score, most_words = max(best_score, scores[place]), max(most_words, words[place])
        if finding == choices[ALL] or most_words > _bits(choices[ALL] & ~finding):
            return found, scores, words, best_score, most_words, is_narrow
        reach = UNCOMMON if is_narrow else ALL


@njit(cache=True)
def _weigh_words(starts: np.ndarray, n_products: int, clauses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each word's IDF, and the postings that meet it.

    A word is as telling as the commonest term that meets it, so a rare synonym does not outrank it.
    """
    weights, sizes = np.full(MAX_WORDS, np.inf, np.float32), np.zeros(MAX_WORDS, np.int64)
    for term, covers, way in clauses:
        count = starts[term + 1] - starts[term]
        idf, word = np.log(1 + (n_products - count + 0.5) / (count + 0.5)), 0
        while covers >> word and way < SAME_FORM:
            if covers >> word & 1:
                weights[word], sizes[word] = min(weights[word], idf), sizes[word] + count
            word += 1
    return weights, sizes


@njit(cache=True)
def _finding_words(clauses: np.ndarray, sizes: np.ndarray) -> tuple[tuple[int, int, int], int]:
    """The bits of the words for each reach, and of the second rarest if it is worth reading beside the rarest."""
    first = second = -1
    for word, size in enumerate(sizes):
        if size and (first < 0 or size < sizes[first]):
            first, second = word, first
        elif size and (second < 0 or size < sizes[second]):
            second = word
    rarest = needed = 1 << max(first, 0)
    narrowing = 1 << second if second >= 0 and sizes[second] < SKIPPING * sizes[first] else 0
    every = frequent = others = 0
    for _, covers, way in clauses:
        needed |= covers * (way == NAMING)
    for word, size in enumerate(sizes):
        every |= (size > 0) << word
        if size > LEAST_COMMON and not needed >> word & 1:
            frequent |= 1 << word
        else:
            others += size
    uncommon = postings = 0
    for word, size in enumerate(sizes):
        if size and not (frequent >> word & 1 and size > COMMONER * others):
            uncommon, postings = uncommon | 1 << word, postings + size
    return (rarest if postings > FEW_POSTINGS else uncommon, uncommon, every), narrowing


@njit(cache=True)
def _found_by(
    starts: np.ndarray, products: np.ndarray, n_products: int, clauses: np.ndarray, finding: int, also: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The products with any `finding` word, and with the word `also` unless that is 0.

    They are given as a bitmap, with the count before each 64 bits of it, and as a list.
    """
    marks = _marked(starts, products, n_products, clauses, finding)
    if also:
        marks &= _marked(starts, products, n_products, clauses, also)
    ranks, count = np.empty(len(marks), np.int32), 0
    for cell in range(len(marks)):
        ranks[cell], count = count, count + _bits(marks[cell])
    found = np.empty(count, np.int32)
    for term, covers, way in clauses:
        if covers & finding and way < SAME_FORM:
            for product in products[starts[term] : starts[term + 1]]:
                if _is_marked(marks, product):
                    found[_place(marks, ranks, product)] = product
    return marks, ranks, found


@njit(cache=True)
def _marked(starts: np.ndarray, products: np.ndarray, n_products: int, clauses: np.ndarray, words: int) -> np.ndarray:
    marks = np.zeros(n_products // 64 + 1, np.int64)
    for term, covers, way in clauses:
        if covers & words and way < SAME_FORM:
            for product in products[starts[term] : starts[term + 1]]:
                marks[_cell(product)] |= 1 << (product & 63)
    return marks


@njit(cache=True)
def _add_clause(
    products: np.ndarray, strengths: np.ndarray, covers: int, way: int, weights: np.ndarray,
    marks: np.ndarray, ranks: np.ndarray, found: np.ndarray, scores: np.ndarray, covered: np.ndarray,
) -> None:  # fmt: skip
    """Add one term's postings (the first two) to the `scores` and the `covered` words of those `found`."""
    entries, count = np.empty(min(len(products), len(found)) + 1, np.uint32), 0
    if len(products) > SKIPPING * len(found):
        count = shared(found, products, entries)
    else:
        for entry, product in enumerate(products):
            entries[np.uint32(count)] = entry
            count += _is_marked(marks, product)
    whole = _weight(covers, weights)
    share, bonus = EARNINGS[way, 0], EARNINGS[way, 1] * whole
    for entry in entries[:count]:
        place = _place(marks, ranks, products[entry])
        fresh = covers & ~covered[place]
        earned = whole * np.float32(fresh == covers) if fresh in (0, covers) else _weight(fresh, weights)
        scores[place] += strengths[entry] * (share * earned + bonus)
        covered[place] |= covers


@njit(cache=True)
def overlap(starts: np.ndarray, products: np.ndarray, term: int, other: int) -> int:
    """How many products have both terms."""
    few, many = products[starts[term] : starts[term + 1]], products[starts[other] : starts[other + 1]]
    if len(few) > len(many):
        few, many = many, few
    return shared(few, many, np.empty(len(few) + 1, np.uint32))


@njit(cache=True)
def shared(few: np.ndarray, many: np.ndarray, places: np.ndarray) -> int:
    """Write to `places` where in `many` those of `few` are that it has, and say how many. Both rise."""
    count = start = 0
    for wanted in few:
        for stride in 512, 32:
            while start + stride < len(many) and many[np.uint32(start + stride)] <= wanted:
                start += stride
        block, place = many[start : start + 32], start
        for k in range(len(block)):  # counting has no branch to guess wrong, as bisecting has
            place += block[k] < wanted
        places[count] = place
        count += place < len(many) and many[place] == wanted
    return count


@njit(cache=True, inline="always")
def _cell(product: int) -> np.uint32:
    return np.uint32(product >> 6)  # an unsigned index is not checked for counting from the end


@njit(cache=True, inline="always")
def _is_marked(marks: np.ndarray, product: int) -> int:
    return marks[_cell(product)] >> (product & 63) & 1


@njit(cache=True, inline="always")
def _place(marks: np.ndarray, ranks: np.ndarray, product: int) -> np.uint32:
    """How many marked products come before this one."""
    return np.uint32(ranks[_cell(product)] + _bits(marks[_cell(product)] & ~(-1 << (product & 63))))


@njit(cache=True, inline="always")
def _weight(words: int, weights: np.ndarray) -> np.float32:
    total, word = np.float32(0), 0
    while words >> word:
        if words >> word & 1:
            total += weights[word]
        word += 1
    return total


def _count_bits(_: Any, mask: Any) -> Any:
    return mask(mask), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


_bits: Any = intrinsic(_count_bits)  # one instruction, for which Numba has no name
