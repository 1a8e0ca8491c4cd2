"""Phrases that complete what a shopper has begun to type."""

from itertools import islice

from floorwalker.data.requests import SuggestRequest
from floorwalker.search.kernels import top
from floorwalker.search.retrieve import retrieve
from floorwalker.search.view import View
from floorwalker.text import normalise

SPARE = 4  # times the limit, since a phrase may come twice or lead only to hidden products


def suggest(view: View, request: SuggestRequest) -> list[str]:
    start = normalise(request.query)
    # A trailing space says that the last word is finished.
    found = _completing(view, start + " " * (request.query.endswith(" ") and bool(start)), request.limit)
    return found or _completing(view, retrieve(view, start, prefix=True).query.text, request.limit)


def _completing(view: View, start: str, limit: int) -> list[str]:
    suggestions = view.snapshot.suggestions
    endings = suggestions.endings.starting_with(start)
    best = endings.start + top(suggestions.weights[endings.start : endings.stop], SPARE * limit)
    phrases = [suggestions.phrases[phrase] for phrase in dict.fromkeys(suggestions.phrase_of[best].tolist())]
    if view.snapshot.products.has_changed or view.rulebook.always.hidden:
        return list(islice((phrase for phrase in phrases if _leads_somewhere(view, phrase)), limit))
    return phrases[:limit]


def _leads_somewhere(view: View, phrase: str) -> bool:
    """A build leaves out what was hidden then. This catches what has been hidden, removed or retitled since."""
    matches = retrieve(view, phrase, may_rewrite=False)
    shown = view.rulebook.always.select(view.snapshot.products, matches.matching.products, None)
    return matches.query.is_met() and len(shown.places) > 0
