"""One small shop, written in every format. Each reader must give the same products."""

import gzip
import io
import json
import random
import zipfile
from xml.sax.saxutils import escape

import msgspec
import openpyxl
import pytest
from arro3.core import Array, DataType, Table
from arro3.io import write_parquet

from floorwalker.errors import CatalogError

SECRET = "zzsecret"
BODY = f"<p>Dry &amp; light.</p><!-- {SECRET} --><ul><li>Taped seams</li></ul><script>{SECRET}()</script>"
IMAGE = "https://shop.example/a.jpg"
# id, title, SKU, size, colour, price, full price, stock, published
SHOP = [
    ("parka", "Crêpe Parka", "PK-1", "small", "green", 40.5, 60, 3, True),
    ("parka", "Crêpe Parka", "PK-2", "X Large", "green", 1255, None, 0, True),
    ("cap", "Trail Cap", "007", "O/S", "red", 9.99, None, 2, True),
    ("next", f"{SECRET} Boot", "NX-1", "9", "black", 80, None, 1, False),
]


def make_shopify_rows(new=False):
    old = ("Handle", "Body (HTML)", "Variant SKU", "Variant Price", "Variant Compare At Price", "Variant Inventory Qty",
           "Image Src")  # fmt: skip
    renamed = (
        "URL handle",
        "Description",
        "SKU",
        "Price",
        "Compare-at price",
        "Inventory quantity",
        "Product image URL",
    )
    seen = set()
    for id_, title, sku, size, color, price, full, stock, published in SHOP:
        first = id_ not in seen
        seen.add(id_)
        cells = (id_, BODY * first, f"'{sku}", price, full, stock, IMAGE)
        own = {"Title": title, "Vendor": "Norr", "Type": "Outdoor", "Option1 Name": "SIZE", "Option2 Name": "Colour",
               "Status": "active" if published else "draft", "Tags": f"supplier:{SECRET}"}  # fmt: skip
        yield dict(zip(renamed if new else old, cells, strict=True)) | (own if first else {}) | {
            "Option1 Value": size, "Option2 Value": color, "Cost per item": SECRET,
            "Material (product.metafields.custom.material)": SECRET,
        }  # fmt: skip


def make_shopify_json(_):
    products = {}
    for id_, title, sku, size, color, price, full, stock, published in SHOP:
        product = products.setdefault(id_, {
            "handle": id_, "title": title, "body_html": BODY, "vendor": "Norr", "product_type": "Outdoor",
            "variants": [],
            "published_at": "2020-01-01T00:00:00Z" if published else None, "images": [{"src": IMAGE}],
            "options": [{"name": "Size"}, {"name": "Color"}], "metafields": [{"key": "margin", "value": SECRET}],
        })  # fmt: skip
        product["variants"].append({"sku": sku, "option1": size, "option2": color, "price": str(price),
                                    "compare_at_price": full, "available": stock > 0, "cost": SECRET})  # fmt: skip
    return json.dumps({"products": list(products.values())}, indent=1)


def make_woocommerce_rows():
    for id_, title, published in dict.fromkeys((row[0], row[1], row[-1]) for row in SHOP):
        for parent, _, sku, size, color, price, full, stock, _ in SHOP:
            if parent == id_:
                yield {"Type": "variation", "SKU": sku, "Name": title, "Published": 1, "Parent": id_,
                       "Regular price": full or price, "Sale price": price if full else "", "In stock?": int(stock > 0),
                       "Attribute 1 name": "Size", "Attribute 1 value(s)": size,
                       "Attribute 2 name": "Color", "Attribute 2 value(s)": color}  # fmt: skip
        yield {"Type": "variable", "SKU": id_, "Name": title, "Published": 1 if published else "'-1",
               "Description": BODY,
               "Categories": "Outdoor", "Brands": "Norr", "Images": f"{IMAGE}, {IMAGE}", "Purchase note": SECRET,
               "Meta: _cost": SECRET, "Attribute 1 name": "Batch", "Attribute 1 value(s)": SECRET,
               "Attribute 1 visible": 0}  # fmt: skip


def make_feed_rows(openai=False):
    for id_, title, sku, size, color, price, full, stock, published in SHOP:
        row = {"title": f"{title} - {size}" if id_ == "parka" else title, "description": BODY, "brand": "Norr",
               "size": size, "color": color, "price": f"{full or price} EUR",
               "sale_price": f"{price} EUR" if full else "",
               "availability": "in_stock" if stock else "out of stock", "cost_of_goods_sold": SECRET,
               "custom_label_0": SECRET}  # fmt: skip
        if openai:
            yield row | {"item_id": sku, "group_id": id_, "image_url": IMAGE, "product_category": "Outdoor",
                         "is_eligible_search": published, "variant_dict": {"size": size}}  # fmt: skip
        elif published:
            yield row | {"id": sku, "item_group_id": id_, "image_link": IMAGE, "product_type": "Outdoor"}


def make_feed_xml(root, item):
    entries = ("".join(f"<g:{key}>{escape(value)}</g:{key}>" for key, value in row.items()) for row in make_feed_rows())
    shipping = "<g:shipping><g:price>5 EUR</g:price></g:shipping>"
    body = "\n".join(f"<{item}>{shipping}{entry}</{item}>" for entry in entries)
    return f'<?xml version="1.0"?><{root} xmlns:g="http://base.google.com/ns/1.0"><title>Shop</title>{body}</{root}>'


