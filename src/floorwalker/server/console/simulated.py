"""What sets the demo's shop apart: a mark in its folder, and pictures that the simulator draws."""

from pathlib import Path

from litestar import Request, Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath

MARK = "simulated"  # a file that says that a folder may be replaced
NOTICE = b"Everything in this shop is simulated. `floorwalker demo` may replace it.\n"
PICTURES = "/console/pictures/"


def is_simulated(folder: Path) -> bool:
    return (folder / MARK).is_file() and (folder / MARK).read_bytes() == NOTICE


@get(PICTURES + "{name:str}", sync_to_thread=True)
def draw(name: FromPath[str], request: Request) -> Response:
    if is_simulated(request.app.state.shop.path):
        from floorwalker.simulation.pictures import picture  # a real shop's server never loads the simulator

        if drawn := picture(name):
            return Response(drawn, media_type="image/svg+xml", headers={"Cache-Control": "max-age=86400"})
    raise NotFoundException("There is no such picture")
