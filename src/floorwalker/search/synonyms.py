"""Words that mean the same. Those of the settings are built into the index, and those of rules are laid over it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields

from floorwalker.data.errors import InputError
from floorwalker.rose import Speller
from floorwalker.search.index import Entry, TextIndex
from floorwalker.search.query import LONGEST_SYNONYM
from floorwalker.text import Language, Role, Word


def stand_ins(
    groups: Iterable[Sequence[str]], language: Language, count_of: Callable[[str], int]
) -> dict[str, list[str]]:
    """By the key of a phrase. Another phrase stands in by its rarest pair of neighbouring words, which is one term."""

    def stand_in(phrase: str) -> str:
        words = language.words(phrase)
        if not 0 < len(words) <= LONGEST_SYNONYM:
            raise InputError(f"The synonym {phrase!r} must have 1 to {LONGEST_SYNONYM} words")
        return min([term for _, _, term in language.pairs(words)] or [word.term for word in words], key=count_of)

    synonyms: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        terms = {phrase: stand_in(phrase) for phrase in group}
        for phrase in group:
            synonyms[language.key(phrase)] += [term for other, term in terms.items() if other != phrase]
    return dict(synonyms)


def spelt_in(groups: Iterable[Sequence[str]], language: Language) -> list[str]:
    """The words that the speller must know, or `cuoch` would not find a sofa."""
    return [word.text for group in groups for text in group for word in language.words(text) if word.role is Role.WORD]


@dataclass(frozen=True)
class _Taught(TextIndex):
    taught: frozenset[str]
    taught_speller: Speller

    def _look_up(self, word: Word) -> Entry:
        entry = super()._look_up(word)
        is_known = entry.is_known or word.text in self.taught or word.text.removesuffix("s") in self.taught
        return entry._replace(is_known=is_known, times_spelt=entry.times_spelt + (word.text in self.taught))

    def near(self, word: str, limit: int = 8) -> list[tuple[str, float]]:
        return super().near(word, limit) + self.taught_speller.candidates(word, limit)


def with_synonyms(index: TextIndex, groups: Sequence[Sequence[str]]) -> TextIndex:
    """The index as if it had been built with these groups too. It shares its arrays."""
    if not groups:
        return index
    added = stand_ins(groups, index.language, lambda term: index.count(index.terms.number(term)))
    synonyms = index.synonyms | {key: [*index.synonyms.get(key, ()), *terms] for key, terms in added.items()}
    words = spelt_in(groups, index.language)
    parts = {field.name: getattr(index, field.name) for field in fields(index)}
    parts["synonyms"] = synonyms
    return _Taught(**parts, taught=frozenset(words), taught_speller=Speller.build(words))
