"""Publication status in plain tables, and private tags."""

from datetime import date, datetime, timedelta

import pytest

from floorwalker.catalog import format_warnings


@pytest.mark.parametrize(
    ("column", "visible", "hidden"),
    [("Status", "Active", "Draft"), ("Status", "in stock", "in review"), ("is_hidden", "0", "1"),
     ("Published", "x", ""), ("Stage", "live", "draft"), ("Published", "1998", "no"), ("Visible", "Yes", "No"),
     ("deleted_at", "NULL", "2020-01-01"), ("Enabled (0/1)", "1", "0"), ("Show on website", "yes", "no"),
     ("Show in store", "1", ""), ("productState", "Enabled", "Disabled"), ("Hide from shop", "no", "yes"),
     ("Web visibility", "visible", "unavailable"), ("Approval status", "approved", "pending"),
     ("Estado", "activo", "borrador"), ("published_at", "2020-05-01 10:00:00 UTC", "NULL"),
     ("Publish date", "", "2999-01-01"), ("Published", "5/20/2020", "")],
)  # fmt: skip
def test_status_column_hides_product(files, column, visible, hidden):
    catalog = files.read_catalog(f"name,{column}\nTee,{visible}\nCap,{hidden}\n")
    assert ([product.title for product in catalog.products], catalog.report.left_out[0].rows) == (["Tee"], [3])
    assert format_warnings(catalog.report)[-1].endswith("1 product, row 3.")


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("Tax status", "taxable", "none"), ("Show price", "1", "0"), ("Online only", "1", "0"),
     ("Active ingredient", "zinc", "urea"), ("Reviews", "enabled", "disabled")],
)  # fmt: skip
def test_other_flags_do_not_hide(files, column, first, second):
    catalog = files.read_catalog(f"name,{column}\nTee,{first}\nCap,{second}\n")
    assert (len(catalog.products), catalog.report.notes) == (2, [])


@pytest.mark.parametrize(
    ("column", "first", "second"), [("State", "CA", "NY"), ("Show on homepage", "1", "0"), ("Private label", "y", "n")]
)
def test_uncertain_status_column_is_reported(files, column, first, second):
    catalog = files.read_catalog(f"name,{column}\nTee,{first}\nCap,{second}\n")
    assert len(catalog.products) == 2
    assert f'"{column}" looks like a status' in format_warnings(catalog.report)[0]


def test_future_publication_sets_expiry(files):
    launch = date.today() + timedelta(2)
    catalog = files.read_catalog(f"name,published\nTee,2020-01-01\nCap,{launch}\n")
    assert (len(catalog.products), catalog.expires) == (1, datetime.fromisoformat(str(launch)).timestamp())


def test_variants_of_draft_stay_hidden(files):
    assert list(files.read_products("id,name,size,status\n1,Tee,S,draft\n1,Tee,M,\n2,Cap,S,active\n")) == ["2"]


def test_status_can_be_disabled(files):
    assert "--map published=" in files.read_error("name,status\nTee,A\n")
    assert files.read_product("name,status,Publish\nTee,A,no\n", columns={"published": ""}).title == "Tee"


def test_mapping_one_status_column_keeps_the_others(files):
    table = "name,status,Web\nTee,active,1\nCap,draft,1\nBag,active,0\n"
    assert files.read_product(table, columns={"published": "Web"}).title == "Tee"


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [([], []), (["WOOL"], ["Wool"]), (["fit:*"], ["fit:slim"]), (["sale", "w?ol", "[w]*"], ["Sale"]),
     (["*"], ["Wool", "fit:slim", "overstock", "women"])],
)  # fmt: skip
def test_only_listed_tags_are_public(files, patterns, expected):
    product = files.read_product(
        'name,tags\nTee,"Wool, fit:slim, Sale, overstock, women, supplier:acme"\n', tags=patterns
    )
    assert (product.tags, product.attributes) == (expected, {"Gender": "Women"})


def test_private_tags_are_counted(files):
    files.write_file('tags = ["wool"]', "floorwalker.toml")
    catalog = files.read_catalog('name,stock,tags\nTee,1,"wool, overstock, slow"\n')
    assert format_warnings(catalog.report) == ["Kept private: 2 tags. To let shoppers search a tag, pass --tag NAME."]
