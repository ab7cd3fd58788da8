"""`search_catalog`. A conversation always fills its page; this lists the matches, and may be empty."""

import re

import msgspec
import xxhash
from msgspec.structs import replace

from floorwalker.dialogue import State
from floorwalker.errors import MessageError
from floorwalker.nlg.labels import explain_match
from floorwalker.search import Hit, Listing, SearchRequest
from floorwalker.server.mcp import serializers
from floorwalker.server.mcp.filters import CatalogFilter
from floorwalker.server.mcp.schemas import MAX_PAGE_SIZE, PageRequest, Search
from floorwalker.server.mcp.serializers import Json, build_message
from floorwalker.shop import Shop

_CURSOR = re.compile(r"([0-9]{1,6})\.(\w+)")


def search_catalog(shop: Shop, request: Search) -> Json:
    """Return the UCP response to `request` on `shop`."""
    page, catalog_filter = request.pagination or PageRequest(), CatalogFilter(request, shop.index)
    if not request.query.strip() and catalog_filter.is_empty:
        raise MessageError("A search needs a query, or a filter on categories, price or available.")
    digest = xxhash.xxh3_64_hexdigest(msgspec.json.encode(replace(request, pagination=None), order="sorted"))
    offset = _parse_cursor(page.cursor, digest)
    state = shop.manager.start_turn(State()).apply_utterance(request.query).state
    constraints, language = state.constraints, state.language or shop.index.statistics.language
    search = SearchRequest(constraints, catalog_filter.filters, includes_sold_out=catalog_filter.includes_sold_out)
    listing = shop.manager.searcher.list_matches(search, offset, min(page.limit, MAX_PAGE_SIZE))
    if not listing.total:
        listing = listing._replace(hits=listing.near_misses)

    end, messages = offset + len(listing.hits), catalog_filter.warnings
    pagination: Json = {"has_next_page": listing.has_next_page, "total_count": listing.total}
    if listing.has_next_page:
        pagination["cursor"] = f"{end}.{digest}"
    elif end < listing.total:
        messages.append(build_message("info", "results_cut", "The list ends here, and more match. Narrow the search."))
    if listing.hits and not listing.total:
        messages.append(
            build_message("warning", "no_exact_match", "Nothing meets the whole query. These come closest.")
        )
    statistics = shop.index.statistics
    if statistics.priced_count < statistics.product_count and (listing.hits or not statistics.priced_count):
        messages.append(
            build_message("info", "no_price", "Products without a price are left out. ask_shop finds them too.")
        )
    products = [_serialize_hit(hit, listing, language) for hit in listing.hits]
    return serializers.build_response(serializers.SEARCH_CAPABILITY, messages, products=products, pagination=pagination)


def _parse_cursor(cursor: str, digest: str) -> int:
    match = _CURSOR.fullmatch(cursor)
    if cursor and not (match and match[2] == digest):
        raise MessageError("The cursor is not from this search. Send it with the same query, filters and context.")
    return int(match[1]) if match else 0


def _serialize_hit(hit: Hit, listing: Listing, language: str) -> Json:
    match = hit.match
    offers = [offer for offer in serializers.get_offers(match.product) if offer.variant is match.variant]
    entity = serializers.serialize_product(match.product, offers)
    reasons, misses = explain_match(match, listing.matchers, language)
    entity.setdefault("metadata", {}).update(exact=match.is_exact, reasons=reasons, misses=misses)
    return entity
