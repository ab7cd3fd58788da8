"""The network's inputs: embedding rows for each word, and binary features for each token."""

import re
from collections.abc import Callable, Container, Sequence
from enum import IntFlag
from zlib import crc32

import numpy as np

from floorwalker.arrays import Array
from floorwalker.locales import ENGLISH, Locale
from floorwalker.locales.compounds import find_splits
from floorwalker.nlu.learned.tokenizer import Token

ASK_TOPICS = ("other", "type", "size", "color", "material", "brand", "budget", "style")
STAGES = ("new", "page", "done", *(f"ask:{topic}" for topic in ASK_TOPICS))
NGRAM_BUCKET_COUNT = 8192
MAX_TYPE_NAME_LENGTH = 3  # words
_MAX_WORD_LENGTH = 20
_DIGIT = re.compile(r"\d")


class TokenFeature(IntFlag):
    """The four lowest bits are those of `CatalogFeature`."""

    HAS_CATALOG = 1 << 4
    CAPITALIZED = 1 << 5
    UPPER_CASE = 1 << 6
    NO_SPACE_BEFORE = 1 << 7
    TYPE_NAME_END = 1 << 8
    TYPE_NAME_START = 1 << 9  # of a name of several words
    TYPE_NAME_CONTINUATION = 1 << 10


FEATURE_COUNT = 11
CATALOG_MASK = TokenFeature.HAS_CATALOG.value - 1
_CAPITALIZED, _UPPER_CASE = TokenFeature.CAPITALIZED.value, TokenFeature.UPPER_CASE.value
_NO_SPACE_BEFORE, _NAME_END = TokenFeature.NO_SPACE_BEFORE.value, TokenFeature.TYPE_NAME_END.value
_NAME_START, _NAME_CONTINUATION = TokenFeature.TYPE_NAME_START.value, TokenFeature.TYPE_NAME_CONTINUATION.value


def get_stage_index(stage: str) -> int:
    """Return the index of `stage` in `STAGES`. A question on a topic that is not in `ASK_TOPICS` is "ask:other"."""
    return STAGES.index("ask:other" if stage.startswith("ask:") and stage not in STAGES else stage)


def hash_text(text: str) -> int:
    """Return the 32-bit key under which the weights store a word or a type name."""
    return crc32(text.encode())


def hash_type_name(words: Sequence[str]) -> int:
    """Return the key of the type name `words`, which is the same for most singulars and their plurals."""
    return crc32(" ".join(words).rstrip("es").encode())


def list_name_words(tokens: Sequence[Token], locale: Locale) -> list[str]:
    """Return the words of `tokens` as `hash_type_name` takes them. It removes English plurals itself."""
    return [token.word if locale is ENGLISH else locale.stem_word(token.word) for token in tokens]


def reduce_compounds(tokens: list[Token], locale: Locale, is_known: Callable[[str], bool]) -> list[Token]:
    """Return `tokens`, with each compound that fails `is_known` replaced by its longest head that passes."""

    def find_head(word: str) -> str:
        return word if is_known(word) else next(find_splits(word, locale, is_known), (word,))[-1]

    return [Token(find_head(word), start, end) for word, start, end in tokens] if locale.has_compounds else tokens


def compute_ngram_rows(word: str) -> list[int]:
    """Return the hash buckets of the character n-grams of `word`, with every digit replaced by 0."""
    padded = f"<{_DIGIT.sub('0', word[:_MAX_WORD_LENGTH])}>"
    ngrams = [padded[start : start + length] for length in (3, 4) for start in range(len(padded) - length + 1)]
    return [hash_text(ngram) % NGRAM_BUCKET_COUNT for ngram in (*ngrams, padded[:2], padded[-2:])]


def compute_token_features(
    text: str, tokens: Sequence[Token], type_name_hashes: Container[int], locale: Locale = ENGLISH
) -> list[int]:
    """Return the `TokenFeature` bits of each of the `tokens` of `text`, apart from those of the catalog.

    `type_name_hashes` holds the `hash_type_name` of each known product type name in `locale`.
    """
    words = list_name_words(tokens, locale)
    features, previous_end = [], -1
    for index, (_, start, end) in enumerate(tokens):
        bits = _NO_SPACE_BEFORE if start == previous_end else 0
        if text[start].isupper():
            bits |= _UPPER_CASE if text[start:end].isupper() else _CAPITALIZED
        features.append(bits)
        previous_end = end
        for first in range(max(index + 1 - MAX_TYPE_NAME_LENGTH, 0), index + 1):
            if hash_type_name(words[first : index + 1]) in type_name_hashes:
                features[index] |= _NAME_END
                for inner in range(first, index):
                    features[first] |= _NAME_START
                    features[inner + 1] |= _NAME_CONTINUATION
                break
    return features


def unpack_features(features: Array) -> Array:
    """Return the bit masks `features` with a last axis of `FEATURE_COUNT` zeros and ones."""
    return (features[..., None] >> np.arange(FEATURE_COUNT) & 1).astype(np.float32)
