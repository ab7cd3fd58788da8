"""Facet counts: the catalog's fields, and their values by product and by variant."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from floorwalker.arrays import Array, Blobs, compute_offsets, find_run_starts, gather_runs, pack_blobs
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME
from floorwalker.extraction.field_values import FieldValues, ValueEntries
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import MATCH_NONE, Filter, Selection, match_any, match_terms, negate
from floorwalker.index.protocol import FieldInfo, Index, ValueCounts
from floorwalker.lexicon.model import Value

MAX_FACET_VALUE_COUNT = 10_000  # a field with more, except brand and category, is an identifier and only a filter
_MAX_LABEL_LENGTH, _MAX_TITLE_WORD_COUNT = 200, 30_000
_ROW_SHIFT = 32
_ID_MASK = (1 << _ROW_SHIFT) - 1


class FieldAccumulator:
    """Numbers the values of a catalog, a batch at a time. Labels that differ only in case are one value."""

    def __init__(self) -> None:
        self.values: list[Value] = []  # by id: the case-folded field name, and the first spelling of the label
        self._ids: dict[Value, int] = {}
        self._value_counts, self._title_words = Counter[str](), Counter[str]()
        self._option_names: set[str] = set()
        self._batches: list[tuple[ValueEntries, ValueEntries, int]] = []

    def add_batch(self, batch: FieldValues) -> tuple[ValueEntries, ValueEntries]:
        """Return the distinct entries of the products and of the variants of `batch`, as ids of `values`."""
        ids = np.fromiter(map(self._assign_id, batch.values), np.int64)
        self._option_names.update(batch.values[i][0].casefold() for i in np.unique(batch.variants.indices).tolist())
        self._title_words.update(batch.title_words)
        products, variants = (_deduplicate_entries(rows, ids[own]) for rows, own in (batch.products, batch.variants))
        self._batches.append((products, variants, batch.variant_count))
        return products, variants

    def describe_fields(self) -> dict[str, FieldInfo]:
        """Return every field by name, in the order of `build_arrays`."""
        fields = {}
        for name, count in sorted(self._value_counts.items()):
            is_option = name in self._option_names
            is_facet = count <= MAX_FACET_VALUE_COUNT or (name in (BRAND_NAME, CATEGORY_NAME) and not is_option)
            fields[name] = FieldInfo(count, is_option, is_facet)
        return fields

    def join_title_words(self) -> str:
        return " ".join([word for word, _ in self._title_words.most_common(_MAX_TITLE_WORD_COUNT)])

    def build_arrays(self, batch_size: int, product_count: int) -> dict[str, Array]:
        """Return the arrays of a `FieldTable`. Every batch but the last had `batch_size` products."""
        fields = self.describe_fields()
        order = sorted(
            (i for i, (name, _) in enumerate(self.values) if fields[name].is_facet), key=self.values.__getitem__
        )
        final_ids = np.full(len(self.values), -1, np.int32)
        final_ids[order] = np.arange(len(order))
        arrays = pack_blobs("field_labels", [self.values[i][1].encode("utf-8", "replace") for i in order])
        products, variants, variant_counts = zip(*self._batches, strict=True)
        product_starts = [*range(0, product_count, batch_size), product_count]
        for name, batches, starts in (
            ("field_values", products, product_starts),
            ("variant_field_values", variants, compute_offsets(variant_counts).tolist()),
        ):
            rows = np.concatenate([entries.rows + start for entries, start in zip(batches, starts, strict=False)])
            ids = final_ids[np.concatenate([entries.indices for entries in batches])]
            arrays[name] = ids[ids >= 0]
            arrays[f"{name}_offsets"] = compute_offsets(np.bincount(rows[ids >= 0], minlength=starts[-1]))
        return arrays

    def _assign_id(self, value: Value) -> int:
        """Return the id of `value`, or -1 for a label that no facet lists."""
        name, label = value[0].casefold(), value[1]
        if not 0 < len(label) <= _MAX_LABEL_LENGTH:
            self._value_counts[name] += 0
            return -1
        value_id = self._ids.setdefault((name, label.casefold()), len(self.values))
        if value_id == len(self.values):
            self.values.append((name, label))
            self._value_counts[name] += 1
        return value_id


class FieldTable:
    """The value ids of each product and variant. A field's ids are consecutive, in the order of their labels."""

    def __init__(self, arrays: dict[str, Array], fields: dict[str, FieldInfo]) -> None:
        self._arrays, self._fields, self._labels = arrays, fields, Blobs(arrays, "field_labels")
        starts = compute_offsets([info.value_count * info.is_facet for info in fields.values()]).tolist()
        self._starts = dict(zip(fields, starts, strict=False))

    def count_values(self, selection: Selection, passes: Array, names: Sequence[str], limit: int) -> list[ValueCounts]:
        """Return `Index.count_values` of the variants of `selection` that are True in `passes`."""
        rows = selection.products.read_column("row")
        ids, _ = self._read_ids("field_values", rows.take(selection.find_product_rows(passes)))
        if any(name in self._fields and self._fields[name].is_option for name in names):
            variants = passes.nonzero()[0]
            owners = selection.owners.take(variants)
            first_variants = self._arrays["variant_offsets"].take(rows.take(owners))
            option_ids, lengths = self._read_ids(
                "variant_field_values", first_variants + variants - selection.offsets.take(owners)
            )
            ids = np.concatenate([ids, _deduplicate_entries(owners.repeat(lengths), option_ids).indices])
        counts = np.bincount(ids, minlength=len(self._labels))
        return [self._select_top_values(counts, name, limit) for name in names]

    def _read_ids(self, name: str, rows: Array) -> tuple[Array, Array]:
        positions, lengths = gather_runs(self._arrays[f"{name}_offsets"], rows)
        return self._arrays[name].take(positions), lengths

    def _select_top_values(self, counts: Array, name: str, limit: int) -> ValueCounts:
        if name not in self._fields or not self._fields[name].is_facet:
            return []
        start = self._starts[name]
        ids = (counts[start : start + self._fields[name].value_count] > 0).nonzero()[0] + start
        keys = np.sort(ids - (counts.take(ids) << _ROW_SHIFT))[:limit]
        return list(
            zip(map(self._labels.get_text, (keys & _ID_MASK).tolist()), (-(keys >> _ROW_SHIFT)).tolist(), strict=True)
        )


