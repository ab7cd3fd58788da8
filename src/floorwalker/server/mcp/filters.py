"""UCP's filters, as index filters."""

from collections.abc import Sequence
from itertools import compress
from math import inf

import msgspec
import numpy as np

from floorwalker.catalog import Product
from floorwalker.catalog.money import get_minor_unit_digits
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import CATEGORY_NAME
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index import Index
from floorwalker.index.filters import IN_STOCK, Clause, Filter, PriceRange, match_all, match_any, match_terms
from floorwalker.server.mcp.schemas import CatalogFilters, CatalogRequest, PriceFilter
from floorwalker.server.mcp.serializers import Json, Offer, build_message


class CatalogFilter:
    def __init__(self, request: CatalogRequest, index: Index) -> None:
        try:
            stated = msgspec.convert(request.filters, CatalogFilters)
        except msgspec.ValidationError as error:
            raise MessageError(f"The filters are not valid: {error}") from error
        self._index, self.is_empty = index, not (stated.categories or stated.price or stated.available)
        self.includes_sold_out = stated.available is False
        self.warnings: list[Json] = []
        if unknown := request.filters.keys() - CatalogFilters.__struct_fields__:
            self._add_warning(f"These filters are not supported, and were ignored: {', '.join(sorted(unknown))}.")
        requested_currency = request.context.currency.upper() if request.context else ""
        currency, price = index.statistics.currency or requested_currency, stated.price or PriceFilter()
        if stated.price and requested_currency not in ("", currency):
            self._add_warning(f"Prices are in {currency} and are not converted, so the price filter was ignored.")
            price = PriceFilter()
        # The bounds are in minor units, to which prices are rounded. No variant without a price passes.
        unit = 10 ** get_minor_unit_digits(currency)
        low, high = (price.min or 0) - 0.5, inf if price.max is None else price.max + 0.5
        self.filters = [Filter.for_variants(PriceRange(low / unit, high / unit))]
        self.filters += [Filter(match_any(*map(_match_category_path, stated.categories)))] if stated.categories else []
        self.filters += [IN_STOCK] if stated.available else []

    def filter_offers(self, product: Product, offers: Sequence[Offer]) -> list[Offer]:
        """Return those of `offers`, which are of `product`, that pass the filters."""
        selection = self._index.select_products(np.array([term_ids.get_product_key(product.id)]))
        passing = set(map(id, compress(product.variants, selection.evaluate_filters(self.filters).tolist())))
        return [offer for offer in offers if id(offer.variant) in passing]

    def _add_warning(self, content: str) -> None:
        self.warnings.append(build_message("warning", "filter_ignored", content))


def _match_category_path(path: str) -> Clause:
    def match_level(level: str) -> Clause:
        return match_terms([term_ids.get_filter_id(CATEGORY_NAME, level.strip())], ALL_FIELDS)

    return match_any(match_level(path), match_all(*map(match_level, path.split(">"))))
