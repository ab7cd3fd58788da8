"""Groups the rows of a plain table into products."""

import re
from collections import Counter
from collections.abc import Iterator

from floorwalker.catalog.cell_parsers import make_slug, normalize_line
from floorwalker.catalog.column_mapping import ColumnMapping, Record
from floorwalker.catalog.formats import feeds

_PRODUCT_FIELDS = ("title", "description", "category", "brand")  # a variant has none of these
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum|summe|gesamt", re.IGNORECASE)


def iter_product_records(mapping: ColumnMapping) -> Iterator[Record]:
    """Yield the distinct records of `mapping`, except a last row of totals."""
    for record in mapping.iter_distinct_records():
        if record is mapping.records[-1] and _TOTAL.fullmatch(next(iter(record.cells.values()))):
            mapping.context.report.add_left_out("a total, not a product", [record.number], products=0)
        else:
            yield record


def group_records(mapping: ColumnMapping) -> dict[str, list[Record]]:
    """Return the records of `mapping`, grouped by product id."""
    groups: dict[str, list[Record]] = {}
    id_generator = _IdGenerator()
    product_id = ""
    for record in iter_product_records(mapping):
        explicit_id = record["group"] if record["group"] not in ("", "0") else record["id"] or record["handle"]
        # A spreadsheet often names a product once, and lists its variants below.
        is_continuation = (
            product_id
            and not explicit_id
            and not any(record[field] for field in _PRODUCT_FIELDS)
            and feeds.get_options(record)
        )
        product_id = product_id if is_continuation else normalize_line(explicit_id) or id_generator.generate_id(record)
        groups.setdefault(product_id, []).append(record)
    for product_id, records in groups.items():
        if len(records) > 1:
            _check_variants(product_id, records, mapping)
    return groups


def find_parent_record(records: list[Record], product_id: str) -> Record | None:
    """Return the one of `records` that is the product `product_id` itself, if its variants have separate rows."""
    for record in records if len(records) > 1 else ():
        is_named = product_id in (record["id"], record["sku"]) and record["group"] in ("", "0")
        if is_named and not feeds.get_options(record) and any(other["group"] == product_id for other in records):
            return record
    return None


class _IdGenerator:
    """Generates ids for rows that have none. Rows with one title share an id if they have sizes."""

    def __init__(self) -> None:
        self._previous: dict[tuple[str, str], tuple[str, int]] = {}
        self._slug_counts: Counter[str] = Counter()

    def generate_id(self, record: Record) -> str:
        name = record["title"], record["brand"]
        product_id, number = self._previous.get(name, ("", 0))
        if not product_id or not (number == record.number or record["size"]):
            product_id = normalize_line(record["sku"])
        if not product_id:
            product_id = make_slug(record["title"]) or f"row-{record.number}"
            self._slug_counts[product_id] += 1
            product_id += f"~{self._slug_counts[product_id]}" if self._slug_counts[product_id] > 1 else ""
        self._previous[name] = product_id, record.number
        return product_id


def _check_variants(product_id: str, records: list[Record], mapping: ColumnMapping) -> None:
    """Raise unless the `records` that share an id have one title and distinct options or SKUs."""
    first_by_id: dict[str, Record] = {}
    variants: dict[tuple[str, ...], Record] = {}
    for record in records:
        row_id = record["id"] or ("" if record["group"] else product_id)
        first = first_by_id.setdefault(row_id, record)
        duplicate = variants.setdefault(
            (row_id, record["sku"], record["variant_id"], *feeds.get_options(record).values()), record
        )
        has_other_title = first["title"] and record["title"] and first["title"] != record["title"]
        if (
            row_id
            and first.number != record.number
            and (record.is_nested() or has_other_title or duplicate is not record)
        ):
            raise mapping.context.make_duplicate_id_error(row_id, first.number, record.number)
