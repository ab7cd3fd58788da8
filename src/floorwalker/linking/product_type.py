"""Links the name of a product type to the types of one shop."""

from collections.abc import Collection, Iterable, Sequence
from string import ascii_lowercase

from msgspec.structs import replace

from floorwalker.constraints import AnyPhraseConstraint, Constraint, PhraseConstraint, TermConstraint, ValueConstraint
from floorwalker.embeddings.tokenizer import split_words
from floorwalker.lexicon import KIND
from floorwalker.linking.context import LinkingContext
from floorwalker.linking.labels import relax_unattested, restore_source
from floorwalker.linking.phrase_linker import link_clause
from floorwalker.linking.query_tokens import QueryToken, join_tokens, tokenize_clause
from floorwalker.linking.requirements import link_requirement
from floorwalker.linking.type_names import add_namesakes, find_type_name, split_narrow_name
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale
from floorwalker.taxonomy import load_taxonomy

_MAX_MODIFIER_LENGTH = 6  # in words
_DISPLAY_NAME_FACTOR = 3
_SENSE_MARGIN = 0.1  # of the cosine with the conversation's types


def link_product_type(
    text: str, context: LinkingContext, related_ids: Collection[str] = (), message: str = ""
) -> list[AnyPhraseConstraint]:
    """Return the constraints of the noun phrase `text`: its modifiers, and last its product type.

    Args:
        related_ids: Types of the conversation so far. They choose among the senses of "bindings".
        message: Chooses among the remaining senses, in place of `text`.
    """
    tokens = [] if context.translator else tokenize_clause(text, context)
    if len(tokens) > 1 and tokens[-1].is_attached and tokens[-1].text in ascii_lowercase and not tokens[-2].is_number:
        # In "vitamin A", the letter is a requirement and the word before it names the type.
        linked = link_product_type(join_tokens(tokens[:-1]), context, related_ids)
        grade = TermConstraint(label=join_tokens(tokens[-2:]), stems=(tokens[-2].stem, tokens[-1].stem))
        return [grade, *linked]
    if not context.message_locale.stem_text(text):
        return []
    # A word that the catalog lacks is not always a typo.
    corrected = (
        context.translator.correct_spelling(text) if context.translator else join_tokens(tokens) if tokens else text
    )
    readings = [find_type_name(each, context.message_types) for each in dict.fromkeys([corrected, text])]
    if tokens and not any(each.type_ids for each in readings):
        readings += [find_type_name(each, context.message_types) for each in _respell_head(tokens, context)]
    found = next((each for each in readings if each.type_ids), readings[0])
    if context.translator and not found.type_ids:
        return _link_translation(text, context, related_ids)
    found = found._replace(type_ids=_select_senses(found.type_ids, message or text, related_ids, context))
    if message and len(found.words) == 1 and found.type_ids:
        found = found._replace(type_ids=add_namesakes(found, message, context.message_types))
    found, requires_words = split_narrow_name(found, context.message_types.taxonomy)
    linked = link_requirement(" ".join(found.modifiers), context)
    if context.message_locale.has_compounds:  # "Winterreifen" is no mere wish for the season
        linked = [replace(each, is_ranking_only=False) if each.values else each for each in linked]
    if context.translator:  # a modifier may mean something else in a name: "Ohrensessel"
        linked = [relax_unattested(each, context.translator) for each in linked]
    product_type = _build_type(" ".join(found.words), found.type_ids, context, requires_words=requires_words)
    previous_stem = linked[-1].stems[-1] if linked and linked[-1].stems and not requires_words else None
    return [*linked, replace(product_type, previous_stem=previous_stem)]


def _link_translation(text: str, context: LinkingContext, related_ids: Collection[str]) -> list[AnyPhraseConstraint]:
    """Link a noun phrase that names no type in the shopper's language. Its translation may, or it may be a loanword."""
    assert context.translator
    translation = context.translator.translate_text(text)
    if not (translated := link_product_type(translation.text, context.catalog_context, related_ids)):
        return []
    *modifiers, product_type = (restore_source(each, text, translation) for each in translated)
    is_named = bool(product_type.type_ids or product_type.values) and not product_type.is_corrected
    if product_type.is_optional and not is_named:
        # The shop may have it, so the reply only says that no listing has the word.
        stems = context.locale.stem_text(text)
        return [TermConstraint(label=text, stems=stems)] if stems else []
    return [*modifiers, replace(product_type, is_optional=False)]


