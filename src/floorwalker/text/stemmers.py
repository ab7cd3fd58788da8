"""Inflectional stemming algorithms.

Stems decide whether a product is an exact match, so derivational endings stay: a conditioner is not a condition.
"""

import re
from collections.abc import Callable
from threading import Lock

from msgspec import Struct

type StemFunction = Callable[[str], str]

MAX_UNINFLECTED_LENGTH = 3
_DOUBLED_CONSONANT = re.compile(r"([bdgmnprt])\1$")
_VOWEL = re.compile("[aeiouy]")
# One syllable with a short vowel. A final "e" makes it another word: kit and kite, plan and plane.
_SHORT_WORD = re.compile(r"(?:qu|[^aeiou])+[aeiouy][^aeiouwxy]")


class SnowballConfig(Struct, frozen=True, forbid_unknown_fields=True):
    algorithm: str
    max_ending_length: int = 99  # a longer ending that Snowball finds is derivational, and only its end is removed
    plurals: dict[str, str] = {}  # pattern -> replacement, for the plurals that Snowball stems unlike their singular


class SnowballStemmer:
    """Threads may share it."""

    def __init__(self, config: SnowballConfig) -> None:
        from Stemmer import Stemmer

        self._stemmer, self._lock = Stemmer(config.algorithm, maxCacheSize=0), Lock()
        self._plurals = [(re.compile(pattern), replacement) for pattern, replacement in config.plurals.items()]
        self._max_ending_length = config.max_ending_length

    def remove_plural(self, word: str) -> str:
        """Return what `word` has in common with its singular or its plural."""
        for pattern, replacement in self._plurals:
            if len(word) > MAX_UNINFLECTED_LENGTH and (singular := pattern.sub(replacement, word)) != word:
                return self.remove_plural(singular)
        return word

    def remove_ending(self, word: str, stem_word: StemFunction) -> str:
        """Return `word` without its ending. `stem_word` stems its singular, which may be irregular."""
        if (singular := self.remove_plural(word)) != word:
            return stem_word(singular)
        with self._lock:
            stem: str = self._stemmer.stemWord(word)
        return max(stem, word[: -self._max_ending_length], key=len)


def remove_english_ending(word: str, stem_word: StemFunction) -> str:
    """As `SnowballStemmer.remove_ending`. Stored conversations and weights hold these stems, so they cannot change."""
    if word.endswith("s") and not word.endswith(("ss", "us")):
        return stem_word(word[:-1])
    word = _remove_participle_ending(word)
    if len(word) > 3 and word.endswith("e") and not _SHORT_WORD.fullmatch(word[:-1]):
        word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") and len(word) > 3 else word


def expand_v1_stem(stem: str) -> list[str]:
    """Return the stems that `stem`, from a version 1 file, stands for. That stemmer merged "kite" with "kit"."""
    return [stem, f"{stem}e"] if len(stem) >= 3 and _SHORT_WORD.fullmatch(stem) else [stem]


def _remove_participle_ending(word: str) -> str:
    root = word.removesuffix("ing") if word.endswith("ing") else word.removesuffix("ed")
    if root == word or len(root) < 3 or word.endswith("eed") or not _VOWEL.search(root):
        return word
    if _SHORT_WORD.fullmatch(root):  # "taped" is from "tape"; "tap" gives "tapped"
        return root + "e"
    return _DOUBLED_CONSONANT.sub(r"\1", root) if len(root) > 3 else root
