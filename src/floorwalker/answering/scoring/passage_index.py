"""The passages of one listing, or of all of a shop's pages, and the retrieval of candidates among them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from floorwalker.answering.scoring.analysis import AnalyzedPassage, AnalyzedQuestion
from floorwalker.answering.scoring.terms import get_similar_keys
from floorwalker.arrays import Array

MAX_CANDIDATE_COUNT = 16
_SYNONYM_WEIGHT, _TOPIC_COUNT = 0.6, 3


class PassageIndex:
    """Finds the passages that are worth scoring.

    Args:
        passages: At least one.
        name_keys: The match keys of the product's title and brand; None for a shop's pages.
    """

    def __init__(self, passages: Sequence[AnalyzedPassage], name_keys: frozenset[str] | None = None) -> None:
        self.passages, self.name_keys = passages, name_keys
        self._vectors = np.array([passage.text.vector for passage in passages])
        topics = np.array([passage.text.topics for passage in passages])
        self._topics = np.ascontiguousarray((topics + 0.5 * np.array([p.heading.topics for p in passages])).T)
        self._postings: dict[str, Array] = {}
        if name_keys is None:  # a listing is short enough to scan
            postings = defaultdict[str, list[int]](list)
            for index, passage in enumerate(passages):
                for key in passage.text.keys | passage.heading.keys:
                    postings[key].append(index)
            self._postings = {key: np.array(indices, np.int32) for key, indices in postings.items()}

    def find_passages(self, keys: frozenset[str]) -> Array:
        """Return whether each passage, or its heading, has one of `keys`."""
        if self.name_keys is not None:
            return np.array([not keys.isdisjoint(passage.text.keys) for passage in self.passages])
        is_match = np.zeros(len(self.passages), np.bool_)
        for key in keys & self._postings.keys():
            is_match[self._postings[key]] = True
        return is_match

    def retrieve_candidates(self, question: AnalyzedQuestion) -> tuple[list[int], Array]:
        """Return the indices of the likeliest passages, and index-wide features for each word of `question`."""
        count = len(self.passages)
        exact = np.array([self.find_passages(frozenset([stem])) for stem in question.stems])
        similar = np.array([self.find_passages(get_similar_keys(stem)) for stem in question.stems])
        frequencies = exact.sum(axis=1)
        idf = (np.log((count + 1) / (frequencies + 0.5)) / np.log(2 * count + 2)).astype(np.float32)
        topics = np.argpartition(-question.topics, _TOPIC_COUNT)[:_TOPIC_COUNT]
        scores = (
            1.5 * (idf / idf.sum()) @ np.maximum(exact, similar * np.float32(_SYNONYM_WEIGHT))
            + question.topics[topics] @ self._topics[topics]
            + self._vectors @ question.vector
        )
        best = np.argpartition(-scores, min(MAX_CANDIDATE_COUNT, count - 1))[:MAX_CANDIDATE_COUNT]
        is_name = [stem in (self.name_keys or ()) for stem in question.stems]
        return sorted(best.tolist()), np.stack([frequencies > 0, similar.any(axis=1), idf, is_name], axis=1)
