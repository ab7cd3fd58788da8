"""Splits a noun phrase into the name of a product type and its modifiers."""

from collections.abc import Sequence
from typing import NamedTuple

from floorwalker.embeddings.tokenizer import split_words
from floorwalker.locales import Locale
from floorwalker.locales.compounds import find_splits
from floorwalker.taxonomy import Taxonomy
from floorwalker.taxonomy.name_matcher import NameMatch
from floorwalker.taxonomy.resolver import TypeResolver

_NAMESAKE_MARGIN = 0.03  # of the cosine with the message


class TypeName(NamedTuple):
    words: list[str]
    modifiers: list[str]
    type_ids: Sequence[str]  # its senses, the likeliest first


def find_type_name(text: str, types: TypeResolver) -> TypeName:
    """Return the name that is the head of the noun phrase `text`, or else its head noun and no type."""
    matcher, locale = types.model.matcher, types.taxonomy.locale
    words = split_words(locale.expand_elisions(text))
    matches = matcher.find_matches(words)
    for match in matches[:1] if locale.is_head_initial else reversed(matches):
        if _is_head(match, words, locale):
            factors = matcher.types_by_name[match.name_index]
            type_ids = [types.taxonomy.ids[index] for index in sorted(factors, key=lambda index: -factors[index])]
            name, modifiers = words[match.start : match.end], words[: match.start]
            if len(name) == 1:
                *parts, name[0] = matcher.split_head(name[0])
                modifiers += parts
            is_described = locale.is_head_initial or not _is_generic(words[match.end :], locale)
            return TypeName(name, modifiers + words[match.end :] * is_described, type_ids)
    if locale.is_head_initial:
        start = next((index for index, word in enumerate(words) if not _is_generic([word], locale)), 0)
        return TypeName(words[start : start + 1], words[start + 1 :], ())
    end = len(words) - (len(words) > 1 and _is_generic(words[-1:], locale))
    return TypeName(words[max(end - 1, 0) : end], words[: max(end - 1, 0)], ())


def add_namesakes(name: TypeName, message: str, types: TypeResolver) -> list[str]:
    """Return the types of the one-word `name`, and other sold types whose name has that head if they fit `message`.

    After a story of a motorcycle, "Helm" is a "Motorradhelm" too.
    """
    taxonomy, locale, model = types.taxonomy, types.taxonomy.locale, types.model
    stem = locale.stem_word(name.words[0])

    def has_head(type_id: str) -> bool:
        words = split_words(locale.expand_elisions(taxonomy[type_id].name))
        if locale.is_head_initial:
            return locale.remove_plural(words[0]) == locale.remove_plural(name.words[0])
        return any(find_splits(words[-1], locale, lambda head: locale.stem_word(head) == stem))

    namesakes = [
        each
        for each in filter(has_head, types.type_counts)
        if not any(taxonomy.is_kind_of(each, own) or taxonomy.is_kind_of(own, each) for own in name.type_ids)
    ]
    is_sold = not types.type_counts.keys().isdisjoint(name.type_ids)
    if not (namesakes and is_sold) or (stem,) in taxonomy.narrow_names.get(name.type_ids[0], ()):
        return [*name.type_ids]
    cosines = model.vectors @ model.embeddings.encode_tokens([model.split_tokens(message)])[0]
    own_cosine = max(cosines[taxonomy.index_by_id[each]] for each in name.type_ids)
    fitting = [each for each in namesakes if cosines[taxonomy.index_by_id[each]] > own_cosine - _NAMESAKE_MARGIN]
    return [*name.type_ids, *fitting]


def split_narrow_name(name: TypeName, taxonomy: Taxonomy) -> tuple[TypeName, bool]:
    """Return `name` with the words that narrow its types as modifiers, and whether a listing must still have it.

    "Heated gloves" are gloves that must say "heated". "Crampons" are only listed beside snowshoes.
    """
    locale, narrow_names = taxonomy.locale, taxonomy.narrow_names
    stems = locale.stem_text(" ".join(name.words))
    if not name.type_ids or any(stems not in narrow_names.get(type_id, ()) for type_id in name.type_ids):
        return name, False
    lineage = (each for type_id in name.type_ids for each in taxonomy.get_lineage(type_id))
    names = ((each, locale.stem_text(text)) for each in lineage for text in taxonomy[each].names)
    common = {stem for each, stems in names if stems not in narrow_names.get(each, ()) for stem in stems}
    parts = next(find_splits(name.words[-1], locale, lambda head: locale.stem_word(head) in common), name.words[-1:])
    words = [*name.words[:-1], *parts]
    specific = [word for word in words if not common.issuperset(locale.stem_text(word))]
    if words[0 if locale.is_head_initial else -1] in specific:
        return name, True
    general = [word for word in words if word not in specific]
    while general[-1] in locale.stop_words and locale.is_head_initial:
        general.pop()
    return TypeName(general, name.modifiers + specific, name.type_ids), False


def _is_head(match: NameMatch, words: list[str], locale: Locale) -> bool:
    if locale.is_head_initial:
        return _is_generic(words[: match.start], locale)
    following = words[match.end :]
    return _is_generic(following, locale) or (locale.has_compounds and following[0] in locale.words["prepositions"])


def _is_generic(words: Sequence[str], locale: Locale) -> bool:
    """Return True if none of `words` could be the head."""
    return (locale.stems["generic_heads"] | locale.stems["prenominal_adjectives"]).issuperset(
        locale.stem_text(" ".join(words))
    )
