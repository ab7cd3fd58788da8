"""The stored overrides, and the rules for when one starts and ends.

An override stores the value that the export had when it was made. Later exports are compared with that value, so
neither clocks nor file times decide which of the two is newer.
"""

import time
from collections.abc import Iterable
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from floorwalker.application.errors import NotFoundError
from floorwalker.application.inventory_overrides.variant_keys import VariantLookup
from floorwalker.application.schemas import Change
from floorwalker.catalog import Product, Variant
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.index import Index

VERSION = 2
type OverrideField = Literal["price", "in_stock"]
_MAX_SERVED_INDEXES = 200
_MAX_REPLICA_LAG = 3  # generations for which an ended override is kept, for replicas that still serve an older export
_ABSENT_VARIANT_TTL_SECONDS = 30 * 86_400


class VariantOverride(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    variant_keys: list[str]
    field: OverrideField
    value: float | bool
    exported_value: float | bool | None  # None if the export did not give one
    created_at: float  # Unix time
    ended_in: int | None = None  # the generation whose export superseded it

    def is_active_in(self, generation: int) -> bool:
        """Return True if it applies to an export that has been served since `generation`."""
        return self.ended_in is None or generation < self.ended_in

    def is_superseded_by(self, variant: Variant | None) -> bool:
        """Return True if a new export ends it. `variant` is that export's, or None if it has no such variant."""
        if variant is None:
            return time.time() > self.created_at + _ABSENT_VARIANT_TTL_SECONDS
        value = get_exported_value(variant, self.field)
        is_restock = self.value is True  # it may have sold out again, which would leave the exported value unchanged
        return value is not None and (is_restock or value == self.value or value != self.exported_value)


class ProductOverrides(Struct, omit_defaults=True, forbid_unknown_fields=True):
    title: str  # to recognize the product in a renamed catalog
    is_hidden: bool = False
    variant_overrides: list[VariantOverride] = []

    @property
    def is_active(self) -> bool:
        return self.is_hidden or any(override.ended_in is None for override in self.variant_overrides)


class OverrideRecord(Struct, forbid_unknown_fields=True):
    version: int = VERSION
    write_count: int = 0  # a store whose count is below its backup's has lost writes
    generation: int = 0  # the number of distinct exports served
    served_indexes: list[str] = []  # the names of their indexes, the newest last
    products: dict[str, ProductOverrides] = {}  # by product id

    def apply_change(self, change: Change, product: Product | None) -> None:
        """Add `change`. `product` is the served export's, or None if it has no such product."""
        sets_variants = change.price is not None or change.in_stock is not None
        if not sets_variants and change.hidden is None:
            raise MessageError("A change must set price, in_stock or hidden.")
        if change.hidden is not None and change.variant is not None:
            raise MessageError("Only a whole product can be hidden. For one variant, set in_stock to false.")
        if product is None and (sets_variants or change.product not in self.products):
            raise NotFoundError(f"The catalog has no product {change.product!r}.")
        entry = self.products.setdefault(change.product, ProductOverrides(""))
        if change.hidden is not None:
            entry.is_hidden = change.hidden
        if product:
            entry.title = product.title
            entry.variant_overrides = _merge_overrides(entry.variant_overrides, change, product)
        if not (entry.is_hidden or entry.variant_overrides):
            del self.products[change.product]

    def register_export(self, index: Index) -> None:
        """Start a generation for `index`, which was not served before, and end the overrides that it supersedes."""
        self.generation += 1
        self.served_indexes = [*self.served_indexes, index.name][-_MAX_SERVED_INDEXES:]
        for id_, product in get_products(index, self.products).items():
            entry = self.products[id_]
            entry.variant_overrides = self._end_superseded(entry.variant_overrides, product)
            if not (entry.is_hidden or entry.variant_overrides):
                del self.products[id_]

    def _end_superseded(self, overrides: list[VariantOverride], product: Product | None) -> list[VariantOverride]:
        lookup, retained = VariantLookup(product) if product else None, []
        for override in overrides:
            indices = lookup.find_by_keys(override.variant_keys) if lookup else []
            variant = product.variants[indices[0]] if product and indices else None
            if override.ended_in is None and override.is_superseded_by(variant):
                override = replace(override, ended_in=self.generation)
            if override.is_active_in(self.generation - _MAX_REPLICA_LAG):
                retained.append(override)
        return retained


def get_products(index: Index, product_ids: Iterable[str]) -> dict[str, Product | None]:
    """Return the product of `index` for each of `product_ids`, or None where it has none."""
    ids = list(product_ids)
    return dict(zip(ids, index.get_products([term_ids.get_product_key(id_) for id_ in ids]), strict=True))


def get_exported_value(variant: Variant, field: OverrideField) -> float | bool | None:
    """Return the price or stock status of `variant`, or None if it is unknown."""
    if field == "price":
        return variant.price
    return variant.in_stock if variant.is_stock_known else None


def _merge_overrides(overrides: list[VariantOverride], change: Change, product: Product) -> list[VariantOverride]:
    """Return `overrides` with those of `change`, which replace any for the same variant and field."""
    lookup, now = VariantLookup(product), time.time()
    values: dict[OverrideField, float | bool | None] = {"price": change.price, "in_stock": change.in_stock}
    added = {
        (index, field): VariantOverride(
            lookup.get_keys(index), field, value, get_exported_value(product.variants[index], field), now
        )
        for index in lookup.find_by_selector(change.variant)
        for field, value in values.items()
        if value is not None
    }
    retained = [
        override
        for override in overrides
        if not any((index, override.field) in added for index in lookup.find_by_keys(override.variant_keys))
    ]
    return [*retained, *added.values()]
