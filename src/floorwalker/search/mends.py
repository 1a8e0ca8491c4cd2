"""The ways in which a doubtful word of a query could be mended."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from floorwalker.data.ids import UNKNOWN
from floorwalker.rose import RobustCache
from floorwalker.search.index import TextIndex
from floorwalker.search.query import Query, completions

SPACE_COST = 0.25  # edits, as in `rose.edits`
COMPLETION_COST = 1.0
REAL_WORD_COST = 1.25  # the most that is spent on a word that the catalog has
SHORTEST_DOUBTED = 3  # letters
SHORTEST_PART = 3
MOST_DOUBTED = 8  # words
LONGEST_CHECKED = 16  # words. That no product has all of a longer query casts no doubt on its real words
LONGEST_IN_CODE = 4  # letters
_BESIDE_DIGIT = re.compile(r"(?:(?<=\d)|(?<=\d-))[^\W\d]+\b|\b[^\W\d]+(?=[-.]?\d)")


class Mend(NamedTuple):
    start: int  # the places of the words that it replaces
    end: int
    text: str
    cost: float  # in edits


def mends(query: Query, phrases: RobustCache) -> list[Mend]:
    """For the words that the catalog lacks and, if no product meets the query, for those that look out of place."""
    found: dict[tuple[int, int, str], Mend] = {}
    for place in _doubtful(query)[:MOST_DOUBTED]:
        is_real = query.entries[place].is_known
        for mend in _of_real_word(query, place) if is_real else _of_unknown_word(query, place, phrases):
            found.setdefault(mend[:3], mend)
    return [mend for mend in found.values() if _changes_terms(query, mend)]


def _doubtful(query: Query) -> list[int]:
    places = query.spelt()
    if any(len(query.words[place].text) <= LONGEST_IN_CODE for place in places):
        # A few letters beside a digit are part of a model number, which no speller should touch.
        in_codes = {letters for letters in _BESIDE_DIGIT.findall(query.text) if len(letters) <= LONGEST_IN_CODE}
        places = [place for place in places if query.words[place].text not in in_codes]
    unknown = [place for place in places if not query.entries[place].is_known]
    if not 2 <= query.n_words <= LONGEST_CHECKED or query.is_met():
        return unknown
    paired = {place for *pair, term in query.pairs if term != UNKNOWN for place in pair}
    return unknown + [place for place in places if place not in paired and place not in unknown]


def _of_real_word(query: Query, place: int) -> Iterator[Mend]:
    if len(text := query.words[place].text) >= SHORTEST_DOUBTED:
        near = query.index.near(text, 4)
        yield from (Mend(place, place + 1, word, cost) for word, cost in near if cost <= REAL_WORD_COST)


def _of_unknown_word(query: Query, place: int, phrases: RobustCache) -> Iterator[Mend]:
    index, words, text = query.index, query.words, query.words[place].text
    yield from (Mend(place, place + 1, word, cost) for word, cost in index.near(text))
    for cut in range(1, len(text)):
        if _is_split(index, text[:cut], text[cut:]):
            yield Mend(place, place + 1, f"{text[:cut]} {text[cut:]}", SPACE_COST)
    if place == len(words) - 1 and len(text) >= SHORTEST_DOUBTED:
        for word in completions(index, text)[:3]:
            yield Mend(place, place + 1, word, COMPLETION_COST)
    # ROSE ignores spaces, so it finds the phrase behind a slip that comes with a missing or stray space.
    for start, end in (place, place + 1), (place - 1, place + 1), (place, place + 2):
        if start >= 0 and end <= len(words) and all(word.text.isalpha() for word in words[start:end]):
            typed = " ".join(word.text for word in words[start:end])
            for match in phrases.top(typed, 2):
                if not (end - start == 2 and {words[start].text, words[end - 1].text} & set(match.query.split())):
                    yield Mend(start, end, match.query, (1 - match.similarity) * len(typed))
            if end - start == 2:
                joined = typed.replace(" ", "")
                for word, cost in [(joined, 0.0)] if joined in index.spellings else index.near(joined, 2):
                    yield Mend(start, end, word, cost + SPACE_COST)


def _is_split(index: TextIndex, left: str, right: str) -> bool:
    """A catalog has so many fragments that short ones count only if products have them side by side."""
    if left not in index.spellings or right not in index.spellings:
        return False
    return min(len(left), len(right)) >= SHORTEST_PART or index.language.stem(left + right) in index.terms


def _changes_terms(query: Query, mend: Mend) -> bool:
    """`lamps` needs no mending where the catalog has only `lamp`."""
    old, new = query.words[mend.start : mend.end], query.index.language.words_of_short(mend.text)
    return [word.term for word in old] != [word.term for word in new if word.term]
