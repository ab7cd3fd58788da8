"""Applies the owner's `[types]` table, which overrides the listing classifier."""

from collections.abc import Sequence

from floorwalker.catalog.model import Product
from floorwalker.catalog.read_context import ReadContext, quote_value


def apply_type_corrections(products: Sequence[Product], context: ReadContext) -> None:
    """Set `product_type` where `options.types` has the product's id, or else one of its categories.

    Keys are compared without case, and the most specific category wins. A key that applies to nothing is reported.
    """
    type_by_key = {key.strip().casefold(): type_id.strip() for key, type_id in context.options.types.items()}
    used_keys = set()
    for product in products:
        keys = [key for key in map(str.casefold, (product.id, *reversed(product.categories))) if key in type_by_key]
        used_keys.update(keys)
        if keys:
            product.product_type = type_by_key[keys[0]]
    context.report.notes += [
        f"[types] has {quote_value(key)}, which is neither a product id nor a category."
        for key in context.options.types
        if key.strip().casefold() not in used_keys
    ]
