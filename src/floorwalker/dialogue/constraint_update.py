"""Which active constraints of one item a message replaces or retracts."""

from collections.abc import Sequence
from typing import NamedTuple, TypeIs

from msgspec.structs import replace

from floorwalker.constraints import (
    PRICE,
    Constraint,
    IdentifierConstraint,
    LineConstraint,
    PhraseConstraint,
    RangeConstraint,
    TermConstraint,
    TextConstraint,
    ValueConstraint,
)
from floorwalker.constraints.relations import find_product_type, has_same_subject, is_product_type, is_subsumed_by
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.index.filters import IN_STOCK, NO_FILTER
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.linking.attribute_names import find_named_attribute
from floorwalker.linking.phrase_linker import link_clause
from floorwalker.linking.product_type import is_same_type
from floorwalker.linking.requirements import hide_constraint
from floorwalker.locales import ENGLISH, Locale
from floorwalker.matching import ConstraintCompiler
from floorwalker.nlu.protocol import Intent
from floorwalker.nlu.recipients import parse_recipient

_UNCERTAIN_WEIGHT = 0.5  # of constraints of which one, unnamed, no longer holds
_MAX_INCOMPATIBLE_LIFT = 0.2  # how much rarer an old detail is among the products with a new one
_ROOT_LENGTH = 5


class ConstraintDelta(NamedTuple):
    removed: list[Constraint]
    added: list[Constraint]
    altered: dict[Constraint, Constraint]


def compute_delta(
    active: Sequence[Constraint],
    utterance: Utterance,
    question_topic: str | None,
    context: LinkingContext,
    compiler: ConstraintCompiler,
) -> ConstraintDelta:
    """Return the change that `utterance` makes to `active`. `question_topic` is that of the question it answers."""
    is_correction = utterance.has_intent(Intent.CORRECT, Intent.RETRACT)
    added = [_complete_model_number(each, active) if is_correction else each for each in utterance.constraints]
    added, removed = _update_product_type(active, _omit_broader_exclusions(active, added, context), utterance, context)
    # "No more on colour", as an answer, retracts no color.
    retracted = [
        text for text in utterance.retracted if is_correction or not _names_topic(text, question_topic, context)
    ]
    referenced = [old for text in retracted for old in find_referenced(text, active, context)]
    # "Any brand of goggles is fine" keeps the goggles.
    is_restated = find_product_type(utterance.constraints) is not None  # "I said cardigan, not sweater"
    keeps_type = (len(retracted) > 1 or is_restated) and not find_product_type(added)
    removed += [old for old in referenced if not (keeps_type and is_product_type(old))]
    replaces = (
        is_correction or utterance.has_intent(Intent.LIKE) or _is_bare_value(added, question_topic, context.lexicon)
    )
    replaces |= utterance.has_intent(Intent.SEARCH) and find_product_type(utterance.constraints) is not None
    removed += [old for old in active if any(_is_contradiction(new, old, context.lexicon, replaces) for new in added)]
    phrases = (each for each in added if isinstance(each, PhraseConstraint))
    if is_correction and any(is_product_type(each) and each.requires_words for each in phrases):
        # A product line has its own brand: "Samsung", and then "no, an iPhone".
        removed += [old for old in active if old.attribute == BRAND_NAME and not old.is_negated]
    # After a code, a type starts a new search, and any other constraint asks for another variant of that product.
    codes = [each for each in active if isinstance(each, IdentifierConstraint) and added]
    removed += codes if find_product_type(added) else []
    altered: dict[Constraint, Constraint] = {code: replace(code, allows_any_variant=True) for code in codes}
    names_change = utterance.retracted or removed or any(each.label for each in added)
    if utterance.has_intent(Intent.RETRACT) and not names_change:
        removed += [each for each in active if each.turn == active[-1].turn]  # "scratch that"
    elif is_correction and added and not any(each.label and not is_product_type(each) for each in removed):
        incompatible = _find_incompatible(active, added, compiler, context)
        if context.message_locale is not ENGLISH and not incompatible:  # its parser seldom marks what is replaced
            incompatible = _find_last_word(active, added) or _find_conflicting(active, added, compiler, context)
        removed += incompatible
        details = [c for c in active if c.label and not is_product_type(c) and c.attribute not in (AUDIENCE, PRICE)]
        uncertain = [each for each in details if each.turn == details[0].turn and not incompatible]
        altered |= {each: replace(each, weight=_UNCERTAIN_WEIGHT) for each in uncertain}
    return remove_dependents(active, ConstraintDelta(removed, added, altered), context.locale)


