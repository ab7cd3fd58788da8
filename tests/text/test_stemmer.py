import pytest

from floorwalker.constraints.migration import ConstraintV1
from floorwalker.locales import ENGLISH


@pytest.mark.parametrize(
    "forms",
    [
        "scarf scarves scarfs", "dress dresses", "box boxes", "stripe striped stripes", "zip zipped zips",
        "bike bikes biking", "battery batteries", "grey gray", "2 two ii 2.0", "5.5 5.50",
    ],
)  # fmt: skip
def test_inflections_share_a_stem(forms):
    assert len(set(map(ENGLISH.stem_word, forms.split()))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        "organ organic", "short shorts", "lace laces", "line lined", "kit kite", "fin fine", "sham shame",
        "plum plume", "tapped taped", "condition conditioner", "10 100",
    ],
)  # fmt: skip
def test_different_words_have_different_stems(pair):
    assert len(set(map(ENGLISH.stem_word, pair.split()))) == 2


@pytest.mark.parametrize(
    ("label", "old", "expected"),
    [
        ("kites", ("kit",), ("kite",)),
        ("kits", ("kit",), ("kit",)),
        ("", ("siz", "buckl"), ("size", "buckl")),
        ("205/55", ("205/55",), ("205", "55")),
        ("mark ii", ("mark", "ii"), ("mark", "2")),
        ("spieß", ("spieß",), ("spiess",)),
        ("8 x 10 ft", ("8x10", "8x10@30.48"), ("8x10", "8x10@30.48")),
    ],
)
def test_version_1_stems_are_migrated(label, old, expected):
    assert ConstraintV1(label, words=old).migrate_constraint().stems == expected
