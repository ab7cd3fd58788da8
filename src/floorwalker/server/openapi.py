"""The OpenAPI document, generated from the routes' annotations."""

import inspect
from functools import cache
from importlib.metadata import version
from typing import Any

import msgspec

from floorwalker.server.authentication import Access
from floorwalker.server.routes import ROUTES
from floorwalker.server.schemas import Failure


@cache
def build_openapi_document() -> dict[str, Any]:
    paths: dict[str, Any] = {}
    components: dict[str, Any] = {}

    def build_schema(type_: Any) -> dict[str, Any]:
        (schema,), referenced = msgspec.json.schema_components([type_], ref_template="#/components/schemas/{name}")
        components.update(referenced)
        return schema

    def build_content(type_: Any) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": build_schema(type_)}}}

    for route in ROUTES:
        result_type, is_public = inspect.signature(route.handler).return_annotation, route.access is Access.PUBLIC
        success = {"200": build_content(result_type)} if result_type else {"204": {}}
        operation: dict[str, Any] = {
            "operationId": route.operation_id,
            "summary": route.handler.__doc__,
            "tags": ["anyone" if is_public else "the shop's server"],
            "security": [] if is_public else [{"admin": []}],
            "parameters": [],
            "responses": {status: {"description": "Success", **content} for status, content in success.items()}
            | {"default": {"description": "Error", **build_content(Failure)}},
        }
        for _, location, name, type_ in route.get_parameters():
            if location == "body":
                is_required = any(field.required for field in msgspec.structs.fields(type_))
                operation["requestBody"] = {"required": is_required, **build_content(type_)}
            else:
                parameter = {"name": name, "in": location, "required": location == "path"}
                operation["parameters"].append(parameter | {"schema": build_schema(type_)})
        paths.setdefault(route.path.replace(":path", ""), {})[route.method.lower()] = operation
    for name in ("Exchange", "Turn", "Click", "Purchase"):  # strict in storage, but a response may gain keys
        del components[name]["additionalProperties"]
    return {
        "openapi": "3.1.0",
        "info": {"title": "Floorwalker", "version": version("floorwalker")},
        "paths": paths,
        "components": {"schemas": components, "securitySchemes": {"admin": {"type": "http", "scheme": "bearer"}}},
    }
