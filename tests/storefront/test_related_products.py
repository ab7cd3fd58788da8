import pytest

from floorwalker.errors import MessageError


def list_ids(result):
    return [product.id for product in result.products]


def test_similar_products_are_other_families_of_the_type_in_stock(shop):
    assert list_ids(shop.find_similar_products("powder-snowboard")) == ["powder-pro-snowboard", "park-snowboard"]


def test_sold_out_product_has_similar_products(shop):
    assert len(shop.find_similar_products("rail-snowboard").products) == 3


def test_similar_products_have_the_same_audience(shop):
    assert list_ids(shop.find_similar_products("men's-storm-jacket")) == ["men's-shell-jacket"]


def test_complements_are_other_types_and_pass_the_filters(shop):
    ids = list_ids(shop.find_complementary_products("park-snowboard"))
    assert {"lock-snowboard-bindings", "grip-snowboard-boots"} <= set(ids[:3])
    assert not any(id_.endswith("snowboard") for id_ in ids)
    cheap = shop.find_complementary_products("park-snowboard", filters={"price": {"max": 200}})
    assert list_ids(cheap) == [id_ for id_ in ids if id_ != "grip-snowboard-boots"]


def test_unknown_product_is_refused(shop):
    with pytest.raises(MessageError, match="'nothing' is not in the catalog"):
        shop.find_similar_products("nothing")
