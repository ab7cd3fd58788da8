"""The ranking features of a constraint: which terms to look for in a listing, and the covariates of each."""

from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import NamedTuple

from msgspec import Struct

from floorwalker.constraints import (
    PRICE,
    Constraint,
    IdentifierConstraint,
    LineConstraint,
    PhraseConstraint,
    RangeConstraint,
    SimilarityConstraint,
    ValueConstraint,
)
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, SIZE_NAME
from floorwalker.index import TermRange, TermStatistics
from floorwalker.lexicon import AUDIENCE, KIND, Lexicon
from floorwalker.ranking.schema import FeatureType
from floorwalker.ranking.weights import Associations
from floorwalker.taxonomy import load_taxonomy

_EXCLUDED = {
    FeatureType.WORD: FeatureType.EXCLUDED_WORD,
    FeatureType.SYNONYM: FeatureType.EXCLUDED_SYNONYM,
    FeatureType.PAIR: FeatureType.EXCLUDED_PAIR,
    FeatureType.RELATED: FeatureType.EXCLUDED_RELATED,
    FeatureType.DENIED_WORD: FeatureType.EXPLICIT_ABSENCE,
    **dict.fromkeys(
        (FeatureType.VALUE, FeatureType.TYPE, FeatureType.BRAND, FeatureType.AMOUNT), FeatureType.EXCLUDED_VALUE
    ),
}
_VALUE_FEATURES = FeatureType.VALUE, FeatureType.SIMILAR_VALUE, FeatureType.BROADER_VALUE, FeatureType.CONFLICTING_VALUE
_TYPE_FEATURES = FeatureType.TYPE, FeatureType.SIMILAR_TYPE, FeatureType.BROADER_TYPE, FeatureType.CONFLICTING_TYPE
_SIMILARITY_STRENGTH = 0.3  # of each attribute and title word of a reference product
_NO_PHRASE = PhraseConstraint()


class ContextualConstraint(NamedTuple):
    constraint: Constraint
    has_later_conflict: bool = False  # a later constraint names another value of its attribute
    has_earlier_conflict: bool = False


class FeatureQuery(Struct, gc=False):
    feature_type: FeatureType
    term_ranges: tuple[TermRange, ...]  # a listing with any of them has the feature
    names: tuple[str, ...] = ()  # those under which the weights may have an offset for it
    is_fallback: bool = False  # it counts only where no feature matched since the last that is not a fallback
    position: float = 0
    length: int = 1
    strength: float = 1


type Feature = tuple[FeatureQuery, tuple[float, ...]]  # with its COVARIATES


def build_features(
    constraints: Sequence[ContextualConstraint], terms: TermStatistics, lexicon: Lexicon, associations: Associations
) -> list[list[Feature]]:
    """Return, for each constraint, the features that some product has."""
    queries = [list(_generate_queries(each.constraint, lexicon, associations)) for each in constraints]
    frequencies = terms.fetch_frequencies(
        [term_range for each in queries for query in each for term_range in query.term_ranges]
    )
    return [
        list(_add_covariates(constraint, own_queries, frequencies, terms, lexicon))
        for constraint, own_queries in zip(constraints, queries, strict=True)
    ]


