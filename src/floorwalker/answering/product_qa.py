"""Answers a question about one product, from its listing alone."""

from collections.abc import Sequence
from functools import lru_cache

from floorwalker.answering.catalog_facts import (
    CatalogFacts,
    format_option,
    format_prices,
    format_rating,
    get_available_variants,
)
from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.literal_evidence import correct_probabilities
from floorwalker.answering.model import Question
from floorwalker.answering.passages import MAX_PASSAGE_LENGTH, Passage, quote_passages, split_listing
from floorwalker.answering.polarity import find_polarity
from floorwalker.answering.scoring.analysis import AnalyzedQuestion, analyze_passages, analyze_question
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.scorer import get_odds, load_scorer, load_title_scorer
from floorwalker.answering.scoring.terms import get_match_keys, split_terms
from floorwalker.answering.size_charts import find_size, read_listing_chart
from floorwalker.catalog import Product
from floorwalker.catalog.model import COLOR, SIZE
from floorwalker.constraints import Constraint
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale
from floorwalker.nlg import Localizer, capitalize_text

MIN_PROBABILITY = 0.4  # of a passage that is quoted
_MIN_TOPIC_PROBABILITY = 0.5  # for a question to be answered from structured fields
_MIN_SECOND_PROBABILITY, _MIN_SECOND_ODDS_RATIO = 0.5, 0.15
_TITLE_DISCOUNT = 0.7  # if the rest of a listing does not answer, its title is less likely to
_MEASURED_TOPICS = ("dimensions", "weight", "load", "height", "depth", "capacity", "wattage", "voltage")
_SIZE_TOPICS = ("size_advice", "sizes", "fit", "compatibility")
_COUNT_STEMS = ENGLISH.stems["packs"].union(ENGLISH.stem_text("come include contain"))  # "how many come in a box?"
_POLARITY_KEYS = ("denied", "affirmed")
_SUMMARY_LENGTH = 280


def rank_listing(question: AnalyzedQuestion, product: Product, locale: Locale) -> list[tuple[Passage, float]]:
    """Return passages of `product`, each with the probability that it answers `question`, the likeliest first."""
    passages, topic = tuple(split_listing(product, locale)), get_topic(question)
    index = _index_listing(passages, product.brand or "")
    scores = dict(load_scorer().rank_passages(question, index)) if len(passages) > 1 else {}
    if max(scores.values(), default=0) < MIN_PROBABILITY:
        (title,) = load_title_scorer().rank_passages(question, _index_listing(passages[:1], product.brand or ""))
        scores[0] = title.probability * (_TITLE_DISCOUNT if scores else 1)
    is_open = not {"what", "whats", "how"}.isdisjoint(question.all_words)  # "true to size" needs no number
    needs_number = is_open and topic in _MEASURED_TOPICS
    pairs = zip(index.passages, correct_probabilities(question, topic, index.passages, scores), strict=True)
    scored = [(each.passage, probability if each.has_number or not needs_number else 0) for each, probability in pairs]
    scored = [(passage, question.judgments.get(passage.text, probability)) for passage, probability in scored]
    return sorted(scored, key=lambda pair: -pair[1])


def get_topic(question: AnalyzedQuestion) -> str:
    """Return the topic of `question`, or "" if it is uncertain."""
    if "many" in question.all_words and (not question.has_content or _COUNT_STEMS.issuperset(question.stems)):
        return "count"
    return question.topic if question.topics.max() >= _MIN_TOPIC_PROBABILITY else ""


def _select_passages(ranked: Sequence[tuple[Passage, float]]) -> list[Passage]:
    """Return the best of `ranked` if it reaches MIN_PROBABILITY, and the next if that is nearly as likely."""
    (best, probability), *others = ranked
    if probability < MIN_PROBABILITY:
        return []
    min_odds = _MIN_SECOND_ODDS_RATIO * get_odds(probability)
    return [best] + [
        passage
        for passage, other in others[:1]
        if other >= _MIN_SECOND_PROBABILITY and get_odds(other) >= min_odds
        if len(best.text) + len(passage.text) <= MAX_PASSAGE_LENGTH and not is_repetition(passage, best)
    ]


