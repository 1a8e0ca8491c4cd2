"""Every error, as a status and `{"error": "..."}`."""

import logging
from dataclasses import dataclass

from litestar import Request, Response
from litestar.exceptions import HTTPException, ValidationException
from litestar.openapi.spec import OpenAPIMediaType, OpenAPIResponse, OpenAPIType, Operation, Schema

from floorwalker.data.errors import InputError, NotFound, ShopError
from floorwalker.shop import Busy

logger = logging.getLogger(__name__)


@dataclass
class Refusable(Operation):
    """An operation of the OpenAPI document, with our errors in place of Litestar's."""

    def __post_init__(self) -> None:
        error = Schema(
            type=OpenAPIType.OBJECT, properties={"error": Schema(type=OpenAPIType.STRING)}, required=["error"]
        )
        refusal = OpenAPIResponse("Refused, and why", content={"application/json": OpenAPIMediaType(schema=error)})
        successes = {status: answer for status, answer in (self.responses or {}).items() if status < "400"}
        self.responses = successes | {"default": refusal}


def refuse(_: Request | None, error: Exception) -> Response:
    match error:
        case ValidationException(extra=list(causes)):
            return _response(400, "; ".join(_in_words(cause.get("key"), cause["message"]) for cause in causes))
        case HTTPException() if error.status_code < 500:
            return _response(error.status_code, error.detail, error.headers)
        case HTTPException(detail="client disconnected prematurely"):  # Litestar takes it for a fault of ours
            return _response(400, "The body was cut short")
        case NotFound():
            return _response(404, str(error))
        case InputError():
            return _response(400, str(error))
        case RecursionError():
            return _response(400, "The body is nested too deeply")
        case Busy():
            return _response(409, "That is being done already. Try again when it has finished")
        case ShopError():
            logger.error("%s", error)  # it names paths, which are not for the public
            return _response(503, "The shop cannot answer now. Try again", {"Retry-After": "1"})
    logger.error("A request failed", exc_info=error)
    return _response(500, "The server failed. Its log says why")


def _in_words(field: str | None, message: str) -> str:
    """Litestar calls the body `data`, and an empty one a missing field."""
    if field != "data":
        return f"{field}: {message}"
    return "The body is empty. Send a JSON object" if message == "'data'" else message


def _response(status: int, message: str, headers: dict[str, str] | None = None) -> Response:
    return Response({"error": message[:500]}, status_code=status, headers=headers)
