"""Adds the console's routes to the application."""

from functools import cache
from typing import TYPE_CHECKING

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from floorwalker.application.service import Service

if TYPE_CHECKING:
    from floorwalker.server.console.dispatcher import Console


def add_console(app: Starlette, service: Service) -> None:
    """Add the console of `service` to `app`, under /admin."""

    @cache
    def load_console() -> Console:  # the template, form and chart libraries would slow every worker's start
        from floorwalker.server.console import dispatcher

        return dispatcher.Console(service)

    async def console(request: Request) -> Response:  # its name is the `route` label of the metrics
        if "page" not in request.path_params:
            return RedirectResponse("admin/overview", 303)
        form = QueryParams(await request.body())
        # A report may read many events, so it runs outside the work queue, where it would hold up turns.
        return await run_in_threadpool(lambda: load_console().handle_request(request, form))

    app.add_route("/admin", console)
    app.add_route("/admin/{page:path}", console, ["GET", "POST"])