def remove_dependents(active: Sequence[Constraint], delta: ConstraintDelta, locale: Locale) -> ConstraintDelta:
    """Extend `delta` to the hidden constraints and word pairs that the words of its removed constraints made."""
    gone = {(each.turn, stem) for each in delta.removed for stem in each.stems}
    removed = [*delta.removed]
    removed += [
        c for c in active if not c.label and any((c.turn, stem) in gone for stem in (*c.stems, c.previous_stem))
    ]
    altered = delta.altered | {c: replace(c, previous_stem=None) for c in active if (c.turn, c.previous_stem) in gone}
    for text in (each for each in active if isinstance(each, TextConstraint) and not each.is_need):
        words = [
            word for word in text.text.split() if all((text.turn, stem) not in gone for stem in locale.stem_text(word))
        ]
        if not locale.stem_text(rest := " ".join(words)):
            removed.append(text)
        elif rest != text.text:
            altered[text] = replace(text, text=rest)
    return ConstraintDelta(list(dict.fromkeys(removed)), delta.added, altered)


def find_referenced(text: str, active: Sequence[Constraint], context: LinkingContext) -> list[Constraint]:
    """Return the constraints of `active` that `text` refers to: "leather", "the colour" or "$50"."""
    mentioned, text_stems = link_clause(text, context), set(context.locale.stem_text(text))
    visible = [each for each in active if each.label]
    matches = [old for old in visible if any(has_same_subject(old, new, context.lexicon) for new in mentioned)]
    matches = matches or [
        old for old in visible if text_stems and text_stems <= set(context.locale.stem_text(old.label))
    ]
    roots = {stem[:_ROOT_LENGTH] for stem in text_stems if len(stem) >= _ROOT_LENGTH}  # "recliners" for "reclining"
    matches = matches or [old for old in visible if any(stem[:_ROOT_LENGTH] in roots for stem in old.stems)]
    matches = [old for old in matches if old.attribute != KIND] or matches  # "forget the leather boots" keeps boots
    attribute = find_named_attribute(text, context.message_lexicon)
    if not attribute and parse_recipient(text, context.message_locale).audiences:
        attribute = AUDIENCE
    matches = matches or [old for old in visible if attribute and old.attribute == attribute]
    return matches or [old for old in active if not old.label and text_stems.intersection(old.stems)]


def _names_topic(text: str, question_topic: str | None, context: LinkingContext) -> bool:
    if question_topic is None:
        return False
    return question_topic in (text.casefold(), find_named_attribute(text, context.message_lexicon))


def _update_product_type(
    active: Sequence[Constraint], added: Sequence[Constraint], utterance: Utterance, context: LinkingContext
) -> tuple[list[Constraint], list[Constraint]]:
    """Return `added` with at most one type for the item, and the active types that it replaces."""
    current, stated, taxonomy = find_product_type(active), find_product_type(added), context.types.taxonomy
    if not (current and stated):
        return [*added], []
    is_broader = any(b != a and taxonomy.is_kind_of(a, b) for a in current.type_ids for b in stated.type_ids)
    is_broader |= set(stated.stems) < set(current.stems)
    if not is_same_type(stated, current, context) or (is_broader and not utterance.has_intent(Intent.CORRECT)):
        return [hide_constraint(stated) if each is stated else each for each in added], []
    is_restated = (stated.type_ids, stated.stems) == (current.type_ids, current.stems)
    return [each for each in added if not (is_restated and each is stated)], [] if is_restated else [current]


