import json

import pytest


def make_row(id_, product_type, **cells):
    return {"ID": id_, "Type": product_type, "Name": f"Item {id_}", "Published": 1} | cells


def make_attribute(number, name, values, visible=1):
    cells = {"name": name, "value(s)": values, "visible": visible, "global": 1}
    return {f"Attribute {number} {part}": value for part, value in cells.items()}


def test_a_blank_attribute_means_any_value(files):
    export = files.format_csv(
        make_row(2, "variation", Parent="id:1")
        | make_attribute(1, "Color", "Dark Red")
        | make_attribute(2, "Size", ""),
        make_row(1, "variable")
        | make_attribute(1, "Color", "Dark Red, Blue")
        | make_attribute(2, "Size", "Small, Large"),
    )
    variants = files.read_product(export, shop_url="shop.example").variants
    assert [v.options for v in variants] == [{"Color": "Dark Red", "Size": "S"}, {"Color": "Dark Red", "Size": "L"}]
    assert variants[0].url.endswith("/?post_type=product&p=1&attribute_pa_color=dark-red&attribute_pa_size=small")


def test_lists_and_escapes(files):
    cells = make_row(1, "simple, virtual", Categories=r"Sale, Home > Pots\, Pans", Description=r"Heavy.\nEven heat.")
    product = files.read_product(
        files.format_csv(cells | make_attribute(1, "Colour", "red") | make_attribute(2, "Supplier", "Acme"))
    )
    assert (product.categories, product.description) == (["Home", "Pots, Pans"], ["Heavy.", "Even heat."])
    assert product.attributes == {"Color": "Red"}


def test_hidden_and_orphaned_rows_are_reported(files):
    catalog = files.read_catalog(files.format_csv(
        make_row(1, "variable"), make_row(2, "variation", Parent="id:1", Published=0),
        make_row(3, "variation", Parent="gone"),
        make_row(4, "simple") | {"Visibility in catalog": "hidden"},
    ))  # fmt: skip
    assert sorted(row for entry in catalog.report.left_out for row in entry.rows) == [3, 4, 5]
    assert (catalog.report.products, catalog.report.in_stock) == (1, 0)


def test_backorders_and_groups(files):
    products = files.read_products(files.format_csv(
        make_row(1, "simple") | {"Regular price": "7,50", "Stock": 0, "In stock?": "backorder"},
        make_row(2, "grouped") | {"Grouped products": "id:1"},
    ))  # fmt: skip
    assert (products["1"].variants[0].in_stock, products["2"].variants[0].price) == (True, 7.5)


def test_drafts_stay_hidden_in_a_language_that_is_not_known(files):
    export = "Tunnus,Tyyppi,Nimi,Julkaistu,Näkyvyys\n1,simple,Hattu,1,visible\n"
    export += "2,simple,Luonnos,-1,visible\n3,simple,Piilo,1,hidden\n"
    assert "--map title=COLUMN" in files.read_error(export)
    assert files.read_product(export, columns={"title": "Nimi"}).title == "Hattu"


def test_shipping_measures_are_not_attributes(files):
    product = files.read_product(files.format_csv(make_row(1, "simple") | {"Weight (kg)": "1,5"}))
    assert (product.features, product.attributes) == (["Weight: 1.5 kg"], {})


def test_nested_brand_is_its_last_level(files):
    assert (
        files.read_product(files.format_csv(make_row(1, "simple", Brands="Acme, Acme > Acme Kids"))).brand
        == "Acme Kids"
    )


def test_shop_only_visibility_is_excluded_from_search(files):
    rows = (
        make_row(n, "simple") | {"Visibility in catalog": v} for n, v in enumerate(("catalog", "search", "visible"), 1)
    )
    assert list(files.read_products(files.format_csv(*rows))) == ["2", "3"]


def test_sale_price_of_zero_is_free_while_the_sale_lasts(files, read_offers):
    prices = {"Regular price": 8, "Sale price": 0, "In stock?": 1}
    export = files.format_csv(
        make_row(1, "simple") | prices, make_row(2, "simple") | prices | {"Date sale price ends": "2020-01-01"}
    )
    assert read_offers(export) == {"Item 1": ["0 was 8"], "Item 2": ["8"]}


def test_subscription_types_and_variations_without_a_price(files, read_offers):
    export = files.format_csv(
        make_row(1, "variable-subscription"),
        make_row(2, "subscription_variation, virtual", Parent="id:1")
        | make_attribute(1, "Plan", "Basic")
        | {"Regular price": 9},
        make_row(3, "subscription_variation", Parent="id:1") | make_attribute(1, "Plan", "Plus"),
    )
    assert read_offers(export) == {"Item 1": ["Basic 9 unknown"]}


