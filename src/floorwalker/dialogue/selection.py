"""Accepting a product: which variant is meant, and whether it can be bought."""

from collections.abc import Mapping, Sequence

import numpy as np

from floorwalker.catalog import Product, Variant
from floorwalker.catalog.model import SIZE
from floorwalker.catalog.sizes import get_size_sort_key
from floorwalker.constraints import PRICE, Constraint, IdentifierConstraint, RangeConstraint
from floorwalker.dialogue.reply import ChosenVariant, SelectedProduct
from floorwalker.dialogue.state import Selection, State
from floorwalker.dialogue.turn_update import TurnEvent, TurnUpdate
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.index import Index
from floorwalker.matching import ConstraintCompiler, MatchStatus, MatchTable, VariantMatch, compile_hard_filters

SELECTION_TOPIC = "selection"
_MAX_SELECTION_COUNT = 20


def accept_product(update: TurnUpdate, product_key: int, index: Index, compiler: ConstraintCompiler) -> None:
    """Add the variant that the constraints select to the state's selections, unless it cannot be bought."""
    state, product = update.state, index.get_products([product_key])[0]
    if product is None:
        return
    matchers = compiler.compile_constraints(state.constraints)
    table = MatchTable(
        index.select_products(np.array([product_key])),
        matchers,
        compile_hard_filters(state.filters),
        index.statistics.locale,
    )
    update.choice = match = table.select_best_variant(0, product)
    update.choice_matchers = matchers
    stated = {each.label for each in update.added}
    pairs = list(zip(matchers, match.statuses, strict=True))
    # "I'll take it in XL" needs an XL.
    is_violated = any(
        status == MatchStatus.VIOLATED and each.is_required and each.constraint.label in stated
        for each, status in pairs
    )
    state.focus_key, update.is_accepted = product_key, match.variant.in_stock and not is_violated
    state.accepted_key = product_key if update.is_accepted else None
    if update.is_accepted:
        has_size = any(_selects_size(each.constraint) and status == MatchStatus.SATISFIED for each, status in pairs)
        update.needs_size = not has_size and len(list_sizes(product)) > 1
        options = {
            name: value for name, value in match.variant.options.items() if name != SIZE or not update.needs_size
        }
        earlier = next((each.quantity for each in state.selections if each.product_key == product_key), 1)
        selection = Selection(
            product_key, options, update.utterance.quantity if update.utterance.quantity > 1 else earlier
        )
        others = [each for each in state.selections if each.product_key != product_key]
        state.selections = [*others, selection][-_MAX_SELECTION_COUNT:]


def select_variant(
    update: TurnUpdate, product_id: str, options: Mapping[str, str] | None, quantity: int | None, index: Index
) -> None:
    """Add or change the selection of `product_id`. The arguments are those of `Conversation.select`."""
    state, key = update.state, term_ids.get_product_key(product_id)
    current = next((each for each in state.selections if each.product_key == key), None)
    previous = current or Selection(key)
    options = previous.options if options is None else dict(options)
    product = index.get_products([key])[0]
    allowed = list_allowed_variants(product, state.filters, index) if product else []
    variants = [each for each in allowed if options.items() <= each.options.items()]
    if not product or not variants:
        raise MessageError(f"product_id {product_id[:80]!r} has no variant with the options {str(options)[:200]}")
    variant = _get_cheapest_variant(variants)
    update.is_digression = bool(current) or not variant.in_stock
    if current and variant.in_stock:
        update.events.add(TurnEvent.SELECTION_CHANGED)
    else:
        update.choice, update.is_accepted = VariantMatch(product, variant, [], True), variant.in_stock
    if not variant.in_stock:
        return
    selection = Selection(key, variant.options if len(variants) == 1 else options, quantity or previous.quantity)
    if current:
        state.selections[state.selections.index(current)] = selection
    else:
        state.selections = [*state.selections, selection][-_MAX_SELECTION_COUNT:]
        state.accepted_key = state.focus_key = key
        update.needs_size = len({each.options.get(SIZE) for each in variants}) > 1
    if SIZE in selection.options:
        _withdraw_size_question(state, key)


def deselect_product(update: TurnUpdate, product_id: str) -> None:
    """Remove the selection of `product_id`. The search and the page stay as they are."""
    state, key = update.state, term_ids.get_product_key(product_id)
    if all(each.product_key != key for each in state.selections):
        raise MessageError(f"product_id {product_id[:80]!r} is not among the selections")
    _withdraw_size_question(state, key)
    state.selections = [each for each in state.selections if each.product_key != key]
    state.accepted_key = None if state.accepted_key == key else state.accepted_key
    update.is_digression = True
    update.events.add(TurnEvent.SELECTION_CHANGED)


def list_allowed_variants(product: Product, filters: Mapping[str, Sequence[str]], index: Index) -> list[Variant]:
    """Return the variants of `product`, which is in `index`, that pass the hard `filters`."""
    if not filters:
        return product.variants
    documents = index.select_products(np.array([term_ids.get_product_key(product.id)]))
    is_allowed = documents.evaluate_filters(compile_hard_filters(filters)).tolist()
    return [variant for variant, passes in zip(product.variants, is_allowed, strict=True) if passes]


def list_sizes(product: Product) -> list[str]:
    """Return the sizes of `product` that are not sold out, smallest first."""
    sizes = {size for variant in product.variants if variant.in_stock and (size := variant.options.get(SIZE))}
    return sorted(sizes, key=get_size_sort_key)


def list_selections(state: State, index: Index) -> list[SelectedProduct]:
    """Return the selections of `state` that the catalog still has, with their current prices and stock."""
    products = index.get_products([each.product_key for each in state.selections]) if state.selections else []
    selected = []
    for selection, product in zip(state.selections, products, strict=True):
        variants = [v for v in product.variants if selection.options.items() <= v.options.items()] if product else []
        if product and variants:
            variant = _get_cheapest_variant(variants)
            is_chosen = variant.options == selection.options and bool(variant.id or variant.sku or variant.options)
            selected.append(
                SelectedProduct(
                    id=product.id,
                    title=product.title,
                    variant=ChosenVariant(variant.id, variant.sku, variant.options) if is_chosen else None,
                    price=variant.price,
                    currency=product.currency,
                    quantity=selection.quantity,
                    in_stock=variant.in_stock if variant.is_stock_known else None,
                    url=variant.url or product.url,
                    image=variant.image or product.image,
                    options=selection.options,
                    is_complete=variant.options == selection.options,
                )
            )
    return selected


def _get_cheapest_variant(variants: Sequence[Variant]) -> Variant:
    return min(variants, key=lambda each: (not each.in_stock, each.price or 0))


def _withdraw_size_question(state: State, product_key: int) -> None:
    if state.accepted_key == product_key and state.pending_question and state.pending_question.topic == SELECTION_TOPIC:
        state.pending_question = None


def _selects_size(constraint: Constraint) -> bool:
    return constraint.attribute == SIZE_NAME or (
        isinstance(constraint, IdentifierConstraint | RangeConstraint) and constraint.attribute != PRICE
    )