def _add_covariates(
    contextual: ContextualConstraint,
    queries: list[FeatureQuery],
    frequencies: dict[TermRange, int],
    terms: TermStatistics,
    lexicon: Lexicon,
) -> Iterator[Feature]:
    constraint, *conflicts = contextual
    size, attribute, stems = (
        terms.index.statistics.product_count,
        lexicon.attributes.get(constraint.attribute or ""),
        constraint.stems,
    )
    phrase, is_value = (
        constraint if isinstance(constraint, PhraseConstraint) else _NO_PHRASE,
        isinstance(constraint, ValueConstraint),
    )
    head_noun_ratio = (
        terms.get_head_noun_ratio(stems[-1]) if stems and not isinstance(constraint, LineConstraint) else 0
    )
    leading = (
        constraint.is_optional, constraint.turn <= 1, is_value, phrase.is_corrected, phrase.is_ranking_only,
        phrase.is_postmodifier, head_noun_ratio,
    )  # fmt: skip
    trailing = (
        any(stem[0].isdecimal() for stem in stems), attribute.exclusive if attribute else is_value,
        phrase.previous_stem is not None, phrase.attribute == KIND and not phrase.is_ranking_only, *conflicts,
    )  # fmt: skip
    has_primary = False
    for query in queries:
        has_primary = has_primary and query.is_fallback
        term_ranges, frequency = query.term_ranges, sum(map(frequencies.__getitem__, query.term_ranges))
        is_excluded = constraint.is_negated and query.feature_type != FeatureType.OTHER_VARIANTS
        feature_type = _EXCLUDED.get(query.feature_type) if is_excluded else query.feature_type
        if frequency and feature_type is not None:
            idf = log((size + 1) / min(frequency, size)) / 4
            covariates = (1, idf - 1, max(idf - 1.5, 0), *leading, query.position, log(query.length), *trailing)
            term_ranges = term_ranges if len(term_ranges) == 1 else tuple(filter(frequencies.__getitem__, term_ranges))
            strength = query.strength * constraint.weight
            yield (
                FeatureQuery(feature_type, term_ranges, query.names, has_primary, query.position, 1, strength),
                covariates,
            )
            has_primary = True


def _generate_queries(constraint: Constraint, lexicon: Lexicon, associations: Associations) -> Iterator[FeatureQuery]:
    match constraint:
        case LineConstraint(stems=stems):
            line_id = term_ids.get_line_id(sum(map(term_ids.hash_text, stems)))
            yield FeatureQuery(FeatureType.EXACT_LINE, _to_ranges([line_id]), length=len(stems))
        case IdentifierConstraint(code=code):
            yield FeatureQuery(FeatureType.IDENTIFIER, _to_ranges([term_ids.get_code_id(code)]))
        case SimilarityConstraint():
            for name, label in constraint.reference_attributes:
                feature_type, strength = (
                    (FeatureType.TYPE, 1) if name == KIND else (FeatureType.VALUE, _SIMILARITY_STRENGTH)
                )
                yield FeatureQuery(feature_type, _get_value_ranges(name, [label]), strength=strength)
            for stem in constraint.stems:
                yield FeatureQuery(FeatureType.WORD, _get_phrase_ranges([stem]), strength=_SIMILARITY_STRENGTH)
        case PhraseConstraint():
            yield from _generate_typed_queries(constraint, lexicon)
            yield from _generate_word_queries(constraint, lexicon)
            for stem in () if constraint.is_negated else constraint.stems:
                for other, strength in associations.get(stem, ()):
                    yield FeatureQuery(FeatureType.ASSOCIATION, _get_phrase_ranges([other]), position=strength)


def _generate_typed_queries(constraint: PhraseConstraint, lexicon: Lexicon) -> Iterator[FeatureQuery]:
    attribute, stems = constraint.attribute, constraint.stems
    if isinstance(constraint, RangeConstraint) and attribute and attribute != PRICE:
        term_range = (
            term_ids.get_amount_id(attribute, constraint.low or 0),
            term_ids.get_amount_id(attribute, constraint.high or 1e12),
        )
        yield FeatureQuery(FeatureType.AMOUNT, (term_range,), (attribute,))
    elif constraint.type_ids:
        yield from _generate_type_queries(constraint.type_ids)
    elif isinstance(constraint, ValueConstraint) and attribute == BRAND_NAME:
        yield FeatureQuery(FeatureType.BRAND, _to_ranges(map(term_ids.get_brand_id, constraint.values)))
    elif isinstance(constraint, ValueConstraint) and attribute:
        yield from _generate_value_queries(constraint, attribute, lexicon)
    if attribute == KIND and stems and not constraint.is_ranking_only:
        heads = [name.split()[-1] for name in (stems[-1], *lexicon.synonyms.get(" ".join(stems), ()))]
        yield FeatureQuery(
            FeatureType.HEAD_NOUN, _to_ranges(term_ids.get_head_noun_id(term_ids.hash_text(head)) for head in heads)
        )


