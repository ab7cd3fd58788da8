"""Reads the published products of a file. The readers are imported lazily."""

import time
from pathlib import Path

from floorwalker.catalog.model import Product
from floorwalker.catalog.options import ReadOptions, resolve_options
from floorwalker.catalog.read_context import ReadContext
from floorwalker.catalog.report import Catalog
from floorwalker.catalog.type_corrections import apply_type_corrections
from floorwalker.gc_control import disable_gc

_DEFAULT_OPTIONS = ReadOptions()


def read_catalog(file: str | Path, options: ReadOptions = _DEFAULT_OPTIONS) -> Catalog:
    """Read `file`, in any supported format, with `options`.

    Raises:
        CatalogError: The file is unreadable or ambiguous, or has no published product.
    """
    path = Path(file)
    context = ReadContext(path, resolve_options(path, options), time.time())
    with disable_gc():
        products = _read_products(context)
    report = context.close()
    if context.options.inventory and not report.format.startswith("Shopify"):
        raise context.make_error(f"--inventory needs a Shopify product export, but the format is {report.format}")
    if not products:
        reasons = "; ".join(f"{entry.reason}, from row {entry.rows[0]}" for entry in report.left_out[:3])
        remedy = (
            ". To ignore the status, pass --map published=" if "not known" in reasons or '" is "' in reasons else ""
        )
        raise context.make_error(f"there are no published products ({reasons}){remedy}")
    if context.options.sales:
        from floorwalker.catalog.sales import add_sales

        add_sales(products, Path(context.options.sales), context)
    if context.options.enrichment:
        from floorwalker.catalog.enrichment import add_enrichment

        add_enrichment(products, Path(context.options.enrichment), context)
    if context.options.types:
        apply_type_corrections(products, context)
    report.products = len(products)
    report.last_product_ids = [product.id for product in products[-3:]]
    report.variants = sum(len(product.variants) for product in products)
    report.in_stock = sum(any(v.in_stock and v.is_stock_known for v in product.variants) for product in products)
    sold_out_count = sum(not any(v.in_stock for v in product.variants) for product in products)
    report.unknown_stock_count = len(products) - sold_out_count - report.in_stock
    return Catalog(products, report, context.expires)


def _read_products(context: ReadContext) -> list[Product]:
    from floorwalker.catalog.containers.decoding import load_content
    from floorwalker.catalog.formats import amazon

    data = load_content(context)
    if amazon.matches_content(data) and not context.options.columns:
        return amazon.read_products(data, context)

    from floorwalker.catalog import column_names
    from floorwalker.catalog.containers.detection import read_table
    from floorwalker.catalog.formats import registry
    from floorwalker.catalog.normalization import normalize_catalog

    configured_keys = {column_names.make_key(column) for column in context.options.columns.values()}
    table = read_table(
        data,
        context,
        lambda name: column_names.is_standard_name(name) or column_names.make_key(name) in configured_keys,
        registry.convert_json_records,
    )
    if not table.rows:
        raise context.make_error("there are no products. A catalog has a header, then a row for each product")
    if context.options.inventory:
        from floorwalker.catalog.inventory import join_inventory

        join_inventory(table, Path(context.options.inventory), context)
    products = registry.find_reader(table)(table, context)
    normalize_catalog(products, context)
    return products
