"""What a turn returns. The command line, HTTP and MCP all send this object as JSON."""

from typing import Any

import msgspec
from msgspec import Struct

from floorwalker.answering.model import Answer, Comparison, Handoff
from floorwalker.locales import DEFAULT_LANGUAGE


class Option(Struct):
    label: str
    count: int  # the `total` of the reply that choosing it gives


class Question(Struct):
    attribute: str
    text: str
    options: list[Option]


class UnderstoodWish(Struct):
    id: str
    label: str


class ChosenVariant(Struct):
    id: str | None
    sku: str | None
    options: dict[str, str]


class Match(Struct):
    id: str
    title: str
    price: float | None
    exact: bool  # one variant that is in stock meets every wish that can be checked
    reasons: list[str]
    misses: list[str]
    variant: ChosenVariant | None
    url: str | None
    image: str | None
    brand: str | None
    full_price: float | None
    currency: str | None
    rating: float | None
    in_stock: bool | None  # None when the catalog does not say
    colors: list[str]  # the one shown first, then its other colourways
    probability: float
    product_type: str | None = None  # its name, if the classifier is confident


class SelectedProduct(Struct):
    id: str
    title: str
    variant: ChosenVariant | None  # None until the shopper has given a size
    price: float | None
    currency: str | None
    quantity: int
    in_stock: bool | None
    url: str | None
    image: str | None
    options: dict[str, str] = {}  # those chosen so far
    is_complete: bool = True  # False while an option, such as the size, is still to be chosen


class Reasoning(Struct):
    """How the turn was decided."""

    candidates: int  # the effective number of products still in question
    outside: float  # the chance that the product is not in the retrieved pool
    questions: dict[str, float]  # the expected gain of each question that was weighed


class Reply(Struct):
    message: str
    question: Question | None
    wishes: list[UnderstoodWish]
    products: list[Match]
    turn: int
    accepted: str | None  # the id of the product that the shopper has settled on
    unknown_words: list[str]  # in this message, and in neither catalog nor lexicon
    usage: dict[str, int]  # the tokens that a language model took, if one is configured
    reasoning: Reasoning
    total: int = 0  # the number of exact products in the catalog
    answers: list[Answer] = []  # to the questions of this message; `message` has their text too
    comparison: Comparison | None = None
    handoff: Handoff | None = None
    selections: list[SelectedProduct] = []  # what has been accepted so far
    can_undo: bool = False
    redirect: str | None = None  # the URL that a merchant rule gives for this message
    language: str = DEFAULT_LANGUAGE  # of `message` and of the labels, as an ISO 639-1 code

    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = msgspec.to_builtins(self)
        return result
