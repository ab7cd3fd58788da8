import csv
import io
import json

import pytest

from floorwalker.catalog import ReadOptions, read_catalog
from floorwalker.errors import CatalogError


class CatalogFiles:
    """Writes content to a file without an extension, and reads it as a catalog."""

    def __init__(self, directory):
        self.directory = directory

    def write_file(self, content, name="catalog"):
        path = self.directory / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read_catalog(self, content, **options):
        return read_catalog(self.write_file(content), ReadOptions(**options))

    def read_products(self, content, **options):
        return {product.id: product for product in self.read_catalog(content, **options).products}

    def read_product(self, content, **options):
        (product,) = self.read_catalog(content, **options).products
        return product

    def read_error(self, content, **options):
        with pytest.raises(CatalogError) as error_info:
            self.read_catalog(content, **options)
        message = str(error_info.value)
        assert message.isprintable()
        assert message.startswith(str(self.directory))
        return message

    @staticmethod
    def format_csv(*rows, **dialect):
        text = io.StringIO()
        writer = csv.DictWriter(text, list({column: None for row in rows for column in row}), **dialect)
        writer.writeheader()
        writer.writerows(rows)
        return text.getvalue()

    @staticmethod
    def format_jsonl(*rows):
        return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def files(tmp_path):
    return CatalogFiles(tmp_path)
