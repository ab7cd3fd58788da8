import pytest

from floorwalker.locales import ENGLISH, load_locale
from floorwalker.nlu.learned.features import (
    TokenFeature,
    compute_token_features,
    hash_type_name,
    list_name_words,
    reduce_compounds,
)
from floorwalker.nlu.learned.tokenizer import Token, tokenize_message


def test_an_unknown_compound_is_read_as_its_longest_known_head():
    tokens, is_known = tokenize_message("Schulrucksack Schlafsack"), {"sack", "rucksack", "schlafsack"}.__contains__
    assert reduce_compounds(tokens, load_locale("de"), is_known) == [Token("rucksack", 0, 13), tokens[1]]
    assert reduce_compounds(tokens, ENGLISH, is_known) == tokens


@pytest.mark.parametrize(
    ("language", "name", "text"),
    [("de", "Lampe", "zwei Lampen"), ("es", "silla de oficina", "sillas de oficina"), ("fr", "œuf", "pas d'oeufs")],
)
def test_an_inflected_type_name_is_marked(language, name, text):
    locale = load_locale(language)
    hashes = {hash_type_name(list_name_words(tokenize_message(name), locale))}
    *others, last = compute_token_features(text, tokenize_message(text), hashes, locale)
    assert last & TokenFeature.TYPE_NAME_END
    assert not any(bits & TokenFeature.TYPE_NAME_END for bits in others)