def _generate_type_queries(type_ids: Sequence[str]) -> Iterator[FeatureQuery]:
    taxonomy = load_taxonomy()
    parents = [parent for each in type_ids if each in taxonomy for parent in taxonomy.get_lineage(each)[1:2]]
    yield FeatureQuery(FeatureType.TYPE, _to_ranges(map(term_ids.get_type_term_id, type_ids)), length=len(type_ids))
    yield FeatureQuery(FeatureType.SIMILAR_TYPE, _to_ranges(map(term_ids.get_type_term_id, parents)), is_fallback=True)


def _generate_value_queries(constraint: ValueConstraint, name: str, lexicon: Lexicon) -> Iterator[FeatureQuery]:
    values = constraint.values
    if not constraint.label and name == AUDIENCE:
        yield from (
            FeatureQuery(FeatureType.UNSTATED_AUDIENCE, _get_value_ranges(name, [label]), (label,)) for label in values
        )
        return
    same, similar, broader, conflicting = _TYPE_FEATURES if name == KIND else _VALUE_FEATURES
    names = name, f"{name}={'/'.join(values)}"
    if constraint.is_negated:
        yield FeatureQuery(FeatureType.OTHER_VARIANTS, _get_value_ranges(name, [term_ids.SEVERAL]))
    yield FeatureQuery(same, _get_value_ranges(name, values), names, constraint.is_negated, length=len(values) or 1)
    attribute = lexicon.attributes.get(name)
    if attribute and name != SIZE_NAME:
        similar_values = [other for label in values for other in attribute.similar_values.get(label, ())]
        parents = [other for label in values for other in lexicon.get_ancestors(name, label)[1:2]]
        yield FeatureQuery(similar, _get_value_ranges(name, similar_values), names, is_fallback=True)
        yield FeatureQuery(broader, _get_value_ranges(name, parents), names, is_fallback=True)
    yield FeatureQuery(conflicting, _get_value_ranges(name, [term_ids.ANY]), names, is_fallback=True)


def _generate_word_queries(constraint: PhraseConstraint, lexicon: Lexicon) -> Iterator[FeatureQuery]:
    previous, stems = constraint.previous_stem, constraint.stems
    for position, stem in enumerate(stems):
        yield FeatureQuery(FeatureType.WORD, _get_phrase_ranges([stem]), (stem,), length=len(stems))
        if synonyms := lexicon.synonyms.get(stem):
            yield FeatureQuery(FeatureType.SYNONYM, _get_phrase_ranges(synonyms), (stem,), is_fallback=True)
        yield FeatureQuery(FeatureType.DENIED_WORD, _get_phrase_ranges([f"no {stem}", f"{stem}less"]), is_fallback=True)
        if previous and not (constraint.match_any and position):
            yield FeatureQuery(
                FeatureType.PAIR, _get_phrase_ranges([f"{previous} {stem}", previous + stem]), position=position > 0
            )
            yield FeatureQuery(FeatureType.SWAPPED_PAIR, _get_phrase_ranges([f"{stem} {previous}"]), is_fallback=True)
        previous = stem
    if len(stems) == 2:
        yield FeatureQuery(FeatureType.SYNONYM, _get_phrase_ranges(["".join(stems)]), length=2)
    for phrase in constraint.lexicon_phrases:
        length = phrase.count(" ") + 1
        if length > 1:
            yield FeatureQuery(
                FeatureType.SYNONYM, _get_phrase_ranges(lexicon.synonyms.get(phrase, ())), (phrase,), length=length
            )
        for position, other in enumerate(lexicon.related.get(phrase, ())):
            if other not in stems:
                names = (phrase, f"{phrase}>{other}")
                yield FeatureQuery(
                    FeatureType.RELATED, _get_phrase_ranges([other]), names, position=1 / (position + 1), length=length
                )


def _to_ranges(ids: Iterable[int]) -> tuple[TermRange, ...]:
    return tuple([(term_id, term_id) for term_id in ids])


def _get_phrase_ranges(phrases: Iterable[str]) -> tuple[TermRange, ...]:
    return _to_ranges(map(term_ids.get_phrase_id, phrases))


def _get_value_ranges(name: str, labels: Iterable[str]) -> tuple[TermRange, ...]:
    return _to_ranges(term_ids.get_value_id(name, label) for label in labels)
