"""Replaces the text of spans, so that the model learns a label from its context as well as from its words."""

import re
import string
from collections import defaultdict
from collections.abc import Sequence
from random import Random

from floorwalker.nlu.protocol import SpanType
from floorwalker.training.parser.corpus import BRANDS, FEATURES, LABELLED, TYPE_NAMES, Corpus
from floorwalker.training.parser.grammar import list_forms, list_plurals, load_grammar
from floorwalker.training.parser.messages import Segment

_AMOUNT_TYPES = (SpanType.MAXIMUM, SpanType.MINIMUM, SpanType.TARGET)
_CLAUSE_TYPES = (SpanType.ASPECT, SpanType.REFERENCE, SpanType.RETRACTED, SpanType.SHOP_QUESTION)
_VALUE_TYPES = (SpanType.REQUIREMENT, SpanType.EXCLUSION, SpanType.RETRACTED)
_CODE_FORMATS = (
    "AA-000",
    "AA0000",
    "A00",
    "AAA-AA",
    "AA 0000",
    "000000000000",
    "00-AA0000",
    "AA000000",
    "AAA00A",
    "00000",
)


class SpanSwapper:
    """Draws replacements from `corpus`, using `random`."""

    def __init__(self, corpus: Corpus, random: Random) -> None:
        self._corpus, self._random, self._grammar = corpus, random, load_grammar(corpus.locale)
        self._class_by_phrase = {
            phrase.lower(): name for name, phrases in reversed(list(corpus.phrases.items())) for phrase in phrases
        }
        self._texts_by_context: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for message in corpus.messages[LABELLED]:
            for index, segment in enumerate(message.segments):
                if segment.type:
                    self._texts_by_context[_get_context(message.segments, index)].append(segment.text)
                    self._texts_by_context[segment.type,].append(segment.text)

    def swap_spans(self, segments: Sequence[Segment], probability: float) -> tuple[Segment, ...]:
        """Return `segments` with the text of each span replaced with `probability`."""
        return tuple(
            Segment(self._choose_text(segment.type, segment.text, _get_context(segments, index)), segment.type)
            if segment.type and self._random.random() < probability
            else segment
            for index, segment in enumerate(segments)
        )

    def choose_phrase(self, span_type: SpanType) -> str:
        """Return any text for a span of `span_type`: a product type, a brand or a model."""
        random = self._random
        if random.random() < 0.3 and (texts := self._texts_by_context.get((span_type,))):
            return random.choice(texts)
        if span_type == SpanType.MODEL:
            return self._generate_code() if random.random() < 0.5 else self._choose_title_words(1, 3)
        if span_type == SpanType.BRAND:
            return random.choice(self._corpus.phrases[BRANDS])
        is_unknown = random.random() < 0.06  # the sentence alone must then show that it is a type
        name = self._generate_word() if is_unknown else random.choice(self._corpus.phrases[TYPE_NAMES])
        return random.choice(list_plurals(name, self._corpus.locale)) if random.random() < 0.3 else name

    def _choose_text(self, span_type: SpanType, text: str, context: tuple[str, ...]) -> str:
        random = self._random
        if span_type in (SpanType.PRODUCT_TYPE, SpanType.BRAND, SpanType.MODEL):
            return self.choose_phrase(span_type)
        if random.random() < 0.6 and (replacement := self._choose_from_outside(span_type, text)):
            return replacement
        if span_type == SpanType.PREFERENCE:  # some are preferences by their words, others by their context
            return text
        return random.choice(self._texts_by_context.get(context) or [text])

    def _choose_from_outside(self, span_type: SpanType, text: str) -> str | None:
        """Return a replacement for `text` that is not from the labelled messages, if there is a safe one."""
        random, phrases = self._random, self._corpus.phrases
        if span_type in _AMOUNT_TYPES:
            return re.sub(r"\d+", lambda _: str(random.randint(1, 99) * random.choice([1, 1, 5, 10, 50])), text)
        if span_type == SpanType.REFERENCE and re.match(self._grammar.singular_reference, text, re.IGNORECASE):
            return random.choice(self._grammar.determiners) + self._choose_title_words(0, 6)
        if span_type == SpanType.NEED and len(text.split()) > 3:
            return random.choice(self._corpus.needs)
        phrase_class = self._class_by_phrase.get(text.lower())
        if span_type in _VALUE_TYPES and len(text.split()) <= 2 and phrase_class in (None, FEATURES):
            return random.choice(random.choice([self._texts_by_context[SpanType.REQUIREMENT,], phrases[FEATURES]]))
        if phrase_class and span_type in (*_VALUE_TYPES, SpanType.PREFERENCE, SpanType.ASPECT, SpanType.OWNED_ITEM):
            return None if phrase_class == FEATURES else self._inflect_phrase(random.choice(phrases[phrase_class]))
        return None

    def _inflect_phrase(self, phrase: str) -> str:
        if " " in phrase or self._random.random() < 0.6:
            return phrase
        return self._random.choice(list_forms(phrase, self._grammar.inflections))

    def _choose_title_words(self, min_start: int, max_count: int) -> str:
        words = self._random.choice(self._corpus.titles).split()
        start = self._random.randint(min_start, min_start + 1) % len(words)
        return " ".join(words[start : start + self._random.randint(1, max_count)]).strip(" ,-|(&") or words[0]

    def _generate_word(self) -> str:
        letters = (self._random.choice([string.ascii_lowercase, "aeiou"]) for _ in range(self._random.randint(3, 10)))
        return "".join(map(self._random.choice, letters))

    def _generate_code(self) -> str:
        alphabets = {"A": string.ascii_uppercase, "0": string.digits}
        return "".join(self._random.choice(alphabets.get(char, char)) for char in self._random.choice(_CODE_FORMATS))


def _get_context(segments: Sequence[Segment], index: int) -> tuple[str, ...]:
    """Return the type of the span at `index` and its neighbouring words. Spans of equal context are interchangeable."""
    segment = segments[index]
    before = segments[index - 1].text.lower().split()[-1:] if index else ["^"]
    after = segments[index + 1].text.lower().split()[:1] if index + 1 < len(segments) else ["$"]
    # The first word of a clause decides its grammar and often the message's intent.
    clause = (segment.text.split()[0].lower(), *after) if segment.type in _CLAUSE_TYPES else ()
    return (str(segment.type), "".join(before), *clause)
