"""Rewards a title that has the shopper's own words, where the reranker, fitted on English listings, misses them."""

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction.fields import TITLE, TITLE_HEAD
from floorwalker.locales import load_locale
from floorwalker.ranking.phrase_analysis import Slot
from floorwalker.ranking.text_query import TextQuery

_WORD_BONUS, _HEAD_BONUS = 1.5, 2.5  # log-likelihoods, chosen on development conversations
_MAX_WORD_COUNT = 4  # more words share the bonus of this many


def score_title_words(query: TextQuery, matches: Array) -> Array:
    """Return what to add to each candidate's logit. `matches` is that of the `CandidateSet` of `query`."""
    fields = matches[-query.slot_weights.size :].reshape(*query.slot_weights.shape, -1)[query.is_requested]
    fields = fields[:, Slot.STEM] | fields[:, Slot.VARIANT]
    scores: Array = (fields & (TITLE | TITLE_HEAD) > 0).sum(axis=0, dtype=np.float32)
    scores *= _WORD_BONUS * _MAX_WORD_COUNT / max(len(fields), _MAX_WORD_COUNT)
    if load_locale(query.language).is_head_initial:  # "harina de trigo" before "sémola" or "preparado de harina"
        scores += _HEAD_BONUS * (fields[:1] & TITLE_HEAD > 0).any(axis=0)
    return scores
