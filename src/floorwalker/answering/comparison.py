"""Compares two to four products, on what was asked or on whatever differs."""

import re
from collections.abc import Sequence
from textwrap import shorten

from floorwalker.answering.catalog_facts import (
    CatalogFacts,
    format_option,
    format_prices,
    format_rating,
    get_available_variants,
    get_prices,
)
from floorwalker.answering.compared_values import excerpt_value, find_values
from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.literal_evidence import DIMENSION_BY_TOPIC
from floorwalker.answering.model import MAX_ANSWER_LENGTH, Comparison, ComparisonRow, Question
from floorwalker.answering.passages import split_listing
from floorwalker.answering.product_names import get_short_names
from floorwalker.answering.product_qa import get_topic
from floorwalker.answering.scoring.analysis import AnalyzedQuestion, analyze_question
from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.catalog import Product, Variant
from floorwalker.catalog.model import COLOR, SIZE
from floorwalker.constraints import Constraint
from floorwalker.locales import ENGLISH, Locale
from floorwalker.nlg import Localizer

_MAX_ROW_COUNT = 12
_FIELD_TOPICS = ("price", "rating", "brand", "sizes", "colors")
_NAMED_VALUE = re.compile(r"([^:.\d][^:.]{1,30}): ?(.+)")
_IDENTIFYING_ROW = re.compile(r"number|date|rank|package|manufacturer|discontinued|asin|upc|model|brand", re.I)
_DIFFERENCE_WORDS = re.compile(r"\b(?:differ\w*|compar\w*|between|vs|versus|against|each|both)\b(?: in\b)?", re.I)
_LESS = re.compile(r"\b(?:cheap|light|small|short|narrow|thinn|low|few)(?:er|est)\b|\b(?:less|least|more afford\w+)\b")
_MORE = re.compile(r"\b(?:heavi|bigg|larg|long|wid|tall|high|bright|prici|dear|deep|thick)(?:er|est)\b|\bmo(?:re|st)\b")
_BETTER = re.compile(r"\b(?:better|best)\b")
_ALSO_PRICE = re.compile(r"\b(?:prices?|costs?)\b", re.I)
_PRICE_QUESTION = re.compile(
    r"\b(?:cheap(?:er|est)|pricier|dearer|(?:more|less) expensive|costs? (?:more|less))\b", re.I
)


def compare_products(
    question: Question, products: Sequence[Product], active: Sequence[Constraint], facts: CatalogFacts
) -> tuple[str, bool, Comparison]:
    """Return the answer to `question`, whether the listings give it, and the table of `products`.

    The `active` constraints choose the variants whose prices are compared.
    """
    names, localizer, language = get_short_names(products, facts.locale), question.localizer, facts.locale.language
    variants = [facts.select_variants(None, product, active) for product in products]
    fields = [_list_fields(*each, facts.locale, localizer) for each in zip(products, variants, strict=True)]
    rows = _build_rows(fields, localizer.format_message("row.features"))
    comparison = Comparison([product.id for product in products], [product.title for product in products], rows)
    analyzed = analyze_question(_DIFFERENCE_WORDS.sub("", question.gloss), load_scorer().topic_model)
    topic = "price" if _PRICE_QUESTION.search(question.gloss) else get_topic(analyzed)
    if topic in ("difference", "summary") or not (analyzed.has_content or topic in ("count", "price")):
        return _describe_differences(names, rows, localizer), True, comparison
    name = localizer.templates.get(f"row.{topic}") or localizer.format_message("row.answer")
    if is_field := topic in _FIELD_TOPICS and any(name in own for own in fields):
        row = ComparisonRow(name, [own.get(name) for own in fields])
        prices = [get_prices(own) for own in variants] if len({p.currency for p in products}) == 1 else []
        amounts = {"price": prices, "rating": [[p.rating] if p.rating else [] for p in products]}.get(topic, [])
    else:
        row = ComparisonRow(name, find_values(analyzed._replace(judgments=question.judgments), products, facts.locale))
        # A winner is named only for a topic whose unit is known, so that "quieter" is never decided by watts.
        dimension = DIMENSION_BY_TOPIC.get(topic) if topic != "dimensions" else None
        amounts = [_find_amounts(gloss_text(each or "", language), dimension) for each in row.values]
    if not any(row.values):
        differences = _describe_differences(names, rows, localizer)
        return f"{localizer.format_message('comparison.unknown')} {differences}", False, comparison
    comparison.rows = [row, *(other for other in rows if other.attribute != row.attribute)]
    sentences = _describe_values(names, row.values, None if is_field else analyzed, language, localizer)
    direction = _find_direction(question.gloss, topic)
    if direction and (winner := _find_winner(amounts, direction)) is not None:
        comparison.winner = products[winner].id
        subject = topic if topic in ("price", "weight", "rating") else "amount"
        key = f"comparison.{'more' if direction > 0 else 'less'}.{subject}"
        sentences.insert(0, localizer.format_message(key, name=names[winner]))
    if topic == "price" and list(map(len, amounts)) == [1, 1] and (gap := abs(amounts[0][0] - amounts[1][0])):
        amount = localizer.format_price(round(gap, 3), products[0].currency)
        sentences.append(localizer.format_message("comparison.price_gap", amount=amount))
    elif topic != "price" and _ALSO_PRICE.search(question.gloss):
        prices_text = [own.get(localizer.format_message("row.price")) for own in fields]
        sentences += _describe_values(names, prices_text, None, language, localizer)
    return " ".join(sentences), True, comparison


