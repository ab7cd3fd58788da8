"""An embedded index with other prices and stock, or with hidden products, made without indexing anything again."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import batched

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from floorwalker.arrays import Array, gather_runs
from floorwalker.catalog import Product, Variant
from floorwalker.extraction.document_builder import set_offer_values
from floorwalker.extraction.fields import ALL_FIELDS, OFFER_COLUMNS
from floorwalker.extraction.variant_terms import ON_SALE_ID
from floorwalker.index.embedded import EmbeddedIndex
from floorwalker.index.filters import Filter, Not, ProductKeys, Selection, Terms
from floorwalker.index.protocol import CandidateSet, Query, compute_static_features

_SCAN_BATCH_SIZE = 1000


class _Offers(Struct, gc=False):
    variants: list[Variant]
    price_text: str | None


class RepricedIndex(EmbeddedIndex):
    """It copies the columns of prices and stock, and shares every other array.

    Matching is exact. Term frequencies, the terms that only rank and the facets that suggest questions stay those of
    the export.
    """

    def __init__(self, previous: EmbeddedIndex, changed: Mapping[int, Product | None], name: str) -> None:
        """`changed` maps the key of an indexed product to it with other prices and stock, or to None to hide it."""
        visible = {key: product for key, product in changed.items() if product}
        columns = _build_columns(previous, visible)
        super().__init__(previous.arrays | columns | {"name": np.frombuffer(name.encode(), np.uint8)})
        self._variant_postings.dense_rows[ON_SALE_ID] = columns["variant_on_sale"]
        self._offers: dict[int, _Offers | None] = {**previous._offers} if isinstance(previous, RepricedIndex) else {}
        self._offers |= {key: _Offers(p.variants, p.price_text) if p else None for key, p in changed.items()}

        hidden_keys = tuple(key for key, offers in self._offers.items() if offers is None)
        self._visibility_filters = [Filter(Not(ProductKeys(hidden_keys)))] if hidden_keys else []
        _, variant_counts = gather_runs(self.arrays["variant_offsets"], self._product_keys.searchsorted(hidden_keys))
        self.statistics = replace(
            self.statistics,
            product_count=max(self.statistics.product_count - len(hidden_keys), 1),  # others divide by it
            variant_count=self.statistics.variant_count - int(variant_counts.sum()),
        )

    def search(self, query: Query) -> CandidateSet:
        candidates = super().search(replace(query, filters=[*query.filters, *self._visibility_filters]))
        rows = self._product_keys.searchsorted(candidates.doc_values["product_key"])
        for name in OFFER_COLUMNS:
            candidates.doc_values[name] = self.arrays[name].take(rows)
        return candidates

    def get_products(self, product_keys: Sequence[int]) -> list[Product | None]:
        products = super().get_products(product_keys)
        for position, (key, product) in enumerate(zip(product_keys, products, strict=True)):
            if product and key in self._offers:
                offers = self._offers[key]
                products[position] = replace(product, **asdict(offers)) if offers else None
        return products

    def scan_products(self) -> Iterator[Product]:
        for product_keys in batched(self._product_keys.tolist(), _SCAN_BATCH_SIZE, strict=False):
            yield from filter(None, self.get_products(product_keys))

    def _apply_filters(self, filters: Sequence[Filter]) -> tuple[Selection, Array]:
        return super()._apply_filters([*filters, *self._visibility_filters])


def _build_columns(previous: EmbeddedIndex, changed: Mapping[int, Product]) -> dict[str, Array]:
    """Return copies of the columns of `previous` that depend on prices and stock, with the values of `changed`."""
    rows = previous.arrays["product_key"].searchsorted(np.fromiter(changed, np.int64))
    variant_rows, counts = gather_runs(previous.arrays["variant_offsets"], rows)
    variants = [variant for product in changed.values() for variant in product.variants]
    prices = np.array([variant.price for variant in variants], float)
    in_stock = np.array([variant.in_stock for variant in variants], bool)
    doc_values = previous._doc_values.take(rows)
    set_offer_values(doc_values, counts, prices, in_stock)
    static_features = compute_static_features(doc_values)

    def update_column(name: str, column_rows: Array, values: Array) -> tuple[str, Array]:
        column = previous.arrays[name].copy()
        column[column_rows] = values
        return name, column

    on_sale = previous._variant_postings.match_terms(Terms(((ON_SALE_ID, ON_SALE_ID),), ALL_FIELDS))
    on_sale[variant_rows] = [bool(variant.full_price) for variant in variants]
    return dict([
        ("variant_on_sale", on_sale),
        update_column("variant_price", variant_rows, prices),
        update_column("variant_in_stock", variant_rows, in_stock),
        *(update_column(name, rows, doc_values[name]) for name in OFFER_COLUMNS),
        *(update_column(f"static_{name}", rows, values) for name, values in static_features.items()),
    ])  # fmt: skip
