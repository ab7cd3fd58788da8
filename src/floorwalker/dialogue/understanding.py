"""From a message to an utterance: parses it in the context of the dialogue, and links it to the catalog."""

from functools import lru_cache, partial

from floorwalker.constraints.relations import find_product_type
from floorwalker.dialogue.fallback_parser import FallbackParser, OfflineResult
from floorwalker.dialogue.state import DisplayedProduct, State
from floorwalker.index import Index
from floorwalker.lexicon.language_detection import UNSUPPORTED
from floorwalker.linking import DialogueContext, LinkingContext, Utterance, link_utterance
from floorwalker.linking.catalog_features import compute_catalog_features
from floorwalker.linking.intent_repair import (
    convert_to_search,
    is_keyword_query,
    is_product_question,
    repair_intents,
    reparse_noun_phrase,
)
from floorwalker.linking.keywords import link_keywords
from floorwalker.linking.requirements import find_code
from floorwalker.linking.vocabulary_repair import repair_by_phrases
from floorwalker.locales import ENGLISH, Locale
from floorwalker.nlu.learned import load_parser
from floorwalker.nlu.protocol import Intent, Parse, ParseContext, SpanType

_STAGE_TOPICS = {"category": "type", "selection": "size"}

_get_cached_stems = lru_cache(maxsize=4096)(Locale.stem_text)


def understand_message(
    text: str,
    state: State,
    context: LinkingContext,
    fallback_parser: FallbackParser | None = None,
    *,
    is_search: bool = False,
) -> Utterance:
    """Return what `text` means in `state`, and record its language there. `is_search` overrides the intents."""
    if len(text.split()) <= 2 and (code := find_code(text.strip(), context)):
        return Utterance(text, {Intent.SEARCH}, [code], public_text=text)
    if not text.strip():
        return Utterance(text, {Intent.REFINE})
    if (language := context.detect_language(text, state.language)) == UNSUPPORTED:
        return link_keywords(text, context)
    state.language = language or state.language
    context = context.get_language_context(state.language)
    get_features = partial(compute_catalog_features, context, partial(_get_displayed_stems, state.page, context.index))
    parser = load_parser(context.message_locale.language)
    parse_text = partial(parser.parse_utterance, context=ParseContext(_get_stage(state), get_features))
    parse = parse_text(text) if state.constraints else reparse_noun_phrase(text, parse_text(text), parse_text, context)
    parse = parse if context.message_locale is ENGLISH else repair_by_phrases(text, parse, context)
    if is_search or (not (state.page or state.constraints) and is_keyword_query(text, parse, context)):
        parse = convert_to_search(parse)
    elif state.product_in_view and is_product_question(
        text, parse, context.message_locale, is_only_product=state.has_code
    ):
        parse = Parse({Intent.PRODUCT_QUESTION: 1.0}, [span for span in parse.spans if span.type == SpanType.FACT])
    waiting_stems = [each.stems for each in map(find_product_type, state.other_items) if each]
    parse = repair_intents(text, parse, waiting_stems, context.message_locale)
    question, types = state.pending_question, map(find_product_type, [*state.other_items[-1:], state.constraints])
    dialogue = DialogueContext(
        question.attribute if question else None,
        [each for t in types if t for each in t.type_ids],
        state.get_product_type(),
        state.has_need,
    )
    utterance = link_utterance(text, parse, context, dialogue)
    if fallback_parser is None:
        return utterance
    link_parse = partial(link_utterance, context=context, dialogue=dialogue, is_complete=True)
    return fallback_parser.revise_utterance(OfflineResult(parse, utterance, link_parse), state, context)


def _get_stage(state: State) -> str:
    if question := state.pending_question:
        return f"ask:{_STAGE_TOPICS.get(question.topic, question.topic)}"
    return "done" if state.accepted_key else "page" if state.page or state.constraints else "new"


def _get_displayed_stems(page: list[DisplayedProduct], index: Index) -> set[str]:
    products = index.get_products([displayed.product_key for displayed in page]) if page else []
    return {
        stem
        for product in products
        if product
        for stem in _get_cached_stems(index.statistics.locale, f"{product.brand or ''} {product.title}")
    }
