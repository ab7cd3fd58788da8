"""JSON responses, and the one format of every error response."""

from http import HTTPStatus

import msgspec
from starlette.exceptions import HTTPException
from starlette.responses import Response

from floorwalker.application.errors import ConflictError, NotFoundError, TokenError
from floorwalker.errors import FloorwalkerError, MessageError, UnavailableError
from floorwalker.server.schemas import Failure, Fault

_ERROR_CODES = {
    400: "bad_request", 401: "unauthorized", 403: "forbidden", 404: "not_found", 405: "method_not_allowed",
    408: "timeout", 409: "conflict", 413: "too_large", 422: "invalid", 429: "rate_limited", 500: "internal",
    503: "unavailable",
}  # fmt: skip
_STATUSES = {TokenError: 401, NotFoundError: 404, ConflictError: 409, MessageError: 422, UnavailableError: 503}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}


def make_json_response(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """Return `content` as JSON with `status` and `headers`, or 204 if it is None. By default it is not cacheable."""
    headers = {"Cache-Control": "no-store", **(headers or {})}
    if content is None:
        return Response(status_code=204, headers=headers)
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def make_error_response(error: FloorwalkerError | HTTPException) -> Response:
    """Return the response that reports `error` to the client."""
    if isinstance(error, HTTPException):
        status, message, headers = error.status_code, error.detail, dict(error.headers or {})
    else:
        status, headers = next((code for type_, code in _STATUSES.items() if isinstance(error, type_)), 400), {}
        # The text of an UnavailableError names hosts and files, so only the operator's log has it.
        message = "The service is busy or unavailable. Try again shortly." if status == 503 else str(error)
    body = Failure(Fault(_ERROR_CODES.get(status) or HTTPStatus(status).name.lower(), message))
    return make_json_response(body, status, _HEADERS.get(status, {}) | headers)
