"""Parquet."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import numpy as np
from arro3.core import Array, DataType
from arro3.io import read_parquet

from floorwalker.catalog.containers.decoding import PARQUET, check_decompressed_size
from floorwalker.catalog.read_context import ReadContext
from floorwalker.errors import CatalogError


def iter_records(data: bytes, context: ReadContext) -> Iterator[tuple[int, object]]:
    """Yield each row of the Parquet file `data` with its number."""
    if not data.endswith(PARQUET):
        raise context.make_error("the Parquet file is cut short")
    size = number = 0
    try:
        with _suppress_stderr():
            batches = read_parquet(io.BytesIO(data), batch_size=256)
        for batch in batches:
            size += batch.nbytes
            check_decompressed_size(size, len(data), context)
            columns = batch.column_names
            for values in zip(*map(_read_column, batch.columns), strict=True):
                number += 1
                yield number, dict(zip(columns, values, strict=True))
    except CatalogError, GeneratorExit, KeyboardInterrupt, SystemExit:
        raise
    except BaseException as error:  # on a damaged file the library panics, and a panic has no class to import
        raise context.make_error("the Parquet file is damaged") from error


def _read_column(column: Array) -> list[object]:
    """Return the values of `column` as the types that JSON has."""
    data_type, values = column.type, list[object](column.to_pylist())
    is_plain = DataType.is_string(data_type) or DataType.is_integer(data_type) or DataType.is_float64(data_type)
    return values if is_plain else [_convert_value(value, data_type) for value in values]


def _convert_value(value: object, data_type: DataType) -> object:
    match value:
        case float() if DataType.is_float32(data_type):
            return float(str(np.float32(value)))  # 29.95, and not 29.9500007
        case Decimal():
            return float(value) if value != value.to_integral_value() else int(value)
        case bytes():  # some writers do not mark their strings as such
            return value.decode(errors="replace")
        case list() if item_type := data_type.value_type:
            return [_convert_value(item, item_type) for item in value]
        case dict() if DataType.is_struct(data_type):
            return {field.name: _convert_value(value[field.name], field.type) for field in data_type.fields}
    return value


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """Discard the library's panic message, which would precede the one-line error for a corrupt footer."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as null_device:
            os.dup2(null_device.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
