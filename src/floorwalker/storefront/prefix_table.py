"""Finds the best entries whose keys start with a prefix, or with a prefix a typo away from it."""

from bisect import bisect_left
from collections.abc import Iterable

import numpy as np

from floorwalker.arrays import find_run_starts
from floorwalker.index.term_dictionary import get_max_edits

_LAST_CHARACTER = "\U0010ffff"
_MAX_TYPO_PREFIX_LENGTH = 16


class PrefixTable:
    def __init__(self, entries: Iterable[tuple[str, int]]) -> None:
        """`entries` are (key, rank) pairs. Rank 0 is the best, and a rank may have several keys."""
        ordered = sorted(entries)
        self._keys, self._ranks = [key for key, _ in ordered], np.array([rank for _, rank in ordered], np.int32)
        self._prefixes: dict[tuple[str, int], list[str]] = {}  # by first character and length

    def find_ranks(self, prefix: str, limit: int) -> list[int]:
        """Return the `limit` best ranks, in order, of the keys that start with `prefix`."""
        ranks = np.sort(self._ranks[self._find_slice(prefix)])
        best: list[int] = ranks[find_run_starts(ranks)][:limit].tolist()
        return best

    def correct_prefix(self, prefix: str) -> list[str]:
        """Return the prefixes of keys that are fewest edits from `prefix` and have its first character, best first."""
        from rapidfuzz import distance, process

        max_edits = get_max_edits(prefix)
        if not max_edits or len(prefix) > _MAX_TYPO_PREFIX_LENGTH:
            return []
        matches = [
            (edit_count, other)
            for length in range(len(prefix) - 1, len(prefix) + 2)
            for other, edit_count, _ in process.extract(
                prefix, self._list_prefixes(prefix[0], length), scorer=distance.OSA.distance, score_cutoff=max_edits
            )
        ]
        min_edit_count = min(matches)[0] if matches else 0
        closest = [other for edit_count, other in matches if edit_count == min_edit_count]
        return sorted(closest, key=lambda other: (self.find_ranks(other, 1), -len(other)))

    def _list_prefixes(self, first_character: str, length: int) -> list[str]:
        if (prefixes := self._prefixes.get((first_character, length))) is None:
            keys = self._keys[self._find_slice(first_character)]
            prefixes = list(dict.fromkeys([key[:length] for key in keys if len(key) >= length]))
            if keys:
                self._prefixes[first_character, length] = prefixes
        return prefixes

    def _find_slice(self, prefix: str) -> slice:
        return slice(bisect_left(self._keys, prefix), bisect_left(self._keys, prefix + _LAST_CHARACTER))
