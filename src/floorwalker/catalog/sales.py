"""Popularity from a sales report or an export of orders."""

from collections import defaultdict
from pathlib import Path

from floorwalker.catalog import column_names
from floorwalker.catalog.cell_parsers import normalize_line, parse_quantity
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.decoding import load_content
from floorwalker.catalog.containers.detection import read_table
from floorwalker.catalog.model import Product
from floorwalker.catalog.options import ReadOptions
from floorwalker.catalog.read_context import ReadContext, quote_value

_ProductLookup = defaultdict[str, dict[str, Product]]  # a code or title -> the products that have it, by id


def add_sales(products: list[Product], path: Path, catalog_context: ReadContext) -> None:
    """Set the popularity of `products` from the sales file at `path`, replacing the catalog's, whose scale differs."""
    context = ReadContext(path, ReadOptions(), catalog_context.now)
    table = read_table(load_content(context), context, column_names.is_standard_name)
    mapping = ColumnMapping(table, column_names.load_aliases()["sales"], context)
    if "units" not in mapping.columns or len(mapping.columns) < 2:
        raise context.make_error(
            'a sales file needs a column "units sold", and one of "id", "handle", "sku" or "title"'
        )
    codes, titles = _build_lookups(products)
    for product in products:
        product.popularity = 0
    unmatched_count = 0
    for record in mapping.records:
        units = parse_quantity(record["units"] or "0")
        if units is None:
            raise context.make_error(f"{quote_value(record['units'])} is not a number of units", record.number)
        matches = _find_products(record, codes, titles)
        unmatched_count += not matches
        for product in matches:
            product.popularity += units / len(matches)
    if unmatched_count == len(mapping.records):
        raise context.make_error("no row matches a product by id, SKU or title")
    for product in products:
        product.popularity = max(product.popularity, 0)  # returns can outnumber sales
    matched_count = len(mapping.records) - unmatched_count
    catalog_context.report.notes.append(
        f"{matched_count:,} of {len(mapping.records):,} rows of sales match a published product."
    )


def _build_lookups(products: list[Product]) -> tuple[_ProductLookup, _ProductLookup]:
    codes: _ProductLookup = defaultdict(dict)
    titles: _ProductLookup = defaultdict(dict)
    for product in products:
        titles[product.title.casefold()][product.id] = product
        for code in (product.id, *(code for v in product.variants for code in (v.id, v.sku, v.barcode) if code)):
            codes[code.casefold()][product.id] = product
    return codes, titles


def _find_products(record: Record, codes: _ProductLookup, titles: _ProductLookup) -> list[Product]:
    title = normalize_line(record["line_title"] or record["title"])
    # A line item is named "Title - Size / Colour".
    for lookup, name in (
        (codes, record["id"]),
        (codes, record["sku"]),
        (titles, title),
        (titles, title.rpartition(" - ")[0]),
    ):
        if name and name.casefold() in lookup:
            return list(lookup[name.casefold()].values())
    return []
