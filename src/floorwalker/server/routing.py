"""Binds a handler's annotated parameters to a request. msgspec validates them and generates their OpenAPI schemas.

A handler takes the service first. A parameter called `body` is the JSON body, `idempotency_key` is that header, one
named in the path comes from the path, and any other comes from the query.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any, Literal, NamedTuple

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from floorwalker.application.service import Service
from floorwalker.errors import MessageError
from floorwalker.server.authentication import Access, require_access
from floorwalker.server.responses import make_json_response
from floorwalker.server.work_queue import WorkQueue

type Endpoint = Callable[[Request], Awaitable[Response]]


class Parameter(NamedTuple):
    argument_name: str
    location: Literal["path", "query", "header", "body"]
    wire_name: str
    annotation: Any


class Route(NamedTuple):
    method: str
    path: str
    handler: Callable[..., Any]  # its docstring is the OpenAPI summary
    access: Access
    operation_id: str  # also the `route` label of the metrics
    is_probe: bool  # a health check, which is exempt from the rate limit
    is_blocking: bool  # False runs the handler at once, outside the work queue

    def get_parameters(self) -> list[Parameter]:
        parameters = []
        for name, parameter in list(inspect.signature(self.handler).parameters.items())[1:]:
            if name == "idempotency_key":
                parameters.append(Parameter(name, "header", "Idempotency-Key", parameter.annotation.__args__[0]))
            else:
                location: Any = "body" if name == "body" else "path" if f"{{{name}" in self.path else "query"
                parameters.append(Parameter(name, location, name, parameter.annotation))
        return parameters


class Router:
    def __init__(self) -> None:
        self.routes: list[Route] = []

    def add_route[Handler: Callable[..., Any]](
        self,
        method: str,
        path: str,
        access: Access,
        *,
        operation_id: str | None = None,
        is_probe: bool = False,
        is_blocking: bool = True,
    ) -> Callable[[Handler], Handler]:
        """Return a decorator that adds a `Route` with these fields. `operation_id` defaults to the handler's name."""

        def register_handler(handler: Handler) -> Handler:
            name = operation_id or handler.__name__
            self.routes.append(Route(method, path, handler, access, name, is_probe, is_blocking))
            return handler

        return register_handler


def create_endpoint(route: Route, service: Service, queue: WorkQueue) -> Endpoint:
    """Return the endpoint that authorizes and decodes a request for `route`, and runs it on `service` in `queue`."""
    parameters = route.get_parameters()
    is_short = route.is_probe or (route.method == "POST" and route.access is Access.PUBLIC)  # a turn at most

    async def handle_request(request: Request) -> Response:
        require_access(route.access, request.headers, service.settings)
        call = partial(route.handler, service, **await _decode_arguments(request, parameters))
        return make_json_response(await queue.run_call(call, is_short=is_short) if route.is_blocking else call())

    handle_request.__name__ = route.operation_id
    return handle_request


async def _decode_arguments(request: Request, parameters: list[Parameter]) -> dict[str, Any]:
    arguments = {}
    for argument_name, location, wire_name, annotation in parameters:
        try:
            if location == "body":
                arguments[argument_name] = msgspec.json.decode(await request.body() or b"{}", type=annotation)
            elif wire_name in (values := _get_values(request, location)):
                arguments[argument_name] = msgspec.convert(values[wire_name], annotation, strict=False)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise MessageError(f"The request's {wire_name} is not valid: {error}") from error
    return arguments


def _get_values(request: Request, location: str) -> Mapping[str, Any]:
    if location == "header":
        return request.headers
    return request.path_params if location == "path" else request.query_params
