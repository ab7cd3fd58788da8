"""Text analysis that is the same in every language. A `Locale` adds a language's words to it."""

from floorwalker.text.normalization import normalize_text
from floorwalker.text.numbers import join_mixed_numbers, parse_number
from floorwalker.text.tokenizer import Token, is_unspaced_script, split_words, tokenize

__all__ = [
    "Token", "is_unspaced_script", "join_mixed_numbers", "normalize_text", "parse_number", "split_words", "tokenize",
]  # fmt: skip
