"""Links the spans that describe the product: requirements, preferences, exclusions, brands, models and sizes."""

import re
from collections.abc import Set

from msgspec.structs import replace

from floorwalker.catalog.sizes import is_size, is_size_match, normalize_size
from floorwalker.constraints import AnyPhraseConstraint, IdentifierConstraint, TermConstraint, ValueConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, SIZE_NAME
from floorwalker.lexicon import AUDIENCE, KIND
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.phrase_linker import convert_to_term, link_clause
from floorwalker.locales import NEGATION_STEM, Locale
from floorwalker.nlu.amounts import replace_number_words
from floorwalker.text import normalize_text

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MIN_CODE_LENGTH, _MAX_PHRASE_LENGTH = 4, 3
_MIN_SIZE_LIST_SHARE = 0.2


def link_requirement(
    text: str, context: LinkingContext, asked_attribute: str | None = None
) -> list[AnyPhraseConstraint]:
    """Return the constraints of a requirement. A long paraphrase only ranks, as no listing would have its words."""
    text = context.message_locale.patterns["trailing_inches"].sub(" inch", text)
    if not text:
        return []
    linked = [_convert_other_type(each) for each in link_clause(text, context, asked_attribute=asked_attribute)]
    weak = context.locale.stems["weak_requirements"]
    linked = [hide_constraint(each) if _has_only_stems(each, weak) and linked[1:] else each for each in linked]
    words = [each for each in linked if isinstance(each, TermConstraint) and each.is_required]
    has_value = any(each.is_required for each in linked if each not in words)
    stem_count = sum(not stem[0].isdecimal() for each in words for stem in each.stems[: 1 if each.match_any else None])
    is_clause = _is_clause(text, context.message_locale)
    if not has_value and stem_count <= context.config.max_required_word_count and not is_clause:
        return linked
    linked = [hide_constraint(each) if each in words and not _has_number(each) else each for each in linked]
    return linked if any(each.label for each in linked) or not linked else [replace(linked[0], label=text), *linked[1:]]


def link_preference(
    text: str, context: LinkingContext, asked_attribute: str | None = None
) -> list[AnyPhraseConstraint]:
    if negator := context.message_locale.patterns["preference_negator"].match(text):
        return [replace(each, is_optional=True) for each in link_exclusion(text[negator.end() :], context)]
    return [replace(each, is_optional=True) for each in link_requirement(text, context, asked_attribute)]


