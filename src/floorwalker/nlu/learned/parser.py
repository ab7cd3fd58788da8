"""Joins the tokenizer, the features, the network and the decoder."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale, load_locale
from floorwalker.nlu.learned.decoding import INTENTS, SPAN_TYPES, decode_intents, decode_spans
from floorwalker.nlu.learned.features import (
    CATALOG_MASK,
    TokenFeature,
    compute_token_features,
    get_stage_index,
    reduce_compounds,
)
from floorwalker.nlu.learned.network import Network
from floorwalker.nlu.learned.tokenizer import tokenize_message
from floorwalker.nlu.protocol import Intent, Parse, ParseContext, Span

LABELS = [label.value for label in (*INTENTS, *SPAN_TYPES)]


class LearnedParser:
    """A `Parser` that is safe to share between threads.

    Args:
        weights: The arrays of a weights file.
        locale: The language that they were trained on.

    Raises:
        ValueError: `weights` were trained for other intents or span types.
    """

    def __init__(self, weights: Mapping[str, Array], locale: Locale = ENGLISH) -> None:
        if weights["labels"].tolist() != LABELS:
            raise ValueError("The parser's weights do not match Intent and SpanType. Train the parser again.")
        self._network, self._locale = Network(weights), locale
        self._type_name_hashes = frozenset(weights["type_name_hashes"].tolist())

    def parse_utterance(self, text: str, context: ParseContext) -> Parse:
        """Return the intents and spans of `text`, given the stage and the catalog features in `context`."""
        tokens = tokenize_message(text)
        if not tokens:
            return Parse({Intent.CHAT: 1.0}, [])
        typed_words = [token.word for token in tokens]
        tokens = reduce_compounds(tokens, self._locale, self._network.has_word)
        words = [token.word for token in tokens]
        features = compute_token_features(text, tokens, self._type_name_hashes, self._locale)
        if context.get_catalog_features:
            pairs = zip(features, context.get_catalog_features(typed_words), strict=True)
            has_catalog = TokenFeature.HAS_CATALOG.value
            features = [bits | int(catalog_bits) & CATALOG_MASK | has_catalog for bits, catalog_bits in pairs]
        tag_logits, intent_logits = self._network.compute_logits(words, features, get_stage_index(context.stage))
        spans = []
        for span_type, first_token, end_token, confidence in decode_spans(tag_logits):
            start, end = tokens[first_token].start, tokens[end_token - 1].end
            spans.append(Span(span_type, start, end, text[start:end], confidence))
        return Parse(decode_intents(intent_logits), spans)


def get_weights_path(locale: Locale) -> Path:
    """Return the path of the shipped weights of `locale`."""
    return locale.directory / "parser.npz"


def load_parser(language: str = DEFAULT_LANGUAGE) -> LearnedParser:
    """Return the shipped parser of `language`, or the English one if that language has none yet."""
    return _read_shipped_parser(load_locale(language))


def read_parser(path: Path, locale: Locale) -> LearnedParser:
    """Return the parser for `locale` whose weights file is at `path`."""
    with np.load(path) as weights:
        return LearnedParser(dict(weights), locale)


@cache
def _read_shipped_parser(locale: Locale) -> LearnedParser:
    path = get_weights_path(locale)
    return read_parser(path, locale) if locale is ENGLISH or path.is_file() else load_parser()