def _respell_head(tokens: Sequence[QueryToken], context: LinkingContext) -> list[str]:
    """Return `tokens` with the last corrected, if it is a typo that a few listings have too: "earings"."""
    *modifiers, head = tokens
    if context.is_common_word(head.stem) or not context.terms.get_phrase_frequency(head.stem):
        return []
    prefix = join_tokens(modifiers) if modifiers else ""
    return [f"{prefix} {word}" for word in context.index.suggest_spellings(head.text)[:1]]


def specialize_type(
    current: AnyPhraseConstraint, modifier: str, context: LinkingContext, *, allows_sibling: bool
) -> AnyPhraseConstraint | None:
    """Return the sold type that a word of `modifier` and the head of `current` name, if it is a kind of `current`."""
    types, locale = context.message_types, context.message_locale
    taxonomy, order = types.taxonomy, -1 if locale.is_head_initial else 1
    head = split_words(locale.expand_elisions(current.label))[::order][-1:]
    for word in split_words(locale.expand_elisions(modifier))[-_MAX_MODIFIER_LENGTH:] if head else ():
        for name in dict.fromkeys(" ".join([form, *head][::order]) for form in (word, word.removesuffix("s"))):
            found = find_type_name(name, types)
            type_ids = [
                each
                for each in found.type_ids
                if each in types.type_counts and locale.stem_text(name) not in taxonomy.narrow_names.get(each, ())
            ]
            is_kind = any(taxonomy.is_kind_of(each, other) for each in type_ids for other in current.type_ids)
            is_whole = found.words == name.split() and word not in locale.stop_words
            if type_ids and is_whole and tuple(type_ids) != current.type_ids and (is_kind or allows_sibling):
                return _build_type(name, type_ids, context)
    return None


def generalize_type(constraint: Constraint, locale: Locale) -> Constraint | None:
    """Return the type that the head noun of `constraint` names, if it is an ancestor: "ring" for "engagement ring"."""
    taxonomy, head = load_taxonomy(locale.language), constraint.stems[-1:]
    if not isinstance(constraint, PhraseConstraint) or len(constraint.stems) < 2 or constraint.match_any:
        return None
    lineage = (each for type_id in constraint.type_ids if type_id in taxonomy for each in taxonomy.get_lineage(type_id))
    named = [each for each in lineage if head in map(locale.stem_text, taxonomy[each].names)]
    label = constraint.label.split()[0 if locale.is_head_initial else -1]
    fields = {"label": label, "stems": head, "type_ids": tuple(named[:1]), "lexicon_phrases": ()}
    return replace(constraint, **fields, requires_words=False) if named and not constraint.translation else None


def build_type_option(type_ids: Sequence[str], context: LinkingContext) -> AnyPhraseConstraint:
    """Return the constraint for any one of `type_ids`."""
    names = [context.message_types.taxonomy[type_id].name for type_id in type_ids]
    return join_alternative_types(
        [_build_type(name, [each], context) for name, each in zip(names, type_ids, strict=True)], context.message_locale
    )


def join_alternative_types(types: Sequence[AnyPhraseConstraint], locale: Locale) -> AnyPhraseConstraint:
    if len(types) == 1:
        return types[0]
    return TermConstraint(
        label=locale.format_label("any", *(each.label for each in types)),
        attribute=KIND,
        stems=tuple(stem for each in types for stem in each.stems[-1:]),
        type_ids=tuple(type_id for each in types for type_id in each.type_ids),
        match_any=True,
    )


def find_narrow_name_types(text: str, context: LinkingContext) -> list[str]:
    """Return the types of which a word of `text` is a product line, as "iphone" is of phones."""
    types = context.get_language_context(DEFAULT_LANGUAGE).message_types  # a product line has no other name
    return [
        each
        for each in types.find_named_types(text)
        if any((stem,) in types.taxonomy.narrow_names.get(each, ()) for stem in ENGLISH.stem_text(text))
    ]


def is_same_type(first: PhraseConstraint, second: PhraseConstraint, context: LinkingContext) -> bool:
    """Return True if one of the two types is the other, or a kind of it."""
    taxonomy = context.types.taxonomy
    if first.type_ids and second.type_ids:
        return any(
            taxonomy.is_kind_of(a, b) or taxonomy.is_kind_of(b, a) for a in first.type_ids for b in second.type_ids
        )
    first_stems, second_stems = (each.stems or context.locale.stem_text(each.label) for each in (first, second))
    return first_stems[-1:] == second_stems[-1:]


def find_complements(type_ids: Iterable[str], context: LinkingContext) -> list[str]:
    """Return the shop's types that are bought with `type_ids`, or are accessories of them."""
    taxonomy, sold = context.types.taxonomy, context.types.type_counts
    lineage = [ancestor for type_id in type_ids for ancestor in taxonomy.get_lineage(type_id)]
    complements = [each for type_id in lineage for each in taxonomy[type_id].complements]
    complements += [each for each in sold if not set(taxonomy[each].accessory_of).isdisjoint(lineage)]
    return [each for each in dict.fromkeys(complements) if each in sold and each not in lineage]


