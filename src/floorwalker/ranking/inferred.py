"""What a language model inferred of a need or of the listings, as evidence for ranking."""

from collections.abc import Sequence

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction.fields import AUXILIARY
from floorwalker.ranking.query_words import Phrase
from floorwalker.taxonomy import load_taxonomy

_OVERRIDDEN_SHARE, _TYPE_DECAY, _WORD_DECAY = 0.1, 0.3, 0.85  # a decay is from one rank to the next
_WORD_WEIGHT, _ENRICHMENT_WEIGHT, _WEIGHT_SMOOTHING = 8.0, 8.0, 2.0
_MISFIT_DECAY = 0.4  # for each unit of log-likelihood


def override_types(probabilities: Array, needs: Sequence[Phrase]) -> Array | None:
    """Return the need model's `probabilities` overridden by the latest stored types of `needs`; None without any."""
    index_by_id = load_taxonomy().index_by_id
    type_ids = next((need.resolution[0] for need in reversed(needs) if need.resolution[0]), ())
    if not (indices := [index_by_id[each] for each in type_ids if each in index_by_id]):
        return None
    probabilities = probabilities * (_OVERRIDDEN_SHARE / (float(probabilities.sum()) or 1))
    probabilities[indices] += _TYPE_DECAY ** np.arange(len(indices))
    return probabilities / float(probabilities.sum())


def substitute_listing_words(phrases: Sequence[Phrase]) -> tuple[Phrase, ...]:
    """Return `phrases` with each need that has stored listing words replaced by those."""
    words = [
        Phrase(text, _WORD_DECAY**rank, is_follow_up=phrase.is_follow_up, is_inferred=True)
        for phrase in {phrase.resolution: phrase for phrase in phrases}.values()
        for rank, text in enumerate(phrase.resolution[1])
    ]
    return *(phrase for phrase in phrases if not phrase.resolution[1]), *words


def score_inferred_words(
    slot_weights: Array, is_inferred: Array, slot_matches: Array, constraint_scores: Array, *, is_enriched: bool
) -> Array:
    """Return the log-likelihood of a need's stored listing words, and of matches in the enrichment file's text.

    Args:
        slot_weights: [words, slots]: as in `TextQuery`.
        is_inferred: [words]: whether each is a stored listing word.
        slot_matches: [words * slots, candidates]: the fields in which each candidate matches.
        constraint_scores: [candidates]: one that fits the constraints worse than the best gains less.
        is_enriched: Whether the index has an enrichment file's text, which is in the AUXILIARY field.
    """
    weights = (slot_weights * is_inferred[:, None]).ravel()
    scores = _WORD_WEIGHT / (weights.sum() + _WEIGHT_SMOOTHING) * (weights @ (slot_matches > 0))
    if is_enriched:
        weights = slot_weights.ravel()
        scores += _ENRICHMENT_WEIGHT / (weights.sum() + _WEIGHT_SMOOTHING) * (weights @ (slot_matches & AUXILIARY > 0))
    log_likelihood: Array = scores * np.exp(_MISFIT_DECAY * (constraint_scores - constraint_scores.max()))
    return log_likelihood
