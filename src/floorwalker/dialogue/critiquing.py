"""Constraints that are relative to a displayed product: "more like this", "cheaper", "a size bigger"."""

from collections.abc import Sequence

from floorwalker.catalog.sizes import get_size_sort_key
from floorwalker.constraints import (
    PRICE,
    Constraint,
    RangeConstraint,
    SimilarityConstraint,
    TermConstraint,
    ValueConstraint,
)
from floorwalker.dialogue.state import DisplayedProduct
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.index import SortOrder
from floorwalker.lexicon import AUDIENCE
from floorwalker.linking import LinkingContext
from floorwalker.nlg import load_localizer
from floorwalker.nlg.labels import build_sort_constraint, format_audiences
from floorwalker.search.facets import get_facet_values

_MAX_ATTRIBUTE_COUNT, _MAX_STEM_COUNT = 24, 10
_PRICE_MARGIN, _AMOUNT_MARGIN = 0.0005, 1.01  # they make the bounds strict
_MEASURED_DIMENSIONS = ("length", "weight")  # any other is a size


def build_similarity(reference: DisplayedProduct, context: LinkingContext) -> list[Constraint]:
    """Return the constraint for "more like this", or none if the product has left the catalog."""
    index, localizer = context.index, load_localizer(context.message_locale.language)
    product = index.get_products([reference.product_key])[0]
    if product is None:
        return []
    attributes = tuple(value for value in get_facet_values(reference.product_key, index) if value[0] != SIZE_NAME)
    return [
        SimilarityConstraint(
            label=localizer.format_message("label.similar", title=product.title),
            reference_attributes=attributes[:_MAX_ATTRIBUTE_COUNT],
            stems=context.locale.stem_text(product.title)[:_MAX_STEM_COUNT],
        )
    ]


def infer_audience(references: Sequence[DisplayedProduct], context: LinkingContext) -> list[Constraint]:
    """Return a preference for the audience that `references` share: cheaper than women's dresses is not a girl's."""
    shared = set.intersection(*(set(get_facet_values(each.product_key, context.index)) for each in references))
    values = tuple(sorted(label for name, label in shared if name == AUDIENCE))
    label = format_audiences(values, context.message_locale)
    return [ValueConstraint(label=label, attribute=AUDIENCE, values=values, is_optional=True)] if values else []


def build_critique(
    dimension: str, is_more: bool, reference: DisplayedProduct | None, context: LinkingContext
) -> Constraint:
    """Return the constraint for more or less of `dimension` than `reference` has."""
    index, localizer = context.index, load_localizer(context.message_locale.language)
    if dimension == PRICE and reference and reference.price:
        price = localizer.format_money(reference.price, index.statistics.currency)
        label = localizer.format_message("label.over" if is_more else "label.below", amount=price)
        if is_more:
            return RangeConstraint(label=label, attribute=PRICE, low=reference.price + _PRICE_MARGIN)
        return RangeConstraint(label=label, attribute=PRICE, high=reference.price - _PRICE_MARGIN)
    if dimension in (PRICE, "rating"):
        price_order = SortOrder.PRICE_DESCENDING if is_more else SortOrder.PRICE_ASCENDING
        return build_sort_constraint(price_order if dimension == PRICE else SortOrder.RATING, localizer.language)
    key = f"critique.{dimension if dimension in _MEASURED_DIMENSIONS else SIZE_NAME}.{'more' if is_more else 'less'}"
    label, extract_amounts = localizer.format_message(key), context.locale.units.extract_amounts
    product = index.get_products([reference.product_key])[0] if reference else None
    stated = extract_amounts(reference.options) or extract_amounts(product.title) if reference and product else []
    amounts = dict(reversed(stated))
    if measured := next((name for name in amounts if dimension in (name, SIZE_NAME)), None):
        if is_more:
            return RangeConstraint(label=label, attribute=measured, low=amounts[measured] * _AMOUNT_MARGIN)
        return RangeConstraint(label=label, attribute=measured, high=amounts[measured] / _AMOUNT_MARGIN)
    if dimension == SIZE_NAME and reference and reference.size:
        offered = {reference.size, *index.statistics.attributes.get(SIZE_NAME, [])}
        sizes = sorted(offered, key=get_size_sort_key, reverse=not is_more)
        if following := sizes[sizes.index(reference.size) + 1 :]:
            label = context.message_locale.format_label("size", following[0])
            return ValueConstraint(label=label, attribute=SIZE_NAME, values=(following[0],))
    adjective = load_localizer(context.locale.language).format_message(f"{key}_word")
    return TermConstraint(label=label, stems=context.locale.stem_text(adjective), is_ranking_only=True)
