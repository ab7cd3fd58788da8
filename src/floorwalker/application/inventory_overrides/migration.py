"""Converts an override record of version 1, in which times decided whether an override was active."""

import msgspec
from msgspec import Struct

from floorwalker.application.inventory_overrides.record import (
    OverrideField,
    OverrideRecord,
    ProductOverrides,
    VariantOverride,
    get_exported_value,
    get_products,
)
from floorwalker.application.inventory_overrides.variant_keys import VariantLookup, format_options
from floorwalker.catalog import Product, Variant
from floorwalker.index import Index


class _PatchV1(Struct, forbid_unknown_fields=True):
    time: float
    variant: str
    price: float | None = None
    in_stock: bool | None = None


class _ExportV1(Struct, forbid_unknown_fields=True):
    content: str
    written: float
    indexes: list[str] = []


class _RecordV1(Struct, forbid_unknown_fields=True):
    version: int = 1
    hidden: list[str] = []
    patches: dict[str, list[_PatchV1]] = {}
    exports: list[_ExportV1] = []


def migrate_v1_record(index: Index, data: bytes) -> OverrideRecord:
    """Return the record for the version 1 JSON `data`. Its active overrides take their exported values from `index`."""
    old = msgspec.json.decode(data, type=_RecordV1)
    superseded_until = max((export.written for export in old.exports), default=0)
    record = OverrideRecord(served_indexes=[index.name])
    for id_, product in get_products(index, [*old.patches, *old.hidden]).items():
        patches = [patch for patch in old.patches.get(id_, ()) if patch.time > superseded_until]
        overrides = _convert_patches(patches, product) if product else []
        if overrides or id_ in old.hidden:
            record.products[id_] = ProductOverrides(product.title if product else "", id_ in old.hidden, overrides)
    return record


def _convert_patches(patches: list[_PatchV1], product: Product) -> list[VariantOverride]:
    lookup, overrides = VariantLookup(product), []
    indices_by_name: dict[str, list[int]] = {}
    for index, variant in enumerate(product.variants):
        for name in _get_v1_names(variant, product):
            indices_by_name.setdefault(name, []).append(index)
    for patch in patches:
        indices = indices_by_name.get(patch.variant, [])
        field: OverrideField = "in_stock" if patch.price is None else "price"
        value = bool(patch.in_stock) if patch.price is None else patch.price
        if len(indices) > 1 and value is True:
            continue  # variants share this id, and the record does not say which of them was restocked
        overrides += [
            VariantOverride(
                lookup.get_keys(i), field, value, get_exported_value(product.variants[i], field), patch.time
            )
            for i in indices
        ]
    return overrides


def _get_v1_names(variant: Variant, product: Product) -> set[str]:
    """Version 1 named a variant by its id, which could be the product's, or else by its SKU and options."""
    sku = variant.sku or ""
    return {variant.id or product.id, f"{sku}|{format_options(variant)}" if variant.options else sku}
