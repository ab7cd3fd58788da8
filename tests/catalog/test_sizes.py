import random

import pytest

from floorwalker.catalog.sizes import get_size_sort_key, is_size_match, normalize_size

SPELLINGS = {
    "S": ["small", "SM", "size s"],
    "XL": ["X Large", "XLarge", "x-large", "Extra Large"],
    "XXL": ["2XL", "XX Large", "2X-Large"],
    "3XL": ["XXXL"],
    "L/XL": ["Large/XLarge", "L-XL"],
    "IT 42": ["Italian 42", "42 IT", "42 (it)"],
    "UK 9": ["uk9", "UK size 9"],
    "7": ["size-7", "7.0"],
    "38.5": ["38 1/2", "38½", "38,5"],
    "32x34": ["W32 L34", "32 x 34", "32W/34L"],
    "34DD": ["34dd"],
    "158 cm": ["158cm"],
    "3-6 months": ["3-6M", "3-6 mths"],
    "One Size": ["O/S", "one size fits all", "Free Size"],
    "King Size": ["King  Size"],
}


@pytest.mark.parametrize("label", SPELLINGS)
def test_spellings(label):
    assert {normalize_size(text) for text in (label, *SPELLINGS[label])} == {label}


@pytest.mark.parametrize(
    ("requested", "offered"),
    [
        ("medium", "S/M"),
        ("42", "IT 42"),
        ("uk 9", "UK 8-10"),
        ("us 9", "9"),
        ("32", "32x34"),
        ("eu 42", "US 9 / EU 42"),
    ],
)
def test_matching_sizes(requested, offered):
    assert is_size_match(requested, offered)


@pytest.mark.parametrize(
    ("requested", "offered"),
    [("UK 9", "US 9"), ("UK 9", "9"), ("IT 42", "FR 42"), ("L", "XL"), ("9", "9.5"), ("3", "3XL"), ("2", "2 years"),
     ("US 9", "EU 9/10"), ("10", "10T"), ("1", "1/2 inch")],
)  # fmt: skip
def test_non_matching_sizes(requested, offered):
    assert not is_size_match(requested, offered)


def test_order():
    labels = ["XS", "S", "S/M", "M", "XL", "XXL", "3XL", "9", "9.5", "10", "UK 6", "UK 10", "One Size"]
    assert sorted(set(labels), key=get_size_sort_key) == labels


def test_normalization_is_idempotent():
    rng = random.Random(5)
    pieces = ["x", "X", "l", "small", "m", " ", " ", "-", "/", "2", "9", "34", ".5", "uk", "size", "cm", "w", "(", ")"]
    for _ in range(5000):
        text = "".join(rng.choices(pieces, k=rng.randint(1, 5)))
        label = normalize_size(text)
        assert normalize_size(label) == label, text
        assert is_size_match(text, label)
        assert get_size_sort_key(text) == get_size_sort_key(label)
