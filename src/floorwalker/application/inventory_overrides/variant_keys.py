"""Identifies a variant across exports, in which ids and SKUs may be missing, shared or edited."""

from collections import defaultdict
from collections.abc import Sequence

from floorwalker.application.errors import ConflictError, NotFoundError
from floorwalker.catalog import Product, Variant


class VariantLookup:
    """Maps keys to indices in `product.variants`. An id or SKU is a key only if one variant has it."""

    def __init__(self, product: Product) -> None:
        self._product = product
        indices: defaultdict[str, list[int]] = defaultdict(list)
        for index, variant in enumerate(product.variants):
            for key in _make_candidate_keys(variant):
                indices[key].append(index)
        self._indices = {key: found for key, found in indices.items() if len(found) == 1 or key.startswith("options:")}

    def get_keys(self, index: int) -> list[str]:
        """Return the keys of the variant at `index`, the most stable first."""
        variant = self._product.variants[index]
        keys = [key for key in _make_candidate_keys(variant) if key in self._indices]
        return keys if variant.options or len(keys) == 1 else keys[:-1]  # having no options identifies nothing

    def find_by_keys(self, keys: Sequence[str]) -> list[int]:
        """Return the indices of the variants that have the first of `keys` that any variant has."""
        return next((self._indices[key] for key in keys if key in self._indices), [])

    def find_by_selector(self, selector: str | dict[str, str] | None) -> list[int]:
        """Return the indices that `selector` names: a variant id, a SKU, a subset of options, or None for all."""
        variants = list(enumerate(self._product.variants))
        if isinstance(selector, str):
            variants = [(i, v) for i, v in variants if v.id == selector] or [
                (i, v) for i, v in variants if v.sku == selector
            ]
            if len(variants) > 1:
                raise ConflictError(f"Several variants have the id or SKU {selector!r}. Select one by its options.")
        elif selector is not None:
            variants = [(i, v) for i, v in variants if selector and selector.items() <= v.options.items()]
        if not variants:
            raise NotFoundError(f"Product {self._product.id!r} has no variant {selector!r}.")
        return [index for index, _ in variants]


def format_options(variant: Variant) -> str:
    """Return the options of `variant` in a form that does not depend on their order."""
    return "|".join(f"{name}={value}" for name, value in sorted(variant.options.items()))


def _make_candidate_keys(variant: Variant) -> list[str]:
    codes = [f"{name}:{code}" for name, code in (("id", variant.id), ("sku", variant.sku)) if code]
    return [*codes, f"options:{format_options(variant)}"]
