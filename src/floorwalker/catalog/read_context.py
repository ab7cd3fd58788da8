"""The state that the steps of reading one file share."""

from collections import Counter, defaultdict
from pathlib import Path

from floorwalker.catalog.options import ReadOptions
from floorwalker.catalog.report import Report, format_rows
from floorwalker.catalog.tags import TagFilter
from floorwalker.errors import CatalogError


class ReadContext:
    """The read of the file `path` with resolved `options`, at the Unix time `now`."""

    def __init__(self, path: Path, options: ReadOptions, now: float) -> None:
        self.path, self.options, self.now = path, options, now
        self.report = Report()
        self.tag_filter = TagFilter(options.tags)
        self.expires: float | None = None
        self.linked_paragraph_counts: Counter[str] = Counter()  # paragraphs that contain a link
        self._warning_rows: defaultdict[str, list[int]] = defaultdict(list)

    def make_error(self, cause: str, row: int | None = None) -> CatalogError:
        """Return a one-line error that names the file, `row` and `cause`."""
        line = f"{self.path}, row {row}: {cause}" if row else f"{self.path}: {cause}"
        return CatalogError("".join(char if char.isprintable() else " " for char in line))

    def make_duplicate_id_error(self, product_id: str, first_row: int, row: int) -> CatalogError:
        """Return the error for a `product_id` that is in both `first_row` and `row`."""
        return self.make_error(
            f"the id {quote_value(product_id)} already belongs to the product in row {first_row}", row
        )

    def add_warning(self, message: str, row: int) -> None:
        """Record that `row` was read only in part. Rows with the same `message` share one note in the report."""
        self._warning_rows[message].append(row)

    def make_shop_url(self, path: str) -> str | None:
        """Return the URL of `path` in the shop, or None if `options.shop_url` is not set."""
        shop_url = self.options.shop_url
        return f"{shop_url.rstrip('/')}/{path.lstrip('/')}" if shop_url else None

    def close(self) -> Report:
        """Complete the report and return it."""
        for message, rows in self._warning_rows.items():
            self.report.notes.append(f"{message}: {format_rows(sorted(set(rows)))}.")
        self.report.private_tag_count = len(self.tag_filter.private_tags)
        for entry in self.report.left_out:
            entry.rows.sort()
        return self.report


def quote_value(text: str) -> str:
    """Return `text` in quotes, truncated for a one-line message."""
    return f'"{text}"' if len(text) <= 60 else f'"{text[:57]}..."'
