import time

import pytest

ITEM = {"id": "1", "title": "Boot", "link": "https://shop.example/1", "price": "10 USD", "availability": "in_stock",
        "image_link": "https://cdn.example/1"}  # fmt: skip


def make_xml(*items):
    return f'<rss xmlns:g="http://base.google.com/ns/1.0">{"".join(f"<item>{item}</item>" for item in items)}</rss>'


def test_namespaced_tag_overrides_its_plain_twin(files):
    item = """<id>tag:1</id><g:id>1</g:id><g:title>Boot</g:title><title>Shop: Boot</title><g:link/>
    <link>https://shop.example/1</link><g:price>10 USD</g:price><price>8 USD</price>"""
    product = files.read_product(make_xml(item))
    assert (product.id, product.title, product.url) == ("1", "Boot", "https://shop.example/1")
    assert product.variants[0].price == 10


@pytest.mark.parametrize("closing_title", ['Pan 12"', "Pan"])
def test_stray_quote_does_not_merge_rows(read_offers, closing_title):
    rows = [("id", "title", "price"), ("1", '"Big boot', "10"), ("2", "Hat", "20"), ("3", closing_title, "30")]
    offers = read_offers("".join("\t".join(row) + "\n" for row in rows))
    assert offers == {'"Big boot': ["10 unknown"], "Hat": ["20 unknown"], closing_title: ["30 unknown"]}


def test_expired_and_paused_items_are_left_out(files):
    overrides = [{"expiration_date": "2020-01-01T13:00-0800"}, {"pause": "all"}, {"pause": "ads"},
                 {"expiration_date": "2999-01-01"}]  # fmt: skip
    catalog = files.read_catalog(
        files.format_csv(*(ITEM | {"id": index} | cells for index, cells in enumerate(overrides)))
    )
    assert [product.id for product in catalog.products] == ["2", "3"]
    assert [(entry.reason, entry.rows) for entry in catalog.report.left_out] == [("expired", [2]), ("paused", [3])]
    assert catalog.expires > time.time()
    assert '"soon"' in files.read_error(files.format_csv(ITEM | {"expiration_date": "soon"}))


def test_quoted_lists_and_structured_text(files):
    product = files.read_product(files.format_csv(ITEM | {
        "title": "", "structured_title": 'trained_algorithmic_media:"Rain boot"', "structured_description": ":Tall",
        "product_highlight": '"Warm, dry","Light"', "product_detail": r'Build:Sole:"Cork, rubber",:Ratio:2\:1',
    }))  # fmt: skip
    assert (product.title, product.description, product.features) == ("Rain boot", ["Tall"], ["Warm, dry", "Light"])
    assert product.attributes == {"Sole": "Cork, rubber", "Ratio": "2:1"}


def test_variant_options_in_text_and_xml(files, read_offers):
    group = ITEM | {"item_group_id": "G", "item_group_title": "Drive"}
    items = [group | {"id": size, "title": f"Fast drive {size}"} for size in ("1TB", "2TB")]
    text = files.format_csv(*(item | {"variant_option": f"storage:{item['id']}"} for item in items))
    xml = make_xml(*(
        "".join(f"<g:{name}>{value}</g:{name}>" for name, value in item.items())
        + f"<g:variant_option><g:name>storage</g:name><g:value>{item['id']}</g:value></g:variant_option>"
        for item in items
    ))  # fmt: skip
    assert read_offers(text) == read_offers(xml) == {"Drive": ["1TB 10", "2TB 10"]}
