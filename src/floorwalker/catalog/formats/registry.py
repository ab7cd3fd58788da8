"""Selects the reader for a table by its content."""

from collections.abc import Callable
from itertools import chain

from floorwalker.catalog.containers.detection import JsonRecords
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.formats import generic, google, platforms, shopify, shopify_json, woocommerce, woocommerce_json
from floorwalker.catalog.model import Product
from floorwalker.catalog.read_context import ReadContext

type Reader = Callable[[Table, ReadContext], list[Product]]


def find_reader(table: Table) -> Reader:
    """Return the reader for the format of `table`. The generic reader takes what no platform matches."""
    if platform := platforms.find_platform(table.columns):
        return platform.read_products
    for module in (shopify, woocommerce, google):
        if module.matches_table(table):
            reader: Reader = module.read_products
            return reader
    return generic.read_products


def convert_json_records(records: JsonRecords, context: ReadContext) -> JsonRecords:
    """Rewrite `records` if they are API objects that cannot be flattened one at a time."""
    iterator = iter(records)
    if (first := next(iterator, None)) is None:
        return ()
    records = chain([first], iterator)
    if shopify_json.is_graphql_node(first[1]):
        return shopify_json.nest_records(records, context)
    if woocommerce_json.is_product(first[1]):
        return woocommerce_json.convert_records(records, context)
    return records