def answer_from_listing(
    question: Question, product: Product, active: Sequence[Constraint], facts: CatalogFacts
) -> str | None:
    """Return a sentence, without its subject, that answers `question`; None if the listing does not say."""
    analyzed, localizer = analyze_question(question.gloss, load_scorer().topic_model), question.localizer
    if (topic := get_topic(analyzed)) == "summary":
        return _summarize_product(product, facts.locale, localizer)
    if topic in _SIZE_TOPICS and (advice := _look_up_size(question, split_listing(product, facts.locale))):
        return advice
    if fact := facts.answer_topic(topic, question, product, active):
        return fact
    ranked = rank_listing(analyzed._replace(judgments=question.judgments), product, facts.locale)
    if not (passages := _select_passages(ranked)):
        return None
    quotations = [localizer.format_message("quotation", text=each.text.rstrip(".;,")) for each in passages[:-1]]
    quotations.append(quote_passages(passages[-1:], MAX_PASSAGE_LENGTH + 1, localizer))
    polarities = {find_polarity(question.text, passage.text) for passage in passages}
    is_english = question.language == facts.locale.language == DEFAULT_LANGUAGE  # a gloss is too rough for a "yes"
    key = "quotation" if not is_english or polarities not in ({True}, {False}) else _POLARITY_KEYS[True in polarities]
    return localizer.format_message(f"product.{key}", quotation=localizer.format_list(quotations))


def is_repetition(passage: Passage, best: Passage) -> bool:
    """A passage adds nothing if it has a number of `best`, or nearly no word that `best` lacks."""
    words, best_words = set(ENGLISH.stem_text(passage.gloss)), set(ENGLISH.stem_text(best.gloss))
    return any(word[0].isdecimal() for word in words & best_words) or len(words - best_words) < len(words) / 3


@lru_cache(maxsize=128)
def _index_listing(passages: tuple[Passage, ...], brand: str) -> PassageIndex:
    analyzed = analyze_passages(passages, load_scorer().topic_model)
    return PassageIndex(
        analyzed, analyzed[0].text.keys | get_match_keys(split_terms(gloss_text(brand, passages[0].language)))
    )


def _look_up_size(question: Question, passages: Sequence[Passage]) -> str | None:
    if not (advice := find_size(question.gloss, "", read_listing_chart(passages))):
        return None
    localizer = question.localizer
    quotation = quote_passages(advice.passages, MAX_PASSAGE_LENGTH, localizer)
    text = localizer.format_message("product.size_chart", quotation=quotation)
    return f"{localizer.format_message('product.between_sizes')} {capitalize_text(text)}" if advice.is_between else text


def _summarize_product(product: Product, locale: Locale, localizer: Localizer) -> str | None:
    variants, format_message = get_available_variants(product.variants), localizer.format_message
    fields = {
        "price": format_prices(variants, product.currency, localizer),
        "brand": product.brand,
        "rating": format_rating(product, localizer),
    }
    facts = [format_message(f"product.{name}", **fields) for name, value in fields.items() if value]
    sentences = [format_message("product.facts", facts=localizer.format_list(facts))] if facts else []
    selected: list[Passage] = []
    for passage in sorted(split_listing(product, locale)[1:], key=lambda passage: passage.is_row):
        if selected and sum(len(each.text) + 2 for each in (*selected, passage)) > _SUMMARY_LENGTH:
            break
        selected.append(passage)
    if selected:
        quotation = quote_passages(selected, _SUMMARY_LENGTH, localizer)
        sentences.append(capitalize_text(format_message("product.quotation", quotation=quotation)))
    for row, option in (("sizes", SIZE), ("colors", COLOR)):
        if (labels := format_option(variants, option, localizer)) and len(labels) < 62:
            sentences.append(format_message("product.answer", name=format_message(f"row.{row}"), text=f"{labels}."))
    return " ".join(sentences) or None
