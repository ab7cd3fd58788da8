"""Cached document frequencies of an index's terms."""

from collections.abc import Iterable

from floorwalker.extraction import term_ids
from floorwalker.index.filters import TermRange
from floorwalker.index.protocol import Index

_MAX_CACHE_SIZE = 30_000


class TermStatistics:
    def __init__(self, index: Index) -> None:
        self.index = index
        # Pseudo-count of a ratio's denominator: one listing proves little, unless the catalog is tiny.
        self.smoothing = min(4, index.statistics.product_count / 100)
        self._frequencies: dict[TermRange, int] = {}

    def fetch_frequencies(self, ranges: Iterable[TermRange]) -> dict[TermRange, int]:
        """Return a mapping that includes the document frequency of each of `ranges`, from one index call at most."""
        frequencies = self._frequencies if len(self._frequencies) < _MAX_CACHE_SIZE else {}
        if missing := [term_range for term_range in ranges if term_range not in frequencies]:
            frequencies.update(zip(missing, self.index.get_frequencies(missing), strict=True))
        self._frequencies = frequencies
        return frequencies

    def prefetch_terms(self, ids: Iterable[int]) -> None:
        self.fetch_frequencies([(term_id, term_id) for term_id in ids])

    def get_frequency(self, term_id: int) -> int:
        cached = self._frequencies.get(term_range := (term_id, term_id))
        return self.fetch_frequencies([term_range])[term_range] if cached is None else cached

    def get_phrase_frequency(self, phrase: str) -> int:
        """Return the number of products that have `phrase`, which is one stem or two."""
        return self.get_frequency(term_ids.get_phrase_id(phrase))

    def get_head_noun_ratio(self, stem: str) -> float:
        """Return the share of the listings with `stem` in which it is the head of the title or of a category."""
        head_count = self.get_frequency(term_ids.get_head_noun_id(term_ids.hash_text(stem)))
        return head_count / (self.get_phrase_frequency(stem) + self.smoothing)
