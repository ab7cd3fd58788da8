"""Answers from a product's structured fields: price, stock, sizes, colours, rating and brand."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.answering.model import Question
from floorwalker.catalog import Product, Variant
from floorwalker.catalog.model import COLOR, SIZE
from floorwalker.catalog.sizes import get_size_sort_key, is_size, is_size_match, normalize_size
from floorwalker.constraints import Constraint, ValueConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import SIZE_NAME
from floorwalker.lexicon import COLOR as COLOR_NAME
from floorwalker.linking import LinkingContext
from floorwalker.matching import ConstraintCompiler, MatchStatus
from floorwalker.nlg import Localizer, capitalize_text
from floorwalker.nlg.labels import format_value

_MAX_LABEL_COUNT, _MAX_LABEL_LENGTH = 12, 30
# "Does it come in walnut?" names no known option, and stock alone would not answer it.
_STOCK_QUESTION = re.compile(
    r"stock|availab\w+(?! (?:in|with|as|for)\b)\b|sold out|\bleft\W*$|still (?:have|got)", re.I
)
_SIZE_LIMIT_QUESTION = re.compile(
    r"\b(?:(?P<smallest>smallest|minimum)|(?:bigg|larg|high)est|max(?:imum)?) (?:available )?size"
    r"|\bsizes? .*\bgo(?:es)? up to\b|\bup to (?:what|which) size",
    re.IGNORECASE,
)
_OPTION_BY_TOPIC = {"sizes": SIZE, "colors": COLOR}
_OPTION_BY_ATTRIBUTE = {SIZE_NAME: SIZE, COLOR_NAME: COLOR}


class _Choice(NamedTuple):
    label: str
    is_match: list[bool]  # for each variant


def get_available_variants(variants: Sequence[Variant]) -> Sequence[Variant]:
    """Return those of `variants` that are in stock, or all of them if none is."""
    return [variant for variant in variants if variant.in_stock] or variants


def get_prices(variants: Sequence[Variant]) -> list[float]:
    return sorted({variant.price for variant in get_available_variants(variants) if variant.price is not None})


def format_prices(variants: Sequence[Variant], currency: str | None, localizer: Localizer) -> str | None:
    """Return the price of `variants`, or their range of prices; None if they have none."""
    prices = get_prices(variants)
    texts = [localizer.format_price(price, currency) for price in dict.fromkeys(prices[:1] + prices[-1:])]
    return localizer.format_message("label.range", low=texts[0], high=texts[1]) if texts[1:] else "".join(texts) or None


def format_rating(product: Product, localizer: Localizer) -> str | None:
    rating = product.rating
    return localizer.format_message("product.stars", rating=localizer.format_number(rating)) if rating else None


def format_option(variants: Sequence[Variant], option: str, localizer: Localizer) -> str | None:
    """Return the values that `variants` have for `option`, as a list in words."""
    labels = [label[:_MAX_LABEL_LENGTH] for label in _list_values(variants, option)]
    if (excess := len(labels) - _MAX_LABEL_COUNT) > 0:
        labels[_MAX_LABEL_COUNT - 1 :] = [localizer.format_message("product.more_options", count=excess + 1)]
    return localizer.format_list(labels) or None


class CatalogFacts:
    def __init__(self, context: LinkingContext, compiler: ConstraintCompiler) -> None:
        self._context, self._index, self._compiler, self.locale = context, context.index, compiler, context.locale

    def answer_topic(
        self, topic: str, question: Question, product: Product, active: Sequence[Constraint]
    ) -> str | None:
        """Return the answer to `question`, which is on `topic`, or None if the fields of `product` do not give one.

        The `active` constraints choose the size or colour where `question` names none.
        """
        text, localizer = question.gloss, question.localizer
        if (match := _SIZE_LIMIT_QUESTION.search(text)) and (sizes := _list_values(product.variants, SIZE)):
            key, size = ("stock.smallest", sizes[0]) if match["smallest"] else ("stock.largest", sizes[-1])
            offered = capitalize_text(_describe_option(product, SIZE, {}, localizer))
            return f"{localizer.format_message(key, label=size)} {offered}"
        match topic:
            case "rating" | "brand":
                fields = {"rating": format_rating(product, localizer), "brand": product.brand}
                return _format_fact(topic, localizer, **fields) if fields[topic] else None
            case "price":
                return _describe_price(product, self.select_variants(question, product, active), localizer)
            case "stock" | "sizes" | "colors":
                asked = self._find_choices(question, product)
                choices = self._match_constraints(product, active) | asked
                if topic == "stock" or (asked and not re.search(r"(?i)\b(?:what|which)", text)):
                    is_answerable = asked or _STOCK_QUESTION.search(text)
                    return _describe_stock(product, choices, asked, localizer) if is_answerable else None
                return _describe_option(product, _OPTION_BY_TOPIC[topic], choices, localizer)
        return None

    def select_variants(
        self, question: Question | None, product: Product, active: Sequence[Constraint]
    ) -> Sequence[Variant]:
        """Return the variants in the size and colour of `question` or `active`; all of them if there is none."""
        choices = self._match_constraints(product, active) | (self._find_choices(question, product) if question else {})
        return _filter_variants(product, list(choices.values())) or product.variants

    def _find_choices(self, question: Question, product: Product) -> dict[str, _Choice]:
        """Return what `question` asks for, by option name. It need not be a value that `product` has."""
        context, stem_text = self._context.get_language_context(question.language), self.locale.stem_text
        text_stems, choices = stem_text(context.translate_text(question.text)), dict[str, _Choice]()
        for option in dict.fromkeys(name for variant in product.variants for name in variant.options):
            labels = [variant.options.get(option, "") for variant in product.variants]
            named = [label for label in set(labels) if (stems := stem_text(label)) and set(stems) <= set(text_stems)]
            if option == SIZE and (size := _find_size(question.gloss)):
                size_label = context.message_locale.format_label("size", size)
                choices[option] = _Choice(size_label, [is_size_match(size, label) for label in labels])
            elif label := max(sorted(named), key=len, default=None):
                choices[option] = _Choice(label, [label == other for other in labels])
        needs_color = COLOR in product.variants[0].options and COLOR not in choices  # else a passage may say
        attribute = context.lexicon.attributes.get(COLOR_NAME)
        if attribute and needs_color and (colors := attribute.find_labels(text_stems)[:1]):
            words = tuple(stem for stem in text_stems if attribute.find_labels((stem,)) == colors)
            label = format_value(COLOR_NAME, colors[0], context.message_lexicon)
            constraint = ValueConstraint(label=label, attribute=COLOR_NAME, values=tuple(colors), stems=words)
            choices |= self._match_constraints(product, [constraint])
        return choices

    def _match_constraints(self, product: Product, constraints: Sequence[Constraint]) -> dict[str, _Choice]:
        relevant = [each for each in constraints if each.attribute in _OPTION_BY_ATTRIBUTE and not each.is_negated]
        if not (matchers := self._compiler.compile_constraints(relevant)):
            return {}
        selection = self._index.select_products(np.array([term_ids.get_product_key(product.id)]))
        return {
            _OPTION_BY_ATTRIBUTE[matcher.constraint.attribute or ""]: _Choice(
                matcher.constraint.label, (matcher.compute_statuses(selection) == MatchStatus.SATISFIED).tolist()
            )
            for matcher in matchers
        }


def _find_size(text: str) -> str | None:
    words = text.replace("?", " ").replace(",", " ").rstrip(" .!").split()
    phrases = (" ".join(words[start : start + length]) for length in (3, 2, 1) for start in range(len(words)))
    return next((normalize_size(phrase) for phrase in phrases if is_size(phrase) and not phrase.endswith(" in")), None)


def _filter_variants(product: Product, choices: Sequence[_Choice]) -> list[Variant]:
    masks = [choice.is_match for choice in choices]
    return [variant for variant, *matches in zip(product.variants, *masks, strict=False) if all(matches)]


def _list_values(variants: Sequence[Variant], option: str) -> list[str]:
    labels = dict.fromkeys(variant.options[option] for variant in variants if option in variant.options)
    return sorted(labels, key=get_size_sort_key) if option == SIZE else list(labels)


def _format_fact(key: str, localizer: Localizer, **fields: str | None) -> str:
    return localizer.format_message("product.facts", facts=localizer.format_message(f"product.{key}", **fields))


def _format_scope(labels: Sequence[str], localizer: Localizer) -> str:
    return localizer.format_message("stock.scope", labels=", ".join(labels)) if labels else ""


def _describe_price(product: Product, variants: Sequence[Variant], localizer: Localizer) -> str | None:
    if not (price := format_prices(variants, product.currency, localizer)):
        return None
    full_price, *others = {variant.full_price for variant in get_available_variants(variants)}
    key = "price_range" if len(get_prices(variants)) > 1 else "reduced_price" if full_price and not others else "price"
    return _format_fact(
        key, localizer, price=price, full_price=localizer.format_price(full_price or 0, product.currency)
    )


def _describe_option(product: Product, option: str, choices: dict[str, _Choice], localizer: Localizer) -> str:
    """Return the values of `option` that go with the other `choices`, or "" if `product` has no such option."""
    others = [choice for name, choice in choices.items() if name != option and any(choice.is_match)]
    variants, other_labels = _filter_variants(product, others), [choice.label for choice in others]
    available, format_message = [variant for variant in variants if variant.in_stock], localizer.format_message
    in_stock = {variant.options.get(option) for variant in available}
    sold_out = format_option([each for each in variants if each.options.get(option) not in in_stock], option, localizer)
    if not (labels := format_option(available, option, localizer)):
        scope = _format_scope(other_labels, localizer)
        return format_message("stock.all_sold_out", labels=sold_out, scope=scope) if sold_out else ""
    key = "stock.scoped_options" if others else "stock.options"
    text = format_message(key, labels=labels, others=localizer.format_list(other_labels))
    return f"{text} {format_message('stock.sold_out_options', labels=sold_out)}" if sold_out else text


def _describe_stock(
    product: Product, choices: dict[str, _Choice], asked: dict[str, _Choice], localizer: Localizer
) -> str:
    if missing := next((name for name, choice in asked.items() if not any(choice.is_match)), None):
        text = localizer.format_message("stock.not_listed", scope=_format_scope([asked[missing].label], localizer))
        return f"{text} {capitalize_text(_describe_option(product, missing, choices, localizer))}".strip()
    options = {name for variant in product.variants for name in variant.options}
    relevant = [choice for name, choice in choices.items() if name in asked or name in options]
    variants, scope = _filter_variants(product, relevant), _format_scope([each.label for each in relevant], localizer)
    if not (available := [variant for variant in variants if variant.in_stock]):
        return localizer.format_message("stock.sold_out" if variants else "stock.not_listed", scope=scope)
    shades = format_option(available, COLOR, localizer) if COLOR in asked else None
    if shades and localizer.locale.stem_text(shades) != localizer.locale.stem_text(asked[COLOR].label):
        scope += f" ({shades})"
    is_known = any(variant.is_stock_known for variant in available)
    return localizer.format_message("stock.in_stock" if is_known else "stock.unknown", scope=scope)
