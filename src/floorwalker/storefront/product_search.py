"""Search and browse: one page of the matches, their exact total and their facet counts."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import isfinite

from floorwalker.constraints import PRICE, SortConstraint
from floorwalker.dialogue.reply import UnderstoodWish
from floorwalker.dialogue.reply_builder import build_match
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.index import SortOrder
from floorwalker.index.field_table import count_labels, select_top_counts
from floorwalker.index.filters import Filter
from floorwalker.linking import LinkingContext
from floorwalker.search import Searcher
from floorwalker.search.recommendations import RelatedProductFinder
from floorwalker.storefront.field_filters import ON_SALE_FILTERS, ON_SALE_NAME, CompiledFilter, FieldFilterCompiler
from floorwalker.storefront.query_parser import ParsedQuery, QueryParser
from floorwalker.storefront.schemas import (
    FacetValue,
    FieldFilters,
    PriceBounds,
    ProductPage,
    ProductRequest,
    RelatedCount,
    RelatedProducts,
    validate_argument,
)
from floorwalker.storefront.suggester import Suggester


class ProductSearch:
    """Threads may share it."""

    def __init__(self, searcher: Searcher, context: LinkingContext) -> None:
        self.suggester, self.related = Suggester(searcher), RelatedProductFinder(searcher, context)
        self._searcher, self._compiler = searcher, FieldFilterCompiler(context.terms)
        self._parser = QueryParser(searcher, context, self.suggester)
        # The largest result sets are the costliest to count, and every shopper who browses asks for the same ones.
        self._count_values = lru_cache(maxsize=128)(searcher.index.count_values)

    def find_products(self, request: ProductRequest) -> ProductPage:
        """Return the page that `request` asks for. Raise MessageError for an unknown filter or facet."""
        if request.offset >= (max_depth := self._searcher.config.max_listing_depth):
            raise MessageError(f"offset must be under {max_depth:,}, not {request.offset:,}; add a filter or sort")
        filters = self._compiler.compile_filters(request.filters)
        facet_names = self._compiler.resolve_facets(request.facets)
        query = self._parser.parse_query(request.query)
        labels = list(dict.fromkeys(each.label for each in query.constraints if each.label))
        order = [] if request.sort == "relevance" else [SortConstraint(order=SortOrder(request.sort))]
        search = query.build_request(_list_filters(filters), order)
        listing = self._searcher.list_matches(search, request.offset, request.limit)
        counts = self._count_facets(
            query, filters, set(facet_names.values()) - {PRICE, ON_SALE_NAME}, request.facet_limit
        )
        if ON_SALE_NAME in facet_names.values():
            counts[ON_SALE_NAME] = self._count_on_sale(query, filters)
        bounds = self._find_price_bounds(query, filters) if PRICE in facet_names.values() else None
        return ProductPage(
            total=listing.total,
            products=[build_match(hit, listing.matchers, query.language) for hit in listing.hits],
            facets={given_name: counts[name] for given_name, name in facet_names.items() if name != PRICE},
            ranges={PRICE: bounds} if bounds else {},
            query=query.text,
            wishes=[UnderstoodWish(f"w{number}", label) for number, label in enumerate(labels, 1)],
            near_misses=[
                build_match(hit, listing.matchers, query.language) for hit in listing.near_misses[: request.limit]
            ],
            redirect=self._searcher.rules.find_redirect(request.query),
            relaxed=list(dict.fromkeys(each.label for each in query.relaxed_constraints)),
        )

    def find_related(self, product_id: str, filters: object, limit: int, *, is_similar: bool) -> RelatedProducts:
        """Return at most `limit` products that pass `filters`, and are like `product_id` or else go with it."""
        key = term_ids.get_product_key(product_id)
        if self._searcher.index.get_products([key])[0] is None:
            raise MessageError(f"product {product_id[:80]!r} is not in the catalog")
        find_hits = self.related.find_similar if is_similar else self.related.find_complements
        compiled = self._compiler.compile_filters(validate_argument("filters", filters, FieldFilters))
        hits = find_hits(key, _list_filters(compiled), validate_argument("limit", limit, RelatedCount))
        return RelatedProducts([build_match(hit, [], self._searcher.index.statistics.language) for hit in hits])

    def _count_facets(
        self, query: ParsedQuery, filters: Mapping[str, CompiledFilter], names: set[str], limit: int
    ) -> dict[str, list[FacetValue]]:
        """Count each of `names` without its own selection. Those that have none are counted together."""
        selected = sorted(name for name in names if name in filters and filters[name].selection)
        groups = [(None, sorted(names.difference(selected))), *((name, [name]) for name in selected)]
        facets = {}
        for omitted_name, group in groups:
            if not group:
                continue
            match_filters = self._build_match_filters(query, filters, omitted_name)
            for name, counts in zip(group, self._count_values(match_filters, tuple(group), limit), strict=True):
                if omitted_name and len(counts) == limit:  # a selected label stays in the list, however rare it is
                    listed = {label.casefold() for label, _ in counts}
                    missing = [label for label in filters[name].labels if label.casefold() not in listed]
                    extra = count_labels(self._searcher.index, match_filters, name, missing)
                    counts = [*counts, *select_top_counts(Counter(dict(extra)), len(extra))]
                facets[name] = [FacetValue(label, count) for label, count in counts]
        return facets

    def _count_on_sale(self, query: ParsedQuery, filters: Mapping[str, CompiledFilter]) -> list[FacetValue]:
        match_filters = self._build_match_filters(query, filters, ON_SALE_NAME)
        counts = self._searcher.index.count_products(match_filters, list(ON_SALE_FILTERS.values()))
        by_label = Counter(dict(zip(map(str, ON_SALE_FILTERS), counts, strict=True)))
        return [FacetValue(*pair) for pair in select_top_counts(by_label, len(counts))]

    def _find_price_bounds(self, query: ParsedQuery, filters: Mapping[str, CompiledFilter]) -> PriceBounds | None:
        match_filters = self._build_match_filters(query, filters, PRICE)
        prices = [
            abs(value)
            for order in (SortOrder.PRICE_ASCENDING, SortOrder.PRICE_DESCENDING)
            for value, _ in self._searcher.index.sort_products(match_filters, order, 1)
        ]
        return PriceBounds(*prices) if prices and all(map(isfinite, prices)) else None

    def _build_match_filters(
        self, query: ParsedQuery, filters: Mapping[str, CompiledFilter], omitted_name: str | None
    ) -> Sequence[Filter]:
        request = query.build_request(_list_filters(filters, omitted_name))
        return tuple(self._searcher.build_listing_filters(request))


def _list_filters(filters: Mapping[str, CompiledFilter], omitted_name: str | None = None) -> list[Filter]:
    """Return all of `filters` but the selection of the field `omitted_name`."""
    return [
        filter_
        for name, compiled in filters.items()
        for filter_ in compiled.fixed + (compiled.selection if name != omitted_name else [])
    ]
