"""A short cut for well-formed questions, past Litestar's routing and parameters, which took a quarter of a request.

Anything else goes on to the route's handler, so that a malformed body is refused in one place.
"""

from typing import Any

import msgspec
from litestar.types import ASGIApp, Receive, Send

from floorwalker.data import requests
from floorwalker.server.refusals import refuse

LONGEST = 65_536  # bytes
_DECODERS: dict[str, msgspec.json.Decoder] = {
    "/v1/search": msgspec.json.Decoder(requests.SearchRequest),
    "/v1/recommend": msgspec.json.Decoder(requests.RecommendRequest),
    "/v1/rerank": msgspec.json.Decoder(requests.RerankRequest),
    "/v1/understand": msgspec.json.Decoder(requests.UnderstandRequest),
}
_encode = msgspec.json.Encoder().encode


def express(app: ASGIApp, *, before_cors: bool = False) -> ASGIApp:
    """`before_cors`, it passes on what a page has sent, since that needs Litestar to add headers."""

    async def serve(scope: Any, receive: Receive, send: Send) -> None:
        decoder = _DECODERS.get(scope["path"]) if scope["method"] == "POST" else None
        headers = dict(scope["headers"]) if decoder else {}
        if decoder is None or (before_cors and b"origin" in headers):
            return await app(scope, receive, send)
        first: Any = await receive()
        asked = first.get("body", b"")
        # Granian says that there is more until it is asked again, and asking costs a trip between threads.
        is_whole = len(asked) <= LONGEST and headers.get(b"content-length") == b"%d" % len(asked)
        if (request := _decoded(decoder, asked) if is_whole else None) is None:
            return await app(scope, _beginning_with(first, receive), send)

        scope["path_template"], status, sent = scope["path"], 200, [(b"content-type", b"application/json")]
        try:
            state = scope["litestar_app"].state
            body = _encode(state["storefront"].answer(state["door"].admit(scope), [request])[0])
        except Exception as error:
            refusal = refuse(None, error)
            status, body = refusal.status_code or 500, _encode(refusal.content)
            sent += [(name.lower().encode(), value.encode()) for name, value in refusal.headers.items()]
        sent.append((b"content-length", b"%d" % len(body)))
        await send({"type": "http.response.start", "status": status, "headers": sent})
        return await send({"type": "http.response.body", "body": body, "more_body": False})

    return serve


def _decoded(decoder: msgspec.json.Decoder, asked: bytes) -> requests.Request | None:
    try:
        return decoder.decode(asked)
    except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
        return None


def _beginning_with(first: Any, receive: Receive) -> Receive:
    waiting = [first]

    async def replay() -> Any:
        return waiting.pop() if waiting else await receive()

    return replay
