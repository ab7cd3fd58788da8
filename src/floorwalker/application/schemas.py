"""The service's arguments and results. Class names are OpenAPI component names, and field names are JSON keys."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from floorwalker.dialogue import Reply
from floorwalker.dialogue.reply import Reasoning, UnderstoodWish
from floorwalker.events import Action
from floorwalker.locales import DEFAULT_LANGUAGE

Name = Annotated[str, Meta(min_length=1, max_length=500)]
Price = Annotated[float, Meta(ge=0, le=1e9)]


class RequestBody(Struct, forbid_unknown_fields=True):
    """Refuses a misspelled field, because a filter that was silently dropped would show the wrong products."""


class NewPurchase(RequestBody):
    order: Name
    product: Name
    variant: Name | None = None
    quantity: Annotated[int, Meta(ge=1, le=1_000_000)] = 1
    price: Price | None = None
    conversation: Name | None = None
    shopper: Name | None = None  # the shop's id for the shopper


class Change(RequestBody):
    product: Name
    variant: Name | dict[str, str] | None = None  # an id, a SKU or options; None for every variant
    price: Price | None = None
    in_stock: bool | None = None
    hidden: bool | None = None


class NewHandoff(RequestBody):
    consent: bool  # must be true: the shopper agrees that the conversation is sent to the shop's staff
    email: Annotated[str, Meta(max_length=254, pattern=r"^[^@\s]+@[^@\s]+$(?!\n)")] | None = None
    name: Name | None = None
    note: Annotated[str, Meta(max_length=2000)] | None = None


class ServedReply(Reply):
    reasoning: Reasoning | None  # type: ignore[assignment]  # None unless `Settings.panel`


class Exchange(Struct, forbid_unknown_fields=True):
    """One past turn."""

    action: Action
    input_text: str = field(name="said")  # the message, the option, the constraint's label or the product's title
    message: str
    question: str | None
    candidates: int | None  # None unless `Settings.panel`


class TurnArguments(Struct, frozen=True):
    """What a turn may have in addition to its action and value."""

    options: dict[str, str] | None = None  # for "select"
    quantity: int | None = None  # for "select"
    product: str | None = None  # the id of the product that "it" refers to from now on


class FilterReport(Struct):
    product_count: int  # of those that pass every filter
    problems: list[str]  # for the shop's owner


class Transcript(Struct):
    id: str
    wishes: list[UnderstoodWish]  # before the first turn, a returning shopper's preferences
    history: list[Exchange]
    reply: ServedReply | None  # the last one, with current prices and stock
    filter_report: FilterReport | None = None  # only when a conversation with filters starts


class ShopInfo(Struct):
    name: str
    examples: list[str]
    currency: str | None
    panel: bool
    platform: Literal["shopify", "woocommerce"] | None = None  # whose cart accepts the catalog's variant ids
    language: str = DEFAULT_LANGUAGE  # of the catalog


class Status(Struct):
    catalog: str
    products: int
    variants: int
    patched_products: int
    problem: str | None  # why the served export is out of date
