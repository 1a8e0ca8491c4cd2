"""The web console, in which a shop's staff see, tune and test its search. The browser's side is in static/."""

from litestar import Router

from floorwalker.server.access import needs_admin_key
from floorwalker.server.console import lookups, page, simulated, tickets

_data = Router(
    "/console/api",
    route_handlers=lookups.routes,
    guards=[needs_admin_key],
    response_headers={"Cache-Control": "no-store"},
)
router = Router(
    "/",
    route_handlers=[page.home, page.page, page.files, simulated.draw, tickets.redeem, _data],
    response_headers={"X-Content-Type-Options": "nosniff"},
    include_in_schema=False,
)

__all__ = ["router"]