def link_context(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Return hidden constraints that only rank, for the words of a need, a fact or a remark."""
    return [
        hide_constraint(each)
        for each in link_clause(text, context)
        if each.attribute != AUDIENCE
        and not each.is_negated
        and not (each.stems and {*each.stems} <= context.locale.stems["limits"])
    ]


def link_exclusion(text: str, context: LinkingContext, *, is_allergen: bool = False) -> list[AnyPhraseConstraint]:
    """Return the constraints that exclude each alternative in `text`. A listing must deny an allergen explicitly."""
    patterns = context.message_locale.patterns
    parts = [patterns["degree"].sub("", part) for part in patterns["alternative_separator"].split(text)]
    return [each for part in parts for each in _link_excluded_phrase(part, context, is_allergen=is_allergen)]


def _link_excluded_phrase(text: str, context: LinkingContext, *, is_allergen: bool) -> list[AnyPhraseConstraint]:
    if not is_allergen and (feature := _link_privative(text, context)):
        return feature
    linked = link_clause(text, context, is_negated=True)
    excluded = _join_exclusions([each for each in linked if each.is_negated and each.label], text, context)
    type_ids = () if is_allergen else _find_excluded_type(text, context)
    constraints: list[AnyPhraseConstraint] = []
    for each in excluded:
        is_type = each.attribute in (None, KIND) and len(excluded) == 1
        each = replace(each, is_optional=False) if is_allergen else each  # even one without a translation
        constraints.append(replace(each, requires_explicit_absence=is_allergen, type_ids=type_ids if is_type else ()))
    return constraints + [hide_constraint(each) if excluded else each for each in linked if not each.is_negated]


def _join_exclusions(
    excluded: list[AnyPhraseConstraint], text: str, context: LinkingContext
) -> list[AnyPhraseConstraint]:
    """Return `excluded` as the one phrase `text`: "no leather straps" excludes neither all leather nor all straps."""
    if len(excluded) > 1 and not any(each.attribute == BRAND_NAME for each in excluded):
        label = context.message_locale.format_label("no", text.lower())
        stems = tuple(stem for each in excluded for stem in each.stems)
        return [TermConstraint(label=label, stems=stems, excluded_text=text.lower())]
    pair = context.locale.normalize_phrase(text) if excluded and "-" in text else ""  # "tool-only"
    is_listed_pair = pair.count(" ") == 1 and context.terms.get_phrase_frequency(pair)
    return [replace(excluded[0], stems=(pair,))] if is_listed_pair else excluded


def _find_excluded_type(text: str, context: LinkingContext) -> tuple[str, ...]:
    """Return the type that `text` names, if any. A narrower name, such as "camomile", does not rule out its type."""
    types, stems = context.message_types, context.message_locale.stem_text(text)
    return tuple(
        each for each in types.find_named_types(text)[:1] if stems not in types.taxonomy.narrow_names.get(each, ())
    )


def _link_privative(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Link the exclusion of `text` as a feature, where a language names one so: "sans fil" is wireless."""
    lexicon, locale = context.message_lexicon, context.message_locale
    name = locale.format_label("no", text)
    phrase = locale.normalize_phrase(name)
    if not locale.is_head_initial or not (phrase in lexicon.query_phrases or phrase in lexicon.synonyms):
        return []
    linked = link_requirement(name, context)
    if not context.translator and all(isinstance(each, TermConstraint) for each in linked):
        return link_exclusion(text, context, is_allergen=True)
    negators = context.locale.stems["free"] | {NEGATION_STEM}
    return linked if all(each.values or negators.isdisjoint(each.stems) for each in linked) else []


def link_brand(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Return the constraint of the brands that `text` lists. One that the catalog lacks is matched as words."""
    parts = context.message_locale.patterns["alternative_separator"].split(text)
    names = tuple(filter(None, map(context.locale.normalize_phrase, parts))) or (text.casefold(),)
    stems, match_any = context.locale.stem_text(text), len(names) > 1
    if brands := tuple(name for name in names if context.get_brand_frequency(name)):
        return [ValueConstraint(label=text, attribute=BRAND_NAME, values=brands, stems=stems, match_any=match_any)]
    linked = link_clause(text, context.catalog_context, asked_attribute=BRAND_NAME)
    if len(linked) == 1 and linked[0].attribute == BRAND_NAME:  # its spelling was corrected
        return linked
    corrected = tuple(stem for each in linked for stem in each.stems)
    return [TermConstraint(label=text, attribute=BRAND_NAME, stems=corrected or stems, match_any=match_any)]


def link_model(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Return the constraints of a model's name. Its words stay words: "Jade Heels" is no color."""
    linked, stems = link_clause(text, context.catalog_context), context.locale.stem_text(text)
    is_one_name = text[:1].isdecimal() and not context.locale.stems["model_suffixes"].isdisjoint(stems[-1:])
    has_all_stems = sum(len(each.stems) for each in linked) >= len(stems)
    if not is_one_name and has_all_stems and all(isinstance(each, TermConstraint) for each in linked):
        return [replace(each, is_ranking_only=not each.label) for each in linked]
    return [TermConstraint(label=text, stems=stems)] if stems else []  # "13 pro max"


def link_owned_item(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """A model to fit must be named by the listing. Any other possession only ranks."""
    name = _YEAR.sub("", text).strip()
    if any(character.isdecimal() for character in name):
        return [replace(each, is_postmodifier=True) for each in link_model(context.translate_text(name), context)]
    return link_purpose(name, context) if name else []


def link_purpose(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Return a constraint that matching requires only where products are named by it, as cat food is by "cat"."""
    linked = link_clause(text, context)
    purpose_stems = tuple(stem for each in linked for stem in each.stems)
    phrases = tuple(phrase for each in linked for phrase in each.lexicon_phrases)
    constraint = TermConstraint(
        label=context.message_locale.format_label("for", text),
        stems=purpose_stems,
        lexicon_phrases=phrases,
        is_ranking_only=True,
    )
    return [replace(constraint, is_postmodifier=True, is_purpose=True)] if purpose_stems else []


def link_size(text: str, context: LinkingContext) -> list[AnyPhraseConstraint]:
    """Return the constraint of the sizes that `text` lists, whether or not the shop has them."""
    locale, statistics = context.message_locale, context.index.statistics
    parts = locale.patterns["alternative_separator"].split(replace_number_words(text.lower(), locale))
    stated = [" ".join(locale.patterns["size_carrier"].sub("", part).split()) for part in parts]
    if not (requested := [_normalize_size(size, locale) for size in stated if size]):
        return []
    offered = statistics.attributes.get(SIZE_NAME, [])
    values = tuple(label for label in offered if any(is_size_match(size, label) for size in requested))
    label = locale.format_label("size", *requested)
    if context.has_sizes and (values or all(map(is_size, requested))):
        return [ValueConstraint(label=label, attribute=SIZE_NAME, values=values or tuple(requested))]
    # Where few products come in sizes, "large" or "queen" describes the product as any other word would.
    linked = link_clause(locale.format_label("any", *stated), context)
    if linked and linked[0].attribute not in (None, SIZE_NAME) and _has_number(linked[0]):  # "27 inch"
        return linked
    stems = context.locale.stem_text(context.translate_text(" ".join(stated)))
    if values and len(stated) == 1:
        return [ValueConstraint(label=label, attribute=SIZE_NAME, values=values, stems=stems)]
    lists_sizes = min(map(context.terms.get_phrase_frequency, "sml")) > _MIN_SIZE_LIST_SHARE * statistics.product_count
    if lists_sizes and all(size.isalpha() and is_size(size) for size in requested):  # "Sizes: S, M, L" in the text
        stems = tuple(dict.fromkeys([*stems, *map(str.lower, requested)]))
        return [TermConstraint(label=label, attribute=SIZE_NAME, stems=stems, match_any=True)]
    return [TermConstraint(label=label, attribute=SIZE_NAME, stems=stems, match_any=len(stated) > 1)]


def find_code(text: str, context: LinkingContext) -> IdentifierConstraint | None:
    """Return the constraint for `text` if a SKU or barcode has it, and listings do not use it as a word ("16GB")."""
    code = term_ids.normalize_code(text)
    if len(code) < _MIN_CODE_LENGTH or not context.terms.get_frequency(term_ids.get_code_id(text)):
        return None
    if context.terms.get_phrase_frequency(" ".join(context.locale.stem_text(text)[:2])) > (not text.isalpha()):
        return None
    return IdentifierConstraint(label=text.upper(), code=code)


def hide_constraint(constraint: AnyPhraseConstraint) -> AnyPhraseConstraint:
    return replace(constraint, label="", is_ranking_only=True)


def _is_clause(text: str, locale: Locale) -> bool:
    """A head-initial language joins the words of a short phrase with stop words: "de madera de roble"."""
    words = locale.stem_text(text) if locale.is_head_initial else text.split()
    is_long = len(words) > _MAX_PHRASE_LENGTH and locale.words["or"].isdisjoint(text.split())
    return is_long or bool(locale.patterns["negated_verb"].search(text))


def _normalize_size(text: str, locale: Locale) -> str:
    return normalize_size(" ".join(locale.tables["sizes"].get(normalize_text(word), word) for word in text.split()))


def _convert_other_type(constraint: AnyPhraseConstraint) -> AnyPhraseConstraint:
    """In "with a belt", the belt is a word of the listing and not the product's type."""
    return replace(convert_to_term(constraint), is_ranking_only=False) if constraint.attribute == KIND else constraint


def _has_only_stems(constraint: AnyPhraseConstraint, stems: Set[str]) -> bool:
    return isinstance(constraint, TermConstraint) and bool(constraint.stems) and stems >= {*constraint.stems}


def _has_number(constraint: AnyPhraseConstraint) -> bool:
    return any(stem[0].isdecimal() for stem in constraint.stems)
