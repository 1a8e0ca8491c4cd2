"""Match short labels, such as brands, against what has been typed so far."""

import re

from floorwalker.text.folding import fold
from floorwalker.text.tokens import UNSPACED


class Beginnings:
    """A label matches if each typed word begins one of its words, whatever the case and accents."""

    def __init__(self, typed: str) -> None:
        words = dict.fromkeys(fold(typed).split())
        self._patterns = [re.compile(rf"(?:(?<![^\W{UNSPACED}])|(?=[\W{UNSPACED}])){re.escape(w)}") for w in words]

    def match(self, label: str) -> bool:
        folded = fold(label)
        return all(pattern.search(folded) for pattern in self._patterns)

    def spans(self, label: str) -> list[tuple[int, int]]:
        """The characters of `label` itself that were typed."""
        letters = [fold(letter) for letter in label]
        origins = [place for place, folded in enumerate(letters) for _ in folded]
        found = filter(None, (pattern.search("".join(letters)) for pattern in self._patterns))
        return merged([(origins[match.start()], origins[match.end() - 1] + 1) for match in found])


def merged(spans: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """In order, with those that touch joined."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            start, end = joined[-1][0], max(end, joined.pop()[1])
        joined.append((start, end))
    return joined
