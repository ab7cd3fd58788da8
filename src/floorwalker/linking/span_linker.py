"""Turns each span of a message into constraints."""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace

from floorwalker.constraints import (
    AnyPhraseConstraint,
    Constraint,
    PhraseConstraint,
    TermConstraint,
    TextConstraint,
    ValueConstraint,
)
from floorwalker.extraction.attribute_extractor import ON_SALE, SIZE_NAME
from floorwalker.index import SortOrder
from floorwalker.lexicon import AUDIENCE, KIND
from floorwalker.linking import requirements
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.exact_lines import link_exact_lines
from floorwalker.linking.labels import restore_spelling
from floorwalker.linking.limits import link_limit
from floorwalker.linking.message_text import (
    extract_product_text,
)
from floorwalker.linking.phrase_linker import link_clause
from floorwalker.linking.product_type import (
    build_type_option,
    find_narrow_name_types,
    join_alternative_types,
    link_product_type,
)
from floorwalker.linking.type_specialization import (
    find_host_types,
    is_detail_of_type,
    specialize_by_purpose,
    specialize_current_type,
)
from floorwalker.linking.utterance import SEARCH_INTENTS, Utterance
from floorwalker.locales import ENGLISH
from floorwalker.nlg.labels import build_sort_constraint
from floorwalker.nlu.amounts import parse_amount
from floorwalker.nlu.protocol import LIMIT_TYPES, Intent, Span, SpanType
from floorwalker.nlu.recipients import Recipient, list_recipient_names, parse_recipient
from floorwalker.text import normalize_text, split_words

_SORT_ORDERS = {
    SpanType.CHEAPEST: SortOrder.PRICE_ASCENDING,
    SpanType.PRICIEST: SortOrder.PRICE_DESCENDING,
    SpanType.BEST_RATED: SortOrder.RATING,
    SpanType.POPULAR: SortOrder.POPULARITY,
}
NAMING_TYPES = frozenset({SpanType.PRODUCT_TYPE, SpanType.BRAND, SpanType.MODEL})
_REPLACING_TYPES = LIMIT_TYPES | {
    SpanType.REQUIREMENT, SpanType.BRAND, SpanType.MODEL, SpanType.SIZE, SpanType.RECIPIENT, SpanType.OWNED_ITEM,
}  # fmt: skip
_QUESTION_TYPES = frozenset({SpanType.REFERENCE, SpanType.ASPECT, SpanType.SHOP_QUESTION})
_DESCRIBING_INTENTS = frozenset({Intent.SEARCH, Intent.REFINE, Intent.HELLO})
_CODE = re.compile(r"(?<!\S)(?=\S*[\d_-])[^\W_][\w./-]{2,}[^\W_]")
MAX_SPAN_COUNT = 40


class DialogueContext(NamedTuple):
    asked_attribute: str | None = None  # of the pending question; it gives a bare "long" its meaning
    related_type_ids: Collection[str] = ()  # of the items discussed so far
    product_type: AnyPhraseConstraint | None = None  # of the current item
    has_need: bool = False  # whether the current item has been described by a need


