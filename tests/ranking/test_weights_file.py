import json

import pytest

from floorwalker import Shop
from floorwalker.errors import CatalogError
from floorwalker.ranking import load_shipped_weights, load_weights
from floorwalker.ranking.schema import FEATURE_NAMES, FeatureType


@pytest.fixture
def version_1_path(request):
    return request.config.rootpath / "tests/fixtures/weights-1.json"


def test_version_1_opens_whole(version_1_path, kit_catalog):
    weights = load_weights(version_1_path)
    assert weights.likelihood.table["kind"] == {"anywhere": [3.0, 0.5], "category": [0.5]}
    assert weights.likelihood.names["word:trim"] == 0.4
    assert (weights.answering.get_information_gain("color"), weights.answering.decay) == (2.0, (1.0, 0.9))
    assert weights.answering.get_answer_probabilities("color") == [0.4, 0.1, 0.05, 0.0]
    assert "Boot" in Shop.open(kit_catalog, weights=version_1_path).search("boots").products[0].title


def test_version_1_stems_are_migrated(tmp_path):
    stored = {
        "version": 1,
        "likelihood": {"names": {"related:lac>siz": 1, "value:fit": 2}},
        "associations": {"lac": [["tap", 3]]},
    }
    (path := tmp_path / "weights.json").write_text(json.dumps(stored))
    weights = load_weights(path)
    assert weights.likelihood.names["related:lace>size"] == 1
    assert "value:fite" not in weights.likelihood.names
    assert weights.associations["lace"] == [("tap", 3), ("tape", 3)]


def test_saved_weights_load_unchanged(tmp_path):
    load_shipped_weights().save(path := tmp_path / "weights.json")
    assert load_weights(path) == load_shipped_weights()


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        ({"likelihood": {"table": {"wrod": {}}}}, "unknown feature name 'wrod'"),
        ({"retrieval": {"names": {"wrod:red": 1}}}, "unknown feature name 'wrod'"),
        ({"likelihood": {"table": {"word": {"titel": [1]}}}}, "unknown column name 'titel'"),
        ({"likelihood": {"table": {"word": {"title": [1] * 21}}}}, "more than 20 weights"),
        ({"likelihood": {"facts": {"budget": 1}}}, "unknown fact name 'budget'"),
        ({"priors": {}}, "unknown field `priors`"),
        ({"version": 99, "priors": {}}, "from a newer Floorwalker"),
    ],
)
def test_unknown_name_is_refused(tmp_path, stored, message):
    (path := tmp_path / "weights.json").write_text(json.dumps(stored))
    with pytest.raises(CatalogError, match=message):
        load_weights(path)


def test_feature_types_keep_their_stored_names():
    names = dict(zip(FeatureType, FEATURE_NAMES, strict=True))
    samples = FeatureType.ASSOCIATION, FeatureType.TYPE, FeatureType.IDENTIFIER, FeatureType.EXPLICIT_ABSENCE
    assert [names[each] for each in samples] == ["learned", "kind", "code", "absence"]
