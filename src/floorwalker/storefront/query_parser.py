"""From the text of a search box to constraints and filters. The caller's filters have no effect on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from floorwalker.constraints import PRICE, Constraint, PhraseConstraint, TermConstraint, TextConstraint, ValueConstraint
from floorwalker.constraints.relations import find_product_type
from floorwalker.dialogue import State
from floorwalker.dialogue.understanding import understand_message
from floorwalker.extraction import term_ids
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.index.filters import MATCH_NONE, NO_FILTER, Filter, match_all, match_any, match_terms
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.linking.product_type import join_alternative_types
from floorwalker.locales import Locale
from floorwalker.search import Searcher, SearchRequest
from floorwalker.search.searcher import is_topical
from floorwalker.storefront.query_relaxation import select_relaxed_constraints
from floorwalker.storefront.suggester import Suggester, match_name
from floorwalker.text import tokenize

_MIN_NEED_PROBABILITY = 0.1


class ParsedQuery(NamedTuple):
    text: str
    constraints: list[Constraint]
    filters: list[Filter]
    language: str  # of the labels of `constraints`
    relaxed_constraints: Sequence[Constraint] = ()

    def build_request(self, filters: Sequence[Filter] = (), order: Sequence[Constraint] = ()) -> SearchRequest:
        """Return the search for this query, with the caller's `filters` and sort `order`."""
        constraints, all_filters = [*self.constraints, *order], [*self.filters, *filters]
        return SearchRequest(constraints, all_filters, relaxed_constraints=self.relaxed_constraints)


class QueryParser:
    def __init__(self, searcher: Searcher, context: LinkingContext, suggester: Suggester) -> None:
        self._searcher, self._context, self._suggester = searcher, context, suggester

    def parse_query(self, query: str) -> ParsedQuery:
        """Return the first reading of `query` that has a match, or else the first reading, relaxed."""
        if not query.strip():
            return ParsedQuery("", [], [], self._context.locale.language)
        readings = []
        for reading in self._generate_readings(self._searcher.rules.replace_synonyms(query)):
            filters = self._searcher.build_listing_filters(reading.build_request())
            if self._searcher.index.count_products(filters, [NO_FILTER])[0]:
                return reading
            readings.append(reading)
        relaxed = select_relaxed_constraints(self._searcher, readings[0].build_request())
        return readings[0]._replace(relaxed_constraints=relaxed)

    def _generate_readings(self, query: str) -> Iterator[ParsedQuery]:
        tokens = tokenize(query)
        last_word = tokens[-1].text if tokens else ""
        # A type that the shop does not sell is a whole word: "hat" does not ask for hatchets.
        may_be_unfinished = (
            last_word.isalpha()
            and tokens[-1].end == len(query)
            and not self._context.types.find_named_types(last_word)
            and not self._context.terms.get_head_noun_ratio(self._context.locale.stem_word(last_word))
        )

        def read_completed() -> Iterator[ParsedQuery]:
            completion = may_be_unfinished and self._suggester.complete_last_word([token.text for token in tokens])
            if completion and self._context.locale.stem_word(completion) != self._context.locale.stem_word(last_word):
                yield from self._read_text(query[: tokens[-1].start] + completion)

        if may_be_unfinished and self._is_fragment(last_word):
            yield from read_completed()
            yield from self._read_text(query)
        else:
            yield from self._read_text(query)
            yield from read_completed()

    def _is_fragment(self, word: str) -> bool:
        is_known = word in self._context.locale.stop_words or word in self._context.lexicon.filler
        return not (is_known or self._context.terms.get_phrase_frequency(self._context.locale.stem_word(word)))

    def _read_text(self, text: str) -> Iterator[ParsedQuery]:
        """Yield `text` as natural language, as the name of a type, category or brand, and as words of a name."""
        utterance = understand_message(text, state := State(), self._context, is_search=True)
        context = self._context.get_language_context(state.language)
        constraints, language = _join_items(utterance, context.message_locale), context.message_locale.language
        yield ParsedQuery(text, constraints, _limit_to_related(constraints, utterance, context), language)
        if phrase_filter := self._suggester.find_phrase_filter(text):
            yield ParsedQuery(text, [TextConstraint(text=text)], [phrase_filter], language)
        if self._context.locale.stem_text(text):
            limits = [each for each in constraints if each.is_negated or each.attribute == PRICE]
            yield ParsedQuery(text, [*limits, TextConstraint(text=text)], [match_name(text, context.locale)], language)


def _limit_to_related(constraints: list[Constraint], utterance: Utterance, context: LinkingContext) -> list[Filter]:
    """Words that only rank would match every product, so a query with no others is limited to related ones."""
    visible = [each for each in constraints if each.label]
    if any(is_topical(each) and (each.is_required or each.stems) for each in visible):
        return []
    words = [
        stem for each in constraints if isinstance(each, PhraseConstraint) and not each.label for stem in each.stems
    ]
    if visible and not (words or utterance.need):
        return []
    mentions = match_all(*(match_terms([term_ids.get_phrase_id(stem)]) for stem in words)) if words else MATCH_NONE
    is_need = utterance.need or (len(words) > 1 and any(map(context.terms.get_phrase_frequency, words)))
    need = context.message_types.resolve_need(utterance.need or utterance.text) if is_need else None
    types = context.types.list_likeliest(need.type_probabilities) if need else []
    type_terms = [term_ids.get_type_term_id(id_) for id_, probability in types if probability >= _MIN_NEED_PROBABILITY]
    return [Filter(match_any(mentions, match_terms(type_terms, ALL_FIELDS)))]


def _join_items(utterance: Utterance, locale: Locale) -> list[Constraint]:
    """A conversation takes "hats and scarves" one at a time. A results page lists both."""
    first = find_product_type(utterance.constraints)
    others = [find_product_type(item) for item in utterance.later_items]
    types = [each for each in (first, *others) if isinstance(each, TermConstraint | ValueConstraint) and each.type_ids]
    if len(types) < 2 or types[0] is not first:
        return utterance.constraints
    return [join_alternative_types(types, locale) if each is first else each for each in utterance.constraints]
