"""A short cut for well-formed questions, past Litestar's parameter handling, which took a sixth of a request.

Anything else goes on to the route's handler, so that refusals are worded in one place.
"""

from typing import Any

import msgspec
from litestar.types import ASGIApp, Receive, Scope, Send

from floorwalker.data import requests

LONGEST = 65_536  # bytes
_DECODERS: dict[str, msgspec.json.Decoder] = {
    "/v1/search": msgspec.json.Decoder(requests.SearchRequest),
    "/v1/recommend": msgspec.json.Decoder(requests.RecommendRequest),
    "/v1/rerank": msgspec.json.Decoder(requests.RerankRequest),
    "/v1/understand": msgspec.json.Decoder(requests.UnderstandRequest),
}
_encode = msgspec.json.Encoder().encode


def express(app: ASGIApp) -> ASGIApp:
    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        decoder = _DECODERS.get(scope["path"]) if scope["method"] == "POST" else None
        if decoder is None:
            return await app(scope, receive, send)
        first: Any = await receive()
        asked = first.get("body", b"")
        # Granian says that there is more until it is asked again, and asking costs a trip between threads.
        is_whole = len(asked) <= LONGEST and (b"content-length", b"%d" % len(asked)) in scope["headers"]
        body = _answer(scope, decoder, asked) if is_whole else None
        if body is None:
            return await app(scope, _beginning_with(first, receive), send)
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        return await send({"type": "http.response.body", "body": body, "more_body": False})

    return serve


def _answer(scope: Scope, decoder: msgspec.json.Decoder, asked: bytes) -> bytes | None:
    try:
        request = decoder.decode(asked)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None
    state = scope["litestar_app"].state
    return _encode(state["storefront"].answer(state["door"].admit(scope), [request])[0])


def _beginning_with(first: Any, receive: Receive) -> Receive:
    waiting = [first]

    async def replay() -> Any:
        return waiting.pop() if waiting else await receive()

    return replay
