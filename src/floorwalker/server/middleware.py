"""Checks every request's host, rate, origin and size, and adds security headers to every response."""

import asyncio
import logging
import time
import traceback
from collections.abc import Collection
from math import ceil

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from floorwalker.application.settings import Settings
from floorwalker.server.authentication import Access, has_access, require_known_host
from floorwalker.server.metrics import Metrics
from floorwalker.server.rate_limiter import RateLimiter
from floorwalker.server.responses import make_error_response

logger = logging.getLogger("floorwalker")
MAX_BODY_BYTES, MAX_ADMIN_BODY_BYTES = 32 * 1024, 1024 * 1024
_BODY_TIMEOUT_SECONDS = 10
_ASSET_PATHS = ("/static/", "/widget.js")  # a page loads many at once, so they are not rate limited
_CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: https: http:; font-src 'self'; "
    "connect-src 'self'; frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


class RequestLimitsMiddleware:
    def __init__(self, app: ASGIApp, settings: Settings, metrics: Metrics, probe_paths: Collection[str]) -> None:
        """Wrap `app` with the limits of `settings`, except for `probe_paths`, and count requests in `metrics`."""
        self._app, self._settings, self._metrics, self._probe_paths = app, settings, metrics, probe_paths
        self._rate_limiter = RateLimiter(settings.rate_limit)
        self._should_warn_of_proxy = not settings.proxies
        self._security_headers = [
            (b"content-security-policy", " ".join([_CONTENT_SECURITY_POLICY, *settings.origins]).encode()),
            (b"x-content-type-options", b"nosniff"),
            (b"referrer-policy", b"no-referrer"),
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start_time, status = time.perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], message.get("headers", ())
                own_headers = dict(headers)  # the console has its own policies
                message["headers"] = [
                    *headers,
                    *(pair for pair in self._security_headers if pair[0] not in own_headers),
                ]
            await send(message)

        try:
            await self._app(scope, await self._check_request(scope, receive), send_with_headers)
        except HTTPException as error:
            await make_error_response(error)(scope, receive, send_with_headers)
        except Exception as error:  # noqa: BLE001 - its message could quote a shopper, so only the traceback is logged
            logger.error("%s at\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not status:
                response = make_error_response(HTTPException(500, "The server had an internal error."))
                await response(scope, receive, send_with_headers)
        route_label = getattr(scope.get("endpoint"), "__name__", "other")
        self._metrics.record_request(route_label, status, time.perf_counter() - start_time)

    async def _check_request(self, scope: Scope, receive: Receive) -> Receive:
        """Raise HTTPException if the request is refused. Return a `receive` that replays its body."""
        headers = Headers(scope=scope)
        has_token = "authorization" in headers and has_access(Access.METRICS, headers, self._settings)
        if not has_token and scope["path"] not in self._probe_paths:
            self._check_rate(scope, headers)
        if headers.get("origin") == f"http://{headers.get('host')}":  # as from a page that used DNS rebinding
            require_known_host(headers, self._settings)
        if scope["method"] not in ("GET", "HEAD") and not self._is_origin_allowed(headers):
            raise HTTPException(403, "This origin is not allowed. The server needs --allow-origin for it.")
        is_admin = has_token and has_access(Access.ADMIN, headers, self._settings)
        unread = [await _read_body(headers, receive, MAX_ADMIN_BODY_BYTES if is_admin else MAX_BODY_BYTES)]

        async def replay_body() -> Message:
            return {"type": "http.request", "body": unread.pop()} if unread else await receive()

        return replay_body

    def _check_rate(self, scope: Scope, headers: Headers) -> None:
        if self._should_warn_of_proxy and "x-forwarded-for" in headers:
            self._should_warn_of_proxy = False
            logger.warning("Requests come through a proxy, so all shoppers share one rate limit. Pass --proxy ADDRESS.")
        if scope["path"].startswith(_ASSET_PATHS):
            return
        if delay := self._rate_limiter.acquire_token((scope.get("client") or ("",))[0]):
            raise HTTPException(429, "Too many requests. Wait a moment.", {"Retry-After": str(ceil(delay))})

    def _is_origin_allowed(self, headers: Headers) -> bool:
        """Browsers send some cross-origin posts without a preflight, so CORS headers alone would not stop them."""
        origin = headers.get("origin")
        return (
            origin is None
            or origin in self._settings.origins
            or origin.partition("://")[2] == headers.get("host")
            or headers.get("sec-fetch-site") == "same-origin"
        )


async def _read_body(headers: Headers, receive: Receive, max_bytes: int) -> bytes:
    declared_length, body, has_more = int(headers.get("content-length", 0)), b"", True
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
            while has_more and max(declared_length, len(body)) <= max_bytes:
                message = await receive()
                if message["type"] == "http.disconnect":
                    raise HTTPException(400, "The client disconnected before it sent the whole body.")
                body, has_more = body + message.get("body", b""), message.get("more_body", False)
    except TimeoutError:
        detail = f"The request's body took more than {_BODY_TIMEOUT_SECONDS} seconds."
        raise HTTPException(408, detail, {"Connection": "close"}) from None
    if max(declared_length, len(body)) > max_bytes:
        raise HTTPException(413, f"A request's body may have at most {max_bytes:,} bytes.")
    return body
