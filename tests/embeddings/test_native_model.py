from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.embeddings.native_model import NativeVocabulary, load_native_model
from floorwalker.embeddings.static_model import load_static_model
from floorwalker.embeddings.tokenizer import split_tokens
from floorwalker.embeddings.vocabulary import FIRST_UNKNOWN_WORD_ID
from floorwalker.locales import LANGUAGES, load_locale
from floorwalker.training.needs.corpus import measure_need_accuracy


@pytest.mark.parametrize(
    ("language", "text", "similar", "dissimilar"),
    [
        ("de", "Kühlschränke", "refrigerator", "necklace"),
        ("de", "Hose", "trousers", "garden hose"),
        ("de", "Lieblingspullover", "sweater", "kettle"),
        ("es", "almohadas", "pillows", "drill"),
        ("es", "pan", "bread", "frying pan"),
        ("fr", "chaise de jardin", "patio chair", "shampoo"),
        ("fr", "pommes de terre", "potatoes", "apples"),
    ],
)
def test_a_text_is_nearer_to_its_translation(language, text, similar, dissimilar):
    [vector] = load_native_model(load_locale(language)).encode_texts([text])
    cosines = load_static_model().encode_texts([similar, dissimilar]) @ vector
    assert cosines[0] > cosines[1] + 0.15


@pytest.mark.parametrize("language", ["de", "es", "fr"])
def test_accuracy_on_needs_that_were_not_trained_on(language):
    assert measure_need_accuracy(language, Path(__file__).parents[2] / "training_data") >= 0.3


def test_a_word_is_native_before_it_is_english_or_a_compound():
    locale, english = load_locale("de"), load_static_model().vocabulary
    vocabulary = NativeVocabulary([locale.stem_word("hose"), locale.stem_word("arbeit")], locale)
    first_row = english.row_count
    assert vocabulary.get_rows(["die", "hosen"]) == [first_row]
    assert vocabulary.get_rows(["arbeitshose"]) == [first_row + 1, first_row]
    assert vocabulary.get_word_id("arbeitshose") == first_row
    assert vocabulary.get_word_id("bluetooth") == english.get_word_id("bluetooth")


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text(max_size=60) | st.text("die hosen, l'eau 1.5", max_size=30), st.sampled_from(LANGUAGES))
def test_any_text_has_a_finite_vector_and_valid_word_ids(text, language):
    model = load_native_model(load_locale(language))
    assert np.isfinite(model.encode_texts([text])).all()
    for word_id in map(model.vocabulary.get_word_id, split_tokens(text)):
        assert 0 <= word_id < len(model.table) or word_id >= FIRST_UNKNOWN_WORD_ID
