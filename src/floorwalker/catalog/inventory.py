"""Joins Shopify's inventory CSV to its product export, which has no quantities if the shop has several locations."""

import re
from collections import defaultdict
from pathlib import Path

from floorwalker.catalog import column_names
from floorwalker.catalog.cell_parsers import (
    NULL_VALUES,
    make_slug,
    normalize_keyword,
    parse_quantity,
    strip_spreadsheet_escape,
)
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.decoding import load_content
from floorwalker.catalog.containers.detection import read_table
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.options import ReadOptions
from floorwalker.catalog.read_context import ReadContext, quote_value

_OPTION_FIELDS = ("option1", "option2", "option3")
_NON_LOCATION_COLUMN = re.compile(r"title|option\dname|hscode|coo|variantpacked.*")

type _VariantKey = tuple[str, ...]


def join_inventory(table: Table, path: Path, context: ReadContext) -> None:
    """Write each variant's total quantity from the inventory CSV at `path` into the Shopify export `table`.

    The Shopify reader then applies the variant's tracker and policy, as it does to an exported quantity.
    """
    inventory_context = ReadContext(path, ReadOptions(), context.now)
    quantities = _read_quantities(inventory_context)
    aliases = column_names.load_aliases()["shopify"]
    # The scratch context keeps this mapping out of the catalog's report.
    mapping = ColumnMapping(table, aliases, ReadContext(context.path, ReadOptions(), context.now))
    quantity_column = mapping.columns.get("quantity", ["Variant Inventory Qty"])[0]
    matched_count, unmatched_rows = 0, []
    for record in mapping.records:
        quantity = next((quantities[key] for key in _make_variant_keys(record) if key in quantities), None)
        if quantity is not None:
            record.cells[quantity_column] = f"{quantity:.0f}"
            matched_count += 1
        elif record["tracker"]:
            unmatched_rows.append(record.number)
    if not matched_count:
        raise inventory_context.make_error(f"no row matches a variant of {context.path.name} by handle")
    if quantity_column not in table.columns:
        table.columns.append(quantity_column)
    for row in unmatched_rows:
        context.add_warning("A tracked variant has no quantity in the inventory file", row)


def _read_quantities(context: ReadContext) -> dict[_VariantKey, float]:
    """Return the quantity over all locations, by each key that identifies exactly one variant."""
    table = read_table(load_content(context), context, column_names.is_standard_name)
    mapping = ColumnMapping(table, column_names.load_aliases()["inventory"], context)
    quantity_columns = _find_quantity_columns(mapping)
    if "id" not in mapping.columns or not quantity_columns:
        raise context.make_error('expected Shopify\'s inventory CSV, with a "Handle" column and quantities')
    by_location: defaultdict[tuple[_VariantKey, ...], dict[tuple[str, str], float]] = defaultdict(dict)
    for record in mapping.records:
        for column in quantity_columns:
            if (cell := record.cells.get(column)) and cell not in NULL_VALUES:
                if (quantity := _parse_inventory_cell(cell)) is None:
                    cause = f"{quote_value(cell)} in {quote_value(column)} is not a quantity"
                    raise context.make_error(cause, record.number)
                by_location[_make_variant_keys(record)][column, record["location"]] = quantity
    totals: defaultdict[_VariantKey, list[float]] = defaultdict(list)
    for keys, quantities in by_location.items():
        for key in keys:
            totals[key].append(sum(quantities.values()))
    return {key: variant_totals[0] for key, variant_totals in totals.items() if len(variant_totals) == 1}


def _find_quantity_columns(mapping: ColumnMapping) -> list[str]:
    """The "All states" layout has a row for each location. The "Available" layout has a column for each."""
    if "location" in mapping.columns or "quantity" in mapping.columns:
        return [column for column in mapping.columns.get("quantity", ()) if column in mapping.non_empty_columns]
    columns = mapping.get_unclaimed_columns()
    if column_names.has_any_column(columns, "Variant Price", "Price"):  # a product export
        return []
    return [
        column
        for column in columns
        if not _NON_LOCATION_COLUMN.fullmatch(column_names.make_key(column))
        and any(_parse_inventory_cell(value) is not None for value in mapping.get_distinct_values(column))
    ]


def _parse_inventory_cell(cell: str) -> float | None:
    if normalize_keyword(cell) == "notstocked":
        return 0
    number = strip_spreadsheet_escape(cell).replace("−", "-")
    return parse_quantity(number.lstrip("+")) if re.fullmatch(r"[-+]?[\d.,'\s]+", number) else None


def _make_variant_keys(record: Record) -> tuple[_VariantKey, ...]:
    """Return the join keys of `record`, most reliable first. A product export writes linked options as handles."""
    handle, options = record["id"].lower(), [record[field] for field in _OPTION_FIELDS]
    option_keys = [("options", handle, *options), ("slugs", handle, *map(make_slug, options))] if any(options) else []
    sku_keys = [("sku", handle, record["sku"])] if record["sku"] else []
    return (*option_keys[:1], *sku_keys, *option_keys[1:])
