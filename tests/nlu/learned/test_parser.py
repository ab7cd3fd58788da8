from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from floorwalker.locales import ENGLISH, LANGUAGES
from floorwalker.nlu.learned import LearnedParser, load_parser
from floorwalker.nlu.learned.features import STAGES
from floorwalker.nlu.learned.parser import get_weights_path
from floorwalker.nlu.protocol import CatalogFeature, ParseContext, SpanType
from floorwalker.training.parser.evaluation import compute_scores, parse_messages
from floorwalker.training.parser.messages import HELD_OUT_PATTERNS, read_messages, split_paths

TRAINING_DIRECTORY = Path(__file__).parents[3] / "training_data"


def score_held_out_shops(language):
    _, paths = split_paths(TRAINING_DIRECTORY / language / "messages", HELD_OUT_PATTERNS[language])
    assert len(paths) == len(HELD_OUT_PATTERNS[language])
    messages = read_messages(paths)
    return compute_scores(messages, parse_messages(load_parser(language), messages))


def test_accuracy_on_shops_that_were_held_out_of_training():
    scores = score_held_out_shops("en")
    assert scores.intent_accuracy >= 0.89
    assert scores.span_f1 >= 0.71
    assert scores.negative_inversion_rate <= 0.09
    assert scores.positive_inversion_rate <= 0.01
    assert scores.calibration_error <= 0.07


@pytest.mark.parametrize(
    ("language", "min_intent_accuracy", "min_span_f1"), [("de", 0.86, 0.71), ("es", 0.87, 0.65), ("fr", 0.84, 0.79)]
)
def test_accuracy_in_other_languages(language, min_intent_accuracy, min_span_f1):
    scores = score_held_out_shops(language)
    assert scores.intent_accuracy >= min_intent_accuracy
    assert scores.span_f1 >= min_span_f1
    assert scores.positive_inversion_rate <= 0.04


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.text() | st.text("no red dress, $5'\n\ud800"),
    st.sampled_from([*STAGES, "ask:unknown"]),
    st.integers(0, 15),
    st.sampled_from(LANGUAGES),
)
def test_any_text_gives_an_intent_and_ordered_spans(text, stage, catalog_bits, language):
    parse = load_parser(language).parse_utterance(text, ParseContext(stage, lambda words: [catalog_bits] * len(words)))
    assert parse.intents
    assert all(0 <= probability <= 1 for probability in parse.intents.values())
    assert all(span.text == text[span.start : span.end] != "" and 0 <= span.confidence <= 1 for span in parse.spans)
    assert all(first.end <= second.start for first, second in pairwise(parse.spans))


def test_the_stage_decides_what_a_bare_number_is():
    def get_span_types(stage):
        return [span.type for span in load_parser().parse_utterance("38", ParseContext(stage)).spans]

    assert get_span_types("ask:size") == [SpanType.SIZE]
    assert get_span_types("ask:budget") in ([SpanType.MAXIMUM], [SpanType.TARGET])


def test_catalog_features_make_a_word_likelier_to_be_a_brand():
    def count_brands(bits):
        context = ParseContext("new", lambda words: [bits, CatalogFeature.TITLE | CatalogFeature.HEAD_NOUN])
        words = ["falcon", "lemon", "heron", "maple", "comet", "tulip", "anchor", "meadow"]
        parses = [load_parser().parse_utterance(f"{word} mug", context) for word in words]
        return sum(span.type == SpanType.BRAND for parse in parses for span in parse.spans)

    assert count_brands(CatalogFeature.BRAND) >= 5
    assert count_brands(CatalogFeature.TITLE) <= 2


def test_weights_for_other_labels_are_refused():
    with np.load(get_weights_path(ENGLISH)) as weights, pytest.raises(ValueError, match="Train the parser again"):
        LearnedParser(dict(weights) | {"labels": weights["labels"][::-1]})
