"""A returning shopper's sizes and exclusions: which to apply to a conversation, and which to store from it."""

from collections.abc import Collection

from msgspec import Struct
from msgspec.structs import replace

from floorwalker.constraints import Constraint, PhraseConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.dialogue import State

_SIZE, _TYPE_ATTRIBUTES = "size", ("kind", "category")
_MAX_PREFERENCE_COUNT, _MAX_EXCLUSION_COUNT = 100, 8


type SearchContext = tuple[str | None, str | None]  # the recipient and the product type


class Preference(Struct, frozen=True, forbid_unknown_fields=True):
    constraint: Constraint  # from `to_persistent_constraint`
    recipient: str | None = None  # None for the shopper
    product_type: str | None = None  # of a size; a shoe size does not apply to a dress
    origin: str = ""  # the ids of the conversation and the constraint that it came from


def to_persistent_constraint(constraint: Constraint) -> Constraint | None:
    """Return `constraint` without its parser context if it is a size or an exclusion, or else None."""
    is_persistent = constraint.attribute not in _TYPE_ATTRIBUTES and (constraint.is_negated or _is_size(constraint))
    if isinstance(constraint, PhraseConstraint) and constraint.label and constraint.is_required and is_persistent:
        return replace(constraint, id="", turn=0, previous_stem=None, is_postmodifier=False, weight=1.0)
    return None


def get_product_type(state: State) -> str | None:
    """Return the product type that `state` asks for, if any."""
    types = list(filter(is_product_type, state.constraints))
    return " ".join(types[0].values or types[0].stems) if types else None


def get_search_context(state: State) -> SearchContext:
    """Return the recipient and the product type of `state`."""
    return state.recipient, get_product_type(state)


def select_preferences(
    preferences: list[Preference], state: State, stated: list[Constraint], offered_sizes: Collection[str] | None
) -> list[Constraint]:
    """Return the constraints of `preferences` that apply in `state`: at most one size, and the exclusions.

    Args:
        stated: The constraints that the shopper stated in this conversation, which override preferences.
        offered_sizes: The sizes of the top results, or None to accept any size.
    """
    applicable = [
        preference
        for preference in reversed(preferences)
        if preference.recipient == state.recipient and not any(_is_overridden(preference.constraint, c) for c in stated)
    ]
    product_type, sizes = get_product_type(state), [p for p in applicable if _is_size(p.constraint)]
    matching = [p for p in sizes if product_type and p.product_type == product_type]
    matching += [p for p in sizes if offered_sizes is None or any(s in offered_sizes for s in p.constraint.values)]
    exclusions = list({p.constraint.label: p.constraint for p in applicable if p.constraint.is_negated}.values())
    return [p.constraint for p in matching[:1]] + exclusions[:_MAX_EXCLUSION_COUNT]


def update_preferences(
    preferences: list[Preference],
    previous_state: State,
    state: State,
    stated: list[Constraint],
    conversation_id: str,
    *,
    is_removal: bool,
) -> list[Preference]:
    """Return `preferences` after the turn from `previous_state` to `state` of conversation `conversation_id`.

    Args:
        stated: The active constraints that the shopper stated, as opposed to those from preferences.
        is_removal: Whether the turn was the `remove` action.
    """
    recipient, product_type = get_search_context(state)
    retracted = _find_retracted(previous_state, state, stated, is_removal)
    requested = [c for c in stated if not c.is_negated and c.turn == state.turn]

    def is_withdrawn(constraint: Constraint) -> bool:
        return constraint in retracted or (
            constraint.is_negated and any(_is_overridden(constraint, c) for c in requested)
        )

    preferences = [p for p in preferences if p.recipient != recipient or not is_withdrawn(p.constraint)]
    for constraint in stated:
        if not (persistent := to_persistent_constraint(constraint)):
            continue
        origin = f"{conversation_id} {constraint.id}"
        new = Preference(persistent, recipient, product_type if _is_size(constraint) else None, origin)
        old = next((p for p in preferences if p.origin == origin), None)
        # After "size 9 boots" and then "they're for my wife", the size belongs to the recipient named later.
        is_refined = old and old != new and old.recipient in (None, recipient)
        if constraint.turn == state.turn or (old and is_refined and old.product_type in (None, new.product_type)):
            preferences = [p for p in preferences if p is not old and replace(p, origin=origin) != new] + [new]
    return preferences[-_MAX_PREFERENCE_COUNT:]


def _find_retracted(previous_state: State, state: State, stated: list[Constraint], is_removal: bool) -> set[Constraint]:
    is_same_search = get_search_context(previous_state) == get_search_context(state) and bool(state.constraints)
    if not (is_same_search or is_removal):
        return set()
    active = set(map(to_persistent_constraint, state.constraints))
    retracted = set(filter(None, map(to_persistent_constraint, previous_state.constraints))) - active
    return {c for c in retracted if c.is_negated} if any(map(_is_size, stated)) else retracted


def _is_size(constraint: Constraint) -> bool:
    return constraint.attribute == _SIZE and not constraint.is_negated


def _is_overridden(remembered: Constraint, stated: Constraint) -> bool:
    if _is_size(remembered):
        return _is_size(stated) or (stated.attribute == _SIZE and bool({*stated.values} & {*remembered.values}))
    if stated.values and remembered.values:
        return stated.attribute == remembered.attribute and bool({*stated.values} & {*remembered.values})
    return bool(stated.label) and bool({*stated.stems} & {*remembered.stems})
