"""Small model-written catalogs, and conversations whose parses are given, so that the tests cover linking alone."""

import re
from pathlib import Path

import pytest

from floorwalker import Shop
from floorwalker.nlu.learned import LearnedParser
from floorwalker.nlu.protocol import Intent, Parse, Span, SpanType

DIRECTORY = Path(__file__).parent


@pytest.fixture(scope="session")
def shops(scratch_home):
    names = {"de": "german", "en": "english", "es": "spanish", "fr": "french"}
    return {language: Shop.open(DIRECTORY / f"{name}.csv") for language, name in names.items()}


@pytest.fixture
def say_marked(monkeypatch):
    """Return a function that says `markup` in a conversation, parsed as it is marked."""

    def say(conversation, markup, intent=Intent.SEARCH):
        text, spans = "", []
        for label, marked, plain in re.findall(r"\{(\w+) ([^}]*)\}|([^{]+)", markup):
            spans += [Span(SpanType(label), len(text), len(text) + len(marked), marked)] if label else []
            text += marked + plain
        monkeypatch.setattr(LearnedParser, "parse_utterance", lambda *_, **__: Parse({intent: 1.0}, spans))
        return conversation.say(text)

    return say
