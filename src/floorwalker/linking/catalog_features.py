"""Tells the parser what the tokens of a message are in this shop, so that it carries over to any catalog."""

from collections.abc import Callable, Sequence, Set

from floorwalker.extraction import term_ids
from floorwalker.linking.context import LinkingContext
from floorwalker.nlu.protocol import CatalogFeature

_MAX_BRAND_LENGTH, _MAX_TOKEN_COUNT = 3, 120


def compute_catalog_features(
    context: LinkingContext, get_displayed_stems: Callable[[], Set[str]], tokens: Sequence[str]
) -> list[int]:
    """Return the CatalogFeature bits of each of `tokens`. `get_displayed_stems` gives the words of the page."""
    terms, config, displayed = context.terms, context.config, get_displayed_stems()
    indexed = [
        (index, stem)
        for index, token in enumerate(tokens[:_MAX_TOKEN_COUNT])
        for stem in context.locale.stem_text(token)
    ]
    phrases = [
        indexed[start:end]
        for start in range(len(indexed))
        for end in range(start + 1, min(start + _MAX_BRAND_LENGTH, len(indexed)) + 1)
    ]
    brand_ids = [term_ids.get_brand_id(" ".join(stem for _, stem in phrase)) for phrase in phrases]
    name_ids = [term_ids.get_name_word_id(term_ids.hash_text(stem)) for _, stem in indexed]
    word_ids = (
        each
        for _, stem in indexed
        for each in (term_ids.get_phrase_id(stem), term_ids.get_head_noun_id(term_ids.hash_text(stem)))
    )
    terms.prefetch_terms([*brand_ids, *name_ids, *word_ids])
    features = [0] * len(tokens)
    for (index, stem), name_id in zip(indexed, name_ids, strict=True):
        features[index] |= (
            CatalogFeature.TITLE.value * bool(terms.get_frequency(name_id))
            | CatalogFeature.HEAD_NOUN.value * context.is_head_noun(stem)
            | CatalogFeature.DISPLAYED.value * (stem in displayed)
        )
    for phrase, brand_id in zip(phrases, brand_ids, strict=True):
        brand_count = terms.get_frequency(brand_id)
        if brand_count and (
            phrase[1:] or brand_count >= config.min_brand_share * terms.get_phrase_frequency(phrase[0][1])
        ):
            for index, _ in phrase:
                features[index] |= CatalogFeature.BRAND.value
    return features
