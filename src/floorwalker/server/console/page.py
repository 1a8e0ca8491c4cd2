"""The console's page and its files. They hold nothing of the shop's, so they need no key."""

import re
from pathlib import Path

from litestar import MediaType, Request, Response, get
from litestar.exceptions import NotFoundException
from litestar.params import FromPath
from litestar.response import Redirect

STATIC = Path(__file__).with_name("static")
PICTURE_HOSTS = "floorwalker-pictures"  # a cookie: the origins from which this browser's user chose to load pictures
MAX_PICTURE_HOSTS = 20
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_FILES = {f"/{path.relative_to(STATIC).as_posix()}": path for path in STATIC.rglob("*") if path.suffix in _TYPES}
_ORIGIN = re.compile(r"https?://[a-z0-9.-]{1,253}(:\d{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src {images}; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"  # so that no string can be parsed as markup
)


@get("/")
async def home() -> Redirect:
    return Redirect("/console")


@get("/console")
async def page(request: Request) -> Response:
    hosts = list(filter(_ORIGIN.fullmatch, request.cookies.get(PICTURE_HOSTS, "").split("|")))[:MAX_PICTURE_HOSTS]
    headers = {
        "Content-Security-Policy": _POLICY.format(images=" ".join(["'self'", *hosts])),
        "Referrer-Policy": "no-referrer",
        "Cross-Origin-Opener-Policy": "same-origin",
        "Cache-Control": "no-store",
    }
    return Response((STATIC.parent / "page.html").read_bytes(), media_type=MediaType.HTML, headers=headers)


@get("/console/static/{name:path}", sync_to_thread=True)
def files(name: FromPath[str]) -> Response:
    """Only listed names reach the disk. Litestar's own router fails on one that is too long, or has a NUL."""
    if not (path := _FILES.get(name)):
        raise NotFoundException("There is no such file")
    return Response(path.read_bytes(), media_type=_TYPES[path.suffix], headers={"Cache-Control": "no-cache"})
