"""One inverted index in arrays: of products, or of variants."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import Terms

ROW_SHIFT = 8  # a posting is a row and then a field mask
_RUN_CACHE_SIZE = 10_000


class Postings:
    """A rare term is a run of postings. A common term is a dense row, one byte per document."""

    def __init__(self, arrays: dict[str, Array], prefix: str = "") -> None:
        self.common, self.common_ids = arrays[f"{prefix}common"], arrays[f"{prefix}common_ids"]
        term_ids, offsets = arrays[f"{prefix}term_ids"].data, arrays[f"{prefix}postings_offsets"].data
        # A turn reads a term's frequency, then its postings. A bound method here would be a reference cycle.
        self.read_run = lru_cache(_RUN_CACHE_SIZE)(partial(_read_run, term_ids, offsets, arrays[f"{prefix}postings"]))
        ids = self.common_ids.tolist()
        self.common_counts = dict(zip(ids, arrays[f"{prefix}common_counts"].tolist(), strict=True))
        self.dense_rows: dict[int, Array] = dict(zip(ids, self.common, strict=True))  # by term id, for `match_terms`

    def match_terms(self, terms: Terms) -> Array:
        """Return an array that is nonzero for each document that matches `terms`."""
        matches, runs = np.zeros(self.common.shape[1], np.uint8), []
        for low, high in terms.ranges:
            if low in self.dense_rows:
                matches |= self.dense_rows[low]
            else:
                runs.append(self.read_run(low, high))
        if len(runs) < len(terms.ranges):
            matches &= terms.fields
        if runs:
            postings = np.concatenate(runs)
            if terms.fields != ALL_FIELDS:
                postings = postings.compress((postings & terms.fields).astype(bool))
            matches[np.right_shift(postings, ROW_SHIFT, dtype=np.intp)] = 1
        return matches


def _read_run(term_ids: Sequence[int], offsets: Sequence[int], postings: Array, low: int, high: int) -> Array:
    """Return the `postings` of the rare terms from `low` to `high`, both included."""
    first = bisect_left(term_ids, low)
    end = bisect_right(term_ids, high, first, min(first + high - low + 1, len(term_ids)))
    return postings[offsets[first] : offsets[end]]
