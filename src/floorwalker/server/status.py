"""The routes that load balancers and Prometheus call."""

from litestar import Request, Response, get
from prometheus_client import CONTENT_TYPE_LATEST

from floorwalker.server import metrics
from floorwalker.server.access import needs_admin


@get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@get("/ready")
async def ready(request: Request) -> dict[str, str]:
    """It can answer a search. If not, the status is 503."""
    return {"status": "ready", "snapshot": request.app.state.shop.search("ready", limit=0).snapshot}


@get("/metrics", media_type="text/plain", security=[{"key": []}], sync_to_thread=True)
def prometheus(request: Request) -> Response[bytes]:
    """From another machine, it needs the admin key."""
    door = request.app.state.door
    if door.addresses.of(request.scope) is not None:
        needs_admin(door.admit(request.scope), "From another machine, this route")
    return Response(metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})


routes = [health, ready, prometheus]
