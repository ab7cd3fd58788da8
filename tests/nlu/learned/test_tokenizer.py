from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.nlu.learned.tokenizer import tokenize_message


def get_words(text):
    return [token.word for token in tokenize_message(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don't want Men's", ["i", "dont", "want", "men", "'s"]),
        ("16GB, $1,200.50!!!", ["16", "gb", ",", "$", "1,200.50", "!"]),
        ("I'm 5'2", ["im", "5", "'", "2"]),
        ("red\n\nblue", ["red", ".", "blue"]),
    ],
)
def test_splits_words_numbers_and_punctuation(text, expected):
    assert get_words(text) == expected


@pytest.mark.parametrize(
    "variant", ["IT’S A CRÊPE, I’M SURE", "it's a cre\u0302pe, i'm sure", "\ufeffit's\u00a0a \u200bcrepe, im sure"]
)
def test_case_accents_quotes_and_invisible_characters_do_not_change_words(variant):
    assert get_words(variant) == get_words("it's a crepe, I'm sure")


@settings(derandomize=True, max_examples=200)
@given(st.text())
def test_tokens_are_ordered_and_cover_every_letter_and_digit(text):
    tokens = tokenize_message(text)
    assert all(token.start < token.end for token in tokens)
    assert all(first.end <= second.start for first, second in pairwise(tokens))
    covered = {index for token in tokens for index in range(token.start, token.end)}
    assert covered >= {index for index, character in enumerate(text) if character.isalnum()}
