import pytest

from floorwalker.catalog import ReadOptions, advice, get_shop_files, list_input_files
from floorwalker.errors import CatalogError

TABLE = "id,title,sku,Kant\n1,Tee,T-1,Rood\n2,Cap,C-1,Blauw\n"


def test_default_config_file(files):
    settings = 'currency = "EUR"\nsales = "sold.csv"\nlexicon = "words.toml"\n[columns]\nTrim = "Kant"\n'
    config, sales = files.write_file(settings, "floorwalker.toml"), files.write_file("sku,units\nT-1,4\n", "sold.csv")
    tee = files.read_products(TABLE, currency="GBP")["1"]
    assert (tee.currency, tee.popularity, tee.attributes) == ("GBP", 4, {"Trim": "Rood"})
    path = files.directory / "catalog"
    assert list_input_files(path, ReadOptions()) == [path, config, sales]
    assert get_shop_files(path, ReadOptions()) == {"lexicon": files.directory / "words.toml"}


@pytest.mark.parametrize("settings", ["shop = 1", "currency = ", "columns = 3"])
def test_invalid_config_error_names_file(files, settings):
    files.write_file(settings, "floorwalker.toml")
    assert "floorwalker.toml" in files.read_error(TABLE)


@pytest.mark.parametrize("options", [{"shop_url": "javascript://x"}, {"currency": "euros"}, {"decimal": ";"}])
def test_a_bad_option(files, options):
    with pytest.raises(CatalogError):
        files.read_catalog(TABLE, **options)


def test_sales_from_an_export_of_orders(files):
    orders = (
        "Name,Email,Lineitem quantity,Lineitem name,Lineitem sku\n#1,,2,Tee - S,T-1\n#2,,1,Tee - M,\n#3,,5,Gone,G\n"
    )
    catalog = files.read_catalog(TABLE, sales=str(files.write_file(orders, "orders")))
    assert [product.popularity for product in catalog.products] == [3, 0]
    assert catalog.report.notes == ["2 of 3 rows of sales match a published product."]


@pytest.mark.parametrize(
    ("sales", "expected"),
    [("sku,units\nX,1\n", "no row matches"), ("sku,units\nT-1,lots\n", "row 2"), ("sku\nT-1\n", "needs")],
)
def test_bad_sales(files, sales, expected):
    assert expected in files.read_error(TABLE, sales=str(files.write_file(sales, "sales")))


def test_advice_says_what_missing_variant_ids_disable(files):
    export = "Handle,Title,Option1 Name,Option1 Value,Variant Price,Variant ID\ntee,Tee,Size,S,5,{}\n"
    assert "cannot add them to the cart" not in " ".join(advice(files.read_catalog(export.format(71))))
    suggestions = " ".join(advice(files.read_catalog(export.format(""))))
    assert "cannot add them to the cart" in suggestions
    assert "--feed" in suggestions


def test_advice_lists_missing_data(files):
    suggestions = " ".join(advice(files.read_catalog("title,description,Kant\nTee,Soft,Rood\n")))
    assert "no price" in suggestions and "--map" in suggestions and "no description" not in suggestions


def test_config_keys_are_stable():
    assert ReadOptions.__struct_encode_fields__ == (
        "encoding", "columns", "shop_url", "sales", "config", "decimal", "currency", "sheet", "tags", "inventory",
        "date_order", "types", "language", "enrichment",
    )  # fmt: skip
