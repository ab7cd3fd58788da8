"""Files as people save them, broken files, and the limits."""

import gzip
import io
import json
import random
import subprocess
import sys
import tracemalloc

import openpyxl
import pytest

from floorwalker.catalog import limits, read_catalog
from floorwalker.errors import CatalogError

CLEAN = "id,title,price,color\n1,Café Blouse,12.50,red\n2,Men’s Hat,1299.00,\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("1299", "1 299").replace(".", ","),
        CLEAN.replace("id,title,price", " ID ,TITLE,Price"),
        CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace(",\n", "\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.rstrip(),
        f"Our products, spring\n\n{CLEAN}\nExported on Monday\n",
        f"sep=,\n{CLEAN}{CLEAN}",
        f"{CLEAN}Total,,1311.50,\n",
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.encode("utf-16-le"),
    ],
)
def test_dialect_and_encoding_do_not_affect_products(files, content):
    assert files.read_products(content) == files.read_products(CLEAN)


def test_text_round_trips_with_any_separator(files):
    rng = random.Random(2)
    for _ in range(80):
        titles = ["x" + "".join(rng.choices('ab,;|"\t\né ', k=12)) + "x" for _ in range(4)]
        rows = [{"id": n + 1, "title": title, "price": 5} for n, title in enumerate(titles)]
        products = files.read_catalog(files.format_csv(*rows, delimiter=rng.choice(",;\t|"))).products
        assert [product.title for product in products] == [" ".join(title.split()) for title in titles]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Crème brûlée torch with a kitchen stand", "cp1252"),
        ("Dřevěná lžíce na vaření a míchání těsta", "cp1250"),
        ("Bakır çaydanlık ve şekerlik takımı", "cp1254"),
        ("Льняная скатерть", "cp1251"),
        ("木製のまな板とスプーン", "cp932"),
    ],
)
def test_legacy_encoding_is_detected_and_reported(files, title, encoding):
    catalog = files.read_catalog(f"id,title\n1,{title}\n".encode(encoding))
    assert catalog.products[0].title == title
    assert "--encoding" in catalog.report.notes[0]


def test_encoding_is_detected_after_long_ascii_prefix(files):
    rows = "".join(f"{number},Spoon,{'plain ' * 200}\n" for number in range(1, 300))
    content = f"id,title,description\n{rows}0,Льняная скатерть,{'Плотная ткань для стола. ' * 40}\n".encode("cp1251")
    assert files.read_catalog(content).products[-1].title == "Льняная скатерть"


def test_encoding_option_overrides_detection(files):
    content = "id,title\n1,Скатерть\n".encode("koi8-r")
    assert files.read_product(content, encoding="koi8-r").title == "Скатерть"
    assert "row 2: this is not utf-8" in files.read_error(content, encoding="utf-8")
    assert "not a known text encoding" in files.read_error(content, encoding="klingon")


def test_invalid_byte_after_utf8_sample_is_refused(files):
    rows = "".join(f"{number},Café,{'plain ' * 200}\n" for number in range(1, 300))
    assert "row 301" in files.read_error(f"id,title,description\n{rows}".encode() + b"0,Bad \xff,\n")


@pytest.mark.parametrize("invalid_bytes", [b"\xff", b"\xc3", b"\xe2\x80", "é".encode("cp1252")])
def test_invalid_byte_in_utf8_is_refused_and_not_read_as_a_code_page(files, invalid_bytes):
    content = "id,title\n1,Grüne Mütze\n2,Hat ".encode() + invalid_bytes + "\n3,Gießkanne\n".encode()
    assert "row 3: this is not utf-8" in files.read_error(content)


def test_blank_rows_are_not_stored(files):
    content = gzip.compress(b"id,title\n1,Hat\n" + b"\n" * 1_000_000 + b",\n" * 50_000 + b"2,Cap,5\n")
    files.read_catalog(CLEAN)  # imports the readers
    tracemalloc.start()
    try:
        message = files.read_error(content)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert "row 1050003" in message
    assert peak_bytes < 10_000_000


