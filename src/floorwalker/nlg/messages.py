"""The assistant's sentences about a search and a choice."""

from collections.abc import Sequence

from floorwalker.constraints import PRICE, Constraint, PhraseConstraint
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.extraction.column_words import split_column_name
from floorwalker.lexicon import Lexicon
from floorwalker.locales import DEFAULT_LANGUAGE, LANGUAGES, load_locale
from floorwalker.matching import ConstraintMatcher, MatchStatus, VariantMatch
from floorwalker.nlg.labels import describe_sold_out, explain_match, format_options
from floorwalker.nlg.localizer import Localizer, load_localizer

MAX_LABEL_COUNT = 6  # in one sentence


def format_question(topic: str, attribute: str | None, lexicon: Lexicon, *, has_type: bool = False) -> str:
    """Return the question about `attribute`, or else about `topic`, in the language of `lexicon`."""
    format_message = load_localizer(lexicon.language).format_message
    if has_type and topic == CATEGORY_NAME:
        return format_message("question.subtype")
    if topic in ("need", "selection") or attribute in (None, CATEGORY_NAME, BRAND_NAME, SIZE_NAME, PRICE):
        return format_message(f"question.{topic}")
    if known := lexicon.attributes.get(attribute or ""):
        return known.question
    name = split_column_name(attribute or "", lexicon.locale)
    return format_message("question.column", name=name.lower() if lexicon.language == DEFAULT_LANGUAGE else name)


def describe_unusable_price(currency: str | None, localizer: Localizer) -> str:
    """Say why a budget was not set. `currency` is None if the catalog has no prices."""
    if currency is None:
        return localizer.format_message("reply.no_prices")
    return localizer.format_message("reply.other_currency", currency=localizer.get_currency_name(currency))


def describe_unsupported_language(localizer: Localizer) -> str:
    names = [load_locale(language).name for language in LANGUAGES]
    return localizer.format_message("reply.unsupported_language", languages=localizer.format_list(names))


def describe_choice(
    match: VariantMatch,
    matchers: Sequence[ConstraintMatcher],
    localizer: Localizer,
    *,
    is_accepted: bool,
    needs_size: bool,
    quantity: int,
) -> str:
    variant, product, format_message = match.variant, match.product, localizer.format_message
    if not variant.in_stock:
        return format_message("choice.sold_out", title=product.title, sold_out=describe_sold_out(match, localizer))
    if not is_accepted:
        misses = localizer.format_list(explain_match(match, matchers, localizer.language)[1])
        return format_message("choice.refused", title=product.title, misses=misses)
    details = [format_options(variant)] if variant.options and not needs_size else []
    details += [] if variant.price is None else [localizer.format_price(variant.price, product.currency)]
    name = f"{quantity} × {product.title}" if quantity > 1 else product.title
    return format_message("choice.accepted", title=_append_details(name, details))


def describe_ideas(type_names: Sequence[str], localizer: Localizer) -> str:
    key = "results.types" if type_names else "results.ideas"
    return localizer.format_message(key, types=localizer.format_list(type_names, "or"))


def describe_unavailable(constraints: Sequence[Constraint], localizer: Localizer) -> str:
    """Say that the shop lacks the types, brands or words of `constraints`."""
    types = [each.label for each in constraints if is_product_type(each) or each.attribute == BRAND_NAME]
    labels = localizer.quote_labels(types[:2] or [each.label for each in constraints[:3]], "or")
    return localizer.format_message("results.not_sold" if types else "results.not_mentioned", labels=labels)


def describe_results(
    matchers: Sequence[ConstraintMatcher],
    matches: Sequence[VariantMatch],
    total: int,
    localizer: Localizer,
    *,
    is_exhausted: bool,
) -> str:
    """Say how well the shop satisfies the required constraints of `matchers`.

    Args:
        matches: Those on the page.
        is_exhausted: Whether the shopper has dismissed every match.
    """
    request = describe_request([matcher.constraint for matcher in matchers if matcher.is_required], localizer)
    if total:
        key = "results.exhausted" if is_exhausted else "results.found"
        return localizer.format_plural(key, total, request=request)
    unsatisfied = [each for each in _find_unsatisfied(matchers, matches) if isinstance(each, PhraseConstraint)]
    if sizes := [each.label for each in unsatisfied if _names_size_system(each)]:
        return localizer.format_message("results.size_system", size=sizes[0])
    if allergens := [each.excluded_text or "" for each in unsatisfied if each.requires_explicit_absence]:
        return localizer.format_message("results.allergens", allergens=localizer.format_list(allergens))
    return localizer.format_message("results.sold_out" if matches[0].is_match else "results.none", request=request)


def describe_unconfirmed(
    matchers: Sequence[ConstraintMatcher], matches: Sequence[VariantMatch], localizer: Localizer
) -> str:
    """ "For my bicycle" may only rank, so the reply says when no exact listing mentions it."""
    exact = [match for match in matches if match.is_exact]
    purposes = [
        each.label
        for each in _find_unsatisfied(matchers, exact)
        if isinstance(each, PhraseConstraint) and each.is_purpose
    ]
    return localizer.format_plural("results.unconfirmed", len(exact), label=purposes[0]) if purposes else ""


def describe_request(constraints: Sequence[Constraint], localizer: Localizer) -> str:
    """Return the type and a list of the other labels, which needs no grammar: "boots (black, size 9, under $50)"."""
    types = [each.label for each in constraints if is_product_type(each) and each.label][-1:]
    labels = list(dict.fromkeys(each.label for each in constraints if not is_product_type(each) and each.label))
    if not (types or labels) or len(labels) > MAX_LABEL_COUNT:
        return localizer.format_message("results.request")
    if types:
        return _append_details(types[0], [label for label in labels if label != types[0]])
    return localizer.format_message("quotation", text=", ".join(labels))


def _append_details(name: str, details: Sequence[str]) -> str:
    return f"{name} ({', '.join(details)})" if details else name


def _find_unsatisfied(matchers: Sequence[ConstraintMatcher], matches: Sequence[VariantMatch]) -> list[Constraint]:
    return [
        matcher.constraint
        for index, matcher in enumerate(matchers)
        if matches and all(match.statuses[index] != MatchStatus.SATISFIED for match in matches)
    ]


def _names_size_system(constraint: Constraint) -> bool:
    is_size = constraint.attribute == SIZE_NAME and not constraint.stems
    return is_size and all(" " in label for label in constraint.values)  # "UK 10"
