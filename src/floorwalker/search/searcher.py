"""Retrieves, ranks, matches and counts."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from floorwalker.constraints import PRICE, Constraint, PhraseConstraint, get_sort_order
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import ON_SALE, SIZE_NAME
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index import Filter, Index, SortOrder
from floorwalker.index.filters import IN_STOCK, NO_FILTER, Not, ProductKeys, match_any, match_terms
from floorwalker.lexicon import AUDIENCE, Lexicon
from floorwalker.matching import ConstraintCompiler, ConstraintMatcher, MatchStatus
from floorwalker.merchandising import Placement, RuleSet
from floorwalker.ranking import Ranker
from floorwalker.search.result import Hit, SearchRequest, SearchResult, load_hits


class SearchConfig(Struct, frozen=True, forbid_unknown_fields=True):
    supplement_size: int = 100  # matches that join the candidates when retrieval found too few, or under a sort order
    max_listing_depth: int = 10_000  # the deepest result that paging reaches
    max_ranked_depth: int = 1000  # deeper results are in the requested sort order, or else by popularity
    near_miss_count: int = 10  # a listing with fewer matches is filled up to this many products


class Listing(NamedTuple):
    hits: list[Hit]  # one page of the matches
    near_misses: list[Hit]  # the closest other products, if the matches are few and this is their last page
    total: int
    matchers: Sequence[ConstraintMatcher]
    has_next_page: bool


class Searcher:
    def __init__(
        self,
        index: Index,
        lexicon: Lexicon,
        compiler: ConstraintCompiler,
        ranker: Ranker,
        config: SearchConfig | None = None,
        rules: RuleSet | None = None,
    ) -> None:
        self.index, self.compiler, self.ranker, self.config = index, compiler, ranker, config or SearchConfig()
        self._lexicon, self.rules = lexicon, rules or RuleSet()

    def apply_rules(self, request: SearchRequest) -> SearchRequest:
        """Return `request` with a filter that excludes the products that merchant rules hide. It is idempotent."""
        hidden = self._select_placement(request).build_exclusion_filters("hide")
        return replace(request, filters=list(dict.fromkeys([*request.filters, *hidden]))) if hidden else request

    def search(self, request: SearchRequest, min_match_count: int = 1) -> SearchResult:
        """Rank matches and near misses together. No constraint is a filter, so a misparse never loses the product.

        Args:
            min_match_count: The candidates include this many matches that are not dismissed, if the catalog has them.
        """
        request = self.apply_rules(request)
        matchers = self.compiler.compile_constraints(request.constraints)
        match_filters = _build_match_filters(request, matchers)
        (total,) = self.index.count_products(match_filters, [NO_FILTER])
        new_matches = [*match_filters, *_exclude_keys(request.dismissed_keys)]
        if total and (order := get_sort_order(request.constraints)):
            entries = self.index.sort_products(new_matches, order, self.config.supplement_size)
            return self._rank_candidates(request, matchers, total, [key for _, key in entries])

        result = self._rank_candidates(request, matchers, total)
        if not result.ranking.candidates.unretrieved_count:
            return result
        new_count = sum(result.product_keys[rank] not in request.dismissed_keys for rank in result.match_ranks)
        types = [matcher.satisfied for matcher in matchers if is_product_type(matcher.constraint)]
        if new_count < min_match_count and len(result.match_ranks) < total:
            filters = new_matches
        elif not total and types and not result.find_ranks_of_type():
            filters = [*request.filters, types[-1]]
        else:
            return result
        keys = self.ranker.retrieve_keys(request.constraints, filters, self.config.supplement_size)
        return self._rank_candidates(request, matchers, total, keys) if keys else result

    def list_matches(self, request: SearchRequest, offset: int, limit: int) -> Listing:
        """Return `limit` matches from `offset` on. Pages are stable."""
        request, matchers = self._prepare_listing(request)
        (total,) = self.index.count_products(_build_match_filters(request, matchers), [NO_FILTER])
        depth, hits, near_misses = min(total, self.config.max_listing_depth), list[Hit](), list[Hit]()
        end = min(offset + limit, depth)
        if limit and total >= self.config.near_miss_count:
            hits = self._list_in_batches(request, matchers, total, offset, end)
        elif limit and offset < max(total, 1):
            result = self._rank_few_matches(request, matchers, total)
            hits = result.load_hits(result.match_ranks[offset:end])
            near_misses = self._find_near_misses(result) if end == total else []
        if request.relaxed_constraints:  # the hits are reported against the request as it was made
            hits = [hit._replace(match=hit.match._replace(is_match=False)) for hit in hits]
            matchers = self.compiler.compile_constraints(request.constraints)
        return Listing(hits, near_misses, total, matchers, offset + limit < depth)

    def _list_in_batches(
        self, request: SearchRequest, matchers: Sequence[ConstraintMatcher], total: int, offset: int, end: int
    ) -> list[Hit]:
        """Return the matches from `offset` to `end`. They are ranked a batch at a time, from the first."""
        placement, match_filters = self._select_placement(request), _build_match_filters(request, matchers)
        hits, listed = list[Hit](), list[int]()
        order, unburied = get_sort_order(request.constraints), placement.build_exclusion_filters("bury")
        while len(listed) < min(end, self.config.max_ranked_depth):
            filters = [*match_filters, *_exclude_keys(listed)]
            if order:
                entries = self.index.sort_products(filters, order, self.ranker.candidate_count)
                filters = [Filter(ProductKeys(tuple(key for _, key in entries)))]
            elif unburied and self.index.count_products(filters, unburied)[0]:
                filters += unburied
            ranking = self.ranker.compute_posterior(request.constraints, {}, filters, placement.pinned_keys)
            batch = SearchResult(self.index, request, matchers, ranking, total, placement)
            hits += batch.load_hits(batch.match_ranks[max(offset - len(listed), 0) : end - len(listed)])
            listed += batch.product_keys
        if len(listed) < end:
            filters = [*match_filters, *_exclude_keys(listed)]
            entries = self.index.sort_products(filters, order or SortOrder.POPULARITY, end - len(listed))
            keys = [key for _, key in entries[max(offset - len(listed), 0) :]]
            hits += load_hits(self.index, keys, matchers, request.filters, order)
        return hits

    def _rank_few_matches(
        self, request: SearchRequest, matchers: Sequence[ConstraintMatcher], total: int
    ) -> SearchResult:
        """Rank all `total` matches together with the near misses."""
        if not total:
            return self.search(request)
        entries = self.index.sort_products(_build_match_filters(request, matchers), SortOrder.POPULARITY, total)
        return self._rank_candidates(request, matchers, total, [key for _, key in entries])

    def build_listing_filters(self, request: SearchRequest) -> list[Filter]:
        """Return the filters that the products of `list_matches` pass, for counting them by facet."""
        return _build_match_filters(*self._prepare_listing(request))

    def count_matches(self, request: SearchRequest, constraint_sets: Sequence[Sequence[Constraint]]) -> list[int]:
        """Return the total that `request` would have with each of `constraint_sets` in place of its constraints."""
        filter_lists = [
            _build_match_filters(
                self.apply_rules(replace(request, constraints=each)), self.compiler.compile_constraints(each)
            )
            for each in constraint_sets
        ]
        # Sets that differ only in their last constraint, as a facet's values do, are counted in one call.
        groups: dict[tuple[Filter, ...], list[int]] = {}
        for position, filters in enumerate(filter_lists):
            groups.setdefault(tuple(filters[:-1]), []).append(position)
        counts: dict[int, int] = {}
        for shared, positions in groups.items():
            options = [filter_lists[position][-1] for position in positions]
            counts.update(zip(positions, self.index.count_products(shared, options), strict=True))
        return [counts[position] for position in range(len(filter_lists))]

    def _prepare_listing(self, request: SearchRequest) -> tuple[SearchRequest, list[ConstraintMatcher]]:
        request, matchers = self.apply_rules(request), self.compiler.compile_constraints(request.constraints)
        relaxed = request.relaxed_constraints
        matchers = [replace(each, is_required=False) if each.constraint in relaxed else each for each in matchers]
        if not any(matcher.is_required and is_topical(matcher.constraint) for matcher in matchers):
            request = replace(request, filters=[*request.filters, self._build_relevance_filter(matchers)])
        return request, matchers

    def _rank_candidates(
        self, request: SearchRequest, matchers: Sequence[ConstraintMatcher], total: int, extra_keys: Sequence[int] = ()
    ) -> SearchResult:
        placement = self._select_placement(request)
        if placement.rules and not (total or request.pinned_keys):
            request = replace(request, pinned_keys=placement.find_substitutes(request.constraints))
        pinned_keys = [*request.pinned_keys, *extra_keys, *placement.pinned_keys]
        ranking = self.ranker.compute_posterior(
            request.constraints, request.feedback_penalties, request.filters, pinned_keys
        )
        return SearchResult(self.index, request, matchers, ranking, total, placement)

    def _select_placement(self, request: SearchRequest) -> Placement:
        return self.rules.select_placement(request.constraints, request.filters)

    def _find_near_misses(self, result: SearchResult) -> list[Hit]:
        keys = result.product_keys
        if substitutes := [keys.index(key) for key in result.request.pinned_keys if key in keys]:
            return result.load_hits(substitutes)
        ranks = (rank for rank in range(len(keys)) if rank not in result.match_ranks)
        hits = result.load_hits(list(islice(ranks, self.config.near_miss_count - result.total)))
        hits = [hit for hit in hits if _is_near_miss(hit, result)]
        return sorted(hits, key=lambda hit: not hit.match.is_match)

    def _build_relevance_filter(self, matchers: Sequence[ConstraintMatcher]) -> Filter:
        """Every product matches a request such as "cosy", so a listing is limited to those that relate to it."""
        topical = [matcher for matcher in matchers if is_topical(matcher.constraint)]
        phrases = [
            phrase
            for matcher in topical
            if isinstance(constraint := matcher.constraint, PhraseConstraint)
            for name in (*constraint.stems, *constraint.lexicon_phrases)
            for phrase in (name, *self._lexicon.synonyms.get(name, ()), *self._lexicon.related.get(name, ()))
        ]
        mentions = match_terms(map(term_ids.get_phrase_id, phrases), ALL_FIELDS)
        if pinned_keys := self.rules.select_placement([matcher.constraint for matcher in topical], ()).pinned_keys:
            mentions = match_any(mentions, ProductKeys(tuple(pinned_keys)))
        return (
            Filter(match_any(mentions, *(matcher.satisfied.product for matcher in topical))) if topical else NO_FILTER
        )


def _build_match_filters(request: SearchRequest, matchers: Sequence[ConstraintMatcher]) -> list[Filter]:
    stock = NO_FILTER if request.includes_sold_out else IN_STOCK
    return [stock, *request.filters, *(matcher.filter for matcher in matchers if matcher.is_required)]


def _is_near_miss(hit: Hit, result: SearchResult) -> bool:
    """It satisfies something topical. Beside matches, it must also be in stock and miss no limit."""
    required = [pair for pair in zip(result.matchers, hit.match.statuses, strict=True) if pair[0].is_required]
    misses_limit = any(status < each.min_status and is_limit(each.constraint) for each, status in required)
    if result.total and (misses_limit or not hit.match.variant.in_stock):
        return False
    return any(status == MatchStatus.SATISFIED and is_topical(each.constraint) for each, status in required)


def _exclude_keys(product_keys: Collection[int]) -> list[Filter]:
    return [Filter(Not(ProductKeys(tuple(product_keys))))] if product_keys else []


def is_limit(constraint: Constraint) -> bool:
    """Return True for a price, a size, an audience, a sale, a code or an exclusion, which admit no substitute."""
    is_description = isinstance(constraint, PhraseConstraint) and is_topical(constraint)
    return not is_description or constraint.attribute in (SIZE_NAME, ON_SALE[0])


def is_topical(constraint: Constraint) -> bool:
    """To be cheap enough, for women or without wool does not make a product relevant."""
    return not constraint.is_negated and constraint.attribute not in (PRICE, AUDIENCE)