def test_row_limit(files, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_COUNT", 2)
    assert "more than 2 rows" in files.read_error(CLEAN)


def test_padding_after_closing_quote_is_ignored(files):
    product = files.read_product('title  ,description   ,price\nFlask  ,"Steel, light"   ,12\n')
    assert (product.description, product.variants[0].price) == (["Steel, light"], 12)


def test_stray_quotes_do_not_merge_tsv_rows(files):
    content = 'id\ttitle\tprice\n1\t"Best plate\t5\n2\tBowl\t6\n3\tTray 12"\t7\n'
    assert [(p.title, p.variants[0].price) for p in files.read_catalog(content).products] == [
        ('"Best plate', 5),
        ("Bowl", 6),
        ('Tray 12"', 7),
    ]


def test_xml_in_its_declared_encoding(files):
    feed = '<?xml version="1.0" encoding="ISO-8859-2"?><shop><product id="1"><name>Żółta</name></product></shop>'
    assert files.read_product(feed.encode("iso-8859-2")).title == "Żółta"


def test_a_feed_without_quoting(files):
    assert files.read_product('id\ttitle\n1\t"Best" 12" plate\n').title == '"Best" 12" plate'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "empty"),
        ("id,title\n", "no products"),
        ("a,b\n1,2\n", "--map title=COLUMN"),
        (b"%PDF-1.7", "a PDF"),
        (random.Random(3).randbytes(2000), "binary"),
        ("<!DOCTYPE html><html></html>", "web page"),
        ("Name,Email,Lineitem name\n#1,a@shop.example,Hat\n", "orders"),
        (gzip.compress(CLEAN.encode())[:-9], "cut short"),
        (CLEAN + "3,Sho", "row 4: the header has 4 columns"),
        (CLEAN + '3,"Shoe,1,red\n', "row 4: a quote is never closed"),
        (CLEAN + "3,Shoe, tall,1,red\n", 'row 4: "red" is past the last column'),
        (CLEAN + "1,Shoe,1,blue\n", 'row 4: the id "1" already belongs to the product in row 2'),
        ('{"id": 1, "title": "a"}\n{"id": 2, \n{"id": 3, "title": "c"}\n', "row 2: the JSON is broken"),
        ('[{"id": 1, "title": "a"}, 7]', "row 2: a product should be an object"),
        ("<rss>\n<item></rss>", "row 2: the XML is broken"),
        ('<!DOCTYPE r [<!ENTITY a "aaa">]><r><item><title>&a;</title></item></r>', "entities"),
        ("<a>" * 99, "nested"),
        ('[{"title": "a", "x": ' + "[" * 40 + "]" * 40 + "}]", "nested"),
        ("[" * 100_000, "nested"),
        ("id,title\n1," + "x" * (limits.MAX_FIELD_LENGTH + 1), "row 2: a field is longer"),
        (json.dumps([{"title": "x" * (limits.MAX_FIELD_LENGTH + 1)}]), "row 1: a field is longer"),
        ("title,description\nHat," + "<div>" * (limits.MAX_FIELD_TAG_COUNT + 1), "HTML tags"),
        ("title" + ",x" * limits.MAX_COLUMN_COUNT + "\nHat", "columns"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_error_names_cause(files, content, expected):
    assert expected in files.read_error(content)


def test_a_missing_file(tmp_path):
    with pytest.raises(CatalogError, match="No such file"):
        read_catalog(tmp_path / "gone.csv")


def test_decompressed_size_limits(files, monkeypatch):
    compressed = gzip.compress(b"a" * (limits.COMPRESSION_CHECK_MIN_BYTES + 2**21))
    assert "times its size" in files.read_error(compressed)
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 2**20)
    assert "larger than" in files.read_error(compressed)


def make_workbook(**sheets):
    book, out = openpyxl.Workbook(), io.BytesIO()
    for name, cells in sheets.items():
        sheet = book.create_sheet(name)
        for coordinate, value in cells.items():
            sheet[coordinate] = value
    book.save(out)
    return out.getvalue()


def test_two_product_sheets_require_sheet_option(files):
    book = make_workbook(Live={"A1": "title", "A2": "Hat"}, Old={"A1": "title", "A2": "Cap"})
    assert "--sheet" in files.read_error(book)
    assert files.read_product(book, sheet="Old").title == "Cap"


def test_a_stored_number_is_never_ambiguous(files):
    assert (
        files.read_product(make_workbook(S={"A1": "title", "B1": "price", "A2": "Bolt", "B2": 1.125})).variants[0].price
        == 1.125
    )


def test_sheet_extent_limit(files):
    assert "cells" in files.read_error(make_workbook(S={"A1": "title", "XFD1048576": "x"}))


def test_importing_loads_no_reader():
    code = "import sys, floorwalker.catalog; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"selectolax", "arro3", "python_calamine", "floorwalker.catalog.formats"} & set(loaded)
