"""Nested records as rows. A record with variants becomes a row for each."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from floorwalker.catalog import limits
from floorwalker.catalog.cell_parsers import clean_text
from floorwalker.catalog.containers.table import Row, Table, check_column_count, check_field_lengths, convert_to_text
from floorwalker.catalog.read_context import ReadContext

VARIANTS = "variants"
_VARIANT_KEYS = (VARIANTS, "variations", "skus")
_WRAPPER_KEYS = ("edges", "nodes", "node", "variant", "variation")
_NAME_VALUE_KEYS = (("name", "value"), ("attribute_name", "attribute_value"), ("name", "option"), ("key", "value"))


def flatten_records(container: str, records: Iterable[tuple[int, object]], context: ReadContext) -> Table:
    """Return `records`, each a row number and an object, as a table whose format is named `container`."""
    columns: dict[str, None] = {}
    rows = []
    for number, record in records:
        check_nesting(record, context, number)
        record = unwrap_node(record)
        if not isinstance(record, dict):
            raise context.make_error("a product should be an object with named fields", number)
        variants = _pop_variants(record)
        product_cells = _flatten_record(record, "")
        for variant in variants or [{}]:
            cells = _flatten_record(variant, f"{VARIANTS}.") | product_cells
            columns.update(dict.fromkeys(cells))
            if non_empty_cells := {column: cell for column, cell in cells.items() if cell}:
                rows.append(check_field_lengths(Row(number, non_empty_cells), context))
        check_column_count(len(columns), context, number)
    return Table(container, list(columns), rows)


def check_nesting(value: object, context: ReadContext, row: int) -> None:
    """Raise CatalogError if `value`, in `row`, exceeds the nesting limit."""
    level = [value]
    for _ in range(limits.MAX_NESTING_DEPTH + 1):
        nested = [item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list)]
        if not nested:
            return
        level = [item for items in nested for item in items]
    raise make_nesting_error(context, row)


def make_nesting_error(context: ReadContext, row: int | None) -> Exception:
    """Return the error for data in `row` that exceeds the nesting limit."""
    return context.make_error(f"the data is nested more than {limits.MAX_NESTING_DEPTH} levels deep", row)


def unwrap_node(value: object) -> object:
    """Return `value` without the wrappers of GraphQL edges and nodes, or of an XML list."""
    while isinstance(value, dict) and value.keys() <= {*_WRAPPER_KEYS, "cursor", "pageInfo"}:
        inner = next((value[key] for key in _WRAPPER_KEYS if key in value), None)
        if inner is None:
            break
        value = inner
    return value


def _pop_variants(record: dict[str, Any]) -> list[dict[str, Any]]:
    for key in record:
        if key.lower() in _VARIANT_KEYS:
            value = unwrap_node(record[key])
            variants = [unwrap_node(variant) for variant in (value if isinstance(value, list) else [value])]
            if objects := [variant for variant in variants if isinstance(variant, dict)]:
                del record[key]
                return objects
    return []


def _flatten_record(record: dict[str, Any], prefix: str) -> dict[str, str]:
    """Return the cells of `record` by path, such as "images.src", each with its values on separate lines."""
    cells: dict[str, list[str]] = {}
    for key, value in record.items():
        _add_cells(prefix + _normalize_key(key), value, cells)
    return {column: texts[0] if len(texts) == 1 else "\n".join(texts).strip() for column, texts in cells.items()}


def _add_cells(column: str, value: object, cells: dict[str, list[str]]) -> None:
    value = unwrap_node(value)
    if isinstance(value, list):
        for item in value:
            _add_cells(column, item, cells)
    elif isinstance(value, dict):
        pairs = (
            {value[name]: value[field]}
            for name, field in _NAME_VALUE_KEYS
            if isinstance(value.get(name), str) and field in value
        )
        for key, inner in next(pairs, value).items():
            _add_cells(f"{column}.{_normalize_key(key)}", inner, cells)
    else:
        cells.setdefault(column, []).append(convert_to_text(value))


@lru_cache(maxsize=1024)
def _normalize_key(key: object) -> str:
    return " ".join(clean_text(str(key)).split())
