"""Retrieves the types, products and passages among which the language model may choose."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from floorwalker.answering import Question, ShopInformation
from floorwalker.answering.product_qa import rank_listing
from floorwalker.answering.scoring.analysis import AnalyzedQuestion, analyze_question
from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.catalog import Product
from floorwalker.constraints import Constraint, TextConstraint
from floorwalker.dialogue.fallback_parser import OfflineResult
from floorwalker.dialogue.reference_resolution import ReferenceResolver
from floorwalker.dialogue.state import State
from floorwalker.extraction import term_ids
from floorwalker.linking import LinkingContext, Utterance
from floorwalker.matching import compile_hard_filters
from floorwalker.nlu.positions import parse_positions
from floorwalker.nlu.protocol import Intent
from floorwalker.ranking import Ranker

_MAX_TYPE_COUNT, _MAX_SHOWN_COUNT, _RETRIEVED_COUNT, _NAMESAKE_COUNT, _MAX_SUBJECT_COUNT = 30, 6, 4, 2, 3
_LISTING_PASSAGE_COUNT, _PAGE_PASSAGE_COUNT = 16, 10
_MIN_NAME_LENGTH = 3  # in words of a title
_MIN_PAGE_PROBABILITY = 0.3  # for a message that was not parsed as being about the shop
_PRODUCT_INTENTS = (Intent.PRODUCT_QUESTION, Intent.COMPARE)
_SHOP_INTENTS = (Intent.POLICY, Intent.SUPPORT, Intent.HELP)


class Candidates(NamedTuple):
    type_ids: dict[str, str]  # by name
    products: dict[str, Product]  # by their ids in the prompt
    shown_ids: list[str]
    focus_id: str | None
    passages: dict[str, tuple[str, str]]  # by id in the prompt: a product's id or a page's heading, and the text


class CandidateRetriever:
    def __init__(self, ranker: Ranker, resolver: ReferenceResolver, information: ShopInformation) -> None:
        self._ranker, self._resolver, self._pages = ranker, resolver, information.pages

    def retrieve_candidates(self, offline: OfflineResult, state: State, context: LinkingContext) -> Candidates:
        """Return the candidates for the message of `offline`. The hard filters of `state` apply to the products."""
        utterance, shown_keys = offline.utterance, state.page_keys[:_MAX_SHOWN_COUNT]
        subject_keys = self._find_subjects(utterance, state)
        keys = [*shown_keys, *filter(None, [state.focus_key]), *subject_keys]
        keys = list(dict.fromkeys([*keys, *self._retrieve_keys(utterance, state, context)]))
        found = filter(None, context.index.get_products(keys) if keys else ())
        products = {f"P{number}": product for number, product in enumerate(found, 1)}
        id_by_key = {term_ids.get_product_key(product.id): product_id for product_id, product in products.items()}
        subject_ids = [id_by_key[key] for key in subject_keys if key in id_by_key]
        subjects = _select_subjects(utterance, products, subject_ids, context)
        passages = [
            *_list_listing_passages(utterance, subjects, context),
            *self._list_page_passages(utterance, context),
        ]
        return Candidates(
            _list_types(utterance.text, context),
            products,
            [id_by_key[key] for key in shown_keys if key in id_by_key],
            id_by_key.get(state.focus_key or 0),
            {f"A{number}": passage for number, passage in enumerate(passages, 1)},
        )

    def _find_subjects(self, utterance: Utterance, state: State) -> list[int]:
        if not _may_ask_product(utterance):
            return []
        resolved = (self._resolver.resolve_references([text], state) for text in utterance.references or [""])
        keys = list(dict.fromkeys(key for each in resolved for key in each or ())) or [*filter(None, [state.focus_key])]
        if utterance.has_intent(Intent.COMPARE) and len(keys) < 2:
            keys = list(dict.fromkeys([*keys, *state.page_keys]))
        return keys[:_MAX_SUBJECT_COUNT]

    def _retrieve_keys(self, utterance: Utterance, state: State, context: LinkingContext) -> Iterator[int]:
        """Yield the products that the message may name, which also show how listings are worded."""
        if not (utterance.constraints or utterance.references or "?" in utterance.text or _may_ask_product(utterance)):
            return
        filters, product_type = compile_hard_filters(state.filters), state.get_product_type()
        is_same_item = not (utterance.references or utterance.has_intent(Intent.SEARCH, Intent.NEXT_ITEM))
        names = [text for text in utterance.references if parse_positions(text, context.message_locale) is None]
        queries = {utterance.text: _RETRIEVED_COUNT} | dict.fromkeys(names[:_MAX_SUBJECT_COUNT], _NAMESAKE_COUNT)
        for text, count in queries.items():
            constraints: list[Constraint] = [TextConstraint(text=context.translate_text(text))]
            constraints += [product_type] if product_type and is_same_item else []
            yield from self._ranker.compute_posterior(constraints, {}, filters).product_keys[:count].tolist()

    def _list_page_passages(self, utterance: Utterance, context: LinkingContext) -> list[tuple[str, str]]:
        index = self._pages.get_pages().passage_index if self._pages else None
        if index is None or not any(map(str.isalnum, utterance.text)):
            return []
        ranked = load_scorer().rank_passages(_analyze_question(utterance.text, context), index)
        is_likely = "?" in utterance.text and ranked[0].probability >= _MIN_PAGE_PROBABILITY
        if not (utterance.has_intent(*_SHOP_INTENTS) or is_likely):
            return []
        passages = [index.passages[position].passage for position, _ in sorted(ranked[:_PAGE_PASSAGE_COUNT])]
        return [(passage.heading or passage.title, passage.text) for passage in passages]


def _may_ask_product(utterance: Utterance) -> bool:
    return utterance.has_intent(*_PRODUCT_INTENTS) or ("?" in utterance.text and bool(utterance.references))


def _select_subjects(
    utterance: Utterance, products: dict[str, Product], resolved_ids: Sequence[str], context: LinkingContext
) -> dict[str, Product]:
    """Return the `products` of `resolved_ids`, and those whose titles a question spells out, which may be missing."""
    if not (resolved_ids or "?" in utterance.text):
        return {}
    stems = set(context.locale.stem_text(utterance.text))
    overlaps: dict[tuple[str, ...], tuple[int, str]] = {}  # by title, so that color variants count once
    for key, product in products.items():
        title = context.locale.stem_text(product.title)
        if title and (count := len(stems.intersection(title))) >= min(len(set(title)), _MIN_NAME_LENGTH):
            overlaps.setdefault(title, (count, key))
    named_ids = [key for _, key in sorted(overlaps.values(), key=lambda pair: -pair[0])]
    subject_ids = [*resolved_ids, *named_ids[: max(len(utterance.references), 1) + (not resolved_ids)]]
    return {key: products[key] for key in [*dict.fromkeys(subject_ids)][:_MAX_SUBJECT_COUNT]}


def _list_listing_passages(
    utterance: Utterance, subjects: dict[str, Product], context: LinkingContext
) -> Iterator[tuple[str, str]]:
    for product_id, product in subjects.items():
        question = _analyze_question(utterance.question or utterance.text, context)
        for passage, _ in rank_listing(question, product, context.locale)[: _LISTING_PASSAGE_COUNT // len(subjects)]:
            yield product_id, passage.text


def _analyze_question(text: str, context: LinkingContext) -> AnalyzedQuestion:
    return analyze_question(Question(text, language=context.message_locale.language).gloss, load_scorer().topic_model)


def _list_types(text: str, context: LinkingContext) -> dict[str, str]:
    """Return the shop's types that are likeliest to serve `text`, by name in alphabetical order."""
    types = context.message_types
    order: Sequence[int] = (-types.resolve_need(text).type_probabilities).argsort(kind="stable").tolist()
    type_ids = [types.taxonomy.ids[index] for index in order[:_MAX_TYPE_COUNT] if types.is_sold[index]]
    return dict(sorted((types.taxonomy[type_id].name, type_id) for type_id in type_ids))
