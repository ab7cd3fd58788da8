"""Finds the status, stock and price columns of an unknown table whose headers are not standard names.

A column that looks like one of these is read, reported in a warning or refused, and never ignored silently.
"""

from floorwalker.catalog.inference.prices import infer_price_columns, infer_sale_columns, warn_of_embedded_variants
from floorwalker.catalog.inference.status import infer_status_columns
from floorwalker.catalog.inference.stock import infer_stock_columns
from floorwalker.catalog.inference.text import infer_localized_columns

__all__ = [
    "infer_localized_columns",
    "infer_price_columns",
    "infer_sale_columns",
    "infer_status_columns",
    "infer_stock_columns",
    "warn_of_embedded_variants",
]
