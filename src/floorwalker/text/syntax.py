"""What a word is, and how the words of a text stand to each other.

Each rule is written once. A query runs it in Python on a list of `Word`s. A catalog runs it compiled, on an array of
`TRAITS`, whose records have the same attributes.
"""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable

UNPAIRED = -1
SHORTEST_HEAD = 3  # letters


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

    @property
    def links_numbers(self) -> bool:
        return self.role is Role.UNIT or self.text == "x"

    @property
    def may_be_head(self) -> bool:
        return self.role is Role.WORD and len(self.text) >= SHORTEST_HEAD


TRAITS = np.dtype([("role", np.int8), ("links_numbers", np.bool_), ("may_be_head", np.bool_)])
_NUMBER, _PREPOSITION, _GRAM = Role.NUMBER, Role.PREPOSITION, Role.GRAM  # a member is slow to look up in Python
_Words = Sequence[Word] | np.ndarray


@register_jitable
def partner(words: _Words, place: int) -> int:
    """The place of the earlier word with which this one, which is not the first, makes a pair.

    That is its neighbour. Numbers are neighbours across units, so `2x4` meets `2 in. x 4 in.`
    """
    role = words[place].role
    if role == _NUMBER:
        earlier = place - 1
        while earlier and words[earlier].links_numbers:
            earlier -= 1
        if words[earlier].role == _NUMBER:
            return earlier
    return place - 1 if max(role, words[place - 1].role) < _GRAM else UNPAIRED


def neighbours(words: Sequence[Word]) -> list[tuple[int, int]]:
    """The places of the words that make pairs."""
    return [(earlier, place) for place in range(1, len(words)) if (earlier := partner(words, place)) != UNPAIRED]


@register_jitable
def main_part(words: _Words) -> int:
    """How many words come before the first preposition. They say what the product is."""
    for place in range(1, len(words)):
        if words[place].role == _PREPOSITION:
            return place
    return len(words)


@njit(cache=True, nogil=True)
def parse(traits: np.ndarray, starts: np.ndarray, head_first: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the words (n,) of many texts, which begin at `starts`: partners, and which are main and which are heads.

    Each phrase of the main part has a head noun: the lamp in `desk lamp with shade`.
    """
    partners = np.empty(len(traits), np.int32)
    is_main, is_head = np.empty(len(traits), np.bool_), np.empty(len(traits), np.bool_)
    for text in range(len(starts) - 1):
        start, words = starts[text], traits[starts[text] : starts[text + 1]]
        main, wants_head = main_part(words), True
        for step in range(len(words)):
            place = step if head_first else len(words) - 1 - step
            earlier = partner(words, place) if place else UNPAIRED
            partners[start + place] = UNPAIRED if earlier == UNPAIRED else start + earlier
            is_main[start + place] = place < main
            is_head[start + place] = wants_head and place < main and words[place].may_be_head
            wants_head = (wants_head and not is_head[start + place]) or words[place].role == Role.BREAK
    return partners, is_main, is_head
