import csv
from functools import cache

import msgspec
import pytest

from floorwalker import Shop
from floorwalker.catalog import ReadOptions
from floorwalker.server import Service, Settings
from floorwalker.server.mcp.tools import TOOLS

COLUMNS = ["Handle", "Title", "Vendor", "Product Category", "Option1 Name", "Option1 Value", "Option2 Name",
           "Option2 Value", "Variant SKU", "Variant Barcode", "Variant Price", "Variant Compare At Price",
           "Variant Inventory Tracker", "Variant Inventory Qty"]  # fmt: skip


def make_row(handle, title, category, price, color="", size="", sku="", barcode="", full_price="", stock=3):
    options = ["Color" * bool(color), color, "Size" * bool(size), size]
    return [handle, title, "Alder", category, *options, sku, barcode, price, full_price, "shopify", stock]


BOOT = ("ridge-boot", "Ridge Hiking Boot", "Footwear > Boots")
ROWS = [
    make_row(*BOOT, 99, "Brown", "9", "RB-BR-9", "4006381333931", full_price=120),
    make_row(*BOOT, 109, "Brown", "10", "RB-BR-10"),
    make_row(*BOOT, 89, "Black", "9", "RB-BL-9", stock=0),
    make_row(*BOOT, 119, "Black", "11", "RB-BL-11"),
    make_row("town-boot", "Town Boot", "Footwear > Boots", 150, "Black", "9", "SHARED-1"),
    make_row("old-boot", "Old Boot", "Footwear > Boots", 40, "Black", "9", stock=0),
    make_row("cap#1", "Canvas Cap", "Accessories > Hats", 19.99, sku="SHARED-1"),
    make_row("wool-scarf", "Wool Scarf", "Accessories > Scarves", ""),
    *(make_row(f"mug-{n}", f"Stoneware Mug {n}", "Kitchen > Mugs", 5 + n / 100) for n in range(340)),
]


@pytest.fixture(scope="module", autouse=True)
def base_directory(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FLOORWALKER_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="module")
def catalog(tmp_path_factory):
    path = tmp_path_factory.mktemp("shop") / "products.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([COLUMNS, *ROWS])
    return path


class Tools:
    """The UCP tools of one service, without a transport."""

    def __init__(self, service):
        self.service = service

    def __getattr__(self, name):
        tool = TOOLS[name]
        return lambda **catalog: tool.handler(self.service, msgspec.convert({"catalog": catalog}, tool.argument_type))


@pytest.fixture(scope="module")
def open_shop(base_directory):
    return cache(lambda path, currency: Shop.open(path, ReadOptions(currency=currency)))


@pytest.fixture
def open_tools(catalog, open_shop, tmp_path):
    services = []

    def create_tools(currency, path=catalog):
        services.append(Service(open_shop(path, currency), Settings(data=str(tmp_path))))
        return Tools(services[-1])

    yield create_tools
    for service in services:
        service.close()


@pytest.fixture
def tools(open_tools):
    return open_tools("USD")
