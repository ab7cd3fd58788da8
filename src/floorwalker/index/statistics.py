"""Accumulates, batch by batch, the catalog's word counts and the attributes that questions can ask about."""

from collections import Counter, defaultdict

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.extraction.document_builder import DocumentBatch
from floorwalker.extraction.term_ids import PRODUCT_TYPE
from floorwalker.index.field_table import FieldAccumulator
from floorwalker.index.protocol import CatalogStatistics
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.lexicon.model import Value
from floorwalker.taxonomy import load_taxonomy

_MAX_ATTRIBUTE_COUNT, _MAX_LABEL_COUNT = 200, 300
_MIN_PRODUCT_SHARES = {KIND: 0.5, AUDIENCE: 0.1}  # a hardware shop has caps and belts too, but is no clothes shop
_SMALL_LABEL_COUNT, _MIN_USES_PER_LABEL = 12, 3  # other attributes need few labels, or labels that recur


class StatisticsAccumulator:
    def __init__(self, lexicon: Lexicon) -> None:
        self.word_counts: Counter[str] = Counter()
        self.value_ids: dict[Value, int] = {}  # numbered in order of first appearance
        self.fields = FieldAccumulator()  # the caller adds each batch
        self._lexicon = lexicon
        self._facet_batches: list[Array] = []
        self._product_count = self._variant_count = self._priced_count = 0
        self._type_counts = np.zeros(len(load_taxonomy()) + 1, np.int64)
        self._currencies: set[str] = set()
        self._next_price_change = np.inf

    def add_batch(self, batch: DocumentBatch) -> Array:
        """Count `batch`, and return the id in `value_ids` of each of its facet entries."""
        self._product_count += len(batch.doc_values)
        self._variant_count += len(batch.variants.prices)
        self._priced_count += int((~np.isnan(batch.doc_values["min_price"])).sum())
        lineages = load_taxonomy().lineage_matrix[batch.doc_values["type"]]
        self._type_counts += np.bincount(lineages.ravel(), minlength=len(self._type_counts))
        self._currencies |= batch.currencies
        self._next_price_change = min(self._next_price_change, batch.variants.next_price_change)
        self.word_counts.update(batch.word_counts)
        ids = [self.value_ids.setdefault(value, len(self.value_ids)) for value in batch.facets.values]
        self._facet_batches.append(np.array(ids, np.int32)[batch.facets.value_indices])
        return self._facet_batches[-1]

    def build_statistics(self) -> CatalogStatistics:
        counts = np.bincount(np.concatenate(self._facet_batches), minlength=len(self.value_ids)).tolist()
        label_counts: dict[str, Counter[str]] = defaultdict(Counter)
        for (name, label), count in zip(self.value_ids, counts, strict=True):
            if count:
                label_counts[name][label] = count
        names = [name for name, labels in label_counts.items() if self._is_askable(name, labels)]
        names.sort(key=lambda name: (-label_counts[name].total(), name))
        type_counts = +Counter(dict(zip(load_taxonomy(), self._type_counts.tolist(), strict=False)))
        return CatalogStatistics(
            product_count=self._product_count,
            variant_count=self._variant_count,
            priced_count=self._priced_count,
            currency=next(iter(self._currencies)) if len(self._currencies) == 1 else None,
            attributes={
                name: [label for label, _ in label_counts[name].most_common(_MAX_LABEL_COUNT)]
                for name in names[:_MAX_ATTRIBUTE_COUNT]
            },
            type_counts=dict(type_counts.most_common()),
            fields=self.fields.describe_fields(),
            title_words=self.fields.join_title_words(),
            next_price_change=self._next_price_change,
            language=self._lexicon.language,
        )

    def _is_askable(self, name: str, label_counts: Counter[str]) -> bool:
        if name in _MIN_PRODUCT_SHARES:
            return label_counts.total() >= _MIN_PRODUCT_SHARES[name] * self._product_count
        if name in (PRODUCT_TYPE, CATEGORY_NAME, BRAND_NAME, SIZE_NAME, *self._lexicon.attributes):
            return True
        max_label_count = max(_SMALL_LABEL_COUNT, label_counts.total() / _MIN_USES_PER_LABEL)
        return 1 < len(label_counts) <= max_label_count and not self._lexicon.locale.patterns[
            "administrative_column"
        ].search(name)
