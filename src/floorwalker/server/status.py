"""The routes that load balancers and Prometheus call."""

from litestar import Request, Response, get
from prometheus_client import CONTENT_TYPE_LATEST

from floorwalker.server import metrics
from floorwalker.server.access import needs_admin_key


@get("/health")
async def health() -> dict[str, str]:
    """The process is alive."""
    return {"status": "ok"}


@get("/ready")
async def ready(request: Request) -> dict[str, str]:
    """It can answer a search. If not, the status is 503."""
    return {"status": "ready", "snapshot": request.app.state.shop.search("ready", limit=0).snapshot}


@get("/metrics", media_type="text/plain", guards=[needs_admin_key], security=[{"key": []}], sync_to_thread=True)
def prometheus() -> Response[bytes]:
    """It needs the admin key even on this machine, where a proxy may be passing on anyone's request."""
    return Response(metrics.exposition(), headers={"Content-Type": CONTENT_TYPE_LATEST})


routes = [health, ready, prometheus]
