"""Splits the compounds of a batch of listings by the words that the listings and the lexicon have."""

from collections.abc import Sequence
from functools import cache
from itertools import chain

import numpy as np

from floorwalker.arrays import Array, compute_lengths, compute_offsets, gather_runs
from floorwalker.extraction import term_ids
from floorwalker.lexicon import Lexicon
from floorwalker.locales import Locale
from floorwalker.locales.compounds import find_splits

_MIN_ABSENT_LENGTH, _MIN_SOLE_HEAD_LENGTH = 3, 6


class PartTable:
    """`part_lists` has some parts of each word of a vocabulary."""

    def __init__(self, part_lists: Sequence[Sequence[str]], locale: Locale) -> None:
        stem_lists = [dict.fromkeys(map(locale.stem_word, parts)) for parts in part_lists]
        self._offsets = compute_offsets(compute_lengths(stem_lists))
        self._hashes = term_ids.hash_texts(chain.from_iterable(stem_lists))

    def gather_parts(self, word_ids: Array) -> tuple[Array, Array]:
        """Return `(indices, hashes)`: each index of `word_ids`, once for the stem of every part of that word."""
        indices, counts = gather_runs(self._offsets, word_ids)
        return np.arange(len(word_ids)).repeat(counts), self._hashes[indices]


class CompoundTable:
    """The parts of each word of `vocabulary`. A word keeps its own stem too."""

    def __init__(self, vocabulary: Sequence[str], lexicon: Lexicon) -> None:
        locale = lexicon.locale
        words = {*vocabulary, *" ".join(lexicon.spellings.values()).split()} - locale.stop_words - lexicon.filler
        endings = tuple(locale.words["free_endings"] | locale.words["privative_endings"])

        def is_known(word: str) -> bool:
            return word in words or any(word.removesuffix(link) in words for link in locale.words["compound_links"])

        @cache
        def list_splits(word: str) -> list[tuple[str, str]]:
            return [
                (modifier, head)
                for modifier, head in find_splits(word, locale, is_known)
                if is_known(modifier) or list_splits(modifier) or len(head) >= _MIN_SOLE_HEAD_LENGTH
            ]

        def list_modifiers(word: str) -> list[str]:
            modifiers = [modifier for modifier, _ in list_splits(word)]
            return modifiers + [part for each in modifiers for split in list_splits(each) for part in split]

        def list_absent_parts(word: str) -> list[str]:
            bases = (word.removesuffix(ending) for ending in endings if word.endswith(ending))
            return [base for base in bases if len(base) >= _MIN_ABSENT_LENGTH]

        compounds = ["" if word.endswith(endings) else word for word in vocabulary]
        self.heads = PartTable([[head for _, head in list_splits(word)] for word in compounds], locale)
        self.modifiers = PartTable(list(map(list_modifiers, compounds)), locale)
        self.absent_parts = PartTable(list(map(list_absent_parts, vocabulary)), locale)  # "glutenfrei", "kabellos"
