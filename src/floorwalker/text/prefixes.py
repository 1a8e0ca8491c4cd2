"""Match short labels, such as brands, against what has been typed so far."""

import re

from floorwalker.text.folding import fold
from floorwalker.text.tokens import UNSPACED

# Compiled once, since a pattern with these scripts in it takes milliseconds.
_BEGINNING = re.compile(rf"(?<![^\W{UNSPACED}])|(?=[\W{UNSPACED}])")


class Beginnings:
    """A label matches if each typed word begins one of its words, whatever the case and accents."""

    def __init__(self, typed: str) -> None:
        self._words = list(dict.fromkeys(fold(typed).split()))

    def match(self, label: str) -> bool:
        folded = fold(label)
        return all(_find(word, folded) >= 0 for word in self._words)

    def spans(self, label: str) -> list[tuple[int, int]]:
        """The characters of `label` itself that were typed."""
        letters = [fold(letter) for letter in label]
        origins, folded = [place for place, letter in enumerate(letters) for _ in letter], "".join(letters)
        found = ((start, len(word)) for word in self._words if (start := _find(word, folded)) >= 0)
        return merged([(origins[start], origins[start + length - 1] + 1) for start, length in found])


def _find(word: str, text: str) -> int:
    """Where it first begins a word of the text, or -1."""
    start = text.find(word)
    while start >= 0 and not _BEGINNING.match(text, start):
        start = text.find(word, start + 1)
    return start


def merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """In order, with those that touch joined."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined
