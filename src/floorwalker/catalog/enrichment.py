"""The file that `floorwalker enrich` writes and the owner may edit: what is inferred of each product."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import msgspec
import xxhash

from floorwalker.catalog.cell_parsers import escape_cell, normalize_line, strip_spreadsheet_escape
from floorwalker.catalog.containers.decoding import load_content
from floorwalker.catalog.containers.detection import read_table
from floorwalker.catalog.model import Product
from floorwalker.catalog.options import ReadOptions
from floorwalker.catalog.read_context import ReadContext, quote_value
from floorwalker.paths import write_atomically

INFERRED_COLUMNS = ("type", "attributes", "needs")
COLUMNS = ("id", "title", *INFERRED_COLUMNS, "checksum")
_MAX_TEXT_LENGTH = 1500

type Entry = dict[str, str]  # by column, including those that the owner has added


def describe_listing(product: Product) -> str:
    """Return what a language model is told of `product`, as JSON. It has no price and no stock."""
    attributes = "; ".join(f"{name}: {value}" for name, value in product.attributes.items())
    parts = {
        "title": product.title,
        "brand": product.brand or "",
        "category": " > ".join(product.categories),
        "attributes": attributes,
        "text": " ".join([*product.features, *product.description]),
    }
    return msgspec.json.encode({name: text[:_MAX_TEXT_LENGTH] for name, text in parts.items() if text}).decode()


def hash_listing(product: Product) -> str:
    return f"x{xxhash.xxh3_64_hexdigest(describe_listing(product).encode())}"  # a spreadsheet takes it for no number


def get_listing_hash(entry: Entry) -> str:
    """Return the `hash_listing` of the product that `entry` was inferred from."""
    return entry["checksum"].partition("-")[0]


def compute_checksum(listing_hash: str, entry: Entry) -> str:
    """Return the checksum of `entry`, which tells a changed listing and an edited entry, but not a resaved one."""
    inferred_text = "\n".join(" ".join(normalize("NFC", entry[column]).split()) for column in INFERRED_COLUMNS)
    return f"{listing_hash}-{xxhash.xxh32_hexdigest(inferred_text.encode())}"


def is_edited(entry: Entry) -> bool:
    return entry["checksum"] != compute_checksum(get_listing_hash(entry), entry)


def read_entries(path: Path) -> list[Entry]:
    """Return the rows of the enrichment file at `path`. Raise CatalogError if it is not one."""
    context = ReadContext(path, ReadOptions(), 0)
    table = read_table(load_content(context), context, lambda name: name.casefold() in COLUMNS)
    names = {name: name.casefold() if name.casefold() in COLUMNS else name for name in table.columns}
    if missing := [column for column in COLUMNS if column not in names.values()]:
        raise context.make_error(f"the column {quote_value(missing[0])} is missing; expected {', '.join(COLUMNS)}")
    return [
        {column: strip_spreadsheet_escape(" ".join(row.cells.get(name, "").split())) for name, column in names.items()}
        for row in table.rows
    ]


def write_entries(path: Path, entries: Sequence[Entry]) -> None:
    """Replace the file at `path` with `entries`, as CSV that a spreadsheet opens as UTF-8 text."""
    columns = dict.fromkeys([*COLUMNS, *(column for entry in entries for column in entry)])
    rows = [columns, *([entry.get(column, "") for column in columns] for entry in entries)]
    text = io.StringIO()
    csv.writer(text).writerows(map(escape_cell, row) for row in rows)
    with write_atomically(path) as file:
        file.write(text.getvalue().encode("utf-8-sig"))


def match_entries(products: Sequence[Product], entries: Sequence[Entry]) -> list[Entry | None]:
    """Return the entry of each product, by its id or else by its content, as a spreadsheet may reformat an id."""
    entry_by_id, product_ids = {entry["id"]: entry for entry in entries}, {product.id for product in products}
    orphans = {get_listing_hash(entry): entry for entry in entries if entry["id"] not in product_ids}
    return [
        entry_by_id.get(product.id) or (orphans.pop(hash_listing(product), None) if orphans else None)
        for product in products
    ]


def add_enrichment(products: Sequence[Product], path: Path, context: ReadContext) -> None:
    """Set the inferred fields of `products` from the enrichment file at `path`."""
    entries = match_entries(products, read_entries(path))
    for product, entry in zip(products, entries, strict=True):
        if entry:
            product.inferred_type = normalize_line(entry["type"])
            product.inferred_text = normalize_line("; ".join(filter(None, map(entry.get, INFERRED_COLUMNS))))
    matched_count = sum(map(bool, entries))
    context.report.notes.append(f"{matched_count:,} of {len(products):,} products have a row in {path.name}.")
