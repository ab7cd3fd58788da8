import pytest

from floorwalker import FloorwalkerError, Shop


def test_a_shop_adds_its_own_words(kit_catalog, tmp_path):
    (own := tmp_path / "words.toml").write_text('same = [["glimmerband", "reflective"]]')
    assert not any(match.exact for match in Shop.open(kit_catalog).search("glimmerband jacket").products)
    shop = Shop.open(kit_catalog, lexicon=own)
    best = shop.search("glimmerband jacket").products[0]
    assert best.exact
    assert "Reflective trim" in shop.product(best.id).features


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("same = [", "words.toml"),
        ("synonyms = []", "synonyms"),
        ('[attributes.color.values]\nOat = { parent = "Gruel" }', "Gruel"),
    ],
)
def test_a_broken_lexicon_is_refused_with_its_cause(kit_catalog, tmp_path, content, cause):
    (own := tmp_path / "words.toml").write_text(content)
    with pytest.raises(FloorwalkerError, match=cause):
        Shop.open(kit_catalog, lexicon=own)
