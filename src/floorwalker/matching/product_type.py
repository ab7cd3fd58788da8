"""Which listings are of a requested product type. The classifier and the listing's words each make up for the other."""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from floorwalker.constraints import PhraseConstraint
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ALL_FIELDS, CATEGORY, TITLE, TITLE_HEAD
from floorwalker.index import TermStatistics
from floorwalker.index.filters import MATCH_NONE, Clause, match_all, match_any, match_terms, negate
from floorwalker.locales import Locale
from floorwalker.taxonomy import load_taxonomy

_MIN_TRUSTED_COUNT = 3  # with fewer listings of a type, the classifier may have missed the others


class _SoldTypes(NamedTuple):
    """The ids of the types that a shop has listings of."""

    by_parent: dict[str | None, list[str]]
    by_main_type: dict[str, list[str]]  # the accessories and parts of each type
    by_ancestor: dict[str, list[str]]  # each type and its descendants


class TypeMatcher:
    def __init__(self, terms: TermStatistics) -> None:
        self._terms, self._counts = terms, terms.index.statistics.type_counts
        self._locale = terms.index.statistics.locale

    def match_type(self, constraint: PhraseConstraint, named: Clause, mentioned: Clause) -> Clause:
        """Return the listings of the constraint's types.

        Args:
            named: The listings whose title or category calls the product by the shopper's words.
            mentioned: The listings whose title or category has those words anywhere.
        """
        taxonomy, sold = load_taxonomy(), self._sold_types
        type_ids = [type_id for type_id in constraint.type_ids if type_id in taxonomy]
        classified = _match_types(each for each in type_ids if each in self._counts)
        if constraint.is_negated:
            return classified
        lineage = {ancestor for type_id in type_ids for ancestor in taxonomy.get_lineage(type_id)}
        classified = match_all(classified, mentioned) if constraint.requires_words else classified
        is_whole = negate(self._match_parts(type_ids, lineage, constraint.stems[-1:]))
        if named is MATCH_NONE:
            return match_all(classified, is_whole)

        def list_children(parents: Iterable[str | None]) -> set[str]:
            return {child for parent in parents for child in sold.by_parent.get(parent, ())}

        is_trusted = sum(self._counts.get(type_id, 0) for type_id in type_ids) >= _MIN_TRUSTED_COUNT
        # Stickers whose title ends in "laptop" are accessories of it, or in another branch of the taxonomy.
        far_branches = {None, *lineage} - {taxonomy[each].parent for each in type_ids} if is_trusted else set()
        accessories = {each for main_type in lineage for each in sold.by_main_type.get(main_type, ())}
        unrelated = _match_types((list_children(far_branches) | accessories) - lineage)
        # A category such as "Ovens & Toasters" says less than a title does.
        of_other_type = _match_types(list_children({None, *lineage} - {*type_ids}) - lineage)
        is_title_head = match_terms(map(term_ids.get_phrase_id, constraint.stems[-1:]), TITLE_HEAD)
        by_name = match_all(named, negate(unrelated), match_any(is_title_head, negate(of_other_type)))
        if len(constraint.stems) > 1 and classified is MATCH_NONE:  # a "Wash | Baby Shampoo" is sold as a shampoo
            has_name = match_terms([term_ids.get_phrase_id(" ".join(constraint.stems[-2:]))], TITLE)
            siblings = list_children(filter(None, (taxonomy[each].parent for each in type_ids)))
            by_name = match_any(by_name, match_all(has_name, _match_types(siblings - accessories)))
        return match_all(match_any(classified, by_name), is_whole)

    def _match_parts(self, type_ids: Iterable[str], lineage: Iterable[str], own_heads: Iterable[str]) -> Clause:
        """Return the listings that read as spare parts. A pulley for a mower resembles a mower to the classifier."""
        if any(load_taxonomy()[each].accessory_of or each.endswith("_part") for each in lineage):
            return MATCH_NONE
        kinds = (kind for type_id in type_ids for kind in self._sold_types.by_ancestor.get(type_id, ()))
        has_part_word = match_any(
            self._match_stems(self._locale.stems["part_titles"], TITLE),
            self._match_stems(self._locale.stems["part_categories"], CATEGORY),
        )
        heads = {stem for kind in kinds for stem in _list_head_stems(kind, self._locale)}.union(own_heads)
        return match_all(has_part_word, negate(self._match_stems(heads, TITLE_HEAD)))

    def _match_stems(self, candidates: Iterable[str], fields: int) -> Clause:
        ids = sorted(map(term_ids.get_phrase_id, candidates))
        self._terms.prefetch_terms(ids)
        return match_terms(filter(self._terms.get_frequency, ids), fields)

    @cached_property
    def _sold_types(self) -> _SoldTypes:
        taxonomy, sold = load_taxonomy(), _SoldTypes({}, {}, {})
        for type_id in self._counts:
            sold.by_parent.setdefault(taxonomy[type_id].parent, []).append(type_id)
            for main_type in taxonomy[type_id].accessory_of:
                sold.by_main_type.setdefault(main_type, []).append(type_id)
            for ancestor in taxonomy.get_lineage(type_id):
                sold.by_ancestor.setdefault(ancestor, []).append(type_id)
        return sold


def _match_types(type_ids: Iterable[str]) -> Clause:
    return match_terms(sorted(set(map(term_ids.get_type_term_id, type_ids))), ALL_FIELDS)


@cache
def _list_head_stems(type_id: str, locale: Locale) -> list[str]:
    names = map(locale.stem_text, load_taxonomy(locale.language)[type_id].names)
    return [name[0 if locale.is_head_initial else -1] for name in names if name]
