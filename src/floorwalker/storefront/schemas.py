"""Requests and results. The library and HTTP share them, so both check the same limits."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field

from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH
from floorwalker.dialogue.reply import Match, UnderstoodWish
from floorwalker.errors import MessageError

FieldName = Annotated[str, Meta(min_length=1, max_length=500)]
Label = Annotated[str, Meta(max_length=500)] | int | float
Labels = Annotated[list[Label], Meta(max_length=100)]
Prefix = Annotated[str, Meta(max_length=200)]
SuggestionCount = Annotated[int, Meta(ge=1, le=20)]
RelatedCount = Annotated[int, Meta(ge=1, le=50)]
Sort = Literal["relevance", "price_asc", "price_desc", "rating", "popularity"]


class FieldFilter(Struct, forbid_unknown_fields=True):
    """A test of one field. The field's own facet is counted without `any_of`, `min` and `max`."""

    any_of: Labels = field(default_factory=list, name="any")
    all_of: Labels = field(default_factory=list, name="all")
    none_of: Labels = field(default_factory=list, name="not")
    min: Label | None = None  # included; a number, or an amount such as "2 kg"
    max: Label | None = None


FieldFilters = Annotated[dict[FieldName, Label | bool | Labels | FieldFilter], Meta(max_length=16)]


class ProductRequest(Struct, forbid_unknown_fields=True):
    query: Annotated[str, Meta(max_length=MAX_MESSAGE_LENGTH)] = ""
    filters: FieldFilters = field(default_factory=dict)
    facets: Annotated[list[FieldName], Meta(max_length=32)] = field(default_factory=list)
    sort: Sort = "relevance"
    offset: Annotated[int, Meta(ge=0)] = 0
    limit: Annotated[int, Meta(ge=0, le=250)] = 24
    facet_limit: Annotated[int, Meta(ge=1, le=1000)] = 100


class _Result(Struct):
    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = msgspec.to_builtins(self)
        return result


class FacetValue(Struct):
    label: str
    count: int  # the `total` with this label as the only one selected in its field


class PriceBounds(Struct):
    min: float
    max: float


class ProductPage(_Result):
    total: int  # the products of which one variant is in stock, and passes the filters and the query
    products: list[Match]
    facets: dict[str, list[FacetValue]]
    ranges: dict[str, PriceBounds]  # "price", if it is among the facets and some match has one
    query: str  # as searched, with an unfinished last word completed
    wishes: list[UnderstoodWish]  # the constraints that were understood in it
    near_misses: list[Match]  # the closest other products, on the last page of fewer than 10 matches
    redirect: str | None = None  # the URL of a merchant rule for this query
    relaxed: list[str] = field(default_factory=list)  # the wishes that `products` may miss, as none satisfies all


class Suggestion(Struct, frozen=True):
    text: str
    kind: Literal["product_type", "category", "brand", "words"]


class Suggestions(_Result):
    suggestions: list[Suggestion]
    products: list[Match]  # the most popular for the first suggestion


class RelatedProducts(_Result):
    products: list[Match]


def validate_argument(name: str, value: object, type_: Any) -> Any:
    """Return `value` as a `type_`, or raise a MessageError that names the argument `name`."""
    try:
        return msgspec.convert(value, type_)
    except msgspec.ValidationError as error:
        raise MessageError(f"The {name} is not valid: {error}") from error
