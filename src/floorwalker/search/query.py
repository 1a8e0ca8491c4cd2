"""A query's words, and the clauses by which a product can meet each of them."""

import re
from collections.abc import Iterator

from floorwalker.data.ids import UNKNOWN
from floorwalker.search.index import CODE, CODE_TAIL, TextIndex
from floorwalker.search.kernels import top
from floorwalker.search.scoring import (
    MAX_WORDS,
    NAMING,
    PAIRED,
    RAREST,
    SAME_FORM,
    STANDING_IN,
    TYPED,
    UNCOMMON,
    Clause,
    Scored,
)
from floorwalker.text import Role, Word
from floorwalker.text.syntax import main_part
from floorwalker.text.tokens import squash

HEAD_PLACE_GAIN = 3.0  # how much likelier a word is to name the product than the word before it
UNMATCHED = "?"  # the phrase of every query with a word that matches nothing
LONGEST_SYNONYM = 4  # words
SHORTEST_CODE = 4  # characters; a shorter SKU is found only as the whole query
MAX_COMPLETIONS = 32
MAX_CODE_COMPLETIONS = 200

_SIZE = re.compile(r"\d+(x\d+)+")
_WORD, _UNIT, _BREAK, _JOINING = Role.WORD, Role.UNIT, Role.BREAK, (Role.LINK, Role.PREPOSITION)  # looked up once


