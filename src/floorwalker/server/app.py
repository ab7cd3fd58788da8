"""The ASGI application of a Service."""

import logging
import time
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from floorwalker.application.service import Service
from floorwalker.errors import FloorwalkerError, UnavailableError
from floorwalker.server.authentication import Access, require_access
from floorwalker.server.console import add_console
from floorwalker.server.mcp.endpoint import McpEndpoint, create_discovery_endpoint
from floorwalker.server.metrics import Metrics
from floorwalker.server.middleware import RequestLimitsMiddleware
from floorwalker.server.openapi import build_openapi_document
from floorwalker.server.responses import make_error_response, make_json_response
from floorwalker.server.routes import ROUTES
from floorwalker.server.routing import Endpoint, create_endpoint
from floorwalker.server.work_queue import WorkQueue

logger = logging.getLogger("floorwalker")
_PACKAGE_DIRECTORY = Path(__file__).parent
_WARNING_INTERVAL_SECONDS, _IO_BOUND_THREAD_COUNT = 10, 16


def create_app(service: Service) -> Starlette:
    """Return the application that serves the JSON API, MCP and the web chat for `service`."""
    settings, metrics, shop = service.settings, Metrics(), service.catalog_view.base
    is_io_bound = shop.index.is_remote or shop.manager.components.create_fallback_parser
    queue = WorkQueue(settings.threads or (_IO_BOUND_THREAD_COUNT if is_io_bound else 1), settings.max_pending_requests)
    handle_error = _ErrorHandler().handle_error
    app = Starlette(exception_handlers={FloorwalkerError: handle_error, HTTPException: handle_error})
    app.router.redirect_slashes = False
    for route in ROUTES:
        app.add_route(route.path, create_endpoint(route, service, queue), [route.method])
    _add_monitoring_routes(app, service, metrics)
    app.add_route("/mcp", McpEndpoint(service, queue), ["POST"], "mcp")  # type: ignore[arg-type]  # an ASGI app
    app.add_route("/.well-known/ucp", create_discovery_endpoint(settings))
    _add_pages(app)
    add_console(app, service)
    probe_paths = {route.path for route in ROUTES if route.is_probe}
    app.add_middleware(RequestLimitsMiddleware, settings=settings, metrics=metrics, probe_paths=probe_paths)
    if settings.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.origins,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],  # MCP clients send an open-ended set, such as Mcp-Param-*
            expose_headers=["Retry-After", "Mcp-Protocol-Version", "Mcp-Session-Id"],
        )
    return app


class _ErrorHandler:
    def __init__(self) -> None:
        self._next_warning_time = 0.0

    async def handle_error(self, _: Request, error: Any) -> Response:
        if isinstance(error, UnavailableError) and time.monotonic() > self._next_warning_time:
            self._next_warning_time = time.monotonic() + _WARNING_INTERVAL_SECONDS
            logger.warning("Answering 503. %s", error)
        return make_error_response(error)


def _add_monitoring_routes(app: Starlette, service: Service, metrics: Metrics) -> None:
    async def get_metrics(request: Request) -> Response:
        # A local proxy may add no header, so a request from loopback is not known to be the operator's.
        require_access(Access.METRICS, request.headers, service.settings)
        return Response(metrics.render_text(service.get_status()), media_type="text/plain; version=0.0.4")

    async def get_openapi_document(_: Request) -> Response:
        return make_json_response(build_openapi_document())

    get_metrics.__name__, get_openapi_document.__name__ = "measure", "describe"  # their `route` labels
    app.add_route("/metrics", get_metrics)
    app.add_route("/openapi.json", get_openapi_document)


class _RevalidatedFiles(StaticFiles):
    """Browsers revalidate each file, so an upgrade never mixes old and new scripts."""

    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response

    def create_endpoint(self, file_name: str) -> Endpoint:
        async def send_page(request: Request) -> Response:
            return await self.get_response(file_name, request.scope)

        return send_page


def _add_pages(app: Starlette) -> None:
    chat_files = _RevalidatedFiles(directory=_PACKAGE_DIRECTORY / "static", check_dir=False)
    docs_files = _RevalidatedFiles(directory=_PACKAGE_DIRECTORY / "docs", packages=[("swagger_ui", "static")])
    app.add_route("/", chat_files.create_endpoint("index.html"))
    app.add_route("/search", chat_files.create_endpoint("search.html"))
    app.add_route("/widget.js", chat_files.create_endpoint("widget.js"))
    app.add_route("/docs", docs_files.create_endpoint("index.html"))
    app.mount("/docs", docs_files, "docs")
    app.mount("/static", chat_files, "static")
