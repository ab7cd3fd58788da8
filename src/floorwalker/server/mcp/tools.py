"""The four tools: their names, descriptions, argument types and handlers."""

from collections.abc import Callable
from typing import Any, NamedTuple

import msgspec
from msgspec import structs

from floorwalker.application.schemas import ServedReply
from floorwalker.application.service import Service
from floorwalker.errors import MessageError
from floorwalker.server.mcp import schemas
from floorwalker.server.mcp.lookup import get_product, lookup_catalog
from floorwalker.server.mcp.search import search_catalog
from floorwalker.server.mcp.serializers import LOOKUP_CAPABILITY, SEARCH_CAPABILITY, Json
from floorwalker.shop import Shop


class Tool(NamedTuple):
    description: str
    argument_type: Any
    handler: Callable[[Service, Any], Json]
    result_type: type | None = None
    capability: str | None = None  # the UCP capability that it belongs to


class AskResult(ServedReply, kw_only=True):
    conversation: str


def ask_shop(service: Service, request: schemas.Ask) -> Json:
    """Take the turn that `request` describes on `service`, in a new conversation unless it names one."""
    if (request.message is None) == (request.action is None):
        raise MessageError("Give either `message` or `action`.")
    if request.action and not request.conversation:
        raise MessageError("`action` needs `conversation`.")
    if request.conversation and (request.filters or request.shopper_token):
        raise MessageError("`filters` and `shopper_token` can be given only when a conversation starts.")
    id_ = request.conversation or service.start(request.filters, request.shopper_token or None).id
    value = request.message or request.value
    reply = service.turn(id_, request.action or "say", value, request.idempotency_key or None)
    return AskResult(**structs.asdict(reply), conversation=id_).to_dict()


def _create_ucp_tool(description: str, capability: str, request_type: type, run: Callable[[Shop, Any], Json]) -> Tool:
    fields = [("catalog", request_type), ("meta", schemas.RequestMeta, schemas.RequestMeta())]
    argument_type = msgspec.defstruct("Arguments", fields)  # type: ignore[arg-type]
    return Tool(
        description, argument_type, lambda service, arguments: run(service.shop, arguments.catalog), None, capability
    )


TOOLS = {
    "ask_shop": Tool(
        "Find the product that a shopper wants, over one or more turns. Pass on their own words. The reply has the "
        "products, each with what it meets and misses, and the question that narrows them most: ask the shopper, and "
        "send the answer with the reply's `conversation`. Prices here are in major units, such as 19.99. `in_stock` "
        "is null when the shop does not say. Questions about products, delivery or returns are answered too: "
        "`answers` quote their `source`, which is null when the shop's listings and pages do not say.",
        schemas.Ask,
        ask_shop,
        AskResult,
    ),
    "search_catalog": _create_ucp_tool(
        "Search the catalog once, by a query in everyday words, filters or both. Each product comes with the variant "
        "that fits best. Prices are in minor units, such as 1999 for 19.99 USD.",
        SEARCH_CAPABILITY,
        schemas.Search,
        search_catalog,
    ),
    "lookup_catalog": _create_ucp_tool(
        "Get products and variants by product id, variant id, SKU or barcode. Prices are in minor units.",
        LOOKUP_CAPABILITY,
        schemas.Lookup,
        lookup_catalog,
    ),
    "get_product": _create_ucp_tool(
        "Get one product by a product's or variant's id, with the options that are in stock given those selected. "
        "Prices are in minor units.",
        LOOKUP_CAPABILITY,
        schemas.GetProduct,
        get_product,
    ),
}


def build_inline_schema(type_: Any) -> Json:
    """Return the JSON schema of `type_` without `$ref`, which the tool calling of many models cannot resolve."""
    (schema, _), components = msgspec.json.schema_components([type_, schemas.CatalogFilters])

    def inline_references(node: Any) -> Any:
        if isinstance(node, dict):
            target = components[node["$ref"].rpartition("/")[2]] if "$ref" in node else {}
            return {key: inline_references(value) for key, value in (node | target).items() if key != "$ref"}
        return list(map(inline_references, node)) if isinstance(node, list) else node

    return dict(inline_references(schema))
