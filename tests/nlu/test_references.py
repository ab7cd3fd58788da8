import pytest

from floorwalker.locales import ENGLISH
from floorwalker.nlu.positions import parse_positions
from floorwalker.nlu.recipients import parse_recipient


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the second one", [2]), ("#3", [3]), ("the 4th", [4]), ("number one", [1]), ("number two", [2]),
        ("the last", [-1]), ("the first two", [1, 2]), ("the last two", [-2, -1]), ("1 and 3", [1, 3]),
        ("these two", [1, 2]), ("it", []), ("that one", []), ("the Soul 7", None), ("the blue one", None),
    ],
)  # fmt: skip
def test_parse_positions(text, expected):
    assert parse_positions(text, ENGLISH) == expected


@pytest.mark.parametrize(
    ("text", "facts", "audiences"),
    [
        ("my wife", "", ("Women",)), ("men's", "", ("Men",)), ("my daughter", "", ("Women", "Girls")),
        ("my six year old daughter", "", ("Girls",)), ("my son", "he's 19", ("Men",)),
        ("my son", "he's 5'2", ("Men", "Boys")), ("my 8 year old", "", ("Girls", "Boys")),
        ("my 3 month old niece", "", ("Baby",)), ("a coworker", "", ()), ("my 2 year old dog", "", ()),
    ],
)  # fmt: skip
def test_parse_recipient(text, facts, audiences):
    assert parse_recipient(text, ENGLISH, facts).audiences == audiences
