"""The column types that Parquet has and JSON lacks."""

import io

import pytest
from arro3.core import Array, DataType, Field, Table, list_array, struct_array
from arro3.io import write_parquet


def make_parquet(**columns):
    buffer = io.BytesIO()
    write_parquet(Table.from_pydict({"title": Array(["Mug"], DataType.string()), **columns}), buffer)
    return buffer.getvalue()


@pytest.mark.parametrize("data_type", [DataType.float32(), DataType.decimal128(10, 3)])
@pytest.mark.parametrize("price", [29.95, 1.25, 1250])
def test_a_price_is_exact_in_any_number_type(files, data_type, price):
    column = Array([float(price)], DataType.float64()).cast(data_type)
    assert files.read_product(make_parquet(price=column)).variants[0].price == price


def test_a_nested_price_is_exact(files):
    variants = struct_array([Array([29.95], DataType.float32())], fields=[Field("price", DataType.float32())])
    column = list_array(Array([0, 1], DataType.int32()), variants)
    assert files.read_product(make_parquet(variants=column)).variants[0].price == 29.95


def test_a_binary_column_is_text(files):
    assert files.read_product(make_parquet(title=Array(["Café".encode()], DataType.binary()))).title == "Café"
