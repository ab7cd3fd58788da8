"""Invents the `CatalogFeature` bits that a shop of random size might give a training message."""

from collections.abc import Sequence
from random import Random

from floorwalker.locales import ENGLISH
from floorwalker.nlu.learned.features import TokenFeature
from floorwalker.nlu.protocol import CatalogFeature, SpanType
from floorwalker.training.parser.corpus import Corpus
from floorwalker.training.parser.grammar import load_grammar

_NO_CATALOG_PROBABILITY, _UNSOLD_PROBABILITY, _OTHER_LANGUAGE_PROBABILITY = 0.3, 0.15, 0.3
_NAME_TYPES = (SpanType.BRAND, SpanType.MODEL)
_BRAND, _TITLE, _HEAD_NOUN, _DISPLAYED = (feature.value for feature in CatalogFeature)
_HAS_CATALOG, _TYPE_NAME_END = TokenFeature.HAS_CATALOG.value, TokenFeature.TYPE_NAME_END.value
# The probabilities that a word of a span is in the shop's brands, its titles, and the titles on the page.
_PROBABILITIES: dict[SpanType | None, tuple[float, float, float]] = {
    SpanType.BRAND: (0.75, 0.5, 0.2),
    SpanType.MODEL: (0.03, 0.7, 0.1),
    SpanType.PRODUCT_TYPE: (0.01, 0.7, 0.2),
    SpanType.REFERENCE: (0.15, 0.9, 0.7),
    SpanType.REQUIREMENT: (0.01, 0.4, 0.15),
    SpanType.PREFERENCE: (0, 0.2, 0.1),
    SpanType.EXCLUSION: (0.05, 0.5, 0.4),
    SpanType.RETRACTED: (0.05, 0.5, 0.4),
    SpanType.OWNED_ITEM: (0.1, 0.5, 0.2),
    SpanType.ASPECT: (0, 0.15, 0.1),
}


def simulate_catalog_features(
    words: Sequence[str],
    features: Sequence[int],
    span_types: Sequence[SpanType | None],
    has_page: bool,
    corpus: Corpus,
    random: Random,
) -> list[int]:
    """Return `features` with catalog bits.

    Any word gets a bit by chance, according to its frequency in real catalogs. A word in a span also gets one according
    to the span's type.

    Args:
        words: The message's normalized tokens.
        features: The other `TokenFeature` bits of each.
        span_types: The type of each one's span.
        has_page: Whether products are displayed.
        corpus: Has the frequencies.
        random: The source of randomness.
    """
    draw = random.random
    if draw() < _NO_CATALOG_PROBABILITY:
        return list(features)
    if draw() < _UNSOLD_PROBABILITY:  # the shop has none of the words
        return [bits | _HAS_CATALOG for bits in features]
    listing_count, result = 10 ** random.uniform(1.3, 4.7), []
    is_other_language = corpus.locale is not ENGLISH and draw() < _OTHER_LANGUAGE_PROBABILITY
    reference_words = load_grammar(corpus.locale).reference_words.split()
    for word, bits, span_type in zip(words, features, span_types, strict=True):
        if is_other_language and span_type not in _NAME_TYPES and draw() < 0.9:  # it has names and a few loanwords
            result.append(bits | _HAS_CATALOG)
            continue
        is_informative = word.isalnum() and word not in reference_words
        brand, title, displayed = _PROBABILITIES.get(span_type if is_informative else None, (0, 0, 0))
        frequency = corpus.title_frequencies.get(word, 0)
        if draw() > (1 - brand) * (1 - corpus.brand_frequencies.get(word, 0)) ** (listing_count / 5):
            bits |= _BRAND
        if draw() > (1 - title) * (1 - frequency) ** listing_count:
            bits |= _TITLE
            is_head = draw() < (0.75 if bits & _TYPE_NAME_END else 0.3 if span_type == SpanType.PRODUCT_TYPE else 0.05)
            bits |= _HEAD_NOUN * is_head
        if has_page and bits & (_BRAND | _TITLE) and draw() > (1 - displayed) * (1 - frequency) ** 10 * 0.95:
            bits |= _DISPLAYED
        result.append(bits | _HAS_CATALOG)
    return result