class SpanLinker:
    """Adds the constraints of `spans` to `utterance`."""

    def __init__(
        self, utterance: Utterance, spans: Sequence[Span], context: LinkingContext, dialogue: DialogueContext
    ) -> None:
        self._utterance, self._spans, self._context, self._dialogue = utterance, spans, context, dialogue
        self._locale = context.message_locale
        self._is_search = bool(utterance.intents & SEARCH_INTENTS)
        self._facts = ", ".join(span.text for span in spans if span.type == SpanType.FACT)
        is_named = dialogue.product_type or any(span.type in NAMING_TYPES for span in spans)
        self._is_need_only = not is_named and any(span.type == SpanType.NEED for span in spans)
        self._type_index: int | None = None  # of the product type in `utterance.constraints`
        self._codes: list[str] = []

    def link_spans(self) -> None:
        utterance, text = self._utterance, self._utterance.text
        self._link_codes()
        boundary = Span(SpanType.QUANTITY, 0, 0, "")
        for previous, span in pairwise([boundary, *self._spans, boundary._replace(start=len(text))]):
            gap = text[previous.end : span.start]
            if self._is_search and not utterance.has_intent(Intent.NO_PREFERENCE) and gap.strip(" ,.!?"):
                self._add_constraints(requirements.link_context(self._remove_codes(gap), self._context), gap="")
            if span.text and (self._is_search or span.type not in NAMING_TYPES):
                self._link_span(span._replace(text=self._remove_codes(span.text)), gap)
        if self._is_search:
            self._infer_allergen()
            self._infer_shopper_audience()
            self._infer_product_type()
            specialize_current_type(utterance, self._spans, self._dialogue.product_type, self._context)
            self._add_texts()
        if self._locale is not ENGLISH:  # whose labels lose nothing when they are normalized
            for item in (utterance.constraints, *utterance.later_items):
                item[:] = [restore_spelling(each, text, self._locale) for each in item]

    def _link_codes(self) -> None:
        text = self._utterance.text
        candidates = [span.text for span in self._spans if span.type == SpanType.MODEL]
        candidates += [" ".join(candidates)] if candidates[1:] else []  # "QX 4471"
        other_spans = [span for span in self._spans if span.type in (*LIMIT_TYPES, SpanType.SIZE, SpanType.FACT)]
        candidates += [
            m[0] for m in _CODE.finditer(text) if all(m.end() <= s.start or s.end <= m.start() for s in other_spans)
        ]
        for candidate in candidates[:MAX_SPAN_COUNT]:
            is_code_like = any(map(str.isdecimal, candidate)) or candidate.isupper()
            if is_code_like and not self._codes and (code := requirements.find_code(candidate, self._context)):
                self._utterance.constraints.append(code)
                self._codes.append(candidate)

    def _remove_codes(self, text: str) -> str:
        if not self._codes:
            return text
        return "" if text in self._codes[0].split() else text.replace(self._codes[0], " ").strip()

    def _link_span(self, span: Span, gap: str) -> None:
        if not span.text:
            return
        current, is_type = self._dialogue.product_type, span.type == SpanType.PRODUCT_TYPE
        if is_type and current and is_detail_of_type(span, self._utterance, current, self._context):
            self._add_constraints(requirements.link_requirement(span.text, self._context), gap)
        elif is_type:
            self._link_type(span.text, gap)
        elif span.type == SpanType.RECIPIENT:
            self._link_recipient(parse_recipient(span.text, self._locale, self._facts))
        elif span.type in LIMIT_TYPES:
            self._link_limit(span)
        elif span.type in _SORT_ORDERS:
            self._utterance.constraints.append(build_sort_constraint(_SORT_ORDERS[span.type], self._locale.language))
        else:
            linked = self._link_phrase(span)
            if span.confidence < self._context.config.min_span_confidence and not self._is_clear_brand(span):
                # A value of a known attribute is a requirement whatever the parser's confidence.
                linked = [
                    each
                    if each.requires_explicit_absence or (each.values and not each.is_negated)
                    else replace(each, is_optional=True)
                    for each in linked
                ]
                if span.type == SpanType.EXCLUSION:
                    self._utterance.uncertain_phrase = span.text
            elif self._is_need_only and span.type == SpanType.REQUIREMENT:
                # Beside a need, plain words are mostly a part of it: "what is good to sleep in?"
                linked = [replace(each, is_optional=isinstance(each, TermConstraint)) for each in linked]
            self._add_constraints(linked, gap)

    def _is_clear_brand(self, span: Span) -> bool:
        """The parser is unsure which kind of name an unknown word is, and yet "a Zenta bag" requires it."""
        is_modifier = any(each.type == SpanType.PRODUCT_TYPE and each.start == span.end + 1 for each in self._spans)
        is_short = is_modifier and len(self._spans) == 2
        return span.type == SpanType.BRAND and (is_short or (span.start > 0 and span.text.istitle()))

    def _is_ruled_out(self, span: Span) -> bool:
        """In "actually not denim", and with nothing in its place, the retracted word is an exclusion too."""
        is_negated = self._locale.patterns["plain_negator"].search(self._utterance.text, 0, span.start)
        is_replaced = any(each.type in _REPLACING_TYPES for each in self._spans)
        is_value = any(each.attribute not in (None, KIND) for each in link_clause(span.text, self._context))
        is_type = not is_value and self._context.message_types.find_named_types(span.text)
        return bool(is_negated) and not (is_replaced or is_type or self._utterance.has_intent(Intent.NO_PREFERENCE))

    def _link_phrase(self, span: Span) -> list[AnyPhraseConstraint]:
        text, context, asked = span.text, self._context, self._dialogue.asked_attribute
        match span.type:
            case SpanType.ALLERGEN | SpanType.REQUIREMENT if normalize_text(text) in self._locale.tables["conditions"]:
                return []
            case SpanType.SIZE:
                return requirements.link_size(text, context)
            case SpanType.REQUIREMENT:
                size = requirements.link_size(text, context) if asked == SIZE_NAME and len(text) < 8 else []
                return size if size and size[0].values else requirements.link_requirement(text, context, asked)
            case SpanType.PREFERENCE:
                return requirements.link_preference(text, context, asked)
            case SpanType.EXCLUSION | SpanType.ALLERGEN:
                return requirements.link_exclusion(text, context, is_allergen=span.type == SpanType.ALLERGEN)
            case SpanType.RETRACTED if self._is_ruled_out(span):
                return requirements.link_exclusion(text, context)
            case SpanType.BRAND:
                return requirements.link_brand(text, context)
            case SpanType.MODEL:
                return requirements.link_model(text, context)
            case SpanType.OWNED_ITEM:
                return requirements.link_owned_item(text, context)
            case SpanType.ON_SALE:
                return [
                    ValueConstraint(
                        label=self._locale.format_label("on_sale"), attribute=ON_SALE[0], values=ON_SALE[1:]
                    )
                ]
        # In a message that only describes the product, a span that seems to ask or refer is a description too.
        is_description = self._utterance.intents <= _DESCRIBING_INTENTS and span.type in _QUESTION_TYPES
        is_context = span.type in (SpanType.NEED, SpanType.FACT) or (is_description and not self._utterance.critiques)
        return requirements.link_context(text, context) if is_context else []

    def _link_type(self, text: str, gap: str) -> None:
        constraints, context = self._utterance.constraints, self._context
        related = [*self._dialogue.related_type_ids]
        related += [
            each
            for span in self._spans
            if span.type == SpanType.OWNED_ITEM
            for each in context.message_types.find_named_types(span.text)[:1]
        ]
        first = constraints[self._type_index] if self._type_index is not None else None
        related_ids = first.type_ids if isinstance(first, PhraseConstraint) else related
        # Other languages have more names with several senses: "collar" is a necklace too.
        linked = link_product_type(text, context, related_ids, "" if self._locale is ENGLISH else self._utterance.text)
        if not linked:
            return
        linked[-1] = specialize_by_purpose(
            linked[-1], self._utterance, self._spans, self._dialogue.product_type, context
        )
        if self._type_index is None:
            self._add_constraints(linked, gap)
            self._type_index = len(constraints) - 1
        elif not self._locale.words["or"].isdisjoint(split_words(gap)[:2]) or gap.strip() == "/":
            constraints[self._type_index] = join_alternative_types([first, linked[-1]], self._locale)  # type: ignore[list-item]
        elif (
            isinstance(first, PhraseConstraint)
            and linked[-1].stems[-1:] == first.stems[-1:]
            and self._locale.words["and"].isdisjoint(split_words(gap)[-1:])
        ):
            constraints[self._type_index : self._type_index + 1] = [
                linked[-1] if len(linked[-1].stems) > len(first.stems) else first
            ]
            constraints += linked[:-1]
        else:
            self._utterance.later_items.append([*linked])

    def _link_recipient(self, recipient: Recipient) -> None:
        self._utterance.recipient = recipient
        if recipient.pet:
            self._utterance.constraints += requirements.link_purpose(recipient.pet, self._context)
        elif audiences := recipient.audiences:
            label = self._locale.format_label("for", *list_recipient_names(recipient, self._locale))
            constraint = ValueConstraint(label=label, attribute=AUDIENCE, values=audiences)
            others = [each for each in self._utterance.constraints if each.attribute == AUDIENCE]
            if not others or (not recipient.is_pronoun and not recipient.person):
                # A department that is named says more than a person does.
                for each in others:
                    self._utterance.constraints[self._utterance.constraints.index(each)] = replace(
                        each, label="", is_optional=True
                    )
                self._utterance.constraints.append(
                    replace(constraint, is_optional=recipient.is_pronoun, is_inferred=bool(recipient.person))
                )

    def _link_limit(self, span: Span) -> None:
        amount, statistics = parse_amount(span.text, self._locale, self._utterance.text), self._context.index.statistics
        is_foreign = amount and amount.currencies and statistics.currency not in (None, *amount.currencies)
        if amount and (is_foreign or not (amount.unit or amount.noun or statistics.priced_count)):
            self._utterance.has_unusable_price = True
        elif amount and (limit := link_limit(self._utterance.text, span, amount, self._context)):
            self._utterance.constraints.append(limit)
        else:
            self._utterance.constraints += requirements.link_context(span.text, self._context)

    def _add_constraints(self, linked: Sequence[AnyPhraseConstraint], gap: str) -> None:
        """Append `linked`, with the word before them and whether they follow the product type."""
        constraints = self._utterance.constraints
        previous = constraints[-1] if constraints and gap == " " else None
        for index, constraint in enumerate(linked):
            if not index and previous and previous.stems and not (previous.is_negated or constraint.is_negated):
                constraint = replace(constraint, previous_stem=previous.stems[-1])
            is_postmodifier = self._type_index is not None and self._locale.patterns["postmodifier"].fullmatch(gap)
            constraints.append(replace(constraint, is_postmodifier=True) if is_postmodifier else constraint)

    def _infer_allergen(self) -> None:
        """A condition such as "coeliac" rules out its allergen, whatever span it is in."""
        text, conditions = self._utterance.text, self._locale.tables["conditions"]
        words = split_words(text)
        for index in (index for index, word in enumerate(words) if word in conditions):
            if self._locale.words["negators"].isdisjoint(words[max(index - 2, 0) : index]):
                self._utterance.constraints += requirements.link_exclusion(
                    conditions[words[index]], self._context, is_allergen=True
                )
                return

    def _infer_shopper_audience(self) -> None:
        """ "I'm a 50 year old man" is a fact, and gives the audience unless the product is for someone else."""
        match = self._locale.patterns["self_identification"].search(self._utterance.text)
        if match and all(each.attribute != AUDIENCE for each in self._utterance.constraints):
            self._link_recipient(parse_recipient(match[1], self._locale))

    def _infer_product_type(self) -> None:
        """A product line implies its type: "AirPods Pro" asks for earbuds, and not for a case that names them."""
        names = " ".join(span.text for span in self._spans if span.type == SpanType.MODEL)
        if self._type_index is not None or not names:
            return
        type_ids = find_narrow_name_types(names, self._context)
        if type_ids := type_ids or ([] if self._dialogue.product_type else find_host_types(names, self._context)):
            self._utterance.constraints.append(build_type_option(type_ids[:1], self._context))

    def _add_texts(self) -> None:
        utterance = self._utterance
        if not utterance.constraints:
            return
        if not utterance.retracted:
            exclusions = [each for each in utterance.constraints if each.is_negated]
            utterance.constraints += link_exact_lines(utterance.text, self._context, exclusions)
        later_names = [item[-1].label for item in utterance.later_items]
        texts: list[Constraint] = []
        if product_text := extract_product_text(utterance.text, self._spans, self._context, later_names):
            texts.append(TextConstraint(text=self._context.translate_text(product_text)))
        facts = [each for each in self._facts.split(", ") if each not in utterance.need]
        if need_text := ", ".join(filter(None, (utterance.need, *facts))):
            language = self._locale.language if self._context.translator else None
            texts.append(TextConstraint(text=need_text, is_need=True, language=language))
        utterance.constraints += texts
