"""Detects the container format from the content. A container's library loads only when it is needed."""

import re
from collections.abc import Callable, Iterable

from floorwalker.catalog.containers import delimited, json_text
from floorwalker.catalog.containers.decoding import OLD_EXCEL, PARQUET, ZIP
from floorwalker.catalog.containers.records import flatten_records
from floorwalker.catalog.containers.table import ColumnPredicate, Table
from floorwalker.catalog.read_context import ReadContext

type JsonRecords = Iterable[tuple[int, object]]  # each record with its row number


def read_table(
    data: bytes,
    context: ReadContext,
    is_known: ColumnPredicate,
    convert_json: Callable[[JsonRecords, ReadContext], JsonRecords] = lambda records, _: records,
) -> Table:
    """Parse `data` as a table. `is_known` recognizes header cells, and `convert_json` rewrites JSON records."""
    if data.startswith((ZIP, OLD_EXCEL)):
        from floorwalker.catalog.containers import workbook

        return workbook.read_workbook(data, context, is_known)
    if data.startswith(PARQUET):
        from floorwalker.catalog.containers import parquet

        return flatten_records("Parquet", parquet.iter_records(data, context), context)
    if re.match(rb"\s*<[?!a-zA-Z]", data):
        from floorwalker.catalog.containers import xml_text

        return flatten_records("XML", xml_text.read_records(data, context), context)
    if json_text.is_json(data):
        container = "JSON Lines" if json_text.is_lines(data) else "JSON"
        return flatten_records(container, convert_json(json_text.iter_records(data, context), context), context)
    return delimited.read_delimited(data, context, is_known)
