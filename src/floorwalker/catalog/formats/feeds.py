"""What the Google Merchant and OpenAI feeds add to a plain table: named options and details."""

import json
import re
from contextlib import suppress
from functools import partial

from floorwalker.catalog import column_names
from floorwalker.catalog.cell_parsers import clean_text, normalize_line
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.model import COLOR, SIZE
from floorwalker.catalog.product_builder import normalize_attribute_name
from floorwalker.catalog.sizes import is_size

NAMES = GOOGLE, OPENAI = "Google Merchant", "OpenAI feed"

_GOOGLE_COLUMNS = ("image_link", "item_group_id", "google_product_category", "g:id", "pause", "structured_title")
_NESTED_OPENAI_COLUMNS = ("description.plain", "variants.description.plain", "variants.availability.available",
                          "variants.availability.status", "variants.seller.name")  # fmt: skip
_OPTION = re.compile(
    r"(?:variants\.(?:options|variant_options|selected_?options)|variant_dict|variant_option)\.(.+)", re.IGNORECASE
)
_OPTION_NAME = re.compile(r"custom_variant\d_category|option[ _]?(?:\d[ _]?name|name[ _]?\d)", re.IGNORECASE)
_DETAIL = re.compile(r"product[ _]detail(?:\.(.+)|\(.*\))?", re.IGNORECASE)
_TOKEN = re.compile(r"""(?<![^,:\s])"(?:[^"]|"")*+"(?![^,:\s])|\\.|[^,:\n"\\]+|.""", re.DOTALL)


def is_nested_openai(table: Table) -> bool:
    """Return whether `table` is an OpenAI feed with variants inside each product, whose prices are in minor units."""
    has_options = any(column.startswith("variants.variant_options.") for column in table.columns)
    return "variants.price.amount" in table.columns and (
        has_options or column_names.has_any_column(table.columns, *_NESTED_OPENAI_COLUMNS)
    )


def detect_feed_name(table: Table) -> str | None:
    """Return `GOOGLE` or `OPENAI` if `table` has the columns of that feed."""
    has_any_column = partial(column_names.has_any_column, table.columns)
    if is_nested_openai(table) or has_any_column("enable_search", "is_eligible_search"):
        return OPENAI
    has_google_column = has_any_column(*_GOOGLE_COLUMNS) or (
        has_any_column("expiration_date") and has_any_column("link")
    )
    return GOOGLE if has_google_column and has_any_column("availability", "g:availability") else None


def claim_columns(mapping: ColumnMapping) -> None:
    """Claim options as fields called "option:Name", or as a pair of fields if a cell holds the option's name."""
    columns = mapping.get_unclaimed_columns()
    columns_by_key = {column_names.make_key(column): column for column in columns}
    for column in columns:
        key = column_names.make_key(column)
        if match := _OPTION.fullmatch(column):
            if not column_names.is_confidential(match[1]):
                mapping.claim_columns(f"option:{match[1]}", column)
        elif _OPTION_NAME.fullmatch(column):
            if value_column := columns_by_key.get(key.replace("category", "option").replace("name", "value")):
                mapping.claim_columns(f"option name {value_column}", column)
                mapping.claim_columns(f"option value {value_column}", value_column)
        elif key == "variantdict":
            mapping.claim_columns("options", column)
        elif (match := _DETAIL.fullmatch(column)) and not match[1]:
            mapping.claim_columns("details", column)
        elif match and not column_names.is_confidential(match[1]):
            mapping.claim_attribute(match[1], column)


def get_options(record: Record) -> dict[str, str]:
    """Return the public options of the variant `record`, by name."""
    values = {COLOR: record["color"], SIZE: record["size"]}
    for field, value in record.items():
        if field.startswith("option:"):
            values[_normalize_name(field.removeprefix("option:"))] = value
        elif field.startswith("option name "):
            values[_normalize_name(value)] = record[field.replace("name", "value", 1)]
    if record["options"]:
        with suppress(ValueError, AttributeError, RecursionError):  # the size and color columns repeat these
            pairs = json.loads(record["options"]).items()
            values |= {_normalize_name(clean_text(name)): clean_text(str(value)) for name, value in pairs}
    if record["size_system"] and is_size(qualified_size := f"{record['size_system']} {values[SIZE]}"):
        values[SIZE] = qualified_size
    return {name: value for name, value in values.items() if value and not column_names.is_confidential(name)}


def get_details(record: Record) -> dict[str, str]:
    """Return the public `product_detail` entries of `record`, each written as "section:name:value"."""
    if not record["details"]:
        return {}
    entries = parse_groups(record["details"], skipped_count=1)
    return {name: value for name, value in entries.items() if not column_names.is_confidential(name)}


def parse_groups(cell: str, skipped_count: int = 0) -> dict[str, str]:
    """Parse a list of "name:value" groups. Up to `skipped_count` leading sub-attributes of each are dropped."""
    groups = {}
    for entry in split_unquoted(cell, ",\n"):
        parts = [unquote_value(part) for part in split_unquoted(entry, ":")]
        name, *values = parts[min(skipped_count, max(len(parts) - 2, 0)) :]
        if name and (value := ":".join(values)):
            groups[normalize_line(name)] = normalize_line(value)
    return groups


def split_unquoted(text: str, separators: str) -> list[str]:
    """Split `text` at each of `separators` that is neither escaped with a backslash nor inside a quoted value."""
    parts = [""]
    for token in _TOKEN.findall(text):
        if token in separators:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def unquote_value(text: str) -> str:
    """Return `text` without its enclosing quotes and its escapes."""
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] == '"':
        text = text[1:-1].replace('""', '"')
    return re.sub(r"\\([,:\"])", r"\1", text)


def _normalize_name(name: str) -> str:
    """Give size and color one spelling, so that a feed that states them twice has each option once."""
    return normalize_attribute_name(name) if column_names.make_key(name) in ("size", "color", "colour") else name
