"""Joining Shopify's inventory CSV to a product export without quantities."""

import pytest

from floorwalker import Shop
from floorwalker.catalog import ReadOptions, format_warnings, list_input_files
from floorwalker.cli import main

EXPORT = """\
Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,Variant Inventory Policy,Variant Price
clog,Clog,Size,7,C,shopify,deny,40
clog,,,8,C,shopify,deny,40
clog,,,9,,shopify,continue,40
clog,,,10,,shopify,deny,40
wax,Wax,Title,Default Title,,shopify,deny,5
card,Card,Title,Default Title,,,deny,10
"""
ROW_PER_LOCATION = """\
Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,Location,Committed (not editable),Available (not editable),\
On hand (current),On hand (new)
clog,Clog,Size,7,C,640299,PT,Depot,0,0,0,
clog,Clog,Size,7,C,640299,PT,Shop,0,2,2,
clog,Clog,Size,8,C,640299,PT,Depot,3,0,3,
clog,Clog,Size,8,C,640299,PT,Shop,not stocked,not stocked,not stocked,
clog,Clog,Size,9,,640299,PT,Depot,0,0,0,
wax,Wax,Title,Default Title,,,,Depot,0,-1,-1,
card,Card,Title,Default Title,,,,Depot,0,0,0,
"""
COLUMN_PER_LOCATION = """\
Handle,Title,Option1 Name,Option1 Value,SKU,HS Code,COO,Depot,Shop
clog,Clog,Size,7,C,640299,PT,0,2
clog,,,8,C,640299,PT,0,not stocked
clog,,,9,,640299,PT,0,0
wax,Wax,Title,Default Title,,,,'-1,not stocked
card,Card,Title,Default Title,,,,0,0
"""


def get_stock(products):
    return [v.in_stock if v.is_stock_known else None for product in products for v in product.variants]


def test_tracked_variants_are_unknown_without_inventory(files):
    catalog = files.read_catalog(EXPORT)
    assert get_stock(catalog.products) == [None, None, True, None, None, True]
    assert "--inventory" in format_warnings(catalog.report)[0]


@pytest.mark.parametrize("inventory", [ROW_PER_LOCATION, COLUMN_PER_LOCATION], ids=["all states", "available"])
def test_available_quantities_are_summed(files, inventory):
    catalog = files.read_catalog(EXPORT, inventory=str(files.write_file(inventory, "inventory")))
    assert get_stock(catalog.products) == [True, False, True, None, False, True]
    assert catalog.report.notes == ["A tracked variant has no quantity in the inventory file: row 5."]


def test_renamed_option_is_joined_by_unique_sku(files):
    inventory = files.write_file("Handle,Option1 Value,SKU,Depot\nclog,Seven,C7,0\n", "inventory")
    products = files.read_catalog(EXPORT.replace("7,C,", "7,C7,"), inventory=str(inventory)).products
    assert get_stock(products)[:2] == [False, None]


@pytest.mark.parametrize(
    ("catalog", "inventory", "expected"),
    [
        (EXPORT, EXPORT, "expected Shopify's inventory CSV"),
        (EXPORT, "Handle,SKU,Depot\nother,X,1\n", "no row matches"),
        (EXPORT, COLUMN_PER_LOCATION.replace("0,2", "0,2-"), 'row 2: "2-" in "Shop"'),
        ("handle,title,sku\nclog,Clog,C\n", "Handle,SKU,Depot\nclog,C,1\n", "needs a Shopify product export"),
    ],
)
def test_invalid_inventory_is_refused(files, catalog, inventory, expected):
    assert expected in files.read_error(catalog, inventory=str(files.write_file(inventory, "inventory")))


def test_changed_inventory_invalidates_cached_index(files):
    path, inventory = files.write_file(EXPORT), files.write_file(COLUMN_PER_LOCATION, "stock.csv")
    files.write_file('inventory = "stock.csv"', "floorwalker.toml")
    assert inventory in list_input_files(path, ReadOptions())
    assert get_stock([Shop.open(path).product("wax")]) == [False]
    inventory.write_text(COLUMN_PER_LOCATION.replace("'-1", "4"))
    assert get_stock([Shop.open(path).product("wax")]) == [True]


def test_inspect_prints_warnings(files, capsys):
    main(
        ["inspect", str(files.write_file(EXPORT)), "--inventory", str(files.write_file(ROW_PER_LOCATION, "inventory"))]
    )
    assert "Warnings:\n  A tracked variant has no quantity in the inventory file: row 5." in capsys.readouterr().out
