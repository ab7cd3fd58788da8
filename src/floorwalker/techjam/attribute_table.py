"""The category label and the disclosed attributes of every product, cached beside the index."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from floorwalker.arrays import Array, Blobs, compute_lengths, compute_offsets, factorize_items, pack_blobs
from floorwalker.catalog import Product
from floorwalker.extraction import term_ids
from floorwalker.gc_control import disable_gc
from floorwalker.index import Index, array_file
from floorwalker.paths import hash_files
from floorwalker.techjam.simulator_attributes import (
    ATTRIBUTE_TOPICS,
    SLOT_COUNT,
    classify_attribute,
    extract_attributes,
    get_category_label,
)
from floorwalker.techjam.templates import split_plain_words

QUESTIONS = ("other", *ATTRIBUTE_TOPICS)
PREFIX_WORD_COUNT = 3  # a truncated attribute keeps at least this many words
HASH_BITS = 31  # two hashes fit in one int64
SLOT_BITS = np.array([1 << slot for slot in range(SLOT_COUNT)], np.uint8)
_MAX_PREFIX_LENGTH = 60
_BATCH_SIZE = 25_000
_SOURCE_MODULES = ("simulator_attributes", "templates", "attribute_table")


class AttributeTable:
    """The products of `index`, in rows sorted by category label and then by descending popularity.

    Attributes:
        attribute_ids: [rows, slots]. Id 0 means no attribute, and fills unused slots.
        question_masks: [rows, QUESTIONS]: the bit mask of the slots that each question can disclose.
        hashes: The hash of each attribute's text, by attribute id.
        prefix_hashes: The hash of its first `PREFIX_WORD_COUNT` plain words, by attribute id.
        categories: The range of rows of each category label.
    """

    def __init__(self, index: Index) -> None:
        arrays = load_attribute_arrays(index.name, index.scan_products())
        self.product_keys, self.popularity = arrays["product_key"], arrays["popularity"]
        self.has_price = arrays["has_price"]
        self.attribute_ids, self.question_masks = arrays["attribute_ids"], arrays["question_masks"]
        self.hashes, self.prefix_hashes = arrays["hash"], arrays["prefix_hash"]
        self.get_text = Blobs(arrays, "texts").get_text
        offsets = arrays["category_offsets"].tolist()
        labels = msgspec.msgpack.decode(arrays["categories"].data, type=list[str])
        self.categories = dict(zip(labels, map(range, offsets[:-1], offsets[1:], strict=True), strict=True))

    @cached_property
    def categories_by_plain_text(self) -> dict[str, list[str]]:
        categories = defaultdict(list)
        for label in self.categories:
            categories[" ".join(split_plain_words(label))].append(label)
        return categories


def hash_attribute(text: str) -> int:
    """Return a nonzero hash of `text` with `HASH_BITS` bits."""
    return term_ids.hash_text(text) >> (64 - HASH_BITS) | 1


def load_attribute_arrays(index_name: str, products: Iterable[Product]) -> array_file.Arrays:
    """Return the cached arrays of the index `index_name`. `products` is consumed only if they must be built."""
    cache_key = hash_files([Path(__file__).with_stem(module) for module in _SOURCE_MODULES], index_name)
    return array_file.load_or_build_arrays(cache_key, lambda: _build_arrays(products))


def _build_arrays(product_stream: Iterable[Product]) -> array_file.Arrays:
    from floorwalker.parallel import map_in_parallel

    with disable_gc():
        products = list(product_stream)
        starts = range(0, len(products), _BATCH_SIZE)
        batches = list(
            map_in_parallel(lambda index: _build_batch(products[starts[index] :][:_BATCH_SIZE]), len(starts))
        )
    listings = np.concatenate([batch.listings for batch in batches])
    categories, category_ids = factorize_items(chain.from_iterable(batch.categories for batch in batches))
    order = np.lexsort((listings["product_key"], -listings["popularity"], category_ids))

    texts, text_ids = factorize_items(chain.from_iterable(batch.texts for batch in batches))
    metadata = np.concatenate([batch.metadata for batch in batches])[np.unique(text_ids, return_index=True)[1]]
    offsets = compute_offsets(compute_lengths(batch.texts for batch in batches))
    id_batches = [text_ids[offset + batch.text_indices] for offset, batch in zip(offsets, batches, strict=False)]
    attribute_ids = np.concatenate(id_batches)[order]
    topics = metadata["topic"][attribute_ids]
    is_disclosed = np.stack([attribute_ids > 0, *(topics == topic for topic in range(1, len(QUESTIONS)))], axis=1)
    return {
        **{name: listings[name][order] for name in ("product_key", "popularity", "has_price")},
        **{name: metadata[name] for name in ("hash", "prefix_hash")},
        **pack_blobs("texts", [(text or "").encode() for text in texts]),
        "attribute_ids": attribute_ids,
        "question_masks": is_disclosed @ SLOT_BITS,
        "categories": np.frombuffer(msgspec.msgpack.encode(categories), np.uint8),
        "category_offsets": compute_offsets(np.bincount(category_ids)),
    }


class _Batch(NamedTuple):
    listings: Array
    categories: list[str]
    text_indices: Array  # [products, slots], into `texts`
    texts: list[str | None]
    metadata: Array  # of each text


def _build_batch(products: Sequence[Product]) -> _Batch:
    listings = [
        (term_ids.get_product_key(product.id), product.popularity, bool(product.price_text)) for product in products
    ]
    padded = ((*extract_attributes(product), None, None)[:SLOT_COUNT] for product in products)
    texts, text_indices = factorize_items(chain([None], *padded))
    metadata = [(-1, 0, 0), *(_compute_metadata(text or "") for text in texts[1:])]
    return _Batch(
        np.array(listings, [("product_key", "i8"), ("popularity", "f8"), ("has_price", "?")]),
        list(map(get_category_label, products)),
        text_indices[1:].reshape(-1, SLOT_COUNT),
        texts,
        np.array(metadata, [("topic", "i8"), ("hash", "i8"), ("prefix_hash", "u8")]),
    )


def _compute_metadata(attribute: str) -> tuple[int, int, int]:
    prefix = " ".join(split_plain_words(attribute[:_MAX_PREFIX_LENGTH])[:PREFIX_WORD_COUNT])
    return QUESTIONS.index(classify_attribute(attribute)), hash_attribute(attribute), term_ids.hash_text(prefix)
