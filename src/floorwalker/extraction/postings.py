"""Postings packed into 64 bits (term id, row, field), so that one sort orders them."""

import numpy as np

from floorwalker.arrays import Array, find_run_starts

ROW_BITS, FIELD_BITS = 23, 3
MAX_DOCUMENT_COUNT = 1 << ROW_BITS
FIELD_NUMBERS = np.array([max(mask.bit_length() - 1, 0) for mask in range(256)], np.uint64)  # by field mask


def pack_postings(ids: Array, fields: Array | int) -> Array:
    """Return postings for row 0 with the term `ids`. Each of `fields` is a mask with one bit set."""
    postings: Array = ids << (ROW_BITS + FIELD_BITS) | FIELD_NUMBERS[fields]
    return postings


def add_rows(postings: Array, rows: Array) -> Array:
    """Add `rows` to the rows of `postings` in place, and return `postings`."""
    postings += (rows.astype(np.int64, copy=False) << FIELD_BITS).view(np.uint64)
    return postings


def merge_postings(sorted_postings: Array) -> tuple[Array, Array, Array]:
    """Return `(term_ids, rows, field_masks)`, with one entry for each distinct term and row of `sorted_postings`."""
    pairs = sorted_postings >> FIELD_BITS
    starts = np.flatnonzero(find_run_starts(pairs))
    masks = np.left_shift(np.uint8(1), sorted_postings.astype(np.uint8) & (1 << FIELD_BITS) - 1)
    pairs = pairs[starts]
    return pairs >> ROW_BITS, pairs.astype(np.uint32) & MAX_DOCUMENT_COUNT - 1, np.bitwise_or.reduceat(masks, starts)
