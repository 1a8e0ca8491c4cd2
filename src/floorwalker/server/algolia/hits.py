"""Hits, with their highlights and snippets."""

import re
from bisect import bisect_right
from html import escape
from typing import Any

from floorwalker.data.errors import InputError
from floorwalker.data.results import Hit
from floorwalker.server.algolia.parameters import Parameters, listed
from floorwalker.text import fold, normalise

Spans = list[tuple[int, int]]

SNIPPET_WORDS = 10  # unless the request says how many
LINKS = ("id", "group_id", "url", "image")  # not for reading, so highlighted only on request
_SNIPPET = re.compile(r"([^:]+)(?::([0-9]{1,4}))?")
_WORD = re.compile(r"\S{1,40}")  # so that text without spaces is cut too


class Presenter:
    """Lays hits out as one request asks."""

    def __init__(self, asked: Parameters, searched: str) -> None:
        self._pre, self._post = asked.highlight_pre_tag, asked.highlight_post_tag
        self._ellipsis, self._words = asked.snippet_ellipsis_text, normalise(searched).split()
        # InstantSearch asks for placeholders and escapes the text itself. Any other caller is about to show HTML.
        self._escape = str if self._pre.startswith("__") else escape
        self._retrieved = set(listed(asked.attributes_to_retrieve))
        highlighted = asked.attributes_to_highlight
        self._highlighted = None if highlighted is None else set(listed(highlighted))
        self._snippets = dict(map(_snippet_size, listed(asked.attributes_to_snippet)))

    def hit(self, hit: Hit) -> dict[str, Any]:
        fields, spans = hit.fields, hit.highlights or {}
        shown = {name: value for name, value in fields.items() if self._is_retrieved(name)}
        shown["objectID"] = hit.id
        highlights: dict[str, Any] = {}
        for name in filter(self._is_highlighted, fields):
            if isinstance(value := fields[name], str):
                highlights[name] = self._highlight(value, spans.get(name, []))
            elif isinstance(value, list):
                highlights[name] = [self._highlight(str(element), []) for element in value]
        snippets = {
            name: self._snippet(value, spans.get(name, []), size)
            for name, value in fields.items()
            if (size := self._snippets.get(name, self._snippets.get("*"))) and isinstance(value, str)
        }
        if highlights:
            shown["_highlightResult"] = highlights
        if snippets:
            shown["_snippetResult"] = snippets
        return shown

    def marked(self, text: str, spans: Spans) -> str:
        parts, done = [], 0
        for start, end in spans:
            parts += [self._escape(text[done:start]), self._pre, self._escape(text[start:end]), self._post]
            done = end
        return "".join([*parts, self._escape(text[done:])])

    def _is_retrieved(self, name: str) -> bool:
        return name in self._retrieved or ("*" in self._retrieved and f"-{name}" not in self._retrieved)

    def _is_highlighted(self, name: str) -> bool:
        if self._highlighted is None:
            return name not in LINKS and self._is_retrieved(name)
        return name in self._highlighted or "*" in self._highlighted

    def _highlight(self, text: str, spans: Spans) -> dict[str, Any]:
        if not spans:
            return {"value": self._escape(text), "matchLevel": "none", "matchedWords": []}
        words = self._matched(text, spans)
        return {
            "value": self.marked(text, spans),
            "matchLevel": self._level(words),
            "matchedWords": words,
            "fullyHighlighted": sum(end - start for start, end in spans) >= len(text) - text.count(" "),
        }

    def _snippet(self, text: str, spans: Spans, size: int) -> dict[str, Any]:
        """`size` words, with the first match near their start."""
        words = [word.span() for word in _WORD.finditer(text, 0, (spans[0][0] if spans else 0) + 50 * size)]
        first = bisect_right(words, spans[0][0], key=lambda word: word[0]) - 1 if spans else 0
        first = max(0, min(first - size // 3, len(words) - size))
        kept = words[first : first + size] or [(0, 0)]
        start, end = kept[0][0], kept[-1][1]
        part = text[start:end]
        spans = [(max(a, start) - start, min(b, end) - start) for a, b in spans if a < end and b > start]
        value = self._ellipsis * (first > 0) + self.marked(part, spans) + self._ellipsis * bool(text[end:].strip())
        return {"value": value, "matchLevel": self._level(self._matched(part, spans)) if spans else "none"}

    def _matched(self, text: str, spans: Spans) -> list[str]:
        """The query's words that the marks spell, give or take an ending. A synonym's mark spells none of them."""
        marks = fold("".join(text[start:end] for start, end in spans))
        return [word for word in self._words if word[: max(3, len(word) - 3)] in marks]

    def _level(self, matched: list[str]) -> str:
        return "full" if len(matched) == len(self._words) else "partial"


def _snippet_size(text: str) -> tuple[str, int]:
    if not (found := _SNIPPET.fullmatch(text)):
        raise InputError(f"attributesToSnippet: expected the like of description:20, not {text!r:.60}")
    return found[1], int(found[2] or SNIPPET_WORDS)
