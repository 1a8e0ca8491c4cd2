"""Hits, with their highlights and snippets."""

import re
from html import escape
from itertools import islice
from typing import Any, NamedTuple

from floorwalker.data.errors import InputError
from floorwalker.data.results import Hit
from floorwalker.server.algolia.parameters import Parameters, listed
from floorwalker.text import fold, normalise

Spans = list[tuple[int, int]]

SNIPPET_WORDS = 10  # unless the request says how many
LONGEST_WORD = 40  # characters, so that text without spaces is cut too
LINKS = ("id", "group_id", "url", "image")  # not for reading, so highlighted only on request
_SNIPPET = re.compile(r"([^:]+)(?::([0-9]{1,4}))?")
_WORD = re.compile(rf"\S{{1,{LONGEST_WORD}}}")


class Layout(NamedTuple):
    retrieved: list[str]
    highlighted: list[str]
    sizes: dict[str, int]  # of snippets, in words


class Presenter:
    """Lays hits out as one request asks."""

    def __init__(self, asked: Parameters, searched: str) -> None:
        self._asked, self._pre, self._post = asked, asked.highlight_pre_tag, asked.highlight_post_tag
        self._ellipsis, self._words = asked.snippet_ellipsis_text, normalise(searched).split()
        # InstantSearch asks for placeholders and escapes the text itself. Any other caller is about to show HTML.
        self._escape = str if self._pre.startswith("__") else escape
        self._sizes = dict(map(_snippet_size, listed(asked.attributes_to_snippet)))
        self._layouts: dict[tuple[str, ...], Layout] = {}  # most hits have the same columns

    def hit(self, hit: Hit) -> dict[str, Any]:
        fields, spans = hit.fields, hit.highlights or {}
        if (columns := tuple(fields)) not in self._layouts:
            self._layouts[columns] = self._layout(columns)
        retrieved, highlighted, sizes = self._layouts[columns]

        shown = {name: fields[name] for name in retrieved} | {"objectID": hit.id}
        highlights: dict[str, Any] = {}
        for name in highlighted:
            if isinstance(value := fields[name], str):
                highlights[name] = self._highlight(value, spans.get(name))
            elif isinstance(value, list):
                highlights[name] = [self._highlight(str(element), None) for element in value]
        if highlights:
            shown["_highlightResult"] = highlights
        if sizes:
            shown["_snippetResult"] = {
                name: self._snippet(str(fields[name]), spans.get(name, []), size) for name, size in sizes.items()
            }
        return shown

    def marked(self, text: str, spans: Spans) -> str:
        parts, done = [], 0
        for start, end in spans:
            parts += [self._escape(text[done:start]), self._pre, self._escape(text[start:end]), self._post]
            done = end
        return "".join([*parts, self._escape(text[done:])])

    def _layout(self, columns: tuple[str, ...]) -> Layout:
        def named(names: list[str]) -> list[str]:
            return [name for name in columns if name in names or ("*" in names and f"-{name}" not in names)]

        retrieved = named(listed(self._asked.attributes_to_retrieve))
        if self._asked.attributes_to_highlight is None:
            highlighted = [name for name in retrieved if name not in LINKS]
        else:
            highlighted = named(listed(self._asked.attributes_to_highlight))
        sizes = {name: size for name in columns if (size := self._sizes.get(name, self._sizes.get("*")))}
        return Layout(retrieved, highlighted, sizes)

    def _highlight(self, text: str, spans: Spans | None) -> dict[str, Any]:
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
        match = spans[0][0] if spans else 0
        earlier = list(_WORD.finditer(text, max(0, match - 2 * LONGEST_WORD * size), match))
        words = [*earlier, *islice(_WORD.finditer(text, match), size)]
        kept = words[max(0, min(len(earlier) - size // 3, len(words) - size)) :][:size]
        start, end = (kept[0].start(), kept[-1].end()) if kept else (0, 0)
        part = text[start:end]
        spans = [(max(a, start) - start, min(b, end) - start) for a, b in spans if a < end and b > start]
        value = (
            self._ellipsis * bool(text[:start].strip())
            + self.marked(part, spans)
            + self._ellipsis * bool(text[end:].strip())
        )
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
