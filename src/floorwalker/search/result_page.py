"""One page for a shopper: color variants collapsed, and exact products first."""

from collections.abc import Sequence, Set
from itertools import islice
from math import inf
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.catalog import Product
from floorwalker.constraints import PhraseConstraint, TermConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.index import Index
from floorwalker.search.result import Hit, SearchResult
from floorwalker.taxonomy import load_taxonomy

# The likeliest few stay on the page even when they miss a constraint, which may have been misparsed.
_TOP_RESULT_COUNT = 3
_MAX_COLOR_VARIANT_COUNT = 7
_MATCH_BONUS, _TYPE_BONUS, _LAST_RESORT_BONUS = 0.4, 0.2, 100.0  # in nats
_MIN_OUTWEIGHING_COUNT = 4  # this many required constraints can outweigh the type in the posterior


class ResultGroup(NamedTuple):
    hit: Hit
    color_variants: list[Product]  # other listings of the same product


class Page(NamedTuple):
    groups: list[ResultGroup]
    is_exhausted: bool  # every match has been dismissed


def build_page(
    index: Index, result: SearchResult, planned_ranks: Sequence[int], rejected_keys: Set[int] = frozenset()
) -> Page:
    """Return as many groups as `planned_ranks` has. The request's pinned products lead, in their order.

    Args:
        planned_ranks: The policy's choice of candidates.
        rejected_keys: Dismissed products that are not shown again even when all others have been seen.
    """
    keys, dismissed, matches = result.product_keys, result.request.dismissed_keys, set(result.match_ranks)
    new_matches = [rank for rank in result.match_ranks if keys[rank] not in dismissed]
    pinned = [keys.index(key) for key in result.request.pinned_keys if key in keys]
    plausible, excluded = result.find_plausible_ranks(), result.find_excluded_ranks()
    scores = _compute_page_scores(result, plausible, rejected_keys)
    is_allergy = any(
        each.requires_explicit_absence for each in result.request.constraints if isinstance(each, PhraseConstraint)
    )
    scores[excluded] -= _LAST_RESORT_BONUS * (2 if is_allergy else 0.5)  # only an allergen outweighs the type
    by_score: list[int] = (-scores).argsort(kind="stable").tolist()
    top_results = [rank for rank in planned_ranks[:_TOP_RESULT_COUNT] if rank not in excluded]
    accessories = _find_unrequested_accessories(result) if result.order else set()
    if result.sort_values or not new_matches:
        leading, contenders = [] if new_matches else top_results, sorted(new_matches, key=accessories.__contains__)
    else:
        # A plausible near miss takes the place of a match only if the ranker clearly prefers it.
        eligible, min_score = matches.union(plausible), scores[new_matches].min()
        leading = [new_matches[0], *top_results]
        contenders = [rank for rank in planned_ranks if rank in matches and keys[rank] not in dismissed]
        contenders += [rank for rank in by_score[: np.count_nonzero(scores >= min_score)] if rank in eligible]
    ranks = list(dict.fromkeys([*pinned, *contenders, *by_score]))
    groups = _collapse_ranks(result, [*pinned, *leading], ranks, len(planned_ranks))

    def get_position(group: list[int]) -> tuple[float, bool, bool, bool, float, float]:
        rank = group[0]
        position = pinned.index(rank) if rank in pinned else inf
        sort_value = result.sort_values[rank] if result.sort_values and rank in matches else 0
        return position, rank not in matches, keys[rank] in dismissed, rank in accessories, sort_value, -scores[rank]

    groups.sort(key=get_position)
    others = iter(index.get_products([keys[rank] for group in groups for rank in group[1:]]))
    hits = result.load_hits([group[0] for group in groups])
    return Page(
        [
            ResultGroup(hit, list(filter(None, islice(others, len(group) - 1))))
            for hit, group in zip(hits, groups, strict=True)
        ],
        bool(matches) and not new_matches,
    )


def _compute_page_scores(result: SearchResult, plausible_ranks: list[int], rejected_keys: Set[int]) -> Array:
    """Return each rank's log probability, plus bonuses for being a match and for being of the requested type."""
    scores: Array = np.log(result.ranking.probabilities + 1e-300)
    scores[result.match_ranks] += _MATCH_BONUS
    keys, dismissed, of_type = result.product_keys, result.request.dismissed_keys, result.find_ranks_of_type()
    unseen = [rank for rank in of_type if keys[rank] not in dismissed] if dismissed else of_type
    if set(unseen).isdisjoint(plausible_ranks):  # when nothing fits, the type is the last constraint to give way
        scores[unseen or [rank for rank in of_type if keys[rank] not in rejected_keys]] += _LAST_RESORT_BONUS
    else:
        scores[of_type] += _TYPE_BONUS
        if not result.total and sum(each.is_required for each in result.matchers) >= _MIN_OUTWEIGHING_COUNT:
            scores[unseen[0]] += _LAST_RESORT_BONUS * _is_other_department(result, unseen[0])
    return scores


def _is_other_department(result: SearchResult, rank: int) -> bool:
    """Return True if the likeliest product and that at `rank` are classified under different roots of the taxonomy."""
    taxonomy, ranking = load_taxonomy(), result.ranking
    types = ranking.candidates.doc_values["type"][ranking.candidate_rows[[0, rank]]].tolist()
    return len({taxonomy.get_lineage(taxonomy.ids[index])[-1] for index in types if index < len(taxonomy)}) > 1


def _find_unrequested_accessories(result: SearchResult) -> set[int]:
    """Return the matches that are accessories of other matches: "cheapest Nova 8" does not ask for its case."""
    constraints = result.request.constraints
    if any(map(is_product_type, constraints)) or not any(isinstance(each, TermConstraint) for each in constraints):
        return set()
    taxonomy, ranking = load_taxonomy(), result.ranking
    types = ranking.candidates.doc_values["type"][ranking.candidate_rows[result.match_ranks]].tolist()
    lineages = {index: taxonomy.get_lineage(taxonomy.ids[index]) for index in set(types) - {len(taxonomy)}}
    present = {type_id for lineage in lineages.values() for type_id in lineage}
    accessory_types = {
        index
        for index, lineage in lineages.items()
        if any(main in present and main not in lineage for each in lineage for main in taxonomy[each].accessory_of)
    }
    return {rank for rank, index in zip(result.match_ranks, types, strict=True) if index in accessory_types}


def _collapse_ranks(result: SearchResult, leading: list[int], ranks: list[int], group_count: int) -> list[list[int]]:
    """Group `ranks` by product family, in their order. The families of `leading` are always included."""
    ranking = result.ranking
    families = ranking.candidates.doc_values["collapse_key"].take(ranking.candidate_rows).tolist()
    ordered = dict.fromkeys(map(families.__getitem__, [*leading, *ranks]))
    groups: dict[int, list[int]] = {family: [] for family in islice(ordered, group_count)}
    for rank in ranks:
        if families[rank] in groups:
            groups[families[rank]].append(rank)
    return [group[: 1 + _MAX_COLOR_VARIANT_COUNT] for group in groups.values()]