def _omit_broader_exclusions(
    active: Sequence[Constraint], added: Sequence[Constraint], context: LinkingContext
) -> list[Constraint]:
    """In "those are pants, I want leggings", excluding all pants would exclude the leggings too."""
    product_type, taxonomy = find_product_type(added) or find_product_type(active), context.types.taxonomy
    type_ids = [each for each in product_type.type_ids if each in taxonomy] if product_type else []
    ancestors = {ancestor for each in type_ids for ancestor in taxonomy.get_lineage(each)[1:]}
    return [
        each
        for each in added
        if not (isinstance(each, PhraseConstraint) and each.is_negated and ancestors.intersection(each.type_ids))
    ]


def _find_incompatible(
    active: Sequence[Constraint], added: Sequence[Constraint], compiler: ConstraintCompiler, context: LinkingContext
) -> list[Constraint]:
    """The catalog shows what no lexicon does: hardly a product of this type is both "corded" and "cordless"."""

    def is_detail(each: Constraint) -> TypeIs[TermConstraint | ValueConstraint]:
        is_stated = isinstance(each, TermConstraint | ValueConstraint) and each.is_required and not each.is_negated
        return is_stated and each.attribute not in (KIND, AUDIENCE, SIZE_NAME, BRAND_NAME)

    new, old = list(filter(is_detail, added)), list(filter(is_detail, active))
    if not (new and old):
        return []
    product_type = find_product_type(active)
    peers = [IN_STOCK, *([compiler.compile_constraint(product_type).satisfied] if product_type else [])]
    options = [NO_FILTER, *(compiler.compile_constraint(each).satisfied for each in old)]
    peer_total, *peer_counts = context.index.count_products(peers, options)
    total, *counts = context.index.count_products([*peers, compiler.compile_constraint(new[0]).satisfied], options)
    return [
        constraint
        for constraint, count, peer_count in zip(old, counts, peer_counts, strict=True)
        if total and count * peer_total <= _MAX_INCOMPATIBLE_LIFT * total * peer_count
    ]


def _find_conflicting(
    active: Sequence[Constraint], added: Sequence[Constraint], compiler: ConstraintCompiler, context: LinkingContext
) -> list[Constraint]:
    """Return the words and amounts of `active` that no product has together with `added`, which some product has."""
    stated = [each for each in added if isinstance(each, TermConstraint | ValueConstraint) and each.is_required]
    new = [*stated, *filter(None, [None if find_product_type(added) else find_product_type(active)])]
    old = [
        each
        for each in active
        if isinstance(each, TermConstraint | RangeConstraint) and each.stems and each.is_required
        if not (each.is_negated or each.attribute in (KIND, SIZE_NAME))
    ]
    if not (stated and old) or any(each.is_negated for each in stated):
        return []
    filters, options = ([compiler.compile_constraint(each).satisfied for each in group] for group in (new, old))
    total, *counts = context.index.count_products([IN_STOCK, *filters], [NO_FILTER, *options])
    return [each for each, count in zip(old, counts, strict=True) if total and not count]


def _find_last_word(active: Sequence[Constraint], added: Sequence[Constraint]) -> list[Constraint]:
    """A plain word corrects the plain word of the turn before: "curado", and then "no, tierno"."""
    last_turn = max((each.turn for each in active), default=0)
    old, new = (
        [each for each in active if each.label and each.turn == last_turn],
        [each for each in added if each.label],
    )
    is_plain = all(isinstance(each, TermConstraint) and not (each.attribute or each.is_negated) for each in old + new)
    return old if is_plain and len(old) == len(new) == 1 and old[0].stems != new[0].stems else []


