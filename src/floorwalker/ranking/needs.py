"""What a need adds to a request: the types that serve it, and words of the listings that fit it."""

from collections.abc import Sequence

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction.fields import TITLE, TITLE_HEAD
from floorwalker.extraction.term_ids import get_phrase_id
from floorwalker.index.filters import NO_FILTER, Filter, match_all, match_terms
from floorwalker.linking import LinkingContext
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.ranking.inferred import override_types, substitute_listing_words
from floorwalker.ranking.query_words import Phrase
from floorwalker.taxonomy import load_taxonomy
from floorwalker.text import split_words

_MAX_KEYWORD_COUNT, _MAX_OCCASION_LENGTH = 7, 2  # in words
_PHRASE_BONUS, _PHRASE_EXPONENT, _OPENING_SHARE = 6.0, 0.5, 0.7
_MIN_PROBABILITY = 0.002


def expand_needs(
    phrases: tuple[Phrase, ...], type_ids: tuple[str, ...] | None, context: LinkingContext
) -> tuple[Array | None, tuple[Phrase, ...]]:
    """Return the probability that each type serves the needs in `phrases`, and `phrases` with the fitting words.

    The probabilities are None if there is no need, the shop sells no type, or the shopper has named one.

    Args:
        type_ids: Those of the type that the shopper has named, or None.
    """
    needs = [phrase for phrase in phrases if phrase.is_need]
    if not needs:
        return None, phrases
    resolver = context.get_language_context(needs[-1].language).message_types
    probabilities, words = resolver.resolve_need(" ".join(need.text for need in needs), type_ids or ())
    if any(any(need.resolution) for need in needs):
        return override_types(probabilities, needs) if type_ids is None else None, substitute_listing_words(phrases)
    if _is_literal(needs, context, has_type=type_ids is not None):
        return None, phrases
    if (opening := [need.text for need in needs if not need.is_follow_up]) and needs[-1].is_follow_up:
        # A later remark, such as "we are on a septic tank", seldom changes what the need is.
        first = resolver.resolve_need(" ".join(opening)).type_probabilities
        probabilities = _OPENING_SHARE * first + (1 - _OPENING_SHARE) * probabilities
    language = None if context.locale.language == DEFAULT_LANGUAGE else DEFAULT_LANGUAGE
    expansions = [
        needs[-1]._replace(text=text, language=language, bonus=_PHRASE_BONUS * probability**_PHRASE_EXPONENT)
        for text, probability in words.items()
    ]
    total = float(probabilities.sum())
    return probabilities / total if total and type_ids is None else None, (*phrases, *expansions)


def _is_literal(needs: Sequence[Phrase], context: LinkingContext, *, has_type: bool) -> bool:
    """Return True if `needs` are better read as keywords: "as seen on tv", or a rug "for the living room"."""
    context, text = context.get_language_context(needs[-1].language), " ".join(need.text for need in needs)
    words = split_words(text)
    content = [word for word in words if word not in context.message_lexicon.filler]
    if len(words) > _MAX_KEYWORD_COUNT:
        return False
    stems = context.locale.stem_text(context.translate_text(" ".join(content)))
    clauses = (match_terms([get_phrase_id(stem)], TITLE | TITLE_HEAD) for stem in stems)
    is_in_title = bool(stems) and context.index.count_products([Filter(match_all(*clauses))], [NO_FILTER])[0] > 0
    is_sentence = any(word not in context.message_locale.stop_words for word in words if word not in content)
    return is_in_title or not (has_type or is_sentence or len(content) <= _MAX_OCCASION_LENGTH)


def compute_need_log_likelihood(type_probabilities: Array, types: Array) -> Array:
    """Return the log-likelihood of a need for listings of `types`. A listing's ancestors' probabilities count too."""
    probabilities = type_probabilities.take(load_taxonomy().lineage_matrix[types]).sum(axis=-1)
    log_likelihood: Array = np.log(probabilities + _MIN_PROBABILITY)
    return log_likelihood
