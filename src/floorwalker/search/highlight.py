"""Which characters of a hit answer the query. They are given as spans, so text never turns into markup."""

from typing import Any

from floorwalker.search.query import Query
from floorwalker.text import Role

HIGHLIGHTED = ("title", "brand", "category", "description")


def highlights(query: Query, fields: dict[str, Any]) -> dict[str, list[tuple[int, int]]]:
    terms = {query.index.terms[clause.term] for clause in query.clauses}
    return {name: spans for name in HIGHLIGHTED if (spans := _spans(query, terms, fields.get(name, "")))}


def _spans(query: Query, terms: set[str], text: str) -> list[tuple[int, int]]:
    language = query.index.language
    spans = language.spans(text)
    marked = [(start, end) for start, end, word in spans if word.term in terms]
    for left, right, term in language.pairs([word for _, _, word in spans]):
        if term in terms and not terms & {spans[left][2].term, spans[right][2].term}:
            marked += [spans[left][:2], spans[right][:2]]
    for start, _, word in spans:
        if word.role is Role.GRAM:
            marked += [(start + n, start + n + 1) for n, letter in enumerate(word.text) if letter in terms]

    merged: list[tuple[int, int]] = []
    for start, end in sorted(marked):
        if merged and start <= merged[-1][1]:
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged
