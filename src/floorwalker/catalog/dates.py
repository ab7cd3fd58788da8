"""Dates in a catalog. One day and month order applies to the whole file."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from floorwalker.catalog.containers.table import Table
from floorwalker.catalog.read_context import ReadContext, quote_value

_UNAMBIGUOUS_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d.%m.%y", "%d %B %Y", "%d %b %Y", "%B %d, %Y",
                        "%b %d, %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y", "%d-%b-%y")  # fmt: skip
_FORMATS_BY_ORDER = {
    "dmy": ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y", "%d-%m-%y"),
    "mdy": ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y", "%m-%d-%y"),
}
_TIME_FORMATS = (" %H:%M:%S", " %H:%M", " %I:%M %p", " %I:%M:%S %p")
_NUMERIC_DATE = re.compile(r"'?(\d\d?)[/-](\d\d?)[/-](\d\d|(?:19|20)\d\d)(?:,?[ T]\d\d?:.*)?")
_DATE_COLUMN = re.compile(r"date|start|end|from|until|sale|publish|created|updated", re.IGNORECASE)
_SPREADSHEET_EPOCH = datetime(1899, 12, 30)


class DateParser:
    """Compares the dates in `table` with `context.now`. A date without a time zone is in this machine's."""

    def __init__(self, table: Table, context: ReadContext) -> None:
        self._table, self._context = table, context

    def has_passed(self, text: str, row: int, *, is_end: bool = False) -> bool:
        """Return whether the date `text` in `row` has passed, as `get_future_time` reads it."""
        return self.get_future_time(text, row, is_end=is_end) is None

    def get_future_time(self, text: str, row: int, *, is_end: bool = False) -> float | None:
        """Return the Unix time of the date `text` in `row`, or None if it has passed. It limits `context.expires`.

        An end date without a time includes its whole day. An ambiguous date is an error unless both of its
        interpretations have passed, so a file that is readable today is still readable when the date arrives.
        """
        context = self._context
        timestamps = _parse_timestamps(text, is_end, tuple(_FORMATS_BY_ORDER))
        if len(timestamps) > 1 and self._order:
            timestamps = _parse_timestamps(text, is_end, (self._order,))
        if not timestamps:
            raise context.make_error(f"the date {quote_value(text)} is not valid. Write it as YYYY-MM-DD", row)
        if max(timestamps) <= context.now:
            return None
        if len(timestamps) > 1:
            raise context.make_error(
                f"the date {quote_value(text)} may have the day or the month first. "
                "Write it as YYYY-MM-DD, or pass --date-order dmy or --date-order mdy",
                row,
            )
        context.expires = min(*timestamps, context.expires or max(timestamps))
        return max(timestamps)

    @cached_property
    def _order(self) -> str | None:
        """The configured order, or else the only one that the file's unambiguous dates have."""
        if self._context.options.date_order:
            return self._context.options.date_order
        orders = set()
        for row in self._table.rows:
            for column, cell in row.cells.items():
                match = _NUMERIC_DATE.fullmatch(cell)
                # With a two-digit year, a cell in another column may be a measurement such as 10/20/30.
                if match and (len(match[3]) == 4 or _DATE_COLUMN.search(column)):
                    first, second = int(match[1]), int(match[2])
                    if min(first, second) <= 12 < max(first, second) <= 31:
                        orders.add("dmy" if first > 12 else "mdy")
        return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=4096)
def _parse_datetimes(text: str, orders: tuple[str, ...]) -> frozenset[datetime]:
    if re.fullmatch(r"[3-7]\d{4}(?:\.\d+)?", text):  # a spreadsheet's serial number
        return frozenset({_SPREADSHEET_EPOCH + timedelta(days=float(text))})
    if re.fullmatch(r"[1-4]\d{9}", text):  # Unix time
        return frozenset({datetime.fromtimestamp(int(text))})
    with suppress(ValueError):
        return frozenset({datetime.fromisoformat(re.sub(r" (?=[+-]\d\d:?\d\d$)", "", text.replace(" UTC", "Z")))})
    parts = re.split(r",?[ T](?=\d\d?:)", text, maxsplit=1)
    datetimes = set()
    for date_format in (*_UNAMBIGUOUS_FORMATS, *(name for order in orders for name in _FORMATS_BY_ORDER[order])):
        for time_format in _TIME_FORMATS if len(parts) > 1 else ("",):
            with suppress(ValueError):
                datetimes.add(datetime.strptime(" ".join(parts), date_format + time_format))
    return frozenset(datetimes)


def _parse_timestamps(text: str, is_end: bool, orders: tuple[str, ...]) -> set[float]:
    """Return the Unix time of each interpretation of `text` under `orders`."""
    has_time = ":" in text or re.fullmatch(r"\d{10}|\d{5}\.\d*[1-9]\d*", text)
    offset = timedelta(days=1 if is_end and not has_time else 0)
    # The years 1 and 9999 stand for "always" and "never", and may be outside the platform's range.
    return {
        (value + offset).timestamp() if 1971 <= value.year <= 2999 else 0 if value.year < 1971 else 2.0**35
        for value in _parse_datetimes(text, orders)
    }
