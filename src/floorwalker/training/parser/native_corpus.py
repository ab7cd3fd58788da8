"""Builds the corpus of a language other than English from its labelled messages and its locale."""

from collections.abc import Mapping, Sequence
from random import Random

from floorwalker.locales import Locale
from floorwalker.locales.glossary import read_attribute_names, read_senses
from floorwalker.nlu.protocol import SpanType
from floorwalker.taxonomy import load_taxonomy
from floorwalker.training.parser.corpus import (
    ASPECTS,
    BRANDS,
    ENGLISH_LABELLED,
    FEATURES,
    LABELLED,
    LABELLED_NEEDS,
    TYPE_NAMES,
    Corpus,
)
from floorwalker.training.parser.corpus_builder import compute_frequencies, read_need_messages, read_phrases
from floorwalker.training.parser.messages import Message

_TITLE_COUNT = 20_000


def build_native_corpus(messages: Sequence[Message], english_messages: Sequence[Message], locale: Locale) -> Corpus:
    """Return the labelled `messages` in `locale` with its needs and phrases, and with generated listing titles.

    `english_messages` supply brands and model names. They are also trained on, as shoppers mix languages.
    """
    needs, attributes, both = (
        read_need_messages(locale.language),
        read_attribute_names(locale),
        [*messages, *english_messages],
    )
    phrases = {
        name: [phrase for value_phrases, _ in attributes[name].values.values() for phrase in value_phrases]
        for name in sorted(attributes.keys() & read_phrases().keys())
    }
    phrases = {name: values for name, values in phrases.items() if values} | {
        ASPECTS: [name for attribute in attributes.values() for name in attribute.names],
        TYPE_NAMES: [name for each in load_taxonomy(locale.language).values() for name in each.names],
        FEATURES: [phrase for sense in read_senses(locale) for phrase in sense.phrases],
        BRANDS: _list_span_texts(both, SpanType.BRAND),
    }
    random, model_names = Random(0), _list_span_texts(both, SpanType.MODEL)
    titles = [_generate_title(phrases, model_names, random) for _ in range(_TITLE_COUNT)]
    return Corpus(
        {LABELLED: messages, LABELLED_NEEDS: needs, ENGLISH_LABELLED: english_messages},
        phrases,
        titles,
        _list_span_texts([*needs, *messages], SpanType.NEED),
        compute_frequencies(titles, locale),
        compute_frequencies([brand if brand.isalnum() else "" for brand in phrases[BRANDS]], locale),
        locale.language,
    )


def _list_span_texts(messages: Sequence[Message], span_type: SpanType) -> list[str]:
    return sorted({each.text for message in messages for each in message.segments if each.type == span_type})


def _generate_title(phrases: Mapping[str, Sequence[str]], model_names: Sequence[str], random: Random) -> str:
    pools = [
        phrases[BRANDS],
        model_names,
        phrases[TYPE_NAMES],
        phrases[FEATURES],
        random.choice(list(phrases.values())),
    ]
    return " ".join(map(random.choice, pools))
