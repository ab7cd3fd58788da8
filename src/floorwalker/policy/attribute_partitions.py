"""How each attribute of the catalog partitions the candidates."""

from math import floor, log10
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, find_run_starts
from floorwalker.index import Facets, PriceRange

MAX_OPTION_COUNT = 6
_MAX_ATTRIBUTE_COUNT = 6
_MIN_ATTRIBUTE_SCORE = 1e-9
_PRICE_BAND_COUNT, _MIN_PRICE_COUNT = 3, 4
_VALUE_BITS = 32  # an attribute and one of its values are packed into one integer


class AttributePartitions(NamedTuple):
    attributes: Array  # indices of attributes, best first
    options: list[tuple[int, ...]]  # facet values, most probable first
    answers: Array  # [attributes, candidates]; -1 if the listing has no value, or its value is not offered
    overlaps: Array  # the fraction of candidates with another answer that also have the value, as with sizes


def partition_by_attributes(
    facets: Facets, weights: Array, answer_rates: Array, *, only_offered: bool
) -> AttributePartitions:
    """Return the partitions of the attributes that are expected to eliminate the most candidates.

    Args:
        facets: The candidates' attribute values.
        weights: Of each candidate, summing to 1.
        answer_rates: For each attribute, the probability that a question about it is answered.
        only_offered: Whether an answer is limited to the `MAX_OPTION_COUNT` most probable values.
    """
    entries, attribute_count = answer_rates.take(facets.attributes).nonzero()[0], len(answer_rates)
    owners, entry_attributes = facets.owners[entries], facets.attributes[entries].astype(np.intp)
    values, inverse = np.unique(entry_attributes << _VALUE_BITS | facets.values[entries], return_inverse=True)
    cells, value_attributes = owners * attribute_count + entry_attributes, values >> _VALUE_BITS
    value_counts = np.bincount(cells).take(cells)
    supply = np.bincount(inverse, weights[owners])
    demand = np.bincount(inverse, weights[owners] / value_counts)  # a product in three colors gives a third to each
    order = np.lexsort((-demand, value_attributes))
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order)) - value_attributes.searchsorted(value_attributes)
    is_offered = ranks < (MAX_OPTION_COUNT if only_offered else len(ranks))
    eliminated = np.bincount(value_attributes, demand * (1 - supply) * is_offered, attribute_count)
    scores = eliminated * answer_rates * (np.bincount(value_attributes, minlength=attribute_count) > 1)
    selected = (-scores).argsort(kind="stable")[:_MAX_ATTRIBUTE_COUNT]
    selected = selected[scores[selected] > _MIN_ATTRIBUTE_SCORE]
    differing = np.bincount(value_attributes, demand * (1 - demand) * is_offered, attribute_count)
    overlaps = 1 - eliminated[selected] / differing[selected]

    # A product's user may answer with any of its values. Round-robin assignment spreads products over all of them.
    positions = np.arange(len(cells))
    positions_in_cell = positions - np.maximum.accumulate(positions * find_run_starts(cells))
    is_answer = (positions_in_cell == owners % value_counts) & is_offered[inverse]
    answers = np.full((len(weights), attribute_count), -1)
    answers.put(cells[is_answer], inverse[is_answer])
    labels = (values[order] & ((1 << _VALUE_BITS) - 1)).tolist()
    starts, ends = value_attributes.searchsorted([selected, selected + 1]).tolist()
    options = [tuple(labels[start:end][:MAX_OPTION_COUNT]) for start, end in zip(starts, ends, strict=True)]
    return AttributePartitions(selected, options, answers.T[selected], overlaps)


def compute_price_bands(prices: Array) -> tuple[PriceRange, ...]:
    """Return up to three bands with round limits and about equal counts of `prices`, or none if too few are known."""
    known = np.sort(prices[prices > 0]).tolist()
    if len(known) < _MIN_PRICE_COUNT:
        return ()
    quantiles = (known[len(known) * band // _PRICE_BAND_COUNT] for band in range(1, _PRICE_BAND_COUNT))
    limits = [limit for limit in sorted(set(map(_round_price, quantiles))) if known[0] < limit < known[-1]]
    return tuple(map(PriceRange, [0, *limits], [*limits, np.inf], strict=True)) if limits else ()


def _round_price(price: float) -> float:
    step = 10.0 ** floor(log10(price)) / 2
    return round(price / step) * step