@pytest.mark.parametrize(
    ("name", "value", "query"),
    [("Matière", "Crème brûlée", "attribute_pa_matiere=creme-brulee"),
     ("Size (EU)", "42.5", "attribute_pa_size-eu=42-5"),
     ("Fit", "Men's", "attribute_pa_fit=mens"), ("Style", "й", "attribute_pa_style=%D0%B9")],
)  # fmt: skip
def test_variant_links_use_wordpress_slugs(files, name, value, query):
    attribute = make_attribute(1, name, value)
    export = files.format_csv(make_row(1, "variable") | attribute, make_row(2, "variation", Parent="id:1") | attribute)
    assert files.read_product(export, shop_url="shop.example").variants[0].url.endswith(query)


def make_store_product(id_, product_type, price, regular_price=None, price_range=None, **fields):
    prices = {"price": price, "regular_price": regular_price or price, "price_range": price_range,
              "currency_code": "KWD", "currency_minor_unit": 3}  # fmt: skip
    return {"id": id_, "name": f"Item {id_}", "type": product_type, "prices": prices, "is_in_stock": True} | fields


STORE_VARIATIONS = {
    "attributes": [{"id": 1, "name": "Color", "has_variations": True,
                    "terms": [{"name": "Sky Blue", "slug": "sky"}, {"name": "Red", "slug": "red"}]}],
    "variations": [{"id": 2, "attributes": [{"name": "Color", "value": "sky"}]},
                   {"id": 3, "attributes": [{"name": "Color", "value": "red"}]}],
}  # fmt: skip


def test_store_api_variations_have_their_own_prices_and_stock(files, read_offers):
    export = json.dumps([
        make_store_product(1, "variable", "1250", price_range={}, **STORE_VARIATIONS),
        make_store_product(2, "variation", "1250", "2000", parent=1, permalink="https://shop.example/p?color=sky"),
        make_store_product(3, "variation", "3000", parent=1, is_in_stock=False),
        make_store_product(4, "simple", "1000", is_password_protected=True),
    ])  # fmt: skip
    assert read_offers(export) == {"Item 1": ["Sky Blue 1.25 was 2", "Red 3 sold out"]}
    product = files.read_product(export)
    assert (product.currency, product.variants[0].id) == ("KWD", "2")
    assert product.variants[0].url == "https://shop.example/p?color=sky"


@pytest.mark.parametrize(
    ("price_range", "price"), [(None, "1.25"), ({"min_amount": "1250", "max_amount": "3000"}, "none")]
)
def test_store_api_parent_alone_gives_a_price_only_if_all_variations_share_it(read_offers, price_range, price):
    export = json.dumps([make_store_product(1, "variable", "1250", price_range=price_range, **STORE_VARIATIONS)])
    assert read_offers(export) == {"Item 1": [f"Sky Blue {price} unknown", f"Red {price} unknown"]}


def make_rest_product(id_, product_type="simple", **fields):
    return {
        "id": id_,
        "name": f"Item {id_}",
        "type": product_type,
        "status": "publish",
        "catalog_visibility": "visible",
        "regular_price": "10",
        "sale_price": "",
        "stock_status": "instock",
    } | fields


def test_rest_api(files, read_offers):
    size = {"id": 0, "name": "Size", "variation": True, "options": ["S", "M", "L"]}
    variations = [
        {"id": 6, "regular_price": "7", "stock_status": "onbackorder", "attributes": [{"name": "Size", "option": "S"}]},
        {"id": 7, "regular_price": "8", "status": "private", "attributes": [{"name": "Size", "option": "M"}]},
    ]
    export = json.dumps([
        make_rest_product(1, sale_price="8", on_sale=True, meta_data=[{"key": "cost", "value": "7.77"}]),
        make_rest_product(2, sale_price="8", date_on_sale_to_gmt="2020-01-01T00:00:00", stock_status="outofstock"),
        make_rest_product(3, status="draft", description=None, images=[{"src": False}]),
        make_rest_product(4, catalog_visibility="hidden"),
        make_rest_product(5, "variable", regular_price="", price="7", attributes=[size], variations=[6, 7]),
        *variations,
    ])  # fmt: skip
    assert read_offers(export) == {"Item 1": ["8 was 10"], "Item 2": ["10 sold out"], "Item 5": ["S 7"]}
    assert "7.77" not in repr(files.read_catalog(export).products)
    assert "row 1" in files.read_error(json.dumps([make_rest_product("one")]))
