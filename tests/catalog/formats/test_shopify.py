import json

import pytest


def make_row(handle="hat", **cells):
    return {"Handle": handle, "Title": "Hat", "Variant Price": 10} | {k.replace("_", " "): v for k, v in cells.items()}


def test_image_rows_and_the_placeholder_option(files):
    image = {"Handle": "hat", "Image Src": "https://shop.example/b.jpg"}
    export = files.format_csv(make_row(Option1_Name="Title", Option1_Value="Default Title"), image)
    product = files.read_product(export, shop_url="https://shop.example/")
    assert [variant.options for variant in product.variants] == [{}]
    assert (product.url, product.image) == ("https://shop.example/products/hat", "https://shop.example/b.jpg")


@pytest.mark.parametrize(
    ("tracker", "quantity", "policy", "in_stock"),
    [("shopify", 0, "deny", False), ("shopify", "'-2", "deny", False), ("shopify", 0, "CONTINUE", True),
     ("", 0, "deny", True), ("shopify", "", "deny", True)],
)  # fmt: skip
def test_stock(files, tracker, quantity, policy, in_stock):
    export = files.format_csv(
        make_row(Variant_Inventory_Tracker=tracker, Variant_Inventory_Qty=quantity, Variant_Inventory_Policy=policy)
    )
    assert files.read_product(export).variants[0].in_stock is in_stock


def test_unpublished_products_are_reported_with_their_rows(files):
    statuses = [("TRUE", "active"), ("FALSE", "active"), ("true", "archived"), ("true", "unlisted")]
    report = files.read_catalog(
        files.format_csv(*(make_row(f"h{n}", Published=p, Status=s) for n, (p, s) in enumerate(statuses)))
    ).report
    assert [(e.reason, e.rows) for e in report.left_out] == [
        ("not published", [3]),
        ("archived", [4]),
        ("unlisted", [5]),
    ]


@pytest.mark.parametrize(
    ("name", "values", "label"),
    [("Title", ["Small", "Large"], "Size"), ("Title", ["Navy", "Olive"], "Color"), ("Title", ["Cat", "Dog"], "Style"),
     ("Size", ["Powder Pink"], "Color"), ("Color", ["S", "M"], "Size"), ("Color", ["101", "102"], "Color"),
     ("Ring size", ["size-7"], "Size")],
)  # fmt: skip
def test_values_override_a_wrong_option_name(files, name, values, label):
    product = files.read_product(
        files.format_csv(*(make_row(Option1_Name=name, Option1_Value=value) for value in values))
    )
    assert [list(variant.options) for variant in product.variants] == [[label]] * len(values)


def test_an_option_name_may_give_the_size_system(files):
    assert files.read_product(files.format_csv(make_row(Option1_Name="Size (UK)", Option1_Value=9))).variants[
        0
    ].options == {"Size": "UK 9"}


def test_only_standard_metafields_are_public_until_mapped(files):
    custom = "Lining (product.metafields.custom.lining)"
    export = files.format_csv(make_row() | {
        "Color (product.metafields.shopify.color-pattern)": "rose-gold; floral",
        "Fabric (product.metafields.shopify.fabric)": "faux-fur; wool",
        "Target gender (product.metafields.shopify.target-gender)": "female",
        custom: "Silk",
    })  # fmt: skip
    public = {"Color": "Rose Gold", "Pattern": "Floral", "Material": "Faux Fur, Wool", "Gender": "Women"}
    assert (files.read_product(export).attributes, files.read_catalog(export).report.ignored) == (public, [custom])
    assert files.read_product(export, columns={"lining": custom}).attributes == public | {"Lining": "Silk"}


@pytest.mark.parametrize(
    ("cells", "gender"),
    [({"Handle": "peak-men-s-hat"}, "Men"), ({"Tags": "wool, Woman"}, "Women"), ({"Tags": "man, woman"}, "Unisex"),
     ({"Type": "Men's Hats", "Tags": "woman"}, "Men"), ({"Handle": "iron-man-baby-blue-hat"}, None),
     ({"Google Shopping / Gender": "female", "Google Shopping / Age Group": "kids"}, "Girls")],
)  # fmt: skip
def test_audience(files, cells, gender):
    assert files.read_product(files.format_csv(make_row() | cells)).attributes.get("Gender") == gender


def test_two_products_with_one_handle(files):
    assert "row 3" in files.read_error(files.format_csv(make_row(), make_row(Title="Cap")))
    assert "row 3" in files.read_error(
        files.format_csv(*(make_row(Option1_Value="Default Title", Variant_SKU=sku) for sku in "AB"))
    )


def test_json_links_to_the_variant(files):
    product = {"handle": "hat", "title": "Hat", "options": [{"name": "Size"}],
              "images": [{"id": 1, "src": "https://cdn.example/1"}, {"id": 2, "src": "https://cdn.example/2"}],
              "variants": [{"id": 77, "option1": "M", "price": "5.00", "image_id": 2}]}  # fmt: skip
    (variant,) = files.read_product(json.dumps({"product": product}), shop_url="shop.example").variants
    assert (variant.url, variant.image) == ("https://shop.example/products/hat?variant=77", "https://cdn.example/2")


