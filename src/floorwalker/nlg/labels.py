"""The labels of constraints, and why a variant does or does not satisfy them."""

from collections.abc import Callable, Sequence
from functools import partial
from math import inf

from floorwalker.catalog import Variant
from floorwalker.catalog.model import COLOR as COLOR_OPTION
from floorwalker.catalog.model import SIZE as SIZE_OPTION
from floorwalker.constraints import PRICE, Constraint, PhraseConstraint, RangeConstraint, SortConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, ON_SALE, SIZE_NAME
from floorwalker.index import PriceRange, SortOrder
from floorwalker.lexicon import AUDIENCE, COLOR, Lexicon
from floorwalker.locales import DEFAULT_LANGUAGE, Locale
from floorwalker.matching import ConstraintMatcher, MatchStatus, VariantMatch
from floorwalker.nlg.localizer import Localizer, load_localizer

_OPTION_NAMES: dict[str | None, str] = {SIZE_NAME: SIZE_OPTION, COLOR: COLOR_OPTION}


def build_sort_constraint(order: SortOrder, language: str) -> SortConstraint:
    return SortConstraint(label=load_localizer(language).format_message(f"sort.{order.name.lower()}"), order=order)


def format_bounds(
    low: float | None, high: float | None, target: float | None, format_amount: Callable[[float], str], language: str
) -> str:
    """Return the label of the range from `low` to `high`, or of the amounts around `target`."""
    format_message = load_localizer(language).format_message
    if target is not None:
        return format_message("label.around", amount=format_amount(target))
    if high is None:
        return format_message("label.at_least", amount=format_amount(low or 0))
    if low is None:
        return format_message("label.under", amount=format_amount(high))
    return format_message("label.range", low=format_amount(low), high=format_amount(high))


def format_price_band(band: PriceRange, currency: str | None, localizer: Localizer) -> str:
    format_amount = partial(localizer.format_money, currency=currency)
    if band.high == inf:
        return localizer.format_message("label.over", amount=format_amount(band.low))
    return format_bounds(band.low or None, band.high, None, format_amount, localizer.language)


def get_value_name(attribute: str, value: str, lexicon: Lexicon) -> str:
    """Return `value`, a label of `attribute`, in the language of `lexicon`. A catalog's own value is not translated."""
    known = lexicon.attributes.get(attribute)
    return known.value_names.get(value, value) if known else value


def format_value(attribute: str, value: str, lexicon: Lexicon) -> str:
    """Return the label of the constraint that `attribute` has `value`, in the language of `lexicon`."""
    if attribute == AUDIENCE:
        return format_audiences([value], lexicon.locale)
    if attribute in (BRAND_NAME, SIZE_NAME):
        return value if attribute == BRAND_NAME else lexicon.locale.format_label("size", value)
    known, name = lexicon.attributes.get(attribute), get_value_name(attribute, value, lexicon)
    if attribute == CATEGORY_NAME or (known and value in known.ancestors):
        return name.lower() if lexicon.language == DEFAULT_LANGUAGE else name  # English labels are capitalized
    return load_localizer(lexicon.language).format_message(
        "label.value", attribute=known.name if known else attribute, value=name
    )


def format_audiences(values: Sequence[str], locale: Locale) -> str:
    """Return the label for any of the audiences `values`: "for women or girls"."""
    return locale.format_label("for", *(locale.labels.get(value, value) for value in values))


def format_options(variant: Variant) -> str:
    return " / ".join(variant.options.values())


def explain_match(
    match: VariantMatch, matchers: Sequence[ConstraintMatcher], language: str
) -> tuple[list[str], list[str]]:
    """Return the reasons for showing `match`, and what it misses, in `language`."""
    reasons, misses, localizer = [], [], load_localizer(language)
    for matcher, status in zip(matchers, match.statuses, strict=True):
        if status == MatchStatus.SATISFIED:
            reasons.append(matcher.constraint.label)
        elif status < matcher.min_status:
            misses.append(_explain_miss(matcher.constraint, status, match, localizer))
        elif matcher.is_required and matcher.constraint.is_negated:
            reasons.append(localizer.format_message("miss.not_mentioned", label=_get_subject(matcher.constraint)))
    if not match.variant.in_stock:
        misses.append(describe_sold_out(match, localizer))
    return list(dict.fromkeys(reasons)), list(dict.fromkeys(misses))


def describe_sold_out(match: VariantMatch, localizer: Localizer) -> str:
    has_others = match.variant.options and any(variant.in_stock for variant in match.product.variants)
    key = "miss.variant_sold_out" if has_others else "miss.sold_out"
    return localizer.format_message(key, options=format_options(match.variant))


def _explain_miss(constraint: Constraint, status: int, match: VariantMatch, localizer: Localizer) -> str:
    price, attribute, label = match.variant.price, constraint.attribute, _get_subject(constraint)
    actual = match.variant.options.get(_OPTION_NAMES.get(attribute, ""))
    if attribute == PRICE:
        key = "no_price" if price is None else "price"
        actual = localizer.format_price(price or 0, match.product.currency)
    elif status == MatchStatus.UNKNOWN and attribute != ON_SALE[0] and not is_product_type(constraint):
        key = _select_unknown_key(constraint)
    elif constraint.is_negated:
        key = "excluded"
    elif attribute == AUDIENCE:
        key, label = "audience", format_audiences(constraint.values, localizer.locale)
    else:
        key = "option" if actual else "violated"
    return localizer.format_message(f"miss.{key}", label=label, actual=actual)


def _select_unknown_key(constraint: Constraint) -> str:
    if constraint.is_negated:
        return "unknown_absence"
    if isinstance(constraint, RangeConstraint) and not constraint.stems:
        return "unknown_amount"
    return "unknown_audience" if constraint.attribute == AUDIENCE else "not_mentioned"


def _get_subject(constraint: Constraint) -> str:
    return (isinstance(constraint, PhraseConstraint) and constraint.excluded_text) or constraint.label
