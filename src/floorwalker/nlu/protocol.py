"""What a parser returns for a message, and what it may know of the conversation and the shop."""

from collections.abc import Callable, Mapping, Sequence
from enum import IntFlag, StrEnum, auto
from typing import NamedTuple, Protocol


class Intent(StrEnum):
    """The values are the labels of the training data, which training_data/en/messages/README.md defines."""

    SEARCH = auto()
    REFINE = auto()
    CORRECT = auto()
    RETRACT = auto()
    NEXT_ITEM = "next"
    PRODUCT_QUESTION = "question"
    COMPARE = auto()
    POLICY = auto()
    SUPPORT = auto()
    HUMAN = auto()
    ACCEPT = auto()
    REJECT = auto()
    LIKE = auto()
    MORE = auto()
    NO_PREFERENCE = "nopref"
    UNDO = auto()
    RESTART = auto()
    YES = auto()
    NO = auto()
    HELLO = auto()
    THANKS = auto()
    BYE = auto()
    HELP = auto()
    CHAT = auto()
    COMPLAIN = auto()


class SpanType(StrEnum):
    PRODUCT_TYPE = "t"
    REQUIREMENT = "r"
    BRAND = "b"
    MODEL = "name"
    PREFERENCE = "p"
    EXCLUSION = "x"
    ALLERGEN = "a"
    SIZE = "s"
    MAXIMUM = "max"
    MINIMUM = "min"
    TARGET = "about"
    RANGE = "range"
    RECIPIENT = "who"
    FACT = "f"
    OWNED_ITEM = "own"
    NEED = "n"
    REFERENCE = "ref"
    ASPECT = "q"
    SHOP_QUESTION = "pol"
    RETRACTED = "drop"
    CHEAPER = "cheaper"
    PRICIER = "pricier"
    BIGGER = "bigger"
    SMALLER = "smaller"
    CHEAPEST = "cheapest"
    PRICIEST = "priciest"
    BEST_RATED = "best"
    POPULAR = "popular"
    ON_SALE = "sale"
    QUANTITY = "qty"


LIMIT_TYPES = frozenset({SpanType.MAXIMUM, SpanType.MINIMUM, SpanType.TARGET, SpanType.RANGE})


class Span(NamedTuple):
    type: SpanType
    start: int  # character offsets in the message
    end: int
    text: str
    confidence: float = 1.0

    def find_overlapping(self, spans: Sequence[Span]) -> list[Span]:
        return [span for span in spans if span.start < self.end and self.start < span.end]


class Parse(NamedTuple):
    intents: Mapping[Intent, float]  # the probability of each intent that the message has; never empty
    spans: Sequence[Span]  # in order, without overlaps


class CatalogFeature(IntFlag):
    """What a token is in one shop."""

    BRAND = auto()  # part of a brand's name
    TITLE = auto()  # in some listing's title
    HEAD_NOUN = auto()  # often the head noun of a title or a category
    DISPLAYED = auto()  # in the title or the brand of a product on the page


class ParseContext(NamedTuple):
    stage: str = "new"  # "new", "page", "done" or "ask:TOPIC", as in the training data
    # Returns the CatalogFeature bits of each of a message's case-folded tokens.
    get_catalog_features: Callable[[Sequence[str]], Sequence[int]] | None = None


class Parser(Protocol):
    def parse_utterance(self, text: str, context: ParseContext) -> Parse: ...
