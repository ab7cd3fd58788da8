"""The constraint types. Tags and field names are part of the stored state; tests/dialogue pins them."""

from collections.abc import Sequence
from math import inf

from msgspec import Struct

from floorwalker.index import PriceRange, SortOrder

PRICE = "price"


class BaseConstraint(
    Struct, frozen=True, kw_only=True, omit_defaults=True, cache_hash=True, forbid_unknown_fields=True, tag_field="type"
):
    """One thing that the shopper wants or rules out. It can be retracted without touching the others."""

    label: str = ""  # as shown to the shopper; empty for a constraint that is hidden
    id: str = ""
    turn: int = 0
    weight: float = 1.0  # scales its ranking features
    is_optional: bool = False  # merely tolerated or hoped for

    @property
    def is_required(self) -> bool:
        """Whether a product must satisfy it to be exact."""
        return False

    # Defaults for the types that do not store these.
    @property
    def attribute(self) -> str | None:
        return None

    @property
    def values(self) -> tuple[str, ...]:
        return ()

    @property
    def stems(self) -> tuple[str, ...]:
        return ()

    @property
    def previous_stem(self) -> str | None:
        return None

    @property
    def is_negated(self) -> bool:
        return False

    @property
    def is_ranking_only(self) -> bool:
        return False


class PhraseConstraint(BaseConstraint, frozen=True, kw_only=True):
    """A constraint that a phrase of a message, or an option, states about the product."""

    attribute: str | None = None
    stems: tuple[str, ...] = ()
    lexicon_phrases: tuple[str, ...] = ()  # those that end in `stems`
    previous_stem: str | None = None  # in the same clause
    excluded_text: str | None = None  # for an exclusion, `label` without its negation
    requires_explicit_absence: bool = False  # the listing must say that it lacks this, as with "gluten free"
    match_any: bool = False  # any one of `stems` suffices
    is_ranking_only: bool = False  # no product is said to satisfy or violate it
    is_postmodifier: bool = False  # it follows "with", "for" or the like
    is_corrected: bool = False  # its spelling was corrected
    is_inferred: bool = False  # it follows from what was said, as an audience does from "my wife"
    is_purpose: bool = False  # "for my cat": required only where products are named by it
    type_ids: tuple[str, ...] = ()  # the product types that it names, any of which suffices
    requires_words: bool = False  # its name is narrower than its types, so the listing must have the name too
    translation: str = ""  # of what `label` names, if the catalog is in another language than the shopper's

    @property
    def is_required(self) -> bool:
        return not (self.is_ranking_only or self.is_optional)

    @property
    def is_negated(self) -> bool:
        return self.excluded_text is not None


class TermConstraint(PhraseConstraint, frozen=True, kw_only=True, tag="term"):
    """Words that the listing should have. With the attribute KIND, they name the product type."""


class ValueConstraint(PhraseConstraint, frozen=True, kw_only=True, tag="value"):
    values: tuple[str, ...] = ()  # labels of `attribute`, any of which suffices


class RangeConstraint(PhraseConstraint, frozen=True, kw_only=True, tag="range"):
    """Bounds on the price, or on the dimension that `attribute` names, in its base unit."""

    low: float | None = None
    high: float | None = None
    target: float | None = None  # of "around 50"

    @property
    def bounds(self) -> PriceRange:
        return PriceRange(self.low or 0, inf if self.high is None else self.high)


class IdentifierConstraint(BaseConstraint, frozen=True, kw_only=True, tag="identifier"):
    """A SKU or barcode, or a part of one."""

    code: str
    allows_any_variant: bool = False

    @property
    def is_required(self) -> bool:
        return not self.is_optional


class SimilarityConstraint(BaseConstraint, frozen=True, kw_only=True, tag="similarity"):
    """More like a reference product."""

    stems: tuple[str, ...] = ()  # of its title
    reference_attributes: tuple[tuple[str, str], ...] = ()


class LineConstraint(BaseConstraint, frozen=True, kw_only=True, tag="line"):
    """A part of a message that equals a whole line of some listing."""

    stems: tuple[str, ...] = ()


class TextConstraint(BaseConstraint, frozen=True, kw_only=True, tag="text"):
    """The words of one message that describe the product, in their order. It is hidden, and only ranks."""

    text: str
    is_need: bool = False  # it describes a need or the shopper, so a product that it names is not the one wanted
    language: str | None = None  # of `text`, if it is not the catalog's
    # A language model's resolution of a need, which overrides the need model's:
    type_ids: tuple[str, ...] = ()  # that serve it, the best first
    listing_words: tuple[str, ...] = ()  # that a fitting listing has, in the catalog's language


class SortConstraint(BaseConstraint, frozen=True, kw_only=True, tag="sort"):
    order: SortOrder


type Constraint = (
    TermConstraint
    | ValueConstraint
    | RangeConstraint
    | IdentifierConstraint
    | SimilarityConstraint
    | LineConstraint
    | TextConstraint
    | SortConstraint
)
type AnyPhraseConstraint = TermConstraint | ValueConstraint | RangeConstraint


def get_sort_order(constraints: Sequence[Constraint]) -> SortOrder | None:
    return next((each.order for each in reversed(constraints) if isinstance(each, SortConstraint)), None)
