"""From text to words, and from words to the terms that the index holds."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise

import Stemmer

from floorwalker.text.folding import fold
from floorwalker.text.grammar import GRAMMARS, Grammar
from floorwalker.text.syntax import Role, Word, neighbours
from floorwalker.text.tokens import MEASURE, TOKEN, UNITS, UNSPACED, read_number

LANGUAGES = frozenset(Stemmer.algorithms())
REMEMBERED_TOKENS = 1 << 16
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_CHARACTER = re.compile(r".[\u0300-\u036f\u3099\u309a\uff9e\uff9f]*", re.DOTALL)
_BREAK = Word("", "", Role.BREAK)
_NUMBER = Role.NUMBER  # looked up once: `join` is called for each of a catalog's pairs


class Language:
    def __init__(self, name: str) -> None:
        self._stem = Stemmer.Stemmer(name, 0).stemWord
        self._grammar = grammar = GRAMMARS.get(name, Grammar())
        self.head_first = grammar.head_first
        self._roles = dict.fromkeys(grammar.links.split(), Role.LINK)
        self._roles |= dict.fromkeys(grammar.prepositions.split(), Role.PREPOSITION)
        self._trimmings = re.compile(f"^-?(?:{grammar.elision})?|'")
        self._read = lru_cache(REMEMBERED_TOKENS)(self._read_token)
        self.words_of_short = lru_cache(REMEMBERED_TOKENS)(self.words)  # for texts that recur. Do not change the list
        self._joined = lru_cache(REMEMBERED_TOKENS)(self.join)

    def words(self, text: str) -> list[Word]:
        return self.words_of_folded(fold(text))

    def words_of_folded(self, text: str) -> list[Word]:
        is_plain = text.isascii() and text.replace(" ", "").isalpha()  # as most queries are, and the pattern is slow
        return list(chain.from_iterable(map(self._read, text.split() if is_plain else TOKEN.findall(text))))

    def stem(self, word: str) -> str:
        return self._stem(self._grammar.irregular.get(word, word))

    def key(self, text: str) -> str:
        """What the spellings of one phrase share: `Desk Lamps` and `desk-lamp` have the same key."""
        return " ".join(word.term for word in self.words(text) if word.term)

    def pairs(self, words: list[Word]) -> Iterator[tuple[int, int, str]]:
        """Neighbouring words as one term, with their places."""
        return ((left, right, self._joined(words[left], words[right])) for left, right in neighbours(words))

    def join(self, left: Word, right: Word) -> str:
        """`sun hat` has the term of `sunhat`. So one mechanism rewards word order and matches joined spellings."""
        if left.role is not _NUMBER and right.role is not _NUMBER:
            return self._stem(left.text + right.text)
        return f"{left.term}_{right.term}" if left.role is right.role else left.text + right.term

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
        text = token if token.isalpha() else self._trimmings.sub("", token)
        role = self._roles.get(text, Role.WORD)
        if role is Role.PREPOSITION and token.startswith("-"):
            role = Role.LINK
        return (Word(text, self.stem(text), role),)


@cache
def language_named(name: str) -> Language:
    return Language(name)
