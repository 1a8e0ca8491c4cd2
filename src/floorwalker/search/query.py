"""A query's words, and the clauses by which a product can meet each of them."""

from __future__ import annotations

import re
from functools import cached_property, reduce
from operator import or_

from floorwalker.data.ids import UNKNOWN
from floorwalker.search.index import CODE, CODE_TAIL, FORM, HEAD, MAX_WORDS, Clause, Scored, TextIndex
from floorwalker.search.kernels import top
from floorwalker.text import Role, Word
from floorwalker.text.syntax import main_part
from floorwalker.text.tokens import squash

# Shares of a word's weight. The typed word earns all of it, so it outranks whatever stands in for it.
SYNONYM_SHARE = 0.7
COMPLETION_SHARE = 0.7
# Bonuses, as shares of the weight of the words concerned. Tuned on the titles of three catalogs,
# with categories and clicks as the judges: see `benchmarks/shop_text.py`.
ORDER_BONUS = 0.25
HEAD_BONUS = 0.3
FORM_BONUS = 0.25
HEAD_PLACE_GAIN = 3.0  # how much likelier a word is to name the product than the word before it

UNMATCHED = "?"  # the phrase of every query with a word that matches nothing
LONGEST_SYNONYM = 4  # words
SHORTEST_CODE = 4  # characters; a shorter SKU is found only as the whole query
LEAST_COMMON, COMMONER = 2000, 2  # a common word is in so many products, and so many times those of the others
MAX_COMPLETIONS = 32
MAX_CODE_COMPLETIONS = 200


