import random
from datetime import date, datetime, timedelta

import pytest


def read_prices(files, *cells, **options):
    table = files.format_csv(*({"title": f"Hat {n}", "price": cell} for n, cell in enumerate(cells)))
    return [product.variants[0].price for product in files.read_catalog(table, **options).products]


@pytest.mark.parametrize(
    ("cell", "price", "currency"),
    [
        ("$1,299", 1299, None),
        ("1.299 €", 1299, "EUR"),
        ("12.500 KWD", 12.5, "KWD"),
        ("₹1,23,456.50", 123456.5, "INR"),
        ("Rs. 499", 499, None),
        ("Rs.499", 499, None),
        ("$.99", 0.99, None),
        ("CHF 1'250.00", 1250, "CHF"),
        ("from £10 - £20", 10, "GBP"),
        ("1.05E+06", 1_050_000, None),
        ("１２．５", 12.5, None),
        ("0.00", None, None),
        ("-5", None, None),
        ("2 for 10", None, None),
        ("1.2.3", None, None),
        ("inf", None, None),
    ],
)
def test_price_notations(files, cell, price, currency):
    product = files.read_product(files.format_csv({"title": "Hat", "price": cell}))
    assert (product.variants[0].price, product.currency) == (price, currency)


def test_any_amount_in_any_convention(files):
    rng = random.Random(4)
    for thousands, decimal in ((",", "."), (".", ","), (" ", ","), ("\xa0", ","), ("'", "."), ("", ","), ("", ".")):
        amounts = [rng.randrange(1, 10 ** rng.randint(2, 10)) / 100 for _ in range(60)]
        cells = [f"{amount:,.2f}".translate({ord(","): thousands, ord("."): decimal}) for amount in amounts]
        assert read_prices(files, *cells) == amounts


def test_other_prices_determine_decimal_separator(files):
    assert read_prices(files, "1.234", "9,50") == [1234, 9.5]
    assert read_prices(files, "1.234", "9.50") == [1.234, 9.5]
    assert read_prices(files, "1,234", "950") == [1234, 950]


def test_ambiguous_separator_requires_option(files):
    assert "row 2" in files.read_error("title,price\nHat,1.234\n")
    assert read_prices(files, "1.234", decimal=",") == [1234]


def test_a_price_that_is_no_amount_is_reported(files):
    assert files.read_catalog("title,price\nHat,call us\n").report.notes == [
        "A price that is not an amount was left blank: row 2."
    ]


def test_currency_from_header_or_option(files):
    assert files.read_product("title,Price (INR)\nHat,5\n", currency="usd").currency == "INR"
    assert files.read_product("title,price\nHat,5\n", currency="usd").currency == "USD"


@pytest.mark.parametrize(("start", "end", "price", "changes_in"), [(-2, 0, 5, 1), (2, 9, 8, 2), (-9, -1, 8, None)])
def test_a_dated_sale(files, start, end, price, changes_in):
    def get_date(offset):
        return date.today() + timedelta(offset)

    for dates in (
        {"sale start": get_date(start), "sale end": get_date(end)},
        {"sale_price_effective_date": f"{get_date(start)}/{get_date(end)}"},
    ):
        catalog = files.read_catalog(files.format_csv({"title": "Hat", "price": 8, "sale price": 5} | dates))
        assert catalog.products[0].variants[0].price == price
        assert catalog.expires == (changes_in and datetime.fromisoformat(str(get_date(changes_in))).timestamp())


def test_higher_sale_price_and_lower_full_price_are_ignored(files):
    variant = files.read_product("title,price,sale price,compare at price\nHat,8,9,7\n").variants[0]
    assert (variant.price, variant.full_price) == (8, None)


@pytest.mark.parametrize(
    ("cell", "price"), [("75¢", 0.75), ("40p", 0.4), ("$2.5k", 2500), ("5 Kč", 5), ("9 kr", 9), ("20% off", None)]
)
def test_price_suffix(files, cell, price):
    assert read_prices(files, cell) == [price]


@pytest.mark.parametrize("cell", ["1.5M", "2 lakh", "3万"])
def test_ambiguous_suffix_is_refused(files, cell):
    assert f'row 2: the price "{cell}"' in files.read_error(f"title,price\nHat,{cell}\n")


@pytest.mark.parametrize("cells", [("3.750", "40", "1.125"), ("3.750 USD", "1.125 USD"), ("$3.750",), ("3,750", "40")])
def test_three_decimals_are_not_assumed_to_be_thousands(files, cells):
    rows = [{"title": f"Nail {index}", "price": cell} for index, cell in enumerate(cells)]
    assert "--decimal" in files.read_error(files.format_csv(*rows))


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Base price,Shop price", "3,12", (12, None)),
        ("Cost price,Price (USD) each", "3,12", (12, None)),
        ("Price excl VAT,Preis brutto", "10,12", (12, None)),
        ("Price,Final price", "12,9", (9, 12)),
        ("Price,Member price,Price per kg", "12,9,24", (12, None)),
        ("price_cents", "1250", (12.5, None)),
        ("Regular price,Price", "12,", (12, None)),
        ("Price,Compare at price", ",12", (None, None)),
        ("Price,MSRP", ",12", (None, None)),
    ],
)
def test_selling_price_column(files, header, cells, expected):
    (variant,) = files.read_product(f"title,{header}\nHat,{cells}\n").variants
    assert (variant.price, variant.full_price) == expected


@pytest.mark.parametrize(
    ("first", "second"),
    [("Price A", "Price B"), ("Price", "Customer price"), ("Price", "Price incl. VAT"), ("Price", "Selling price"),
     ("Base price", "Price 2"), ("Price (EUR)", "Price (GBP)")],
)  # fmt: skip
def test_two_price_columns_are_refused(files, first, second):
    table = f"title,{first},{second}\nHat,4,12\n"
    message = files.read_error(table)
    assert first in message and second in message and "--map price=" in message
    assert files.read_product(table, columns={"price": second}).variants[0].price == 12


def test_other_price_column_is_reported(files):
    assert (
        '"Outlet price" looks like a price' in files.read_catalog("title,Price,Outlet price\nHat,9,7\n").report.notes[0]
    )


def test_currency_option_selects_price_column(files):
    product = files.read_product("title,Price (EUR),Price (GBP)\nHat,12,10\n", currency="GBP")
    assert (product.variants[0].price, product.currency) == (10, "GBP")


@pytest.mark.parametrize(
    "table",
    [
        "title,price\nHat,5 EUR\nCap,700 JPY\n",
        "title,price\nHat,€5\nCap,$7\n",
        "title,price,currency\nHat,5,EUR\nCap,7,gbp\n",
        "title,price,sale price\nHat,5 EUR,\nCap,7 EUR,6 USD\n",
    ],
)
def test_mixed_currencies_are_refused(files, table):
    assert "row 3: the currency is" in files.read_error(table)
    products = files.read_catalog(table, currency="EUR").products
    assert [(product.variants[0].price, product.currency) for product in products] == [(5, "EUR"), (None, "EUR")]


def test_bare_dollar_is_compatible_with_dollar_currency(files):
    assert read_prices(files, "$5", "7 CAD", "CA$9") == [5, 7, 9]


def test_unapplied_discount_is_reported(files):
    assert (
        'discount in "discountPercent"' in files.read_catalog("title,price,discountPercent\nHat,9,15\n").report.notes[0]
    )