def make_plain_rows():
    columns = ("Product ID", "Product Name", "SKU", "Size", "Colour", "Price", "RRP", "Stock", "Active")
    rest = {"Description": BODY, "Brand": "Norr", "Category": "Outdoor", "Image": IMAGE}
    secrets = dict.fromkeys(
        ("Cost", "Supplier", "Vendor", "Notes", "Price (wholesale)", "Internal description"), SECRET
    )
    return [secrets | dict(zip(columns, row, strict=True)) | rest for row in SHOP]


def make_nested_json(_):
    products = {}
    for id_, title, sku, size, color, price, full, stock, published in SHOP:
        product = products.setdefault(id_, {
            "id": id_, "name": title, "description": BODY, "brand": {"name": "Norr"}, "categories": ["Outdoor"],
            "images": [IMAGE], "draft": not published, "supplier": {"name": SECRET}, "variants": [],
        })  # fmt: skip
        product["variants"].append({"id": sku, "sku": sku, "options": {"size": size, "color": color}, "price": price,
                                    "list_price": full, "stock": stock})  # fmt: skip
    return json.dumps({"data": {"items": list(products.values())}})


def make_workbook(_):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Range")
    for cells in (["Spring range"], [], list(make_plain_rows()[0]), *(list(row.values()) for row in make_plain_rows())):
        sheet.append(cells)
    book.save(buffer)
    return buffer.getvalue()


def make_parquet(_):
    types = {"Price": DataType.float64(), "RRP": DataType.int64(), "Stock": DataType.int64(), "Active": DataType.bool()}
    rows, buffer = make_plain_rows(), io.BytesIO()
    arrays = {name: Array([row[name] for row in rows], types.get(name, DataType.string())) for name in rows[0]}
    write_parquet(Table.from_pydict(arrays), buffer)
    return buffer.getvalue()


FORMATS = {
    "Shopify CSV": lambda files: files.format_csv(*make_shopify_rows()),
    "Shopify TSV": lambda files: files.format_csv(*make_shopify_rows(new=True), delimiter="\t"),
    "Shopify JSON": make_shopify_json,
    "WooCommerce CSV": lambda files: files.format_csv(*make_woocommerce_rows()),
    "Google Merchant TSV": lambda files: files.format_csv(*make_feed_rows(), delimiter="\t"),
    "Google Merchant XML": lambda _: make_feed_xml("rss", "item"),
    "Google Merchant XML, Atom": lambda _: make_feed_xml("feed", "entry"),
    "OpenAI feed JSON Lines": lambda files: files.format_jsonl(*make_feed_rows(openai=True)),
    "CSV": lambda files: files.format_csv(*make_plain_rows()),
    "JSON Lines": lambda files: files.format_jsonl(*make_plain_rows()),
    "JSON": make_nested_json,
    "spreadsheet": make_workbook,
    "Parquet": make_parquet,
}


@pytest.fixture(params=FORMATS)
def name(request):
    return request.param


@pytest.fixture
def content(name, files):
    written = FORMATS[name](files)
    return written if isinstance(written, bytes) else written.encode()


def test_format_is_detected_from_content(files, name, content):
    report = files.read_catalog(content).report
    assert (report.format, report.products, report.variants) == (name.partition(",")[0], 2, 3)


def test_products_and_variants(files, content):
    products = files.read_products(content)
    parka, cap = products["parka"], products["cap"]
    assert (parka.title, parka.brand, parka.categories, parka.image) == ("Crêpe Parka", "Norr", ["Outdoor"], IMAGE)
    assert (parka.description, parka.features) == (["Dry & light."], ["Taped seams"])
    assert [(v.sku, v.options, v.price, v.full_price, v.in_stock) for v in parka.variants] == [
        ("PK-1", {"Size": "S", "Color": "Green"}, 40.5, 60, True),
        ("PK-2", {"Size": "XL", "Color": "Green"}, 1255, None, False),
    ]
    assert (cap.variants[0].sku, cap.variants[0].options["Size"]) == ("007", "One Size")


def test_currency_is_set_only_when_stated(files, name, content):
    assert files.read_products(content)["cap"].currency == ("EUR" if name.startswith(("Google", "OpenAI")) else None)


def test_confidential_data_and_drafts_are_excluded(files, name, content):
    catalog = files.read_catalog(content)
    assert SECRET.encode() not in msgspec.json.encode(catalog).lower()
    assert catalog.report.ignored
    assert sum(entry.products for entry in catalog.report.left_out) == (0 if name.startswith("Google") else 1)


def test_compressed_file_gives_same_products(files, name, content):
    assert files.read_products(gzip.compress(content)) == files.read_products(content)
    if name != "spreadsheet":
        compressed = io.BytesIO()
        with zipfile.ZipFile(compressed, "w") as archive:
            archive.writestr("export", content)
        assert files.read_products(compressed.getvalue()) == files.read_products(content)


def test_truncated_file_is_refused(files, content):
    offset = content.rfind(b"Taped")
    assert files.read_error(content[: offset if offset > 0 else len(content) // 2])


def test_corrupt_file_gives_valid_products_or_one_line_error(files, content):
    rng = random.Random(1)
    for _ in range(60):
        offset = rng.randrange(len(content))
        noise = rng.choice([b'"', b",", b"\n", b"\0", b"<", b"[", b"\x1b", b"\xff", b"-", b"", rng.randbytes(3)])
        try:
            products = files.read_catalog(content[:offset] + noise + content[offset + rng.randrange(8) :]).products
        except CatalogError as error:
            assert str(error).isprintable()
        else:
            assert len({product.id for product in products}) == len(products)
            assert all(product.variants and (product.id + product.title).isprintable() for product in products)