class Query:
    """Normalised text, compiled against an index. With `prefix`, its last word may be unfinished."""

    def __init__(self, index: TextIndex, text: str, prefix: bool = False) -> None:
        self.index, self.text = index, text
        self.words = index.language.words(text)
        self.terms = [word.term for word in self.words if word.term]
        self.key = " ".join(self.terms)
        self._bits = self._number_words()
        self.n_words = max(self._bits, default=0).bit_length()
        self.clauses: list[Clause] = []
        self.exact_code = UNKNOWN  # the term of a SKU that the query spells out in full

        for word, bit in dict.fromkeys(zip(self.words, self._bits, strict=True)):
            if bit:
                self._add(word.term, bit, 1.0)
        first_pair = len(self.clauses)
        for left, right, term in index.language.pairs(self.words):
            self._add(term, self._bits[left] | self._bits[right], 1.0)
        pairs = range(first_pair, len(self.clauses))
        self._add_synonyms()
        first_settling = len(self.clauses)
        self._add_codes()
        if prefix:
            self._add_completions()
        self._settled = _covered_by(self.clauses[first_settling:])

        self.weights = [self._weight(1 << place) for place in range(self.n_words)]
        for place in pairs:
            bonus = ORDER_BONUS * self._weight_of(self.clauses[place].covers)
            self.clauses[place] = self.clauses[place]._replace(bonus=bonus)
        for word, bit in dict.fromkeys(zip(self.words, self._bits, strict=True)):
            if word.role is Role.WORD:
                self._add(FORM + word.form, bit, 0.0, FORM_BONUS * self._weight_of(bit))
        self._naming = 0  # the bit of the word that names the product
        if (head := self._head()) is not None:
            bit = self._bits[head]
            self._naming = bit * self._add(HEAD + self.words[head].term, bit, 1.0, HEAD_BONUS * self._weight_of(bit))

    @cached_property
    def scored(self) -> Scored:
        """Half a catalog may have `oz` or `black`. What has only such words is left out, if it cannot be a match."""
        if common := self._common_clauses():
            scored = self.index.score(self.clauses, self.weights, sum(1 << place for place in common))
            if scored.most_words > _covered_by([self.clauses[place] for place in common]).bit_count():
                return scored
        return self.index.score(self.clauses, self.weights)

    @property
    def phrases(self) -> list[str]:
        """What it can have in common with other queries: terms, pairs of them, and having words that match nothing."""
        pairs = (term for _, _, term in self.index.language.pairs(self.words))
        return [*self.terms, *pairs, *([UNMATCHED] if self.unknown() else [])]

    def unknown(self) -> list[int]:
        """The places of the words that no product can meet."""
        covered = _covered_by(self.clauses)
        return [place for place, bit in enumerate(self._bits) if bit & ~covered]

    def is_met(self) -> bool:
        """Whether some product has every word."""
        return not self.unknown() and self.scored.most_words == self.n_words

    def is_in_catalog(self) -> bool:
        """Whether it is met, and spelt as the catalog spells."""
        return all(self.index.knows(self.words[place]) for place in self.spelt()) and self.is_met()

    def spelt(self) -> list[int]:
        """The places of the words that could be misspelt: not of numbers, SKUs or an unfinished word that fits."""
        return [
            place
            for place, word in enumerate(self.words)
            if word.role is Role.WORD and not self._bits[place] & self._settled
        ]

    def _common_clauses(self) -> list[int]:
        """The places of those that reach far more products than the rest, and do not name the product."""
        counts = [self.index.count(clause.term) for clause in self.clauses]
        if self.n_words < 2 or len(counts) > MAX_WORDS or max(counts, default=0) <= LEAST_COMMON:
            return []
        kept = self._naming | 1 << self.weights.index(max(self.weights))  # and the rarest word
        common = {
            n: count for n, count in enumerate(counts) if count > LEAST_COMMON and not self.clauses[n].covers & kept
        }
        return [n for n, count in common.items() if count > COMMONER * (sum(counts) - sum(common.values()))]

    def _number_words(self) -> list[int]:
        """A bit for each distinct word that a product must have, and 0 for the others."""
        bits: dict[str, int] = {}
        for place, word in enumerate(self.words):
            if _is_required(word, is_last=place == len(self.words) - 1) and len(bits) < MAX_WORDS:
                bits.setdefault(word.term, 1 << len(bits))
        return [bits.get(word.term, 0) for word in self.words]

    def _head(self) -> int | None:
        """The place of the word that names the product. Shoppers do not always put it last: `water heater gas`."""
        index, language = self.index, self.index.language
        places = [place for place in range(main_part(self.words)) if self.words[place].role is Role.WORD]

        def odds(place: int) -> float:
            term = self.words[place].term
            heads, uses = (index.count(index.term_number(sign + term)) for sign in (HEAD, ""))
            return (heads + 0.5) / (uses + 1) * HEAD_PLACE_GAIN ** (-place if language.head_first else place)

        return max(places, key=odds, default=None)

    def _add(self, term: str, covers: int, share: float, bonus: float = 0.0) -> bool:
        """Add a clause if any product has the term."""
        number = self.index.term_number(term)
        if number == UNKNOWN or not covers:
            return False
        self.clauses.append(Clause(number, covers, share, bonus))
        return True

    def _covers(self, start: int, end: int) -> int:
        return sum(set(self._bits[start:end]))

    def _add_synonyms(self) -> None:
        if not self.index.synonyms:
            return
        for start in range(len(self.words)):
            for end in range(start + 1, min(start + LONGEST_SYNONYM, len(self.words)) + 1):
                key = " ".join(word.term for word in self.words[start:end])
                for term in self.index.synonyms.get(key, ()):
                    self._add(term, self._covers(start, end), SYNONYM_SHARE)

    def _add_codes(self) -> None:
        """The whole query, or any spaceless part of it with a digit, may be a SKU or the beginning of one."""
        whole = squash(self.text)
        self.exact_code = self.index.term_number(CODE + whole)
        self._add(CODE + whole, self._covers(0, len(self.words)), 1.0)
        for part in set(self.text.split()):
            code = squash(part)
            if len(code) < SHORTEST_CODE or code.isalpha():
                continue
            terms = {word.term for word in self.index.language.words(part)}
            covers = sum({bit for word, bit in zip(self.words, self._bits, strict=True) if word.term in terms})
            if not self._add(CODE + code, covers, 1.0) and self._is_unmet_code(code, covers):
                self._add_code_completions(code, covers)

    def _is_unmet_code(self, code: str, covers: int) -> bool:
        """Sizes such as `12x24` and words that the catalog has are not taken for unfinished codes."""
        if code in self.index.terms or re.fullmatch(r"\d+(x\d+)+", code):
            return False
        clauses = [clause._replace(covers=clause.covers & covers) for clause in self.clauses if clause.covers & covers]
        return self.index.score(clauses, [0.0] * self.n_words).most_words < covers.bit_count()

    def _add_code_completions(self, code: str, covers: int) -> None:
        # A bare number is completed among SKUs alone: in a title, 2026 is not an unfinished 20265.
        for sign in (CODE, CODE_TAIL) if code.isdigit() else (CODE, CODE_TAIL, ""):
            for term in self.index.terms.ids.starting_with(sign + code)[:MAX_CODE_COMPLETIONS]:
                self.clauses.append(Clause(term, covers, COMPLETION_SHARE))

    def _add_completions(self) -> None:
        if self.words and self.words[-1].role is not Role.NUMBER and self.words[-1].text:
            for spelling in completions(self.index, self.words[-1].text):
                self._add(self.index.language.stem(spelling), self._bits[-1], COMPLETION_SHARE)

    def _weight(self, bit: int) -> float:
        """A word is as telling as the commonest term that meets it, so a rare synonym does not outrank it."""
        counts = [self.index.count(clause.term) for clause in self.clauses if clause.covers & bit]
        return self.index.idf(max(counts)) if counts else 0.0

    def _weight_of(self, covers: int) -> float:
        return sum(weight for place, weight in enumerate(self.weights) if covers >> place & 1)


def completions(index: TextIndex, start: str) -> list[str]:
    """The commonest of the catalog's words that begin so."""
    numbers = index.spellings.ids.starting_with(start)
    commonest = top(index.spelling_counts[numbers.start : numbers.stop], MAX_COMPLETIONS)
    return [index.spellings[numbers[place]] for place in commonest.tolist()]


def _covered_by(clauses: list[Clause]) -> int:
    return reduce(or_, (clause.covers for clause in clauses), 0)


def _is_required(word: Word, is_last: bool) -> bool:
    if word.role in (Role.LINK, Role.PREPOSITION):
        return is_last  # as in "vitamin a"
    # "In" after a number may be either a unit or a preposition.
    return word.role is not Role.BREAK and (word.role, word.text) != (Role.UNIT, "inch")
