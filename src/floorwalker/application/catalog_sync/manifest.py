"""What is recorded of the served export, and the checks that a new export must pass against it."""

from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from floorwalker.catalog import Report, format_warnings
from floorwalker.errors import CatalogError
from floorwalker.extraction import term_ids
from floorwalker.index import Index
from floorwalker.paths import write_atomically

MANIFEST_FILE = "export.json"
_TRUNCATED_FILE = "truncated.json"
_LINE_BASED_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".txt")
_TOLERATED_LOSS = 2  # a very small shop may lose this many products, whatever share that is
_CRITICAL_FIELDS = {
    "price", "sale_price", "sale_start", "sale_end", "sale_period", "currency",
    "availability", "sold_out", "quantity", "tracker", "published", "hidden",
    "net_price", "start_price", "visibility",
}  # fmt: skip
_REMEDY = "If that is intended, restart once with --max-shrink 1."


class IndexManifest(Struct):
    content: str  # a digest of the catalog file
    products: int
    variants: int
    ends_line: bool  # whether it is a line-based file that ends with a line break
    expires: float | None  # the Unix time at which a dated sale next starts or ends
    index_name: str = ""
    line_count: int = 0  # 0 unless the format is line-based
    priced_variants: int = 0
    known_stock_variants: int = 0
    used_columns: dict[str, str] = {}  # the field that each column fills
    ignored_columns: list[str] = []
    last_product_ids: list[str] = []
    warnings: list[str] = []


def build_manifest(file: Path, content_digest: str, index: Index) -> IndexManifest:
    """Return the manifest of `index`, which was built from `file`, whose digest is `content_digest`."""
    report, priced_count, known_stock_count = index.report or Report(), 0, 0
    for product in index.scan_products():
        priced_count += sum(variant.price is not None for variant in product.variants)
        known_stock_count += sum(variant.is_stock_known for variant in product.variants)
    line_count, ends_line = _count_lines(file)
    return IndexManifest(
        content=content_digest,
        products=index.statistics.product_count,
        variants=index.statistics.variant_count,
        ends_line=ends_line,
        expires=index.expires,
        index_name=index.name,
        line_count=line_count,
        priced_variants=priced_count,
        known_stock_variants=known_stock_count,
        used_columns=report.used,
        ignored_columns=report.ignored,
        last_product_ids=report.last_product_ids,
        warnings=format_warnings(report),
    )


def load_manifest(index_directory: Path) -> IndexManifest | None:
    """Return the manifest in `index_directory`, or None if it has no readable one."""
    try:
        return msgspec.json.decode((index_directory / MANIFEST_FILE).read_bytes(), type=IndexManifest)
    except FileNotFoundError, msgspec.DecodeError:
        return None


def load_latest_manifest(index_directory: Path) -> IndexManifest | None:
    """Return the newest manifest of `index_directory` and its siblings, which other read options built."""
    paths = sorted(index_directory.parent.glob(f"index-*/{MANIFEST_FILE}"), key=lambda path: path.stat().st_mtime)
    return load_manifest(paths[-1].parent if paths else index_directory)


def save_manifest(index_directory: Path, manifest: IndexManifest) -> None:
    """Write `manifest` to `index_directory`."""
    with write_atomically(index_directory / MANIFEST_FILE) as file:
        file.write(msgspec.json.encode(manifest))
    (index_directory / _TRUNCATED_FILE).unlink(missing_ok=True)


def check_export(
    old: IndexManifest, new: IndexManifest, index: Index, index_directory: Path, max_shrink: float
) -> None:
    """Raise CatalogError if the export of `new` and `index` looks damaged in comparison with `old`.

    Args:
        index_directory: Where a suspected truncation is recorded, so that the next export can confirm it.
        max_shrink: The share by which a count may fall. With 1, nothing is checked.
    """
    is_upgrade = new.content == old.content and not old.index_name  # an older reader counted the same file
    if max_shrink >= 1 or is_upgrade:
        return
    _check_counts(old, new, max_shrink)
    if new.content == old.content:
        return
    _check_columns(old, new)
    if old.ends_line and not new.ends_line and new.variants <= old.variants:
        raise CatalogError(f"It ends in the middle of a line, so it looks truncated. {_REMEDY}")
    if _lacks_last_products(old, new, index) and not _confirm_ending(new, index_directory):
        raise CatalogError(
            f"It has fewer lines, and lacks the last {len(old.last_product_ids)} products of the previous export, so "
            f"it looks truncated. The next export is accepted if it ends with the same products. {_REMEDY}"
        )


def _check_counts(old: IndexManifest, new: IndexManifest, max_shrink: float) -> None:
    for description, old_count, new_count in (
        ("products", old.products, new.products),
        ("variants", old.variants, new.variants),
        ("variants with a price", old.priced_variants, new.priced_variants),
        ("variants with a stock status", old.known_stock_variants, new.known_stock_variants),
    ):
        if old_count - new_count > max(max_shrink * old_count, _TOLERATED_LOSS) or (old_count and not new_count):
            raise CatalogError(f"It has {new_count:,} {description}, and the previous one had {old_count:,}. {_REMEDY}")


def _check_columns(old: IndexManifest, new: IndexManifest) -> None:
    """An empty column counts as absent, as when the last sale ends, so most may go if none is newly ignored."""
    new_fields, unknown_columns = set(new.used_columns.values()), set(new.ignored_columns) - set(old.ignored_columns)
    for column, field in old.used_columns.items():
        if field in _CRITICAL_FIELDS and field not in new_fields and (unknown_columns or field == "published"):
            raise CatalogError(
                f"No column gives its {field} field, which the previous one had in {column!r}. If the column was "
                f"renamed, pass --map {field}=COLUMN. {_REMEDY}"
            )


def _lacks_last_products(old: IndexManifest, new: IndexManifest, index: Index) -> bool:
    if not (0 < new.line_count < old.line_count and len(old.last_product_ids) > _TOLERATED_LOSS):
        return False
    return not any(index.get_products([term_ids.get_product_key(id_) for id_ in old.last_product_ids]))


def _confirm_ending(new: IndexManifest, index_directory: Path) -> bool:
    """Return True if another export has ended with the same products, which two truncations are unlikely to do."""
    path = index_directory / _TRUNCATED_FILE
    if path.exists():
        content, last_product_ids = msgspec.json.decode(path.read_bytes())
        if content != new.content and last_product_ids == new.last_product_ids:
            return True
    with write_atomically(path) as file:
        file.write(msgspec.json.encode([new.content, new.last_product_ids]))
    return False


def _count_lines(path: Path) -> tuple[int, bool]:
    """Return the number of line breaks and whether the file ends with one, or (0, False) for other formats."""
    line_count, block = 0, b""
    if path.suffix.lower() in _LINE_BASED_SUFFIXES:
        with path.open("rb") as file:
            for block in iter(partial(file.read, 1 << 20), b""):
                line_count += block.count(b"\n")
    return line_count, block.endswith(b"\n")
