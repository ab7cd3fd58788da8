"""Reads a shop's products. Importing this is cheap: a reader and its libraries load when a file is read."""

from floorwalker.catalog.loader import read_catalog
from floorwalker.catalog.model import Product, Variant
from floorwalker.catalog.options import ReadOptions, get_shop_files, list_input_files
from floorwalker.catalog.report import Catalog, Report, advice, format_warnings

__all__ = [
    "Catalog",
    "Product",
    "ReadOptions",
    "Report",
    "Variant",
    "advice",
    "format_warnings",
    "get_shop_files",
    "list_input_files",
    "read_catalog",
]
