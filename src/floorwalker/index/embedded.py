"""The index protocol over memory-mapped arrays in this process."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import starmap

import msgspec
import numpy as np

from floorwalker.arrays import Array, Blobs, LastValue, compute_offsets, find_sorted_indices, gather_runs
from floorwalker.catalog import Product, Report
from floorwalker.extraction.fields import DOC_VALUES_DTYPE
from floorwalker.index.clause_evaluator import ClauseEvaluator
from floorwalker.index.field_table import FieldTable
from floorwalker.index.filters import Filter, Selection, TermRange, match_all, match_any
from floorwalker.index.postings import Postings
from floorwalker.index.protocol import (
    CandidateSet,
    CatalogStatistics,
    Facets,
    Query,
    SortOrder,
    ValueCounts,
    compute_sort_values,
)
from floorwalker.index.scoring import QueryTerms, compute_scores, read_matches, select_top_rows
from floorwalker.index.term_dictionary import TermDictionary

_DECODER = msgspec.msgpack.Decoder(Product)
_SPARSE_SHARE = 0.08  # once fewer products than this share pass, filters on variants and options read only their rows


class EmbeddedIndex:
    is_remote = False

    def __init__(self, arrays: dict[str, Array]) -> None:
        self.arrays = arrays
        self.statistics = msgspec.msgpack.decode(arrays["statistics"].data, type=CatalogStatistics)
        self.name = arrays["name"].tobytes().decode()
        self.expires = next((time for time in arrays.get("expires", np.zeros(0)).tolist() if time < np.inf), None)
        dictionary = TermDictionary(arrays)
        self.suggest_spellings, self.complete_word = dictionary.suggest_spellings, dictionary.complete_word
        self._product_keys, self._doc_values = arrays["product_key"], arrays["doc_values"].view(DOC_VALUES_DTYPE)
        self._postings = Postings(arrays)
        self._product_clauses = ClauseEvaluator(len(self._product_keys), self._postings.match_terms, arrays.__getitem__)
        self._variant_postings = Postings(arrays, "variant_")
        variant_count, match_terms = len(arrays["variant_price"]), self._variant_postings.match_terms
        self._variant_clauses = ClauseEvaluator(variant_count, match_terms, lambda name: arrays[f"variant_{name}"])
        self._ids, self._products, self._labels = (Blobs(arrays, name) for name in ("ids", "products", "labels"))
        self._field_table = FieldTable(arrays, self.statistics.fields)
        # One turn may search again with other filters or boosts, and count again under the same filters.
        self._last_scores, self._last_matches = LastValue[Array](), LastValue[tuple[Selection, Array]]()

    @property
    def report(self) -> Report | None:
        return msgspec.msgpack.decode(self.arrays["report"].data, type=Report) if "report" in self.arrays else None

    def is_replaced(self) -> bool:
        return False

    def get_frequencies(self, ranges: Sequence[TermRange]) -> list[int]:
        common_counts, read_run = self._postings.common_counts, self._postings.read_run
        return [common_counts.get(low) or len(read_run(low, high)) for low, high in ranges]

    def search(self, query: Query) -> CandidateSet:
        postings = self._postings
        terms = QueryTerms(
            list(starmap(postings.read_run, query.term_ranges.tolist())),
            *find_sorted_indices(postings.common_ids, query.term_ranges[:, 0]),
        )
        key = query.term_ranges.tobytes(), query.weights.tobytes(), query.static_boosts, query.price_boosts
        scores = self._last_scores.get_or_compute(key, lambda: compute_scores(self.arrays, query, terms))
        if query.document_boosts:
            scores = scores.copy()
            rows, is_present = find_sorted_indices(self._product_keys, np.fromiter(query.document_boosts, np.int64))
            scores[rows[is_present]] += np.fromiter(query.document_boosts.values(), np.float32)[is_present]
        if query.filters:
            selection, passes = self._apply_filters(query.filters)
            eligible = selection.products.read_column("row").take(selection.find_product_rows(passes))
            rows, eligible_count = eligible[select_top_rows(scores.take(eligible), query.size)], len(eligible)
        else:
            rows, eligible_count = select_top_rows(scores, query.size), len(scores)
        matches = read_matches(postings.common, query, terms, rows)
        return CandidateSet(self._doc_values.take(rows), matches, scores[rows], eligible_count - len(rows))

    def get_facets(self, product_keys: Array) -> Facets:
        positions, lengths = gather_runs(self.arrays["facets_offsets"], self._product_keys.searchsorted(product_keys))
        values = self.arrays["facets"][positions]
        owners = np.arange(len(product_keys)).repeat(lengths)
        return Facets(owners, self.arrays["value_attributes"][values], values, self._labels.get_text)

    def select_products(self, product_keys: Array) -> Selection:
        return self._select_rows(self._product_keys.searchsorted(product_keys))

    def count_products(self, filters: Sequence[Filter], options: Sequence[Filter]) -> list[int]:
        selection, passes = self._apply_filters(filters)
        return [selection.count_products(passes & selection.evaluate_filter(option)) for option in options]

    def count_values(self, filters: Sequence[Filter], names: Sequence[str], limit: int) -> list[ValueCounts]:
        return self._field_table.count_values(*self._apply_filters(filters), names, limit)

    def sort_products(self, filters: Sequence[Filter], order: SortOrder, limit: int) -> list[tuple[float, int]]:
        selection, passes = self._apply_filters(filters)
        matching = selection.find_product_rows(passes)
        rows = selection.products.read_column("row")
        columns = {name: self._doc_values[name][rows] for name in self._doc_values.dtype.names or () if name == order}
        values = compute_sort_values(order, selection, passes, columns).take(matching)
        top = select_top_rows(-values, limit)
        return sorted(zip(values[top].tolist(), self._product_keys[rows[matching[top]]].tolist(), strict=True))

    def get_product_ids(self, product_keys: Sequence[int]) -> list[str]:
        return [self._ids.get_text(row) for row in self._product_keys.searchsorted(product_keys).tolist()]

    def get_products(self, product_keys: Sequence[int]) -> list[Product | None]:
        rows, is_present = find_sorted_indices(self._product_keys, np.array(product_keys, np.int64))
        pairs = zip(rows.tolist(), is_present.tolist(), strict=True)
        return [_DECODER.decode(self._products[row]) if exists else None for row, exists in pairs]

    def scan_products(self) -> Iterator[Product]:
        return unpack_products(self.arrays, slice(None))

    def _apply_filters(self, filters: Sequence[Filter]) -> tuple[Selection, Array]:
        """Return a selection that holds every product that passes `filters`, and which of its variants pass."""
        return self._last_matches.get_or_compute(list(filters), partial(self._compute_matches, filters))

    def _compute_matches(self, filters: Sequence[Filter]) -> tuple[Selection, Array]:
        mask = self._product_clauses.compute_mask(match_all(*[match_any(f.product, f.condition) for f in filters]))
        variant_filters = [each for each in filters if each.is_per_variant]
        if np.count_nonzero(mask) < _SPARSE_SHARE * len(mask):
            selection = self._select_rows(mask.nonzero()[0])
            return selection, selection.evaluate_filters(variant_filters)
        documents = self._product_clauses.select_all(), self._variant_clauses.select_all()
        selection = Selection(*documents, self.arrays["variant_offsets"], self.arrays["variant_owner"])
        return selection, selection.broadcast_to_variants(mask) & selection.evaluate_filters(variant_filters)

    def _select_rows(self, rows: Array) -> Selection:
        offsets = self.arrays["variant_offsets"]
        if offsets[-1] == len(self._product_keys):
            variant_rows, offsets = rows, offsets[: len(rows) + 1]
        else:
            variant_rows, lengths = gather_runs(offsets, rows)
            offsets = compute_offsets(lengths)
        products, variants = self._product_clauses.select_rows(rows), self._variant_clauses.select_rows(variant_rows)
        return Selection(products, variants, offsets)


def unpack_products(arrays: dict[str, Array], rows: slice) -> Iterator[Product]:
    """Decode the products at `rows` of `arrays`, lazily."""
    records = Blobs(arrays, "products")
    return map(_DECODER.decode, map(records.__getitem__, range(len(records))[rows]))