class Query:
    """Normalised text, compiled against an index. With `prefix`, its last word may be unfinished."""

    def __init__(self, index: TextIndex, text: str, prefix: bool = False) -> None:
        self.index, self.text = index, text
        self.words = words = index.language.words(text)
        self.entries = entries = list(map(index.entry, words))
        self.pairs = index.pairs(words)
        self.terms = [word.term for word in words if word.term]
        self.key = " ".join(self.terms)
        self._bits = bits = _number_words(words)
        self.n_words = max(bits, default=0).bit_length()
        # The term of a SKU that the query spells out in full.
        self.exact_code = index.terms.number(CODE + squash(text)) if index.has_codes else UNKNOWN
        self._scored: Scored | None = None

        self.clauses: list[Clause] = []
        self._add([(entry.term, bit, TYPED) for entry, bit in zip(entries, bits, strict=True)])
        self._add([(term, bits[left] | bits[right], PAIRED) for left, right, term in self.pairs])
        if index.synonyms:
            self._add([*self._synonyms()])
        first_settling = len(self.clauses)
        self._add([*self._codes(), *(self._completions() if prefix else ())])
        self._settled = _covered_by(self.clauses[first_settling:])
        self._covered = _covered_by(self.clauses)
        self._add([*((entry.form, bit, SAME_FORM) for entry, bit in zip(entries, bits, strict=True)), *self._head()])

    @property
    def scored(self) -> Scored:
        """Every product that has as many of the words as any has, and perhaps others."""
        if self._scored is None:
            self._scored = self.index.score(self.clauses, RAREST)
        return self._scored

    def scored_widely(self) -> Scored:
        """Every product with a word that is not a common one."""
        return (
            self.index.score(self.clauses, UNCOMMON) if self._scored is None or self._scored.is_narrow else self._scored
        )

    @property
    def phrases(self) -> list[str]:
        """What it can have in common with other queries: terms, pairs of them, and having words that match nothing."""
        pairs = (term for _, _, term in self.index.language.pairs(self.words))
        return [*self.terms, *pairs, *([UNMATCHED] if self.has_unknown() else [])]

    def has_unknown(self) -> bool:
        """Whether it has a word that no product can meet."""
        return self._covered.bit_count() < self.n_words

    def is_met(self) -> bool:
        """Whether some product has every word."""
        return not self.has_unknown() and self.scored.most_words == self.n_words

    def is_in_catalog(self) -> bool:
        """Whether it is met, and spelt as the catalog spells."""
        return all(self.entries[place].is_known for place in self.spelt()) and self.is_met()

    def spelt(self) -> list[int]:
        """The places of the words that could be misspelt: not of numbers, SKUs or an unfinished word that fits."""
        return [n for n, word in enumerate(self.words) if word.role is _WORD and not self._bits[n] & self._settled]

    def _add(self, clauses: list[Clause]) -> None:
        """Keep those whose term some product has."""
        for term, covers, way in dict.fromkeys(clauses):
            if term != UNKNOWN and covers:
                self.clauses.append((term, covers, way))

    def _head(self) -> list[Clause]:
        """For the word that names the product. Shoppers do not always put it last: `water heater gas`."""
        gain = 1 / HEAD_PLACE_GAIN if self.index.language.head_first else HEAD_PLACE_GAIN
        best, head = 0.0, []
        for place, entry in enumerate(self.entries[: main_part(self.words)]):
            if self.words[place].role is _WORD and (odds := entry.head_odds * gain**place) > best:
                best, head = odds, [(entry.head, self._bits[place], NAMING)]
        return head

    def _synonyms(self) -> Iterator[Clause]:
        for start in range(len(self.words)):
            for end in range(start + 1, min(start + LONGEST_SYNONYM, len(self.words)) + 1):
                for term in self.index.synonyms.get(" ".join(word.term for word in self.words[start:end]), ()):
                    yield self.index.terms.number(term), sum(set(self._bits[start:end])), STANDING_IN

    def _codes(self) -> Iterator[Clause]:
        """The whole query, or any spaceless part of it with a digit, may be a SKU or the beginning of one."""
        index = self.index
        if self.exact_code != UNKNOWN:
            yield self.exact_code, sum(set(self._bits)), TYPED
        for part in dict.fromkeys(self.text.split()):
            code = "" if part.isalpha() or len(part) < SHORTEST_CODE else squash(part)
            if len(code) < SHORTEST_CODE or code.isalpha():
                continue
            terms = {word.term for word in index.language.words(part)}
            covers = sum({bit for word, bit in zip(self.words, self._bits, strict=True) if word.term in terms})
            if index.has_codes and (whole := index.terms.number(CODE + code)) != UNKNOWN:
                yield whole, covers, TYPED
            elif self._is_unmet_code(code, covers):
                # A bare number is completed among SKUs alone: in a title, 2026 is not an unfinished 20265.
                for sign in (CODE, CODE_TAIL) if code.isdigit() else (CODE, CODE_TAIL, ""):
                    for term in index.terms.ids.starting_with(sign + code)[:MAX_CODE_COMPLETIONS]:
                        yield term, covers, STANDING_IN

    def _is_unmet_code(self, code: str, covers: int) -> bool:
        """Sizes such as `12x24` and words that the catalog has are not taken for unfinished codes."""
        if self.exact_code != UNKNOWN or code in self.index.terms or _SIZE.fullmatch(code):
            return False
        clauses = [(term, bits & covers, way) for term, bits, way in self.clauses if bits & covers]
        if _covered_by(clauses) != covers:
            return True
        return covers.bit_count() > 1 and self.index.score(clauses, RAREST).most_words < covers.bit_count()

    def _completions(self) -> Iterator[Clause]:
        if self.words and self.words[-1].role is not Role.NUMBER and self.words[-1].text:
            for spelling in completions(self.index, self.words[-1].text):
                yield self.index.terms.number(self.index.language.stem(spelling)), self._bits[-1], STANDING_IN


def completions(index: TextIndex, start: str) -> list[str]:
    """The commonest of the catalog's words that begin so."""
    numbers = index.spellings.ids.starting_with(start)
    commonest = top(index.spelling_counts[numbers.start : numbers.stop], MAX_COMPLETIONS) if numbers else ()
    return [index.spellings[numbers[place]] for place in commonest]


def _covered_by(clauses: list[Clause]) -> int:
    covered = 0
    for _, covers, _ in clauses:
        covered |= covers
    return covered


def _number_words(words: list[Word]) -> list[int]:
    """A bit for each distinct word that a product must have, and 0 for the others."""
    bits: dict[str, int] = {}
    for place, (text, term, role) in enumerate(words, 1):
        # A last preposition is meant, as in "vitamin a". "In" after a number may be either that or a unit.
        is_optional = place < len(words) if role in _JOINING else role is _BREAK or (role is _UNIT and text == "inch")
        if not is_optional and len(bits) < MAX_WORDS:
            bits.setdefault(term, 1 << len(bits))
    return [bits.get(word.term, 0) for word in words]
