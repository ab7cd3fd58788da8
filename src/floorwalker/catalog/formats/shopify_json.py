"""Shopify's GraphQL nodes. In a bulk operation's JSON Lines, a nested node is a line with a `__parentId`."""

from typing import Any

from floorwalker.catalog.containers.detection import JsonRecords
from floorwalker.catalog.containers.records import VARIANTS, unwrap_node
from floorwalker.catalog.read_context import ReadContext, quote_value

_GID_PREFIX = "gid://shopify/"
_CONNECTIONS = {"ProductVariant": VARIANTS, "ProductImage": "images", "MediaImage": "media", "Metafield": "metafields"}


def is_graphql_node(record: object) -> bool:
    """Return whether `record` is an object of Shopify's Admin or Storefront GraphQL API."""
    node = unwrap_node(record)
    return isinstance(node, dict) and (
        str(node.get("id")).startswith(_GID_PREFIX) or ("handle" in node and isinstance(node.get(VARIANTS), dict))
    )


def nest_records(records: JsonRecords, context: ReadContext) -> JsonRecords:
    """Return the products in `records` with their child nodes inside them.

    Raises:
        CatalogError: A parent is missing, or a product has a further page of variants.
    """
    products: list[tuple[int, object]] = []
    nodes_by_id: dict[str, dict[str, Any]] = {}
    for row_number, record in records:
        node = unwrap_node(record)
        if not isinstance(node, dict):
            raise context.make_error("a product should be an object with named fields", row_number)
        parent_id = node.pop("__parentId", None)
        if parent_id is None:
            _check_variant_pages(node, row_number, context)
            products.append((row_number, node))
        elif str(parent_id) not in nodes_by_id:
            raise context.make_error(f"no earlier line has the id {quote_value(str(parent_id))}", row_number)
        elif connection := _get_connection(node):
            children = nodes_by_id[str(parent_id)].setdefault(connection, [])
            if isinstance(children, list):
                children.append(node)
        nodes_by_id[str(node.get("id"))] = node
    return products


def _get_connection(node: dict[str, Any]) -> str | None:
    """Return the parent's field that holds `node`. A query may omit the id that names the node's type."""
    if "id" in node:
        return _CONNECTIONS.get(str(node["id"]).removeprefix(_GID_PREFIX).partition("/")[0])
    if not {"price", "sku", "selectedOptions"}.isdisjoint(node):
        return VARIANTS
    return "images" if "url" in node else "media" if "preview" in node else None


def _check_variant_pages(product: dict[str, Any], row_number: int, context: ReadContext) -> None:
    match product.get(VARIANTS):
        case {"pageInfo": {"hasNextPage": True}}:
            cause = "this product has a next page of variants. Query all of them, or use a bulk operation"
            raise context.make_error(cause, row_number)
