"""A remote index, with some of its products changed or hidden. An embedded one has `RepricedIndex`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array, compute_offsets, gather_runs
from floorwalker.catalog import Product
from floorwalker.extraction import term_ids
from floorwalker.index.embedded import EmbeddedIndex
from floorwalker.index.field_table import count_net_values
from floorwalker.index.filters import Documents, Filter, Not, ProductKeys, Selection, TermRange
from floorwalker.index.protocol import CandidateSet, Index, Query, SortOrder, ValueCounts
from floorwalker.index.writer import build_arrays, pack_products
from floorwalker.lexicon import Lexicon

_DEMOTION = -1e6  # faster than a filter, which would disable the unfiltered retrieval path


class OverlayIndex:
    """The changed products are indexed twice more, as they were and as they are: base - before + after.

    Facets stay those of the base. They only suggest questions, whose options are then counted here.
    """

    report = None

    def __init__(self, base: Index, changed: Mapping[int, Product | None], lexicon: Lexicon, name: str) -> None:
        """`changed` maps the key of a product of `base` to its replacement, or to None to hide it."""
        self._base, self._changed, self.name = base, changed, name
        self.suggest_spellings, self.get_product_ids, self.get_facets = (
            base.suggest_spellings,
            base.get_product_ids,
            base.get_facets,
        )
        self.complete_word = base.complete_word
        self.is_remote, self.expires, self.is_replaced = base.is_remote, base.expires, base.is_replaced
        self._changed_keys = np.fromiter(changed, np.int64)
        self._demotions = dict.fromkeys(changed, _DEMOTION)
        before, after = list(filter(None, base.get_products(list(changed)))), list(filter(None, changed.values()))
        self._before, self._after = build_small_index(before, lexicon), build_small_index(after, lexicon)
        self.statistics = replace(
            base.statistics,
            product_count=max(base.statistics.product_count - len(before) + len(after), 1),  # others divide by it
            variant_count=base.statistics.variant_count
            - sum(len(product.variants) for product in before)
            + sum(len(product.variants) for product in after),
        )

    def get_frequencies(self, ranges: Sequence[TermRange]) -> list[int]:
        return _combine_counts(
            *(index.get_frequencies(ranges) if index else [0] * len(ranges) for index in self._indexes)
        )

    def count_products(self, filters: Sequence[Filter], options: Sequence[Filter]) -> list[int]:
        return _combine_counts(
            *(index.count_products(filters, options) if index else [0] * len(options) for index in self._indexes)
        )

    def count_values(self, filters: Sequence[Filter], names: Sequence[str], limit: int) -> list[ValueCounts]:
        return count_net_values((self._base, self._before, self._after), filters, names, limit)

    def sort_products(self, filters: Sequence[Filter], order: SortOrder, limit: int) -> list[tuple[float, int]]:
        unchanged = Filter(Not(ProductKeys(tuple(self._changed))))
        entries = self._base.sort_products([*filters, unchanged], order, limit)
        entries += self._after.sort_products(filters, order, limit) if self._after else []
        return sorted(entries)[:limit]

    def select_products(self, product_keys: Array) -> Selection:
        is_changed = np.isin(product_keys, self._changed_keys)
        if not (self._after and is_changed.any()):
            return self._base.select_products(product_keys)
        parts = (
            self._base.select_products(product_keys[~is_changed]),
            self._after.select_products(product_keys[is_changed]),
        )
        order = is_changed.argsort(kind="stable").argsort()
        offsets = np.concatenate([parts[0].offsets[:-1], parts[1].offsets + parts[0].variants.size])
        variant_order, lengths = gather_runs(offsets, order)
        products = _merge_documents([part.products for part in parts], order)
        variants = _merge_documents([part.variants for part in parts], variant_order)
        return Selection(products, variants, compute_offsets(lengths))

    def search(self, query: Query) -> CandidateSet:
        results = [self._base.search(replace(query, document_boosts={**query.document_boosts, **self._demotions}))]
        results += [self._after.search(query)] if self._after else []
        eligible_count = sum(map(_count_eligible, results))
        if before := self._before:
            eligible_count -= (
                _count_eligible(before.search(query)) if query.filters else before.statistics.product_count
            )

        doc_values = np.concatenate([result.doc_values for result in results])
        scores, product_keys = np.concatenate([result.scores for result in results]), doc_values["product_key"]
        is_current = np.ones(len(doc_values), bool)
        is_current[: len(results[0].doc_values)] = ~np.isin(results[0].doc_values["product_key"], self._changed_keys)
        rows: Array = is_current.nonzero()[0]
        rows = rows[np.lexsort((product_keys[rows], -scores[rows]))[: query.size]]
        rows = rows[product_keys[rows].argsort()]
        matches = np.concatenate([result.matches for result in results], axis=1).take(rows, axis=1)
        return CandidateSet(doc_values[rows], matches, scores[rows], eligible_count - len(rows))

    def get_products(self, product_keys: Sequence[int]) -> list[Product | None]:
        originals = self._base.get_products(product_keys)
        return [self._changed.get(key, original) for key, original in zip(product_keys, originals, strict=True)]

    def scan_products(self) -> Iterator[Product]:
        return filter(
            None, (self._changed.get(term_ids.get_product_key(old.id), old) for old in self._base.scan_products())
        )

    @property
    def _indexes(self) -> tuple[Index | None, ...]:
        return self._base, self._before, self._after


def build_small_index(products: Sequence[Product], lexicon: Lexicon) -> EmbeddedIndex | None:
    """Return an in-memory index of `products`, or None if there are none."""
    return EmbeddedIndex(build_arrays(pack_products(products), lexicon)) if products else None


def _merge_documents(parts: list[Documents], order: Array) -> Documents:
    def read_merged[Key](read: Callable[[Documents, Key], Array], key: Key) -> Array:
        merged: Array = np.concatenate([read(part, key) for part in parts])
        return merged.take(order)

    read_column = partial(read_merged, lambda part, name: part.read_column(name))
    return Documents(len(order), partial(read_merged, Documents.evaluate_clause), read_column)


def _combine_counts(base: list[int], before: list[int], after: list[int]) -> list[int]:
    return [count - old + new for count, old, new in zip(base, before, after, strict=True)]


def _count_eligible(candidates: CandidateSet) -> int:
    return len(candidates.doc_values) + candidates.unretrieved_count