def test_graphql(files):
    variant = {"id": "gid://shopify/ProductVariant/7", "availableForSale": False,
               "price": {"amount": "5.0", "currencyCode": "CAD"},
               "selectedOptions": [{"name": "Size", "value": "Large"}]}  # fmt: skip
    node = {"handle": "hat", "title": "Hat", "variants": {"nodes": [variant]}}
    product = files.read_product(json.dumps({"data": {"products": {"edges": [{"node": node}]}}}))
    (variant,) = product.variants
    assert (product.currency, variant.id, variant.price, variant.options, variant.in_stock) == (
        "CAD",
        "7",
        5,
        {"Size": "L"},
        False,
    )


def test_metafields_in_json_are_private_until_mapped(files):
    metafields = [{"namespace": "custom", "key": "cost", "value": "7.77"}, {"key": "lining", "value": "Silk"}]
    product = {"handle": "hat", "title": "Hat", "metafields": metafields, "variants": [{"option1": "S", "price": "9"}]}
    export = json.dumps({"products": [product]})
    assert files.read_product(export).attributes == {}
    assert files.read_catalog(export).report.ignored == ["metafields.cost", "metafields.lining"]
    assert files.read_product(export, columns={"Lining": "metafields.lining"}).attributes == {"Lining": "Silk"}


def make_node(number, **fields):
    return {"id": f"gid://shopify/Product/{number}", "handle": f"h{number}", "title": f"Hat {number}"} | fields


def test_tracked_variant_without_a_quantity_has_unknown_stock(files, read_offers):
    assert read_offers(files.format_csv(make_row(Variant_Inventory_Tracker="shopify"))) == {"Hat": ["10 unknown"]}


def test_only_the_primary_market_sets_price_and_visibility(files, read_offers):
    markets = {"Included / Canada": "true", "Price / Canada": "", "Compare At Price / Canada": "",
               "Included / EUR": "false", "Price / EUR": 7, "Compare At Price / EUR": 99}  # fmt: skip
    export = files.format_csv(
        make_row("a", Title="Base", Variant_Compare_At_Price="") | markets,
        make_row("b", Title="Fixed") | markets | {"Price / Canada": 12},
        make_row("c", Title="Abroad") | markets | {"Included / Canada": "false"},
    )
    assert read_offers(export) == {"Base": ["10 unknown"], "Fixed": ["12 unknown"]}


def test_metafield_handles_lose_their_prefix_and_random_handles_are_dropped(files):
    row = make_row(Option1_Name="Scent", Option1_Value="shopify--scent-wild-fig")
    product = files.read_product(files.format_csv(row | {
        "Option1 Linked To": "product.metafields.shopify.scent",
        "Farbe (product.metafields.shopify.color-pattern)": "black",
        "Finish (product.metafields.shopify.finish)": "shopify--finish-q4zt8kpw; matte",
    }))  # fmt: skip
    assert product.variants[0].options == {"Scent": "Wild Fig"}
    assert product.attributes == {"Color": "Black", "Finish": "Matte"}


def test_bulk_lines_are_nested_under_their_parents(files, read_offers):
    def make_variant(number, parent, **fields):
        ids = {"id": f"gid://shopify/ProductVariant/{number}", "__parentId": f"gid://shopify/Product/{parent}"}
        return ids | {"title": "S", "price": "5.00", "selectedOptions": [{"name": "Size", "value": "S"}]} | fields

    lines = [
        make_node(1, status="ACTIVE"),
        make_node(2, status="DRAFT"),
        make_variant(21, 2),
        make_variant(11, 1, inventoryQuantity=0),
        {"id": "gid://shopify/InventoryLevel/1", "__parentId": "gid://shopify/ProductVariant/11"},
        {"id": "gid://shopify/Collection/1", "title": "Staff picks", "__parentId": "gid://shopify/Product/1"},
    ]
    assert read_offers(files.format_jsonl(*lines)) == {"Hat 1": ["S 5 sold out"]}
    assert "row 2" in files.read_error(files.format_jsonl(lines[0], lines[2]))


def test_admin_graphql_tracking_media_and_sales_channel(files):
    variants = {"nodes": [{"price": "5", "inventoryQuantity": 0, "inventoryItem": {"tracked": False}}]}
    media = {"preview": {"image": {"url": "https://cdn.example/1"}}}
    nodes = [make_node(1, onlineStoreUrl="https://shop.example/products/h1", featuredMedia=media, variants=variants),
             make_node(2, onlineStoreUrl=None, variants=variants)]  # fmt: skip
    product = files.read_product(json.dumps({"data": {"products": {"nodes": nodes}}}))
    assert (product.id, product.image, product.variants[0].in_stock) == ("h1", "https://cdn.example/1", True)


@pytest.mark.parametrize(
    "document",
    [{"data": {"products": {"nodes": [make_node(1)], "pageInfo": {"hasNextPage": True}}}},
     {"data": {"products": {"nodes": [make_node(1)], "pageInfo": {"hasNextPage": False, "hasPreviousPage": True}}}},
     {"products": [make_node(1, variants={"nodes": [{"price": "5"}], "pageInfo": {"hasNextPage": True}})]},
     {"results": [{"title": "Hat"}], "next": "https://shop.example/?page=2"},
     {"data": [{"title": "Hat"}], "meta": {"pagination": {"total_pages": 3}}}],
)  # fmt: skip
def test_one_page_of_a_longer_list_is_refused(files, document):
    assert " page " in files.read_error(json.dumps(document))


def test_a_complete_list_with_paging_fields_is_read(files):
    assert (
        files.read_product(json.dumps({"results": [{"title": "Hat"}], "next": None, "total_pages": 1})).title == "Hat"
    )