def _select_senses(
    type_ids: Sequence[str], text: str, related_ids: Collection[str], context: LinkingContext
) -> Sequence[str]:
    taxonomy = context.types.taxonomy
    sold = [type_id for type_id in type_ids if type_id in context.types.type_counts]
    if len(sold) < 2:
        return sold or type_ids[:1]
    senses = [each for each in sold if not any(other != each and taxonomy.is_kind_of(each, other) for other in sold)]
    if len(senses) > 1 and related_ids:
        complements = {*related_ids, *find_complements(related_ids, context)}
        senses = [each for each in senses if each in complements] or senses
    if len(senses) > 1 and related_ids:  # after a tent, a lantern is one for camping
        vectors, indices = context.types.model.vectors, taxonomy.index_by_id
        related = vectors[[indices[each] for each in related_ids if each in indices]].sum(axis=0) / len(related_ids)
        cosines = vectors[[indices[each] for each in senses]] @ related
        senses = [each for each, cosine in zip(senses, cosines, strict=True) if cosine >= cosines.max() - _SENSE_MARGIN]
    if len(senses) > 1:
        resolved = context.message_types.resolve_types(text)
        probabilities = [sum(p for type_id, p in resolved if taxonomy.is_kind_of(type_id, each)) for each in senses]
        min_probability = context.config.min_sense_ratio * max(probabilities)
        senses = [
            each for each, probability in zip(senses, probabilities, strict=True) if probability >= min_probability
        ]
    return senses


def _build_type(
    name: str, type_ids: Sequence[str], context: LinkingContext, *, requires_words: bool = False
) -> AnyPhraseConstraint:
    """`name` is in the shopper's language. The last of the constraint's stems is the head, in any language."""
    translation = ""
    if context.translator:
        translated = context.translator.translate_text(name)
        requires_words &= not any(segment.is_unknown for segment in translated.segments)
        translation = translated.text if requires_words else _select_listed_name(type_ids[0], context)
    name_stems = context.locale.stem_text(translation or name)[:: -1 if context.locale.is_head_initial else 1]
    linked = link_clause(translation or name, context.catalog_context)
    if type_ids and not (requires_words or context.types.type_counts.get(type_ids[0])):
        name_stems = _find_listed_synonym(name_stems, type_ids[0], context)
    fields = {
        "label": name,
        "attribute": KIND,
        "stems": name_stems,
        "lexicon_phrases": tuple(phrase for each in linked for phrase in each.lexicon_phrases),
        "type_ids": tuple(type_ids),
        "requires_words": requires_words,
        "translation": translation,
    }
    values = linked[-1].values if linked and linked[-1].attribute == KIND and linked[-1].stems == name_stems else ()
    return replace(ValueConstraint(values=values) if values else TermConstraint(), **fields)


def _select_listed_name(type_id: str, context: LinkingContext) -> str:
    """Return the type's display name in the catalog's language, or a name of its own that listings use far more."""
    types, locale = context.types, context.locale
    display_name, *others = types.taxonomy[type_id].names
    counts = {
        display_name: _DISPLAY_NAME_FACTOR
        * context.terms.get_phrase_frequency(" ".join(locale.stem_text(display_name)[-2:]))
    }
    for name in others:
        stems = locale.stem_text(name)
        if stems not in types.taxonomy.narrow_names.get(type_id, ()) and types.find_exact_types(name) == [type_id]:
            counts[name] = context.terms.get_phrase_frequency(" ".join(stems[-2:]))
    return max(counts, key=counts.__getitem__)


def _find_listed_synonym(name_stems: tuple[str, ...], type_id: str, context: LinkingContext) -> tuple[str, ...]:
    """A type may be sold under another of its names, and classified as its neighbor: "mittens" as "Mitt"."""
    narrow_names = context.types.taxonomy.narrow_names.get(type_id, ())
    taxonomy, sold = context.types.taxonomy, context.types.type_counts
    names = [
        name
        for name in taxonomy[type_id].names
        if " ".join(name_stems).startswith(name)
        or all(taxonomy.is_kind_of(type_id, each) or each not in sold for each in context.types.find_named_types(name))
    ]
    synonyms = [each for each in map(context.locale.stem_text, names) if len(each) == 1 and each not in narrow_names]
    return max([name_stems, *synonyms], key=lambda each: context.terms.get_head_noun_ratio(each[-1]) if each else 0)
