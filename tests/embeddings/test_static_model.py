import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.embeddings.static_model import load_static_model, quantize_rows
from floorwalker.embeddings.tokenizer import BREAK, split_tokens, split_words


def test_words_are_normalized():
    assert split_words("Men’s CAFÉ™ Größe 16GB 1.5") == ["mens", "cafe", "grosse", "16", "gb", "1.5"]
    assert split_tokens("T-shirt - red (new)") == ["t", "shirt", BREAK, "red", BREAK, "new", BREAK]


@pytest.mark.parametrize(
    ("text", "similar", "dissimilar"),
    [
        ("couch", "sofa", "kettle"),
        ("trainers", "running shoes", "dog food"),
    ],
)
def test_similar_texts_are_nearer(text, similar, dissimilar):
    vector, *others = load_static_model().encode_texts([text, similar, dissimilar])
    assert vector @ others[0] > vector @ others[1] + 0.2


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.text(max_size=80), max_size=5))
def test_vector_is_unit_or_zero_and_independent_of_its_batch(texts):
    model = load_static_model()
    for text, vector in zip(texts, model.encode_texts(texts), strict=True):
        assert np.linalg.norm(vector) == pytest.approx(1.0 * bool(split_words(text)), abs=1e-3)
        np.testing.assert_allclose(vector, model.encode_texts([text])[0], atol=1e-5)


def test_quantization_error_is_at_most_half_a_level():
    vectors = np.random.default_rng(0).normal(size=(50, 16))
    levels, scales = quantize_rows(vectors, 31)
    assert (np.abs(levels * scales[:, None] - vectors) <= scales[:, None] * 0.5001).all()
