"""The HTTP routes /mcp and /.well-known/ucp."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from floorwalker.application.service import Service
from floorwalker.application.settings import Settings
from floorwalker.errors import FloorwalkerError
from floorwalker.optional_dependencies import require_extra
from floorwalker.server.authentication import require_known_host
from floorwalker.server.mcp.serializers import build_business_profile
from floorwalker.server.responses import make_json_response
from floorwalker.server.routing import Endpoint
from floorwalker.server.work_queue import WorkQueue


class McpEndpoint:
    """Imports the SDK at the first call, in a thread, so that neither startup nor turns wait for it."""

    def __init__(self, service: Service, queue: WorkQueue) -> None:
        self._service, self._queue = service, queue
        self._app: ASGIApp | None = None
        self._load_lock = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        require_known_host(Headers(scope=scope), self._service.settings)
        async with self._load_lock:
            self._app = self._app or await asyncio.to_thread(self._load_app)
        await self._app(scope, receive, send)

    def _load_app(self) -> ASGIApp:
        _require_sdk()
        from floorwalker.server.mcp.server import create_http_app

        return create_http_app(self._service, self._queue.run_call)


def create_discovery_endpoint(settings: Settings) -> Endpoint:
    """Return the endpoint of the UCP business profile. Its URLs start with `settings.public_url`, if set."""

    async def get_ucp_profile(request: Request) -> Response:
        _require_sdk()
        base_url = (settings.public_url or str(request.base_url)).rstrip("/")
        headers = {"Cache-Control": "public, max-age=3600"}  # UCP requires a cacheable profile
        return make_json_response(build_business_profile(f"{base_url}/mcp"), headers=headers)

    return get_ucp_profile


def _require_sdk() -> None:
    try:
        require_extra("mcp", "mcp")
    except FloorwalkerError as error:
        raise HTTPException(404, str(error)) from error
