"""Which function answers which request."""

from collections.abc import Callable
from typing import Any

from floorwalker.data import requests
from floorwalker.search.recommend import recommend
from floorwalker.search.searching import rerank, search, understand
from floorwalker.search.suggest import suggest
from floorwalker.search.view import View

_ANSWERS: dict[type, Callable] = {
    requests.SearchRequest: search,
    requests.RecommendRequest: recommend,
    requests.RerankRequest: rerank,
    requests.UnderstandRequest: understand,
    requests.SuggestRequest: suggest,
}


def answer(view: View, request: requests.Request) -> Any:
    return _ANSWERS[type(request)](view, request)
