"""Merchant rules have the same effect on both back ends."""

import pytest

from floorwalker import Shop
from floorwalker.merchandising import Rule


@pytest.fixture(params=["embedded_index", "remote_index"])
def shop(request, lexicon):
    return Shop(request.getfixturevalue(request.param), lexicon)


def list_ids(result):
    return [product.id for product in result.products]


def test_pin_and_hide_apply_to_search_facets_and_chat(shop):
    before = shop.find_products("boots", limit=250)
    hidden, pinned = list_ids(before)[:3], list_ids(before)[:-3:-1]
    ruled = shop.with_rules({"a": Rule("pin", "boots", products=pinned), "b": Rule("hide", products=hidden)})
    page, reply = ruled.find_products("boots", facets=["category"], limit=250), ruled.search("boots")
    assert list_ids(page)[:2] == list_ids(reply)[:2] == pinned
    assert set(list_ids(page)) == set(list_ids(before)) - set(hidden)
    assert page.total == reply.total == page.facets["category"][0].count == before.total - 3


def test_boost_and_bury_reorder_the_same_matches(shop):
    rules = {
        "a": Rule("boost", filters={"brand": ["Northwick"]}, factor=100),
        "b": Rule("bury", filters={"brand": ["Fellside"]}),
    }
    before, page = (each.find_products("boots", limit=250) for each in (shop, shop.with_rules(rules)))
    brands = [product.brand for product in page.products]
    assert set(list_ids(page)) == set(list_ids(before))
    assert brands[0] == "Northwick"
    assert set(brands[brands.index("Fellside") :]) == {"Fellside"}


def test_hidden_brand_is_not_suggested(shop):
    ruled = shop.with_rules({"a": Rule("hide", filters={"brand": ["Fellside"]})})
    assert shop.suggest_queries("fells").suggestions[0].text == "Fellside"
    assert ruled.suggest_queries("fells").suggestions == []
