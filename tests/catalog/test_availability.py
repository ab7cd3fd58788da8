"""Stock in plain tables: phrases, quantities and columns with unfamiliar headers."""

import random

import pytest

from floorwalker.catalog import format_warnings

IN_STOCK, SOLD_OUT, UNKNOWN = (True, True), (False, True), (True, False)


def get_stock(catalog):
    return [(variant.in_stock, variant.is_stock_known) for product in catalog.products for variant in product.variants]


@pytest.mark.parametrize(
    ("expected", "cells"),
    [
        (IN_STOCK, ["In Stock", "instock", "https://schema.org/InStock", "Only 3 left", "In stock (22 available)",
                    "10+", ">5", "<5", "7 pcs", "1,200", "TRUE", "Sofort lieferbar", "En stock", "pre_order",
                    "On backorder", "Pre-order: ships from 2099-03-01", "Only 2 left in stock - order soon.",
                    "LimitedAvailability", "In stock, ships from our workshop next week"]),
        (SOLD_OUT, ["Sold out", "outofstock", "Currently out of stock", "Not in stock", "Not available to order", "0",
                    "-2", "0.000", "<1", "0 in stock", "In stock (0)", "no", "Derzeit nicht lieferbar", "No disponible",
                    "Niet op voorraad", "Нет в наличии", "Back in stock soon", "Available from 1 March", "2099-05-01",
                    "In stock on June 5", "Available in 3 weeks", "01/05/2099", "Ask at the counter"]),
        (UNKNOWN, ["", "unknown", "2-3 days", "Ships within 2 weeks", "500 g", "N/A"]),
    ],
)  # fmt: skip
def test_stock_phrases(files, expected, cells):
    rows = [{"title": f"Hat {index}", "availability": cell} for index, cell in enumerate(cells)]
    assert dict(zip(cells, get_stock(files.read_catalog(files.format_csv(*rows))), strict=True)) == dict.fromkeys(
        cells, expected
    )


def test_unrecognized_text_is_never_in_stock(files):
    rng = random.Random(8)
    cells = ["".join(rng.choices("bcdfg 0123-/", k=rng.randint(1, 8))) + "qz" for _ in range(200)]
    rows = [{"id": index + 1, "title": "Hat", "stock": cell} for index, cell in enumerate(["4", *cells])]
    catalog = files.read_catalog(files.format_csv(*rows))
    assert get_stock(catalog) == [IN_STOCK] + [SOLD_OUT] * 200
    assert "not understood counts as sold out: rows 3, 4" in catalog.report.notes[0]


def test_column_without_any_known_value_is_refused(files):
    table = "title,availability\nHat,Z1\nCap,Z2\n"
    assert "--map availability=" in files.read_error(table)
    assert get_stock(files.read_catalog(table, columns={"availability": ""})) == [UNKNOWN, UNKNOWN]


def test_table_without_stock_is_unknown(files):
    catalog = files.read_catalog("title,price\nHat,5\n")
    assert (get_stock(catalog), catalog.report.in_stock, catalog.report.unknown_stock_count) == ([UNKNOWN], 0, 1)
    assert "unknown for 1 product" in format_warnings(catalog.report)[0]


@pytest.mark.parametrize(
    ("column", "available", "sold_out"),
    [("Qty Available", "3", "0"), ("stockCount", "3", "0"), ("Quantity On Hand", "3.00", "0.00"), ("SOH", "1", "-1"),
     ("Lagerbestand", "3", "0"), ("Stock (Leeds)", "3", "0"), ("Inventory status", "In stock", "Sold out"),
     ("Available online", "yes", "no"), ("Label", "In stock", "Out of stock"), ("Status", "In stock", "Sold out"),
     ("Out of stock", "0", "1"), ("Available for sale [Main]", "Y", "N")],
)  # fmt: skip
def test_stock_column_is_found(files, column, available, sold_out):
    assert get_stock(files.read_catalog(f"title,{column}\nHat,{available}\nCap,{sold_out}\n")) == [IN_STOCK, SOLD_OUT]


@pytest.mark.parametrize(
    "column", ["Min order qty", "Low stock threshold", "Stock No", "Qty per box", "Track inventory"]
)
def test_other_quantities_are_not_stock(files, column):
    assert get_stock(files.read_catalog(f"title,{column}\nHat,1\nCap,0\n")) == [UNKNOWN, UNKNOWN]


def test_location_columns_are_summed(files):
    catalog = files.read_catalog("title,Stock North,Stock South\nHat,0,2\nCap,0,0\nBag,,1\n")
    assert get_stock(catalog) == [IN_STOCK, SOLD_OUT, IN_STOCK]
    assert '"Stock North" + "Stock South" was read as quantity' in catalog.report.notes[0]


def test_second_stock_column_is_reported(files):
    catalog = files.read_catalog("title,Stock,Outlet stock\nHat,0,2\n")
    assert get_stock(catalog) == [SOLD_OUT]
    assert '"Outlet stock" looks like stock' in catalog.report.notes[0]


def test_available_with_zero_quantity_is_unknown(files):
    catalog = files.read_catalog("title,availability,stock\nHat,in stock,0\nCap,backorder,0\nBag,sold out,4\n")
    assert get_stock(catalog) == [UNKNOWN, IN_STOCK, SOLD_OUT]


def test_variant_quantity_overrides_product_availability(files):
    product = {"title": "Hat", "in_stock": True, "variants": [{"size": "S", "stock": 0}, {"size": "M", "stock": 2}]}
    assert get_stock(files.read_catalog(files.format_jsonl(product, {"title": "Cap"}))) == [SOLD_OUT, IN_STOCK, UNKNOWN]


def test_variants_inherit_sold_out(files):
    assert get_stock(files.read_catalog("title,size,availability\nHat,S,sold out\n,M,\n")) == [SOLD_OUT, SOLD_OUT]


def test_zero_quantity_respects_tracking_and_backorders(files):
    table = "title,stock,available,Track inventory,Allow backorders\n"
    table += "Hat,0,,no,no\nCap,0,yes,no,no\nBag,0,yes,yes,no\nTee,0,,yes,yes\nMug,0,no,yes,yes\n"
    assert get_stock(files.read_catalog(table)) == [UNKNOWN, IN_STOCK, SOLD_OUT, IN_STOCK, SOLD_OUT]


def test_sold_flag_is_stock(files):
    assert get_stock(files.read_catalog("item,Sold?\nVase,yes\nPot,no\n")) == [SOLD_OUT, IN_STOCK]
