from floorwalker.catalog import Product, Variant


def build_products(title, count, price, **fields):
    return [Product(f"{title} {n}", f"{title} {n + 100}", [Variant(price=price)], **fields) for n in range(count)]


def test_product_that_violates_a_constraint_does_not_displace_a_match(shop_of):
    shop = shop_of([*build_products("Oak Desk", 20, 500, popularity=1e6), *build_products("Writing Desk", 12, 50)])
    assert [product.exact for product in shop.search("desk under $100").products] == [True] * 10


def test_type_is_the_last_constraint_to_give_way(shop_of):
    shop = shop_of([*build_products("Oak Desk", 4, 500), *build_products("Desk Lamp", 20, 20)])
    products = shop.search("desk under $30").products
    assert ["Oak Desk" in product.title for product in products[:5]] == [True] * 4 + [False]


def test_exact_products_come_first(shop_of):
    exact = build_products("Desk", 3, 50, description=["It is foldable. " + "Made to last for years. " * 30])
    shop = shop_of([*exact, *build_products("Collapsible Desk", 20, 50, popularity=1e6)])
    flags = [product.exact for product in shop.search("foldable desk").products]
    assert flags[0] and flags == sorted(flags, reverse=True)


def test_near_miss_that_has_an_excluded_thing_comes_last(shop_of):
    leather = build_products("Leather Belt", 3, 20, popularity=1e6)
    shop = shop_of([*leather, *build_products("Canvas Belt", 3, 90)])
    titles = [product.title for product in shop.search("belt under $30, no leather").products]
    assert ["Leather" in title for title in titles] == [False] * 3 + [True] * 3


def test_cheapest_of_a_named_model_is_not_its_accessory(shop_of):
    shop = shop_of([*build_products("Phone Case for Zenta", 3, 9), *build_products("Zenta Smartphone", 2, 300)])
    assert "Smartphone" in shop.search("cheapest Zenta").products[0].title


def test_requested_type_leads_when_another_has_all_the_requirements(shop_of):
    lamps = build_products("Foldable Adjustable Magnetic Dimmable Desk Lamp", 12, 20, popularity=1e6)
    shop = shop_of([*build_products("Writing Desk", 4, 50), *lamps])
    assert "Writing Desk" in shop.search("a desk that is foldable, adjustable, magnetic and dimmable").products[0].title
