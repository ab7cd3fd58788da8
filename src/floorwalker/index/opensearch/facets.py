"""Facet counts as aggregations. A value is a keyword: the hash of its field's name, then its label."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from floorwalker.extraction import term_ids
from floorwalker.extraction.field_values import FieldValues, ValueEntries
from floorwalker.index.field_table import MAX_FACET_VALUE_COUNT, FieldAccumulator, select_top_counts
from floorwalker.index.filters import Filter
from floorwalker.index.opensearch.client import Json
from floorwalker.index.opensearch.filters import (
    VARIANT_TERMS,
    expand_filters,
    translate_branch,
    translate_clause,
    translate_filters,
)
from floorwalker.index.protocol import FieldInfo, ValueCounts

_PREFIX_LENGTH = 16
_SHARD_SIZE = 10_000_000  # every shard returns all its values, or the counts would be estimates


def add_values(documents: Iterable[Json], batch: FieldValues, accumulator: FieldAccumulator) -> Iterator[Json]:
    """Yield `documents`, which are the products of `batch`, with the keywords of each product and variant."""

    def split_keywords(entries: ValueEntries) -> Iterator[list[str]]:
        values = map(accumulator.values.__getitem__, entries.indices.tolist())
        keywords = [_get_prefix(name) + label for name, label in values]
        offsets = entries.rows.searchsorted(np.arange(batch.variant_count + 1)).tolist()
        return (keywords[start:end] for start, end in pairwise(offsets))

    of_products, of_variants = map(split_keywords, accumulator.add_batch(batch))
    for document in documents:
        for variant in document["variants"]:
            variant["values"] = next(of_variants)
        yield document | {"values": next(of_products)}


def build_searches(filters: Sequence[Filter], fields: Mapping[str, FieldInfo], limit: int) -> list[Json]:
    """Return a search that counts the products' values of `fields`, then some that count the variants' values."""
    options = [name for name, info in fields.items() if info.is_option]
    # An option's count is a sum over searches, so each of them returns all its values.
    by_product = {
        _get_prefix(name): _aggregate_values("values", name, MAX_FACET_VALUE_COUNT if name in options else limit)
        for name in fields
    }
    by_variant: Json = {
        _get_prefix(name): _aggregate_values("variants.values", name, MAX_FACET_VALUE_COUNT)
        | {"aggs": {"products": {"reverse_nested": {}}}}
        for name in options
    }
    searches = [{"size": 0, "query": translate_filters(filters), "aggs": by_product}]
    for branch in expand_filters(filters) if options else ():
        passing = {"filter": translate_clause(branch.variant, VARIANT_TERMS), "aggs": by_variant}
        nested = {"nested": {"path": "variants"}, "aggs": {"passing": passing}}
        searches.append({"size": 0, "query": translate_branch(branch), "aggs": {"variants": nested}})
    return searches


def read_counts(responses: Sequence[Json], name: str, limit: int) -> ValueCounts:
    """Return the `limit` commonest values of the field `name` from the `responses` to `build_searches`."""
    counts = Counter[str]()
    aggregations = [response["aggregations"]["variants"]["passing"] for response in responses[1:]]
    for aggregation in (responses[0].get("aggregations", {}), *aggregations):
        for bucket in aggregation.get(_get_prefix(name), {}).get("buckets", ()):
            counts[bucket["key"][_PREFIX_LENGTH:]] += bucket.get("products", bucket)["doc_count"]
    return select_top_counts(counts, limit)


def _aggregate_values(keyword_field: str, name: str, size: int) -> Json:
    include = f"{_get_prefix(name)}.*"
    return {"terms": {"field": keyword_field, "include": include, "size": size, "shard_size": _SHARD_SIZE}}


@lru_cache(maxsize=4096)
def _get_prefix(name: str) -> str:
    return f"{term_ids.hash_text(name):0{_PREFIX_LENGTH}x}"
