"""The static embeddings of a language other than English: its own rows after the English ones, in the same space."""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import StaticModel, load_static_model, quantize_rows
from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.embeddings.vocabulary import PADDING_ROW, EmbeddingVocabulary
from floorwalker.locales import Locale
from floorwalker.locales.compounds import find_splits, split_compound

FILE_NAME = "embeddings.npz"  # in the language's directory
_MAX_LEVEL, _CACHE_SIZE = 5, 50_000


class NativeVocabulary(EmbeddingVocabulary):
    """Reads a word as native, else as English, else as a compound, else by its n-grams. Stop words have no rows.

    Args:
        keys: Of the native rows: the `get_key` of a word, or those of two words with a space between them.
        locale: Their language.
    """

    def __init__(self, keys: Sequence[str], locale: Locale) -> None:
        super().__init__(load_static_model().vocabulary.entries)
        self._locale, self._row_by_key = locale, {key: self.row_count + index for index, key in enumerate(keys)}
        self.row_count += len(keys)
        # Where gender is an ending, it tells nouns apart: "gorro" and "gorra".
        self.get_key = lru_cache(_CACHE_SIZE)(locale.remove_plural if locale.is_head_initial else locale.stem_word)

    def __contains__(self, entry: str) -> bool:
        return self.get_key(entry) in self._row_by_key or super().__contains__(entry)

    def get_word_id(self, word: str) -> int:
        """Return the row of `word` or of its head. A stop word has that of its English function word, or padding."""
        if word in self._locale.stop_words:
            return self._row_by_entry.get(self._locale.tables["function_words"].get(word, ""), PADDING_ROW)
        return rows[-1] if (rows := self._find_rows(word)) else super().get_word_id(word)

    def get_rows(self, tokens: Sequence[str]) -> list[int]:
        bigram_rows = filter(None, map(self._row_by_key.get, self.list_bigram_keys(tokens)))
        return [*(row for token in tokens for row in self.get_word_rows(token)), *bigram_rows]

    def list_bigram_keys(self, tokens: Sequence[str]) -> list[str]:
        """Return the key of each pair of `tokens` that only stop words separate."""
        keys = [self.get_key(token) for token in tokens if token not in self._locale.stop_words]
        return list(map(" ".join, pairwise(keys)))

    def _compute_word_rows(self, word: str) -> tuple[int, ...]:
        if word == BREAK or word in self._locale.stop_words:
            return ()
        return self._find_rows(word) or super()._compute_word_rows(word)

    def _find_rows(self, word: str) -> tuple[int, ...]:
        if row := self._find_native_row(word) or self._row_by_entry.get(word):
            return (row,)
        parts = split_compound(word, self._locale, self._find_native_row)
        parts = parts or list(next(find_splits(word, self._locale, self._find_native_row), ()))[1:]
        return tuple(map(self._find_native_row, parts))

    def _find_native_row(self, word: str) -> int:
        return self._row_by_key.get(self.get_key(word), PADDING_ROW)


@cache
def load_native_model(locale: Locale) -> StaticModel:
    """Return the shipped model of `locale`, which is the English one for a language without rows of its own."""
    english, path = load_static_model(), locale.directory / FILE_NAME
    if not path.is_file():
        return english
    with np.load(path) as stored:
        vocabulary = NativeVocabulary(bytes(stored["keys"]).decode().split("\n"), locale)
        table, scales = np.concatenate([english.table, stored["table"]]), np.append(english.scales, stored["scales"])
    return StaticModel(vocabulary, table, scales)


def save_native_rows(path: Path, keys: Sequence[str], vectors: Array) -> None:
    """Write `vectors`, one for each of `keys`, to `path` as `load_native_model` reads them."""
    table, scales = quantize_rows(vectors, _MAX_LEVEL)
    np.savez(
        path, keys=np.frombuffer("\n".join(keys).encode(), np.uint8), table=table, scales=scales.astype(np.float16)
    )
