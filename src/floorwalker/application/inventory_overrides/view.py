"""The served shop with the active overrides and dated sales applied."""

import threading
import time
from collections.abc import Sequence

import msgspec
import xxhash
from msgspec import Struct
from msgspec.structs import replace

from floorwalker.application.errors import ConflictError
from floorwalker.application.inventory_overrides.dated_sales import SaleSchedule, apply_price_changes
from floorwalker.application.inventory_overrides.record import OverrideRecord, VariantOverride, get_products
from floorwalker.application.inventory_overrides.repository import OverrideRepository
from floorwalker.application.inventory_overrides.variant_keys import VariantLookup
from floorwalker.application.schemas import Change
from floorwalker.catalog import Product, Variant
from floorwalker.extraction import term_ids
from floorwalker.gc_control import disable_gc
from floorwalker.index import EmbeddedIndex, Index
from floorwalker.index.repriced import RepricedIndex
from floorwalker.shop import Shop

MAX_OVERRIDDEN_PRODUCTS, MAX_REMOTE_OVERRIDDEN_PRODUCTS = 50_000, 1000
_MAX_TOP_LAYER_PRODUCTS = 25


class _ProductState(Struct, gc=False):
    """How a product differs from the export."""

    overrides: list[VariantOverride] = []
    is_hidden: bool = False
    price_change_time: float = 0  # of the last dated sale that has started or ended


type _States = dict[str, _ProductState]  # by product id
_AS_EXPORTED = _ProductState()


class ShopWithOverrides:
    def __init__(self, base: Shop, repository: OverrideRepository) -> None:
        """`base` is the shop of one export, and `repository` holds the overrides to apply to it."""
        self.base, self._repository, self._lock = base, repository, threading.Lock()
        self.overridden_product_count = 0
        self._shop = base
        self._revision: bytes | None = None
        self._generation: int | None = None  # the record's when this export was first served
        self._bottom_layer: tuple[Index, _States] = base.index, {}
        self._sales = SaleSchedule(base.index)

    def get_current_shop(self) -> Shop:
        """Return the shop with the stored overrides. Each call checks the store, so all workers see a change."""
        revision = self._repository.get_revision()
        with self._lock:
            if self._sales.advance_to(time.time()):
                self._revision = None
            if revision is None or revision != self._revision:
                with disable_gc():
                    self._shop, self._revision = self._build_shop(self._load_states()), revision
            return self._shop

    def apply_changes(self, changes: Sequence[Change]) -> None:
        """Store all of `changes`, or raise and store none."""
        self.get_current_shop()  # registers the export first, so that it cannot supersede these changes
        products = get_products(self.base.index, {change.product for change in changes})

        def add_changes(record: OverrideRecord) -> None:
            for change in changes:
                record.apply_change(change, products[change.product])
            self._check_limit(record)

        self._repository.update_record(add_changes)

    def _check_limit(self, record: OverrideRecord) -> None:
        ids = [id_ for id_, entry in record.products.items() if entry.is_active]
        limit = MAX_REMOTE_OVERRIDDEN_PRODUCTS if self.base.index.is_remote else MAX_OVERRIDDEN_PRODUCTS
        if len(ids) > limit and sum(map(bool, get_products(self.base.index, ids).values())) > limit:
            raise ConflictError(f"At most {limit:,} products can be changed or hidden at once. Send a new export.")

    def _load_states(self) -> _States:
        index, record = self.base.index, self._repository.load_record()

        def register_if_new(record: OverrideRecord) -> None:
            if index.name not in record.served_indexes:
                record.register_export(index)

        # A restored record may be from before this export.
        if record is None or self._generation is None or index.name not in record.served_indexes:
            record = self._repository.update_record(register_if_new)
            self._generation = record.generation
        states: _States = {}
        for id_, entry in record.products.items():
            overrides = [override for override in entry.variant_overrides if override.is_active_in(self._generation)]
            if entry.is_hidden or overrides:
                states[id_] = _ProductState(overrides, entry.is_hidden)
        self.overridden_product_count = len(states)
        for id_, due_time in self._sales.due_times.items():
            states.setdefault(id_, _ProductState()).price_change_time = due_time
        return states

    def _build_shop(self, states: _States) -> Shop:
        """Apply only what has changed, since applying every override again would stall turns."""
        base, (index, applied) = self.base, self._bottom_layer
        if not states:
            self._bottom_layer = base.index, {}
            return base
        name = f"{base.index.name}+{xxhash.xxh3_64_hexdigest(msgspec.msgpack.encode(states))}"
        recent = {id_: state for id_, state in states.items() if state != applied.get(id_)}
        recent |= dict.fromkeys(applied.keys() - states.keys(), _AS_EXPORTED)
        if isinstance(index, EmbeddedIndex):
            index = RepricedIndex(index, self._build_products(recent), name)
            self._bottom_layer = index, states
        elif len(recent) > _MAX_TOP_LAYER_PRODUCTS or any(applied.get(id_, _AS_EXPORTED).is_hidden for id_ in recent):
            index = self._build_overlay(base.index, states, name)
            self._bottom_layer = index, states
        else:
            index = self._build_overlay(index, recent, name)
        return Shop(index, base.manager.lexicon, base.manager.weights, base.manager.components)

    def _build_overlay(self, lower_index: Index, states: _States, name: str) -> Index:
        from floorwalker.index.overlay import OverlayIndex

        changed = self._build_products(states)
        return OverlayIndex(lower_index, changed, self.base.manager.lexicon, name) if changed else lower_index

    def _build_products(self, states: _States) -> dict[int, Product | None]:
        """Return, by key, the export's products in their `states`. A hidden one is None."""
        products = get_products(self.base.index, states).items()
        return {term_ids.get_product_key(id_): _apply_state(each, states[id_]) for id_, each in products if each}


def _apply_state(product: Product, state: _ProductState) -> Product | None:
    if state.is_hidden:
        return None
    return _apply_overrides(apply_price_changes(product, state.price_change_time), state.overrides)


def _apply_overrides(product: Product, overrides: list[VariantOverride]) -> Product:
    lookup, variants = VariantLookup(product), list(product.variants)
    for override in overrides:
        for index in lookup.find_by_keys(override.variant_keys):
            variants[index] = _apply_override(variants[index], override)
    sets_price = any(override.field == "price" for override in overrides)
    return replace(product, variants=variants, price_text=None if sets_price else product.price_text)


def _apply_override(variant: Variant, override: VariantOverride) -> Variant:
    if override.field == "in_stock":
        return replace(variant, in_stock=bool(override.value), is_stock_known=True)
    regular_price = variant.full_price or variant.price or 0  # a price below it is a sale price
    return replace(variant, price=override.value, full_price=regular_price if regular_price > override.value else None)
