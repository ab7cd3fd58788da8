"""Questions, answers and comparisons. The structs are part of a reply's JSON."""

from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from floorwalker.answering.glossing import gloss_text
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.nlg import Localizer, load_localizer

MAX_ANSWER_LENGTH = 600  # leaves room in a 700-character message for a short acknowledgement
LISTING_SOURCE = "listing"  # the source of an answer from a listing that has no URL


class Question(NamedTuple):
    text: str  # the shopper's sentence, with references such as "the second one" left in
    aspect: str = ""  # the span of `text` that says what is asked, if the parser found one
    references: tuple[str, ...] = ()  # the spans of `text` that name products, if the parser found any
    language: str = DEFAULT_LANGUAGE  # of `text`, and of the answer's own words
    # By text, the probability that a passage answers, where a language model has judged it in place of the scorer.
    judgments: Mapping[str, float] = {}

    @property
    def gloss(self) -> str:
        return gloss_text(self.text, self.language)

    @property
    def localizer(self) -> Localizer:
        return load_localizer(self.language)


class Answer(Struct):
    text: str
    source: str | None = None  # a URL, a page's relative path or LISTING_SOURCE; None when no source answers
    product: str | None = None  # the id of the product that the question is about


class ComparisonRow(Struct):
    attribute: str
    values: list[str | None]  # one for each product; None where its listing does not say


class Comparison(Struct):
    products: list[str]  # ids, in the order of the columns
    titles: list[str]
    rows: list[ComparisonRow]  # the attribute that was asked about comes first
    winner: str | None = None  # the id of the product that "which is lighter?" selects


class Handoff(Struct, frozen=True):
    """How to reach a person at the shop."""

    text: str
    email: str | None = None
    phone: str | None = None
    url: str | None = None
    hours: str | None = None
    can_send_transcript: bool = False  # whether the server has a help desk webhook
