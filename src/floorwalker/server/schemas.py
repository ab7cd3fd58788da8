"""HTTP bodies. Their limits are checked on decoding and stated in OpenAPI, where class names are component names."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from floorwalker.application.schemas import Change, Name, RequestBody
from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH, MAX_QUANTITY
from floorwalker.events import Event
from floorwalker.storefront import ProductRequest

Text = Annotated[str, Meta(min_length=1, max_length=MAX_MESSAGE_LENGTH)]
Token = Annotated[str, Meta(max_length=4096)]
Filters = Annotated[dict[Name, Name | Annotated[list[Name], Meta(min_length=1, max_length=100)]], Meta(max_length=16)]
PageSize = Annotated[int, Meta(ge=1, le=50)]
type UiAction = Literal["choose", "remove", "reject", "like", "accept", "more", "select", "deselect", "undo"]


class NewConversation(RequestBody):
    filters: Filters = field(default_factory=dict)
    shopper_token: Token | None = None
    product: Name | None = None  # the id of the product whose page the shopper is on


class Identity(RequestBody):
    shopper_token: Token


class NewMessage(RequestBody):
    text: Text
    product: Name | None = None  # the id of the product whose page the shopper has come to


class NewAction(RequestBody):
    action: UiAction
    value: Annotated[str, Meta(max_length=500)] = ""
    options: Annotated[dict[Name, Name], Meta(max_length=16)] | None = None  # for "select"
    quantity: Annotated[int, Meta(ge=1, le=MAX_QUANTITY)] | None = None  # for "select"


class NewClick(RequestBody):
    product: Name


class Search(RequestBody):
    text: Text
    filters: Filters = field(default_factory=dict)
    limit: PageSize = 10


class ProductSearch(ProductRequest):
    log: bool = True  # False for a search that the shopper did not submit, such as one for each keystroke


class Changes(RequestBody):
    changes: Annotated[list[Change], Meta(min_length=1, max_length=5000)]


class EventPage(Struct):
    events: list[Event]
    next: int  # the `after` of the next page


class Health(Struct):
    status: Literal["ok", "stale"]  # stale: the newest export was refused, and an earlier one is being served


class Fault(Struct):
    code: str
    message: str


class Failure(Struct):
    error: Fault
