"""Both back ends find the products whose dated sale has started or ended."""

from math import inf

import pytest

from floorwalker.application.inventory_overrides.dated_sales import SaleSchedule, apply_price_changes
from floorwalker.catalog.model import PriceChange, Product, Variant
from floorwalker.index.opensearch import open_index
from floorwalker.index.overlay import build_small_index

CHANGES = PriceChange(100, 5, 10), PriceChange(200, 10, None)
PRODUCTS = [
    Product("mug", "Mug", [Variant(price=10, price_changes=CHANGES)]),
    Product("hat", "Hat", [Variant(price=7)]),
]


@pytest.fixture(params=["embedded", "opensearch"])
def index(request, lexicon, monkeypatch):
    if request.param == "embedded":
        return build_small_index(PRODUCTS, lexicon)
    monkeypatch.setenv("FLOORWALKER_OPENSEARCH_TIMEOUT", "30")
    request.getfixturevalue("load_index")(url := request.getfixturevalue("make_url")(), PRODUCTS)
    return open_index(url)[0]


def test_each_change_becomes_due_once(index):
    schedule = SaleSchedule(index)
    assert [schedule.advance_to(now) for now in (99, 100, 199)] == [False, True, False]
    assert schedule.due_times == {"mug": 100}
    assert schedule.advance_to(300)
    assert (schedule.due_times, schedule.next_change_time) == ({"mug": 200}, inf)


def test_the_last_due_change_gives_the_prices():
    variants = [apply_price_changes(PRODUCTS[0], now).variants[0] for now in (99, 100, 200)]
    assert [(variant.price, variant.full_price) for variant in variants] == [(10, None), (5, 10), (10, None)]
