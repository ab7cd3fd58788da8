"""Finds the words that a listing negates: "no hood", "wire-free", "free from parabens and dyes"."""

from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, expand_ranges
from floorwalker.extraction.batch_tokenizer import BOUNDARIES, LINE_END, SENTENCE_END, TokenBatch
from floorwalker.locales import Locale


class Negations(NamedTuple):
    """Masks over the content tokens."""

    follows_negator: Array  # "no hood"
    is_free_of: Array  # "wire-free", "free from wire"
    is_cancelled: Array  # "not" and "free" in "not gluten free", which together negate nothing


def find_negations(tokens: TokenBatch, positions: Array, can_negate: Array, locale: Locale) -> Negations:
    """Return the negations among the content tokens.

    Args:
        positions: The position in `tokens` of each content token.
        can_negate: For each content token, whether its field can hold a negation. A brand cannot: "No Fuss".
    """
    is_negator = tokens.match_words(locale.words["negators"])[positions] & can_negate
    frees = np.flatnonzero(tokens.match_words(locale.words["free"])[positions] & can_negate)
    # One row for each of the three content tokens before a "free".
    before = positions.take(frees - np.array([[1], [2], [3]]), mode="wrap")
    is_verb_negator = tokens.match_words(locale.words["verb_negators"], before)
    is_word = ~tokens.match_words(BOUNDARIES, before)
    next_words = [tokens.vocabulary[word_id] for word_id in tokens.ids[positions[frees] + 1].tolist()]
    is_lead = np.array([word in locale.words["free_prepositions"] for word in next_words], bool)
    is_suffix = ~is_lead & np.array([word not in locale.words["free_heads"] for word in next_words], bool) & is_word[0]
    is_suffix &= not locale.is_head_initial  # "aire libre"

    # The distance back from each "free" to a negator that cancels it, or 0.
    distances = np.select(
        [
            is_lead & is_verb_negator[0],  # "not free from gluten"
            is_suffix
            & (tokens.match_words(locale.words["negators"], before[1]) | is_verb_negator[1]),  # "not gluten free"
            is_suffix & is_verb_negator[2] & is_word[1],  # "not certified gluten free"
        ],
        [1, 2, 3],
    )
    is_cancelled, is_free_of = np.zeros((2, len(positions)), bool)
    is_cancelled[frees[distances > 0]] = is_cancelled[(frees - distances)[distances > 0]] = True
    is_free_of[frees[is_suffix & (distances == 0)] - 1] = True

    list_starts = positions[frees[is_lead & (distances == 0)]] + 2
    end_words = locale.stop_words - locale.words["and"] - locale.words["or"] | locale.words["list_ends"]
    list_ends = np.flatnonzero(tokens.match_words([*end_words, LINE_END, SENTENCE_END]))
    bounds = positions.searchsorted([list_starts, list_ends[list_ends.searchsorted(list_starts)]])
    listed = expand_ranges(*bounds)
    is_free_of[listed] = ~tokens.match_words(BOUNDARIES, positions[listed])
    return Negations(np.roll(is_negator & ~is_cancelled, 1), is_free_of, is_cancelled)
