"""What the server counts, for Prometheus. Workers keep their counts in files, so any of them can report the sum."""

import os
import time
from functools import cache
from typing import Any

from litestar.types import ASGIApp, Message, Receive, Scope, Send
from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from floorwalker.data.requests import RecommendRequest, Request
from floorwalker.data.results import Results
from floorwalker.server.running import SHARED_FOLDER

BUCKETS = (0.0005, 0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 1.0, 5.0)

REQUESTS = Counter("floorwalker_requests", "HTTP requests answered", ["route", "status"])
SECONDS = Histogram("floorwalker_request_seconds", "Time taken to answer", ["route"], buckets=BUCKETS)
RANKINGS = Counter("floorwalker_rankings", "Lists of hits, by what ordered them", ["ranker"])
RANKER_FAILURES = Counter("floorwalker_ranker_failures", "Searches served in text order because NAM failed")
EVENTS = Counter("floorwalker_events", "Events stored")
PAGES = Counter("floorwalker_pages", "Shown pages, stored or dropped for want of a working log", ["fate"])


@cache
def _labelled(metric: Any, *labels: object) -> Any:
    return metric.labels(*labels)


def count_answer(request: Request, found: Any) -> None:
    if isinstance(found, Results) and found.hits:
        _labelled(RANKINGS, found.ranker).inc()
        if found.fallback and not isinstance(request, RecommendRequest):
            RANKER_FAILURES.inc()


def counting(app: ASGIApp) -> ASGIApp:
    """Middleware. Routes are named by their patterns, so no caller's text becomes a label."""

    async def counted(scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = scope.get("path_template", "other")
                _labelled(REQUESTS, route, message["status"]).inc()
                _labelled(SECONDS, route).observe(time.perf_counter() - started)
            await send(message)

        await app(scope, receive, noting)

    return counted


def exposition() -> bytes:
    if SHARED_FOLDER not in os.environ:
        return generate_latest(REGISTRY)
    MultiProcessCollector(registry := CollectorRegistry())
    return generate_latest(registry)
