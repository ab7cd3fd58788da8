"""What the cluster stores. An alias names one generation: an index of products, and an index of words."""

import re

from msgspec import Struct

from floorwalker.index.protocol import CatalogStatistics

ANY_FIELD = 0  # in place of a field's mask
FIELD_MASKS = [1 << bit for bit in range(8)]
TOKEN_BYTES, TOKEN_FIELD_SHIFT = 6, 40
# Rank features and their weights must be positive, so a static feature is stored as this offset plus and minus it.
STATIC_FEATURE_OFFSET = 24.0
MANIFEST_ID = "about"  # in the index of words; earlier releases look for this id
_TERMS = {"type": "text", "analyzer": "whitespace", "index_options": "docs", "norms": False}
_VALUES = {"type": "keyword", "index": False}  # only for facet counts

PRODUCT_MAPPINGS = {
    "dynamic": "strict",
    "_source": {"enabled": False, "recovery_source_enabled": False},
    "properties": {
        "product_key": {"type": "long"},
        "terms": _TERMS,
        "values": _VALUES,
        "min_price": {"type": "float"},
        "max_price": {"type": "float"},
        "sort_rating": {"type": "double"},
        "sort_popularity": {"type": "double"},
        "variants": {
            "type": "nested",
            "properties": {
                "terms": _TERMS,
                "values": _VALUES,
                "price": {"type": "double"},
                "in_stock": {"type": "boolean"},
            },
        },
        "static_features": {"type": "rank_features"},
        "record": {"type": "binary", "doc_values": True},  # uncompressed, as every search reads hundreds
        "product": {"type": "binary", "store": True},
    },
}
WORD_MAPPINGS = {
    "dynamic": False,
    "properties": {"word": {"type": "keyword"}, "reversed": {"type": "keyword"}, "count": {"type": "long"}},
}


class Manifest(Struct):
    """All that a server loads when it opens a generation."""

    statistics: CatalogStatistics
    lexicon: bytes
    weights: bytes
    routing_values: list[str]  # one for each shard


def format_generation_name(alias: str, number: int, unique_suffix: str) -> str:
    return f"{alias}.floorwalker.{number:06}.{unique_suffix}"


def parse_generation_number(alias: str, index_name: str) -> int | None:
    """Return the number of the generation of `alias` to which `index_name` belongs, or None if it belongs to none."""
    match = re.fullmatch(rf"{alias}\.floorwalker\.(\d{{6}})\.[0-9a-f]+(\.words)?", index_name)
    return int(match[1]) if match else None


def get_words_index_name(generation: str) -> str:
    return f"{generation}.words"


def format_token(term_id: int, field: int = ANY_FIELD) -> str:
    """Return the indexed token for `term_id` in `field`. Within a field, tokens sort as their term ids do."""
    return f"{field << TOKEN_FIELD_SHIFT | term_id:0{2 * TOKEN_BYTES}x}"


def get_rank_feature_name(static_feature: str, sign: float) -> str:
    return f"{static_feature}_{'up' if sign > 0 else 'down'}"
