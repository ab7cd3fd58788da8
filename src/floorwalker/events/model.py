"""The event types. Their tags and field names are the stored format."""

from typing import Literal

from msgspec import Struct

VERSION = 1

type Action = Literal["say", "choose", "remove", "reject", "like", "accept", "more", "select", "deselect", "undo"]


class _Event(Struct, kw_only=True, tag_field="type", forbid_unknown_fields=True):
    version: int = VERSION
    time: float  # Unix time
    conversation: str | None  # None for a stateless search, and for a purchase without a conversation
    shopper: str | None = None  # a hash of the shop's id for the shopper


class Turn(_Event, kw_only=True, tag="turn"):
    turn: int
    action: Action
    value: str  # the redacted message, the option's label, the constraint's id or the product's id
    wishes: list[str]  # the labels of the constraints that are active after the turn
    question: str | None  # the attribute that was asked about
    options: list[str]
    shown: list[str]  # product ids, in page order
    exact: bool  # whether any shown product satisfied every constraint
    unknown_words: list[str]
    accepted: str | None = None
    filters: dict[str, list[str]] = {}
    catalog: str = ""  # the name of the index that answered
    is_unanswered: bool = False  # the message asked a question that no listing or page answers
    question_product: str | None = None  # the id of the product that such a question was about


class Click(_Event, kw_only=True, tag="click"):
    product: str
    turn: int  # the last turn before the click
    position: int | None  # on that turn's page, from 1; None if the product was on an earlier page


class Purchase(_Event, kw_only=True, tag="purchase"):
    """One order line, reported by the shop's server."""

    order: str
    product: str
    variant: str | None = None
    quantity: int = 1
    price: float | None = None  # per unit


type Event = Turn | Click | Purchase