def match_labels(name: str, labels: Sequence[str], *, is_option: bool = True) -> list[Filter]:
    """Return the filters for any of `labels` in the field `name`. Only if `is_option` do they test the variants."""
    product = Filter(match_terms((term_ids.get_filter_id(name, label) for label in labels), ALL_FIELDS))
    if not is_option:
        return [product]
    has_option = match_terms([term_ids.get_variant_filter_id(name, term_ids.ANY)], ALL_FIELDS)
    has_label = match_terms((term_ids.get_variant_filter_id(name, label) for label in labels), ALL_FIELDS)
    return [product, Filter.for_variants(match_any(has_label, negate(has_option)))]


def count_labels(index: Index, filters: Sequence[Filter], name: str, labels: Sequence[str]) -> ValueCounts:
    """Return, for each of `labels` of the field `name`, how many products of `index` have it and pass `filters`."""
    pairs = (match_labels(name, [label]) for label in labels)
    options = [Filter(MATCH_NONE, product.product, variant.variant) for product, variant in pairs]
    return list(zip(labels, index.count_products(filters, options), strict=True)) if labels else []


def count_net_values(
    parts: tuple[Index, Index | None, Index | None], filters: Sequence[Filter], names: Sequence[str], limit: int
) -> list[ValueCounts]:
    """Return `Index.count_values` of base - before + after, which are the `parts` of an overlay."""
    empty: list[ValueCounts] = [[] for _ in names]
    removed, added = (
        index.count_values(filters, names, MAX_FACET_VALUE_COUNT) if index else empty for index in parts[1:]
    )
    base_limit, results = limit + max(map(len, removed), default=0), []
    for name, base, before, after in zip(
        names, parts[0].count_values(filters, names, base_limit), removed, added, strict=True
    ):
        spellings = {label.casefold(): label for label, _ in (*after, *base)}
        if len(base) == base_limit:  # a label that has gained may be past the end of `base`
            listed = {label.casefold() for label, _ in base}
            base += count_labels(
                parts[0], filters, name, [each for key, each in spellings.items() if key not in listed]
            )
        counts = Counter[str]()
        for sign, entries in ((1, base), (-1, before), (1, after)):
            for label, count in entries:
                counts[spellings.get(label.casefold(), label)] += sign * count
        results.append(select_top_counts(counts, limit))
    return results


def select_top_counts(counts: Counter[str], limit: int) -> ValueCounts:
    """Return the first `limit` positive `counts`, in the order of `Index.count_values`."""
    return sorted((+counts).items(), key=lambda item: (-item[1], item[0]))[:limit]


def _deduplicate_entries(rows: Array, ids: Array) -> ValueEntries:
    """Return the distinct pairs of `rows` and `ids`, sorted, without negative ids."""
    pairs = np.sort((rows.astype(np.int64, copy=False) << _ROW_SHIFT | ids)[ids >= 0])
    pairs = pairs[find_run_starts(pairs)]
    return ValueEntries((pairs >> _ROW_SHIFT).astype(np.int32), (pairs & _ID_MASK).astype(np.int32))