def _complete_model_number(constraint: Constraint, active: Sequence[Constraint]) -> Constraint:
    """After "iPhone 13", "actually it's a 14" is "iPhone 14"."""
    models = [
        old
        for old in active
        if isinstance(old, TermConstraint) and _mask_numbers(old)[1:2] == ["0"] and " " in old.label
    ]
    starts_with_number = _mask_numbers(constraint)[:1] == ["0"]
    if not (models and starts_with_number and isinstance(constraint, TermConstraint) and constraint.label):
        return constraint
    label = f"{models[-1].label.partition(' ')[0]} {constraint.label}"
    return replace(constraint, label=label, stems=(models[-1].stems[0], *constraint.stems), lexicon_phrases=())


def _is_bare_value(added: Sequence[Constraint], question_topic: str | None, lexicon: Lexicon) -> bool:
    """A bare "in red" after "a black coat" replaces the black, unless the question asked for colors."""
    visible = [each for each in added if each.label]
    if len(visible) != 1 or not isinstance(new := visible[0], PhraseConstraint):
        return False
    if new.is_negated or new.is_optional or new.is_postmodifier:
        return False
    if not isinstance(new, ValueConstraint):
        return any(stem[0].isdecimal() for stem in new.stems)  # "750 ml", "M8"
    if attribute := lexicon.attributes.get(new.attribute or ""):
        return attribute.exclusive and attribute.topic not in (question_topic, CATEGORY_NAME)
    return True


def _is_contradiction(new: Constraint, old: Constraint, lexicon: Lexicon, replaces: bool) -> bool:
    """Unless `new` `replaces` its like, a second color or material may be meant as well as the first."""
    if not (isinstance(new, PhraseConstraint) and isinstance(old, PhraseConstraint)):
        return type(new) is type(old) and not isinstance(new, LineConstraint | TextConstraint)
    if not new.label:
        return False
    if new.is_purpose and old.is_purpose:  # "sorry, it's for a dog"
        return replaces and new.stems != old.stems
    if new.is_negated != old.is_negated:
        included, excluded = (old, new) if new.is_negated else (new, old)
        if is_product_type(included):  # "no goggles", but not "no boot laces"
            return excluded.stems == included.stems
        # "Blue, but not navy" narrows, and "no leather straps" is about a part; "not leather" reverses.
        is_narrowing = bool(included.values and excluded.values) and not is_subsumed_by(included, excluded, lexicon)
        is_about_part = len(excluded.stems) > max(len(included.stems), 1)
        return has_same_subject(old, new, lexicon) and not is_narrowing and (replaces or not is_about_part)
    if type(new) is type(old) is TermConstraint and new.stems != old.stems and _is_sibling_model(new, old):
        return replaces
    if new.is_negated or new.attribute in (None, KIND) or new.attribute != old.attribute:
        return False
    if isinstance(new, RangeConstraint):
        return (
            (replaces and new.attribute != PRICE) or not isinstance(old, RangeConstraint) or _has_same_bound(new, old)
        )
    is_single_valued = new.attribute in (SIZE_NAME, AUDIENCE, BRAND_NAME) and not new.is_optional
    return (replaces or is_single_valued) and (not is_subsumed_by(new, old, lexicon) or new.attribute == AUDIENCE)


def _is_sibling_model(new: Constraint, old: Constraint) -> bool:
    return "0" in (masked := _mask_numbers(new)[:2]) and masked == _mask_numbers(old)[:2]


def _mask_numbers(constraint: Constraint) -> list[str]:
    return ["0" if stem[0].isdecimal() else stem for stem in constraint.stems]


def _has_same_bound(new: RangeConstraint, old: RangeConstraint) -> bool:
    """A new upper bound replaces the old one, and keeps a lower bound that is still below it."""
    if new.stems and old.stems:
        return False  # "8 feet by 10 feet" are two amounts, not two limits
    if new.low is None and old.high is None:
        return (new.high or 0) <= (old.low or 0)
    if new.high is None and old.low is None:
        return (new.low or 0) >= (old.high or 0)
    return True
