"""The catalog's words, for spelling correction and for completing a part of a word."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from heapq import nlargest, nsmallest
from itertools import takewhile

import numpy as np

from floorwalker.arrays import Array, Blobs, compute_offsets, pack_blobs

MIN_WORD_LENGTH, MAX_WORD_LENGTH = 3, 31
MIN_PREFIX_LENGTH, MIN_SUFFIX_LENGTH = 4, 6
MAX_SUGGESTION_COUNT = 8
_EDIT_PROBABILITY = 0.01
_OMISSION_FACTOR = 4  # leaving a letter out is a commoner typo than adding or replacing one


def is_dictionary_word(word: str, edit_count: int = 0) -> bool:
    """Return True if the dictionary could hold `word`, or a word within `edit_count` edits of it."""
    return word[:1].isalpha() and MIN_WORD_LENGTH - edit_count <= len(word) <= MAX_WORD_LENGTH + edit_count


def get_max_edits(word: str) -> int:
    return 0 if len(word) < 4 else 1 if len(word) < 7 else 2


def rank_corrections(
    word: str, candidates: Sequence[str], counts: Sequence[int], max_edits: int | None = None
) -> list[str]:
    """Return the `candidates` that are likelier than `word` to be what was meant, best first.

    Args:
        counts: The number of occurrences of each candidate.
        max_edits: The greatest edit distance; by default `get_max_edits(word)`.
    """
    from rapidfuzz import distance, process

    cutoff = get_max_edits(word) if max_edits is None else max_edits
    matches = process.extract(word, candidates, scorer=distance.OSA.distance, score_cutoff=cutoff, limit=None)
    scored = [
        (counts[index] * _EDIT_PROBABILITY**edits * (_OMISSION_FACTOR if len(other) > len(word) else 1), other)
        for other, edits, index in matches
    ]
    return list(takewhile(word.__ne__, (other for _, other in nlargest(MAX_SUGGESTION_COUNT, scored))))


def build_dictionary_arrays(word_counts: Mapping[str, int]) -> dict[str, Array]:
    """Return the arrays of a `TermDictionary`. Words are bucketed by first letter and length."""
    words_by_key: dict[int, list[str]] = defaultdict(list)
    for word in filter(is_dictionary_word, word_counts):
        words_by_key[_get_bucket_key(word[0], len(word))].append(word)
    keys = sorted(words_by_key)
    buckets = [words_by_key[key] for key in keys]
    return pack_blobs("words", [f" {' '.join(bucket)} ".encode() for bucket in buckets]) | {
        "word_bucket_keys": np.array(keys, np.int64),
        "word_counts": np.array([word_counts[word] for bucket in buckets for word in bucket], np.int32),
        "word_counts_offsets": compute_offsets([len(bucket) for bucket in buckets]),
    }


class TermDictionary:
    def __init__(self, arrays: dict[str, Array]) -> None:
        blobs = Blobs(arrays, "words")  # not through self: a reference cycle would keep a replaced index mapped
        self._keys, self._data, self._data_offsets = (
            arrays["word_bucket_keys"],
            arrays["words"],
            arrays["words_offsets"],
        )
        self._counts, self._count_offsets = arrays["word_counts"], arrays["word_counts_offsets"]
        self._get_bucket = lru_cache(maxsize=None)(lambda index: blobs.get_text(index).split())

    def suggest_spellings(self, word: str) -> list[str]:
        """Return the words with the first letter of `word` for which it may be a typo, likeliest first."""
        edit_count = get_max_edits(word)
        if not (edit_count and is_dictionary_word(word, edit_count)):
            return []
        lengths = len(word) - edit_count, min(len(word) + edit_count, MAX_WORD_LENGTH) + 1
        first, end = self._keys.searchsorted([_get_bucket_key(word[0], length) for length in lengths]).tolist()
        candidates = [other for index in range(first, end) for other in self._get_bucket(index)]
        return rank_corrections(word, candidates, self._counts[self._count_offsets[first] :].data)

    def complete_word(self, fragment: str) -> list[str]:
        """Return the commonest longer words that start with `fragment` or, if it is long enough, end with it."""
        if len(fragment) < MIN_PREFIX_LENGTH or not is_dictionary_word(fragment):
            return []
        patterns = [f" {fragment}", f"{fragment} "][: 1 + (len(fragment) >= MIN_SUFFIX_LENGTH)]
        data = self._data.tobytes()
        matches = {
            (-int(self._counts[self._count_offsets[bucket] + index]), word)
            for pattern in patterns
            for bucket in self._find_buckets(data, pattern.encode())
            for index, word in enumerate(self._get_bucket(bucket))
            if fragment in word and word != fragment and pattern in f" {word} "
        }
        return [word for _, word in nsmallest(MAX_SUGGESTION_COUNT, matches)]

    def _find_buckets(self, data: bytes, pattern: bytes) -> list[int]:
        buckets, start = [], 0
        while (position := data.find(pattern, start)) >= 0:
            buckets.append(int(self._data_offsets.searchsorted(position, "right")) - 1)
            start = self._data_offsets[buckets[-1] + 1]
        return buckets


def _get_bucket_key(first_letter: str, length: int) -> int:
    return ord(first_letter) * (MAX_WORD_LENGTH + 1) + length
