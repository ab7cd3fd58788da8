"""Everything that can be true of a product is a term, and every term has an integer id.

Hashed ids have their top bit set. Amounts lie below them, in order, so that a range of amounts is a range of ids.
"""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import repeat
from operator import methodcaller

import numpy as np
from xxhash import xxh3_64_intdigest

from floorwalker.arrays import Array
from floorwalker.text.units import DIMENSIONS

TERM_ID_BITS = 38
MIN_HASHED_ID = 1 << (TERM_ID_BITS - 1)
PRODUCT_TYPE = "product_type"  # the attribute whose labels are type ids
ANY = "*"  # the label for "has some value of this attribute"
SEVERAL = "**"  # the label for "its variants offer several values of this attribute"
HASH_MULTIPLIER = 0x9E3779B97F4A7C15
# XORed with a code's id, these give the ids under which a variant has that code, or has it as a part of its own.
VARIANT_CODE_MASK, VARIANT_CODE_PART_MASK = 0x5A3C96E1, 0x2B7E1516
_UINT64_MASK, _HASH_SHIFT = (1 << 64) - 1, 64 - TERM_ID_BITS
_SALT, _MODEL_SALT, _CODE_SEED = 0x5851F42D4C957F2D, 0x2545F4914F6CDD1D, 1
_IDS_PER_LOG_UNIT, _IDS_PER_DIMENSION = 1000, 1 << 16
_MIN_AMOUNT, _MAX_AMOUNT = 1e-12, 1e12
_MIN_BARCODE_LENGTH = 11  # a UPC whose leading zero a spreadsheet dropped
_NON_ALPHANUMERIC = re.compile(r"[\W_]+")
_encode_text = methodcaller("encode", "utf-8", "replace")


def hash_text(text: str) -> int:
    return xxh3_64_intdigest(text.encode("utf-8", "replace"))


def hash_texts(texts: Iterable[str]) -> Array:
    return np.fromiter(map(xxh3_64_intdigest, map(_encode_text, texts)), np.uint64)


def get_product_key(product_id: str) -> int:
    """Return the 63-bit key of `product_id`, which is the same in every index."""
    return hash_text(product_id) >> 1


def get_product_keys(product_ids: Iterable[str]) -> Array:
    return (hash_texts(product_ids) >> 1).astype(np.int64)


def chain_hashes[Hashes: (int, Array)](phrase_hash: Hashes, word_hash: Hashes) -> Hashes:
    """Return the hash of the phrase of `phrase_hash` followed by the word of `word_hash`."""
    result: Hashes = (phrase_hash * HASH_MULTIPLIER + word_hash) & _UINT64_MASK
    return result


def hash_phrase(words: Iterable[str]) -> int:
    phrase_hash = 0
    for word in words:
        phrase_hash = chain_hashes(phrase_hash, hash_text(word))
    return phrase_hash


def to_term_id[Hashes: (int, Array)](term_hash: Hashes) -> Hashes:
    return (term_hash >> _HASH_SHIFT) | MIN_HASHED_ID


def get_line_id[Hashes: (int, Array)](hash_sum: Hashes) -> Hashes:
    """Return the id of a whole line of a listing. `hash_sum` is the sum of the hashes of its stems."""
    hash_sum = hash_sum & _UINT64_MASK
    return to_term_id(chain_hashes(hash_sum, hash_sum >> 32) ^ _SALT)


@lru_cache(maxsize=20_000)
def get_phrase_id(phrase: str) -> int:
    """Return the id of `phrase`, which is one stem or two adjacent stems."""
    return to_term_id(hash_phrase(phrase.split()))


def get_model_end_id[Hashes: (int, Array)](pair_hash: Hashes) -> Hashes:
    """Return the id of the two stems of `pair_hash` where they end a model name: "zenta 11" with no "pro" after it."""
    return to_term_id(pair_hash ^ _MODEL_SALT)


