"""The tools' arguments. Fields of UCP that are not named here are accepted and unused."""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from floorwalker.application.schemas import Name
from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH
from floorwalker.server.schemas import Filters, Text, UiAction

MAX_ID_COUNT, MAX_PAGE_SIZE = 100, 50
Identifier = Annotated[str, Meta(max_length=2000)]
Amount = Annotated[int, Meta(ge=0, le=2**53 - 1, description="In minor units: 1999 is 19.99 USD, or 1999 JPY.")]


class Ask(Struct, forbid_unknown_fields=True):
    """Give either a message or an action."""

    message: Annotated[Text, Meta(description="What the shopper said, in their own words.")] | None = None
    conversation: Annotated[Name, Meta(description="From the last reply. Leave it out to start anew.")] | None = None
    action: UiAction | None = None
    value: Annotated[
        str, Meta(max_length=500, description="For choose, an option's label; remove, a wish's id; or a product's id.")
    ] = ""
    filters: Annotated[Filters, Meta(description='Hard, and for a new conversation only: {"brand": "Alder"}.')] = {}
    shopper_token: Annotated[str, Meta(max_length=4096, description="Signed by the shop; new conversations.")] = ""
    idempotency_key: Annotated[str, Meta(max_length=128, description="Makes it safe to retry this turn.")] = ""


class PriceFilter(Struct):
    min: Amount | None = None
    max: Amount | None = None


class CatalogFilters(Struct):
    """A result passes all that are given."""

    categories: Annotated[list[Name], Meta(max_length=100, description="Any of these paths, or parts of one.")] = []
    price: PriceFilter | None = None
    available: Annotated[bool | None, Meta(description="False includes sold-out matches, true excludes all.")] = None


class Context(Struct):
    currency: Annotated[str, Meta(max_length=3, description="The ISO 4217 code of the price filter.")] = ""


class PageRequest(Struct):
    cursor: Annotated[Identifier, Meta(description="From the last page of the same search.")] = ""
    limit: Annotated[int, Meta(ge=1, description=f"At most {MAX_PAGE_SIZE} are returned.")] = 10


class Selection(Struct):
    name: Name
    label: Name


class Agent(Struct, frozen=True):
    profile: Annotated[Identifier, Meta(description="The HTTPS URL of the platform's UCP profile.")] = ""


class RequestMeta(Struct, frozen=True):
    agent: Agent = field(default=Agent(), name="ucp-agent")


class CatalogRequest(Struct, kw_only=True):
    # UCP allows shop-specific filters, so unknown ones are decoded and reported in a warning.
    filters: Annotated[dict[str, Any], Meta(extra_json_schema={"$ref": "#/$defs/CatalogFilters"})] = {}
    context: Context | None = None


class Search(CatalogRequest):
    """Give a query, filters or both."""

    query: Annotated[str, Meta(max_length=MAX_MESSAGE_LENGTH)] = ""
    pagination: PageRequest | None = None


class Lookup(CatalogRequest):
    ids: Annotated[list[Identifier], Meta(min_length=1, max_length=MAX_ID_COUNT)]


class GetProduct(CatalogRequest):
    id: Identifier
    selected: Annotated[list[Selection], Meta(max_length=20, description="The options chosen so far.")] = []
    preferences: Annotated[list[Name], Meta(max_length=20, description="Option names, the last to give up first.")] = []
