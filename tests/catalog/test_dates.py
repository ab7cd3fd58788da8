"""Sale dates, and one day and month order for a whole file."""

import random
from datetime import date, datetime, timedelta

import pytest

HEADER = "title,price,sale price,sale start,sale end"


def get_midnight(day):
    return datetime.fromisoformat(str(day)).timestamp()


@pytest.mark.parametrize("date_format", ["%m/%d/%Y", "%d/%m/%Y", "%d-%m-%Y", "%m/%d/%y", "%d.%m.%Y", "%b %d %Y"])
def test_one_unambiguous_date_determines_the_order(files, date_format):
    rng, today = random.Random(9), date.today()
    for _ in range(25):
        end = today + timedelta(rng.randint(-300, 300))
        catalog = files.read_catalog(f"{HEADER}\nHat,8,5,{date(2020, 12, 20):{date_format}},{end:{date_format}}\n")
        expected = (5, get_midnight(end + timedelta(1))) if end >= today else (8, None)
        assert (catalog.products[0].variants[0].price, catalog.expires) == expected


def test_order_is_inferred_from_another_column(files):
    catalog = files.read_catalog(f"{HEADER},created\nHat,8,5,,03/04/2090,25/06/2021 10:15\n")
    assert catalog.expires == get_midnight(date(2090, 4, 4))


@pytest.mark.parametrize("other_rows", ["", "Cap,8,5,13/01/2020,01/13/2021\n"], ids=["no evidence", "conflict"])
def test_ambiguous_future_date_is_refused(files, other_rows):
    table = f"{HEADER}\nHat,8,5,,03/04/2090\n{other_rows}"
    assert "row 2" in files.read_error(table) and "--date-order" in files.read_error(table)
    assert files.read_catalog(table, date_order="mdy").expires == get_midnight(date(2090, 3, 5))


@pytest.mark.parametrize(
    ("end", "price"),
    [("01/02/2001", 8), ("0000-00-00", 5), ("9999-12-31", 5), ("1600000000", 8), ("44000.5", 8),
     ("2020-01-01 10:00:00 -0500", 8)],
)  # fmt: skip
def test_end_date_notations(files, end, price):
    assert files.read_product(f"{HEADER}\nHat,8,5,,{end}\n").variants[0].price == price


def test_invalid_date_is_refused(files):
    assert "YYYY-MM-DD" in files.read_error(f"{HEADER}\nHat,8,5,,soon\n")


@pytest.mark.parametrize(
    ("start", "end"),
    [("special from", "special to"), ("promoStart", "promoEnd"), ("sale_price_dates_from", "sale_price_dates_to")],
)
def test_sale_date_columns_are_inferred(files, start, end):
    table = f"title,price,sale price,{start},{end}\n"
    table += "Hat,8,5,2020-01-01,2020-02-01\nCap,8,5,2090-01-01,\nBag,8,5,2020-01-01,\n"
    assert [product.variants[0].price for product in files.read_catalog(table).products] == [8, 8, 5]
