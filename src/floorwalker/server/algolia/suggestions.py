"""The index of query suggestions that Autocomplete expects."""

from collections.abc import Callable
from typing import Any

from floorwalker.data.errors import InputError
from floorwalker.data.requests import SuggestRequest, checked
from floorwalker.data.results import Hit
from floorwalker.server.algolia.hits import Presenter
from floorwalker.server.algolia.parameters import Parameters
from floorwalker.server.algolia.searches import page_of
from floorwalker.text.prefixes import Beginnings

MAX_SUGGESTIONS = 100


def suggest(answer: Callable[[SuggestRequest], list[str]], asked: Parameters) -> dict[str, Any]:
    excluded, start = _excluded(asked), asked.page * asked.hits_per_page
    end = start + asked.hits_per_page
    request = checked(SuggestRequest, query=asked.query, limit=min(end + len(excluded), MAX_SUGGESTIONS))
    phrases = [phrase for phrase in answer(request) if phrase not in excluded][:end]
    presenter, typed = Presenter(asked, asked.query), Beginnings(asked.query)
    hits = []
    for place, phrase in enumerate(phrases[start:], start):
        # How often shoppers search for something is the shop's business, so the popularity gives only the order.
        fields = {"query": phrase, "nb_words": len(phrase.split()), "popularity": MAX_SUGGESTIONS - place}
        hits.append(presenter.hit(Hit(phrase, 0.0, fields, highlights={"query": typed.spans(phrase)})))
    return page_of(asked, hits, len(phrases))


def _excluded(asked: Parameters) -> set[str]:
    """The plugin for recent searches leaves out those that it shows itself."""
    match asked.condition:
        case {"not": {"id": {"in": phrases}}} if asked.type == "default":
            return {phrase.lower() for phrase in phrases}
        case condition if condition or asked.type == "facet":
            raise InputError("Query suggestions have no facets, and take no filter but objectID:-phrase")
    return set()
