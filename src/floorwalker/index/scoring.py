"""Retrieval in the embedded index: every product's score, the top rows, and their term matches."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_lengths
from floorwalker.index.postings import ROW_SHIFT
from floorwalker.index.protocol import Query

_STEPS_PER_UNIT, _INT8_MAX = 4, 127  # the weights of common terms are rounded to quarters
_MIN_SAMPLE_SIZE, _SAMPLE_DIVISOR = 4096, 32
_MAX_SCANNED_RUN_LENGTH = 4096  # in a longer run, a binary search for each candidate is faster than a scan
_NO_POSTINGS = np.zeros(0, np.uint32)


class QueryTerms(NamedTuple):
    """Where the index stores each term of a query."""

    runs: list[Array]  # of postings; empty for a common term
    common_rows: Array  # in the `common` array, valid where `is_common`
    is_common: Array


def compute_scores(arrays: dict[str, Array], query: Query, terms: QueryTerms) -> Array:
    """Return the score for `query` of each product of the index `arrays`, without the document boosts."""
    scores = _score_common_terms(arrays["common"], terms.common_rows[terms.is_common], query.weights[terms.is_common])
    has_weight = query.weights != 0
    _, rows, lengths = _concatenate_runs(list(compress(terms.runs, has_weight.tolist())))
    np.add.at(scores, rows, query.weights[has_weight].astype(np.float32).repeat(lengths))
    buffer = np.empty_like(scores)
    for name, weight in query.static_boosts.items():
        scores += np.multiply(arrays[f"static_{name}"], np.float32(weight), out=buffer)
    for price_range, weight in query.price_boosts:
        scores += price_range.overlaps(arrays["min_price"], arrays["max_price"]) * np.float32(weight)
    return scores


def select_top_rows(scores: Array, count: int) -> Array:
    """Return the rows of the `count` highest `scores`, ascending. Ties go to the lower row."""
    if not 0 < count < len(scores):
        return np.arange(min(count, len(scores)))
    # Rows are in hash order, so the first ones are a random sample, whose threshold discards most rows cheaply.
    sample = scores[: max(_MIN_SAMPLE_SIZE, len(scores) // _SAMPLE_DIVISOR)]
    sample_rank = min(len(sample), 2 * count * len(sample) // len(scores) + 8)
    rows = (scores >= np.partition(sample, -sample_rank)[-sample_rank]).nonzero()[0]
    if len(rows) < count:
        rows = np.arange(len(scores))
    row_scores = scores[rows]
    threshold = np.partition(row_scores, -count)[-count]
    is_selected = row_scores > threshold
    is_selected[(row_scores == threshold).nonzero()[0][: count - np.count_nonzero(is_selected)]] = True
    top_rows: Array = rows[is_selected]
    return top_rows


def read_matches(common: Array, query: Query, terms: QueryTerms, rows: Array) -> Array:
    """Return `CandidateSet.matches` for the ascending `rows`. `common` is the index's matrix of common terms."""
    product_count, matches = common.shape[1], np.zeros((query.slot_count, len(rows)), np.uint8)
    common_fields = common.take(terms.common_rows[terms.is_common, None] * product_count + rows)
    for slot, fields in zip(query.slots[terms.is_common].tolist(), common_fields, strict=True):
        matches[slot] |= fields
    # The postings of one term are in row order. Those of a range of terms are not.
    targets = rows.astype(np.uint32) << ROW_SHIFT
    are_sorted = (query.term_ranges[:, 0] == query.term_ranges[:, 1]).tolist()
    postings, posting_rows, lengths = _concatenate_runs([
        run.take(run.searchsorted(targets), mode="clip") if is_sorted and len(run) > _MAX_SCANNED_RUN_LENGTH else run
        for run, is_sorted in zip(terms.runs, are_sorted, strict=True)
    ])  # fmt: skip
    is_candidate = np.zeros(product_count, bool)
    is_candidate[rows] = True
    hits = is_candidate.take(posting_rows).nonzero()[0]
    slots = query.slots[lengths.cumsum().searchsorted(hits, "right")]
    cells = slots * len(rows) + rows.searchsorted(posting_rows[hits])
    np.bitwise_or.at(matches.reshape(-1), cells, postings[hits].astype(np.uint8))
    return matches


def _concatenate_runs(runs: Sequence[Array]) -> tuple[Array, Array, Array]:
    """Return the postings of all `runs`, their rows, and each run's length."""
    postings = np.concatenate([_NO_POSTINGS, *runs])
    return postings, np.right_shift(postings, ROW_SHIFT, dtype=np.intp), compute_lengths(runs)


def _score_common_terms(common: Array, rows: Array, weights: Array) -> Array:
    """Sum in int8, which is several times faster than in floats, and flush to int16 before an overflow."""
    product_count = common.shape[1]
    total, partial, headroom = np.zeros(product_count, np.int16), np.zeros(product_count, np.int8), _INT8_MAX
    has_term = np.empty(product_count, bool)
    term_scores = has_term.view(np.int8)
    steps = np.rint(weights * _STEPS_PER_UNIT).clip(-_INT8_MAX, _INT8_MAX)
    for row, step_count in zip(rows.tolist(), steps.tolist(), strict=True):
        if abs(step_count) > headroom:
            total += partial
            partial[:], headroom = 0, _INT8_MAX
        if step_count:
            np.greater(common[row], 0, out=has_term)
            term_scores *= int(step_count)
            partial += term_scores
            headroom -= abs(step_count)
    total += partial
    scores: Array = total * np.float32(1 / _STEPS_PER_UNIT)
    return scores
