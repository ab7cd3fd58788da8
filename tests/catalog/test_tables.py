"""Plain tables, feeds, and what shows only across a catalog."""

import pytest


def get_sizes(product):
    return [variant.options["Size"] for variant in product.variants]


@pytest.mark.parametrize(
    "table",
    [
        "sku,name,size\nA1,Tee,S\nA2,Tee,M\n",
        "name,size\nTee,S\n,M\n",
        "name,size\nTee,\"['S', 'M']\"\n",
        'name,sizes\nTee,"Small, Medium"\n',
        "sku,parent sku,name,size\nA,,Tee,\nA1,A,Tee S,S\nA2,A,Tee M,M\n",
        "id,item_group_id,title,size\n1,A,Tee (S),S\n2,A,Tee (M),M\n",
        "id,name,Option Name 1,Option Value 1\n1,Tee,Size,S\n,,Size,M\n",
    ],
)
def test_variant_layouts(files, table):
    product = files.read_product(table)
    assert (product.title, get_sizes(product)) == ("Tee", ["S", "M"])


def test_variants_inherit_first_row_price(files):
    assert [v.price for v in files.read_product("name,size,price\nTee,S,5\n,M,\n,L,6\n").variants] == [5, 5, 6]


@pytest.mark.parametrize(
    "cell",
    ["Men > Tops", "Default Category/Men/Tops,Default Category/Sale", "['Men', 'Tops']", '["Men >> Tops"]', "men|tops"],
)
def test_category_notations(files, cell):
    assert files.read_product(files.format_csv({"name": "Tee", "category": cell})).categories == ["Men", "Tops"]


def test_products_without_ids_get_distinct_ones(files):
    assert list(files.read_products("name,price\nTee,1\nTee,2\n")) == ["tee", "tee~2"]


def test_mapping(files):
    table = "Art,Wat,Hoeveel,Rand\n1,Bord,5,Goud\n"
    product = files.read_product(table, columns={"id": "art", "name": "Wat", "price": "Hoeveel", "rim": "Rand"})
    assert (product.id, product.title, product.variants[0].price, product.attributes) == (
        "1",
        "Bord",
        5,
        {"Rim": "Goud"},
    )
    assert 'no column "Nope"' in files.read_error(table, columns={"title": "Nope"})


def test_feed_details(files):
    feed = """<rss><item><id>1</id><title>Boot</title><size>9</size><size_system>UK</size_system>
      <product_highlight>Dry, warm</product_highlight><product_highlight>Light</product_highlight>
      <product_detail><attribute_name>Sole</attribute_name><attribute_value>Rubber</attribute_value></product_detail>
      <product_detail><attribute_name>Unit cost</attribute_name><attribute_value>4</attribute_value></product_detail>
    </item></rss>"""
    text = "id\ttitle\tsize\tsize_system\tproduct_highlight\tproduct_highlight\tproduct_detail\n"
    text += "1\tBoot\t9\tUK\tDry, warm\tLight\tBuild:Sole:Rubber,:Unit cost:4\n"
    for product in (files.read_product(feed), files.read_product(text)):
        assert (get_sizes(product), product.features, product.attributes) == (
            ["UK 9"],
            ["Dry, warm", "Light"],
            {"Sole": "Rubber"},
        )


def test_a_material_that_varies_is_an_option(files):
    product = files.read_product("id,group id,title,material\n1,A,Ring,Gold\n2,A,Ring,Steel\n")
    assert ([v.options for v in product.variants], product.attributes) == (
        [{"Material": "Gold"}, {"Material": "Steel"}],
        {},
    )


def test_color_variants_share_family(files):
    table = "id,title,color\n1,Tee in Red,Red\n2,Tee,Sky\n3,Cap - Navy,\n4,Cap - Black,\n"
    table += "5,Green Tea,\n6,Black Tea,\n7,Bag,Tan\n8,Bag,Tan\n"
    assert [p.family for p in files.read_catalog(table).products] == ["1", "1", "3", "3", None, None, None, None]


def test_substring_color_is_removed(files):
    rows = [{"title": f"Blue Tee {n}", "color": "Blue"} for n in range(30)]
    wrong = {"title": "Embroidered Tee", "color": "Red"}
    assert files.read_catalog(files.format_csv(wrong, *rows)).products[0].attributes == {}
    assert files.read_product(files.format_csv(wrong)).attributes == {"Color": "Red"}


def test_uninformative_tags_and_boilerplate_are_removed(files):
    notice = '<p>Free returns at <a href="/">Blue Barn</a>.</p><p>Machine wash.</p>'
    rows = [{"title": f"Tee {n}", "description": notice, "tags": f"shop, SALE, WEEK7, KT{n}"} for n in range(30)]
    product = files.read_catalog(files.format_csv(*rows), tags=["*"]).products[0]
    assert (product.tags, product.description) == (["KT0"], ["Machine wash."])


def test_ratings_are_out_of_five(files):
    assert [p.rating for p in files.read_catalog("name,rating\nTee,90\nCap,70\n").products] == [4.5, 3.5]


@pytest.mark.parametrize(("currency", "price"), [("USD", 19.99), ("JPY", 1999)])
def test_the_nested_openai_feed_counts_in_minor_units(files, currency, price):
    variant = {
        "id": "T-1",
        "price": {"amount": 1999, "currency": currency},
        "availability": {"available": False},
        "variant_options": [{"name": "size", "value": "Large"}],
    }
    product = files.read_product(
        files.format_jsonl({"id": "T", "title": "Tee", "description": {"plain": "Soft"}, "variants": [variant]})
    )
    (read,) = product.variants
    assert (product.description, read.price, read.options, read.in_stock) == (["Soft"], price, {"Size": "L"}, False)


def test_localized_headers(files):
    product = files.read_product("name(en-gb),name(fr-fr),description_en,description_fr\nHat,Chapeau,Warm,Chaud\n")
    assert (product.title, product.description) == ("Hat", ["Warm"])


def test_shopify_like_headers_with_name_column_are_a_plain_table(files):
    product = files.read_product("Handle,Name,Option 1 name,Option 1 value,Price [Main]\ntea,Tea,Size,L,3\n")
    assert (product.title, get_sizes(product), product.variants[0].price) == ("Tea", ["L"], 3)