def get_head_noun_id[Hashes: (int, Array)](stem_hash: Hashes) -> Hashes:
    """Return the id of the stem of `stem_hash` where it is the head noun of a title or of a category."""
    return to_term_id(stem_hash ^ _SALT)


def get_name_word_id[Hashes: (int, Array)](stem_hash: Hashes) -> Hashes:
    """Return the id of the stem of `stem_hash` in a title, category or brand, which retrieval weights more."""
    return to_term_id(stem_hash ^ HASH_MULTIPLIER)


def get_value_id(attribute: str, label: str) -> int:
    """Return the id of the value `label` of `attribute`. Case is ignored."""
    value_hash = xxh3_64_intdigest(f"{attribute}\0{label}".casefold().encode("utf-8", "replace"))
    return (value_hash >> _HASH_SHIFT) | MIN_HASHED_ID  # `to_term_id`, inlined for speed


def get_filter_id(name: str, value: str) -> int:
    """Return the id of `value` exactly as the shop gives it in the field `name`. Prose never produces it."""
    return get_value_id(f"\0filter\0{name}", value)


def get_brand_id(phrase: str) -> int:
    """Return the id of the brand whose stems are `phrase`. Spaces are ignored: "ray ban" is "rayban"."""
    return to_term_id(hash_text("\0brand\0" + phrase.replace(" ", "")))


@lru_cache(maxsize=10_000)
def get_type_term_id(type_id: str) -> int:
    """Return the term id that listings of the product type `type_id`, and of its descendants, have."""
    return get_value_id(PRODUCT_TYPE, type_id)


def get_amount_id(dimension: str, amount: float) -> int:
    """Return the id of `amount`, in the base unit of `dimension`, with a resolution of one part in a thousand."""
    step = math.log(min(max(amount, _MIN_AMOUNT), _MAX_AMOUNT)) * _IDS_PER_LOG_UNIT
    return DIMENSIONS.index(dimension) * _IDS_PER_DIMENSION + _IDS_PER_DIMENSION // 2 + round(step)


def normalize_code(code: str) -> str:
    """Return the SKU or barcode `code` case-folded and without separators."""
    return _NON_ALPHANUMERIC.sub("", code).casefold()


def get_code_id(code: str) -> int:
    """Return the id of `code`, which is a SKU or a barcode, or a part of one."""
    return get_normalized_code_ids([normalize_code(code)]).pop()


def get_normalized_code_ids(normalized_codes: Iterable[str]) -> set[int]:
    """Return the ids of `normalized_codes`. A barcode has the same id as a UPC, an EAN-13 and a GTIN-14."""
    codes = [
        code.lstrip("0") if len(code) >= _MIN_BARCODE_LENGTH and code.isdecimal() else code for code in normalized_codes
    ]
    hashes = map(xxh3_64_intdigest, map(_encode_text, codes), repeat(_CODE_SEED))
    return {code_hash >> _HASH_SHIFT | MIN_HASHED_ID for code_hash in hashes}


def get_variant_code_id(normalized_code: str) -> int:
    return get_code_id(normalized_code) ^ VARIANT_CODE_MASK


def get_variant_code_part_id(normalized_part: str) -> int:
    return get_code_id(normalized_part) ^ VARIANT_CODE_PART_MASK


def get_variant_value_id(attribute: str, label: str) -> int:
    """Return the id of a value of `attribute` that a variant's options establish. The `label` ANY is every value."""
    return get_value_id(f"\0variant\0{attribute}", label)


def get_variant_filter_id(option_name: str, label: str) -> int:
    return get_variant_value_id(f"\0filter\0{option_name}", label)


def get_variant_word_id(stem: str) -> int:
    return get_variant_value_id("\0word", stem)


def get_variant_amount_id(dimension: str, amount: float) -> int:
    return get_amount_id(dimension, amount) + len(DIMENSIONS) * _IDS_PER_DIMENSION


def get_variant_term_id(variant_id: str) -> int:
    """Return the term id of `variant_id`, the shop's own id for a variant. Shoppers' messages never produce it."""
    return to_term_id(hash_text("\0variant id\0" + variant_id))
