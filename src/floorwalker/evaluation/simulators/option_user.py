"""A user that names a product type and then only chooses options. It needs no labeled data."""

from dataclasses import dataclass
from typing import ClassVar

from floorwalker.catalog import Product, Variant
from floorwalker.constraints import PRICE, RangeConstraint
from floorwalker.dialogue.state import PendingQuestion
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import extract_option_values
from floorwalker.lexicon import KIND
from floorwalker.search.facets import get_facet_values
from floorwalker.shop import Shop

NO_PREFERENCE = "no preference"


@dataclass(frozen=True)
class OptionUser:
    """Its target is one variant, so the size, color and price that it chooses are available together."""

    product: Product
    variant: Variant
    scenario: ClassVar[str] = "taps"

    @property
    def target(self) -> str:
        return self.product.id

    def get_opening(self, shop: Shop) -> str:
        """Return the first message, which names the target's last category, or else its type in `shop`."""
        names = self.product.categories[-1:] or self._get_indexed_values(KIND, shop)
        return f"I'm looking for {names[0].lower()}" if names else "I'm just looking"

    def choose_option(self, question: PendingQuestion, shop: Shop) -> str | None:
        """Return the most specific option of `question` that is true of the target in `shop`, or None."""
        if question.attribute == PRICE:
            return self._choose_price_band(question)
        lexicon, attribute = shop.manager.lexicon, question.attribute or ""
        labels = [label for name, label in extract_option_values(self.variant, lexicon) if name == attribute]
        labels = labels or self._get_indexed_values(attribute, shop)
        true_labels = {ancestor for label in labels for ancestor in lexicon.get_ancestors(attribute, label)}
        offered = [label for label in question.options if label in true_labels]
        return max(offered, key=lambda label: len(lexicon.get_ancestors(attribute, label)), default=None)

    def _choose_price_band(self, question: PendingQuestion) -> str | None:
        price = self.variant.price
        for label, band in question.options.items():
            if price is not None and isinstance(band, RangeConstraint) and band.bounds.low <= price <= band.bounds.high:
                return label
        return None

    def _get_indexed_values(self, attribute: str, shop: Shop) -> list[str]:
        values = get_facet_values(term_ids.get_product_key(self.target), shop.index)
        return [label for name, label in values if name == attribute]
