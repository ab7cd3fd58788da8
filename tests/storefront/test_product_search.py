import pytest

from floorwalker.errors import MessageError


def find_ids(shop, query="", **arguments):
    return {product.id for product in shop.find_products(query, **arguments).products}


def test_natural_language_returns_the_understood_constraints(shop):
    page = shop.find_products("goggles under 100")
    assert [wish.label for wish in page.wishes] == ["goggles", "under 100"]
    assert [(product.id, product.exact) for product in page.products] == [("glacier-ski-goggles", True)]


@pytest.mark.parametrize("query", ["gog", "gogg", "ski gog", "goggels", "GOGGLES"])
def test_unfinished_or_misspelled_word_finds_its_products(shop, query):
    assert find_ids(shop, query) == {"glacier-ski-goggles", "aurora-ski-goggles"}


@pytest.mark.parametrize("query", ["qwzx", "hello", "kayak", "???", "the"])
def test_unrelated_query_does_not_list_the_catalog(shop, query):
    page = shop.find_products(query, facets=["brand"])
    assert (page.total, page.products, page.facets) == (0, [], {"brand": []})


def test_need_lists_the_types_that_meet_it(shop):
    page = shop.find_products("my fingers go numb in the cold")
    assert page.products[0].id == "insulated-winter-gloves"
    assert page.total < 6


def test_near_misses_are_apart_from_the_matches(shop):
    page = shop.find_products("goggles under 10")
    assert (page.total, page.products) == (0, [])
    assert "Goggles" in page.near_misses[0].title
    assert not any(product.exact for product in page.near_misses)


def test_query_without_a_match_drops_the_words_that_the_best_products_miss(shop):
    page = shop.find_products("merino goggles", facets=["brand"], sort="price_desc")
    assert (page.total, page.relaxed, page.facets["brand"][0].count) == (2, ["merino"], 2)
    assert [product.id for product in page.products] == ["aurora-ski-goggles", "glacier-ski-goggles"]
    assert all(not product.exact and "merino" in product.misses[0] for product in page.products)
    assert shop.find_products("merino goggles", offset=1).total == 2


@pytest.mark.parametrize("query", ["merino goggles under 10", "merino kayak", "merino beanie without wool"])
def test_type_and_limits_are_never_dropped(shop, query):
    page = shop.find_products(query)
    assert not set(page.relaxed) - {"merino"}
    assert {product.id for product in page.products} <= {"ridge-beanie"}


def test_filters_do_not_cause_relaxation(shop):
    page = shop.find_products("merino beanie", filters={"price": {"max": 25}})
    assert (page.total, page.relaxed) == (0, [])


def test_near_misses_follow_the_last_page_of_few_matches_within_its_limits(shop):
    page = shop.find_products("pro snowboard under 460")
    assert (page.total, page.relaxed) == (1, [])
    assert {product.id for product in page.near_misses} >= {"park-snowboard", "powder-snowboard"}
    assert all(product.in_stock and not product.exact for product in page.near_misses)
    assert all(product.price <= 200 for product in shop.find_products("snowboard under 200").near_misses)
    assert shop.find_products("storm jacket", limit=1).near_misses == []
    assert shop.find_products("storm jacket", limit=1, offset=1).near_misses[0].id == "men's-shell-jacket"


def test_sort_argument_overrides_the_order_in_the_query(shop):
    assert [each.price for each in shop.find_products("cheapest goggles").products] == [90, 140]
    assert [each.price for each in shop.find_products("cheapest goggles", sort="price_desc").products] == [140, 90]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"weight": {"min": "130 g"}}, {"aurora-ski-goggles"}),
        ({"Weight": {"min": "0.12 kg", "max": "120g"}}, {"glacier-ski-goggles"}),
        ({"temperature": {"max": -5}}, {"men's-storm-jacket", "men's-shell-jacket"}),
        ({"price": {"min": 100, "max": 50}}, set()),
        ({"brand": "élan", "tag": [], "price": {}}, {"crème-brûlée-lip-balm"}),
        ({"brand": "Zenith"}, set()),
        ({"product_type": "beanie"}, {"ridge-beanie", "merino-beanie"}),
    ],
)
def test_filter_selects_products(shop, filters, expected):
    assert find_ids(shop, filters=filters) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            {"filters": {"vendor": "Optiq"}},
            "unknown filter 'vendor'; expected one of brand, category, on_sale, price, ",
        ),
        ({"facets": ["maker"]}, "unknown facet 'maker'; expected one of brand, category, on_sale, "),
        ({"filters": {"price": "cheap"}}, "takes numbers as bounds"),
        ({"filters": {"price": {"min": float("nan")}}}, "not a number"),
        ({"filters": {"price": {"minimum": 5}}}, "unknown field `minimum`"),
        ({"filters": {"weight": {"min": 100}}}, "several units"),
        ({"filters": {"weight": {"min": "3 cm"}}}, "no values in a unit of length"),
        ({"filters": {"brand": {"min": 1}}}, "no numeric values"),
        ({"filters": {"brand": "a", "BRAND": "b"}}, "twice"),
        ({"filters": {"on_sale": "yes"}}, "true or false"),
        ({"facets": "brand"}, "Expected `array`"),
        ({"sort": "newest"}, "newest"),
        ({"offset": 10_000}, "offset must be under 10,000"),
        ({"limit": -1}, "limit"),
    ],
)
def test_invalid_argument_is_refused_with_its_cause(shop, arguments, message):
    with pytest.raises(MessageError, match=message):
        shop.find_products(**arguments)


def test_star_selects_the_main_facets(shop):
    page = shop.find_products(facets=["*"], limit=0)
    assert list(page.facets)[:2] == ["category", "brand"]
    assert (page.total, page.products, page.ranges["price"].max) == (15, [], 450)