def _list_fields(product: Product, selected: Sequence[Variant], locale: Locale, localizer: Localizer) -> dict[str, str]:
    """Return the cells of `product` by row name. The price is that of the `selected` variants."""
    variants, features = get_available_variants(product.variants), list[str]()
    price, rating, brand, sizes, colors = (localizer.format_message(f"row.{topic}") for topic in _FIELD_TOPICS)
    fields = {price: format_prices(selected, product.currency, localizer), brand: product.brand}
    fields[rating] = format_rating(product, localizer)
    for passage in split_listing(product, locale)[1:]:
        if not (named := _NAMED_VALUE.fullmatch(passage.text)):
            features.append(passage.text)
        elif not _IDENTIFYING_ROW.search(gloss_text(named[1], locale.language)):
            fields.setdefault(named[1].strip().capitalize(), named[2])
    fields |= {sizes: format_option(variants, SIZE, localizer), colors: format_option(variants, COLOR, localizer)}
    stated = {name: value for name, value in fields.items() if value}
    return {**stated, localizer.format_message("row.features"): "\n".join(features)}


def _build_rows(fields: Sequence[dict[str, str]], features_name: str) -> list[ComparisonRow]:
    """Return the rows that differ: first those that every product has, then the features that only one has."""
    features = [own.pop(features_name).splitlines() for own in fields]
    names = dict.fromkeys(name for own in fields for name in own)
    rows = [ComparisonRow(name, [own.get(name) for own in fields]) for name in names]
    rows = [row for row in rows if len({value and value.casefold() for value in row.values}) > 1]
    shared = set.intersection(*map(set, features))
    unique = ["; ".join([line.rstrip(".") for line in own if line not in shared][:3]) or None for own in features]
    rows += [ComparisonRow(features_name, unique)] if any(unique) else []
    return sorted(rows, key=lambda row: row.values.count(None))[:_MAX_ROW_COUNT]


def _find_amounts(text: str, dimension: str | None) -> list[float]:
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    return [amount for name, amount in ENGLISH.units.extract_amounts(text) if name == dimension]


def _find_direction(text: str, topic: str) -> int:
    """Return -1 if `text` asks for the product with the least, 1 for the most, and otherwise 0."""
    text = text.casefold()
    return -1 if _LESS.search(text) else int(bool(_MORE.search(text) or (topic == "rating" and _BETTER.search(text))))


def _find_winner(amounts: Sequence[Sequence[float]], direction: int) -> int | None:
    """Return the index of the product all of whose `amounts` are beyond all of the others', if each has some."""
    if not amounts or not all(amounts):
        return None
    signed = [[direction * amount for amount in own] for own in amounts]
    best = max(range(len(signed)), key=lambda index: min(signed[index]))
    return best if all(min(signed[best]) > max(own) for index, own in enumerate(signed) if index != best) else None


def _describe_values(
    names: Sequence[str],
    values: Sequence[str | None],
    question: AnalyzedQuestion | None,
    language: str,
    localizer: Localizer,
) -> list[str]:
    """With a `question`, the values are passages in `language`, which are quoted and cut to the part that answers."""
    length = max((MAX_ANSWER_LENGTH - sum(map(len, names)) - max(map(len, names)) - 34) // len(names) - 9, 30)

    def format_value(value: str | None) -> str:
        if value is None:
            return localizer.format_message("product.unknown")
        if question is None:
            return f"{shorten(value, length, placeholder='…')}."
        return f"{localizer.format_message('quotation', text=excerpt_value(value, question, length, language))}."

    pairs = zip(names, map(format_value, values), strict=True)
    return [localizer.format_message("product.answer", name=name, text=text) for name, text in pairs]


def _describe_differences(names: Sequence[str], rows: Sequence[ComparisonRow], localizer: Localizer) -> str:
    format_message = localizer.format_message
    if not rows:
        return format_message("comparison.identical")
    text = format_message("comparison.differences", names=localizer.format_list(names))
    for row in rows:
        length = 300 // len(names) if row.attribute == format_message("row.features") else 50
        values = (
            shorten(each or format_message("comparison.not_stated"), length, placeholder="…") for each in row.values
        )
        joined = format_message("comparison.versus").join(values)
        sentence = f" {format_message('product.answer', name=row.attribute, text=joined)}."
        text += sentence if len(text + sentence) <= MAX_ANSWER_LENGTH else ""
    return text
