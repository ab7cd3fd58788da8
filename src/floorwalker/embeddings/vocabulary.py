"""Maps words to rows of the embedding table."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain, pairwise
from zlib import crc32

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.tokenizer import BREAK

PADDING_ROW = 0  # a zero vector
NGRAM_BUCKET_COUNT = 8192
FIRST_ENTRY_ROW = 1 + NGRAM_BUCKET_COUNT
FIRST_UNKNOWN_WORD_ID = 1 << 20
_NGRAM_LENGTH, _MAX_NGRAM_COUNT = 4, 12
_CACHE_SIZE = 50_000


class EmbeddingVocabulary:
    """The table has a padding row, hashed character n-grams for unknown words, and a row for each entry.

    Args:
        entries: Words, and bigrams written as two words with a space between them.
    """

    def __init__(self, entries: Sequence[str]) -> None:
        self.entries = entries
        self.row_count = FIRST_ENTRY_ROW + len(entries)
        self._row_by_entry = dict(zip(entries, range(FIRST_ENTRY_ROW, self.row_count), strict=True))
        self.get_word_rows = lru_cache(_CACHE_SIZE)(self._compute_word_rows)

    def __contains__(self, entry: str) -> bool:
        return entry in self._row_by_entry

    def get_word_id(self, word: str) -> int:
        """Return the row of `word`, or for an unknown word a 31-bit hash of at least `FIRST_UNKNOWN_WORD_ID`."""
        return self._row_by_entry.get(word) or crc32(word.encode("utf-8", "replace")) >> 1 | FIRST_UNKNOWN_WORD_ID

    def get_rows(self, tokens: Sequence[str]) -> list[int]:
        """Return the rows whose sum is the embedding of `tokens`."""
        bigram_rows = filter(None, map(self._row_by_entry.get, map(" ".join, pairwise(tokens))))
        return [*chain.from_iterable(map(self.get_word_rows, tokens)), *bigram_rows]

    def _compute_word_rows(self, word: str) -> tuple[int, ...]:
        if row := self._row_by_entry.get(word):
            return (row,)
        return () if word == BREAK else compute_ngram_rows(word)


def compute_ngram_rows(word: str) -> tuple[int, ...]:
    """Return the rows of the character n-grams of `word`."""
    padded = f"<{word}>".encode("utf-8", "replace")
    starts = range(min(max(len(padded) - _NGRAM_LENGTH + 1, 1), _MAX_NGRAM_COUNT))
    return tuple([1 + crc32(padded[start : start + _NGRAM_LENGTH]) % NGRAM_BUCKET_COUNT for start in starts])


def pad_rows(row_lists: Iterable[Sequence[int]], max_width: int) -> Array:
    """Return `row_lists` as an int32 matrix, cut at `max_width` columns and filled with `PADDING_ROW`."""
    truncated = [rows[:max_width] for rows in row_lists]
    lengths = np.fromiter(map(len, truncated), np.intp, len(truncated))
    matrix = np.zeros((len(truncated), lengths.max(initial=1)), np.int32)
    matrix[np.arange(matrix.shape[1]) < lengths[:, None]] = np.fromiter(chain.from_iterable(truncated), np.int32)
    return matrix
