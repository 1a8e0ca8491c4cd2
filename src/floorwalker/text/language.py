"""From text to words, and from words to the terms that the index holds."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache, lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import Stemmer

from floorwalker.text.folding import fold
from floorwalker.text.grammar import GRAMMARS, Grammar
from floorwalker.text.tokens import MEASURE, TOKEN, UNITS, UNSPACED, read_number

LANGUAGES = frozenset(Stemmer.algorithms())
REMEMBERED_TOKENS = 1 << 16
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_CHARACTER = re.compile(r".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]*", re.DOTALL)


class Role(IntEnum):
    WORD = 0
    NUMBER = 1
    UNIT = 2
    LINK = 3
    PREPOSITION = 4
    GRAM = 5  # one or two characters of a script without spaces
    BREAK = 6  # punctuation that ends a phrase


class Word(NamedTuple):
    text: str  # folded
    term: str  # stemmed
    role: Role

    @property
    def form(self) -> str:
        """The same for a singular and its plural in -s, but not for other words with one stem."""
        return f"{self.term} {self.text.rstrip('seiy')}"


_BREAK = Word("", "", Role.BREAK)


class Language:
    def __init__(self, name: str) -> None:
        self._stem = Stemmer.Stemmer(name, 0).stemWord
        self._grammar = grammar = GRAMMARS.get(name, Grammar())
        self.head_first = grammar.head_first
        self._roles = dict.fromkeys(grammar.links.split(), Role.LINK)
        self._roles |= dict.fromkeys(grammar.prepositions.split(), Role.PREPOSITION)
        self._read = lru_cache(REMEMBERED_TOKENS)(self._read_token)
        self.joined = lru_cache(REMEMBERED_TOKENS)(self._join)

    def words(self, text: str) -> list[Word]:
        return list(chain.from_iterable(map(self._read, TOKEN.findall(fold(text)))))

    def stem(self, word: str) -> str:
        return self._stem(self._grammar.irregular.get(word, word))

    def key(self, text: str) -> str:
        """What the spellings of one phrase share: `Desk Lamps` and `desk-lamp` have the same key."""
        return " ".join(word.term for word in self.words(text) if word.term)

    def pairs(self, words: list[Word]) -> Iterator[tuple[int, int, str]]:
        """Neighbouring words as one term, with their places.

        Written together, `sun hat` is the term of `sunhat`. So one mechanism rewards word order and matches
        joined with spaced spellings. Numbers are neighbours across units, so `2x4` meets `2 in. x 4 in.`
        """
        last_number = -1
        for place, (left, right) in enumerate(pairwise(words)):
            if left.role is Role.NUMBER:
                last_number = place
            elif left.role is not Role.UNIT and left.text != "x":
                last_number = -1
            if right.role is Role.NUMBER and last_number >= 0:
                yield last_number, place + 1, f"{words[last_number].term}_{right.term}"
            elif left.role < Role.GRAM and right.role < Role.GRAM:
                yield place, place + 1, self.joined(left, right)

    def main_part(self, words: list[Word]) -> int:
        """How many words come before the first preposition. They say what the product is."""
        return next((n for n, word in enumerate(words) if n and word.role is Role.PREPOSITION), len(words))

    def heads(self, words: list[Word]) -> list[int]:
        """The place of the head noun of each phrase in the main part: the lamp in `desk lamp with shade`."""
        places = range(self.main_part(words))
        heads, wanted = [], True
        for place in places if self.head_first else reversed(places):
            if words[place].role is Role.BREAK:
                wanted = True
            elif wanted and words[place].role is Role.WORD and len(words[place].text) > 2:
                heads.append(place)
                wanted = False
        return sorted(heads)

    def spans(self, text: str) -> list[tuple[int, int, Word]]:
        """The words of `text`, each with the start and end of its characters in `text` itself."""
        if text.isascii():
            folded, origins = text.lower(), list(pairwise(range(len(text) + 1)))
        else:
            characters = [(found.span(), fold(found[0])) for found in _CHARACTER.finditer(text)]
            folded = "".join(letters for _, letters in characters)
            origins = [span for span, letters in characters for _ in letters]
        spans = []
        for token in TOKEN.finditer(folded):
            for place, word in enumerate(self._read(token[0])):
                start, end = token.start() + token[0].startswith("-"), token.end() - token[0].endswith(".")
                if word.role is Role.GRAM:
                    start, end = start + place, start + place + len(word.text)
                spans.append((origins[start][0], origins[end - 1][1], word))
        return spans

    def _read_token(self, token: str) -> tuple[Word, ...]:
        if _IS_UNSPACED.match(token):
            grams = [token[start : start + 2] for start in range(max(1, len(token) - 1))]
            return tuple(Word(gram, gram, Role.GRAM) for gram in grams)
        if measure := MEASURE.fullmatch(token):
            numbers = [Word(number, number, Role.NUMBER) for number in read_number(measure[1])]
            units = filter(None, [measure[2], UNITS.get(measure[3])])
            return (*numbers, *(Word(unit, self.stem(unit), Role.UNIT) for unit in units))
        if not token.strip(",;:()|\x1f -"):
            return (_BREAK,)
        text = re.sub(f"^-?(?:{self._grammar.elision})?|'", "", token)
        role = self._roles.get(text, Role.WORD)
        if role is Role.PREPOSITION and token.startswith("-"):
            role = Role.LINK
        return (Word(text, self.stem(text), role),)

    def _join(self, left: Word, right: Word) -> str:
        if left.role is Role.NUMBER or right.role is Role.NUMBER:
            return left.text + right.term
        return self._stem(left.text + right.text)


@cache
def language_named(name: str) -> Language:
    return Language(name)
