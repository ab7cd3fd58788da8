import pytest

from floorwalker.embeddings.transformer.embedding_cache import EmbeddingCache
from floorwalker.embeddings.transformer.need_scorer import build_need_arrays, compute_type_logits
from floorwalker.taxonomy import load_taxonomy


@pytest.mark.parametrize(
    ("need", "expected"), [("somewhere to sleep in the woods", "tent"), ("the shelves need holes in the wall", "drill")]
)
def test_the_encoder_changes_only_the_shares_of_the_sold_types(open_shop, need, expected):
    default, semantic = (open_shop(semantic=each).manager.context.types for each in (False, True))
    before, after = (each.resolve_need(need).type_probabilities for each in (default, semantic))
    best = semantic.score_need(need)[semantic.is_sold].argmax()
    assert expected in [each for each in load_taxonomy() if each in semantic.type_counts][best]
    assert expected in load_taxonomy().ids[after.argmax()]
    assert after.sum() == pytest.approx(before.sum(), rel=1e-3)
    assert after != pytest.approx(before)
    assert not after[~semantic.is_sold].any()


def test_a_shop_without_a_type_gets_no_evidence(encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("FLOORWALKER_HOME", str(tmp_path))
    arrays = build_need_arrays([], EmbeddingCache(encoder))
    assert not compute_type_logits(arrays, encoder.encode_text("cold feet")).any()
