"""Answers a question about the shop by quoting its pages."""

import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from floorwalker.answering.model import MAX_ANSWER_LENGTH, Answer, Question
from floorwalker.answering.passages import MAX_PASSAGE_LENGTH, Passage, quote_passages
from floorwalker.answering.scoring.analysis import AnalyzedPassage, AnalyzedQuestion, analyze_question
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.scorer import ScoredPassage, get_odds, load_scorer
from floorwalker.answering.scoring.terms import get_similar_keys
from floorwalker.answering.size_charts import find_size
from floorwalker.nlg import Localizer, capitalize_text

if TYPE_CHECKING:
    from floorwalker.answering.pages.directory import PageSet

MIN_PROBABILITY = 0.15  # of a passage that is quoted
_MIN_ODDS_RATIO = 0.08  # of a further passage, to the best one's
_MIN_EXCEPTION_PROBABILITY, _MAX_SUBJECT_WEIGHT = 0.06, 1.0
_CONTEXT_LENGTH = 300  # up to which a sentence is quoted with its neighbours
_QUESTION_BREAK = re.compile(r"(?<=\?)\s+|,? and (?=(?:how|what|whats|when|do|can|is|are)\b)", re.IGNORECASE)


def _rank_pages(text: str, language: str, pages: PageSet) -> list[ScoredPassage]:
    """Return the passages of `pages` that answer the gloss `text`, the likeliest first; in `language` if any is."""
    question = analyze_question(text, load_scorer().topic_model)
    if pages.passage_index is None or (not question.has_content and question.topics.max() < 0.8):
        return []
    ranked = load_scorer().rank_passages(question, pages.passage_index)
    if ranked[0].probability < 0.8 and _is_on_other_topic(question, pages.passage_index.passages[ranked[0].position]):
        return []
    if ranked[0].probability < 0.7 and _is_topic_absent(question, pages.passage_index):
        return []
    min_odds = _MIN_ODDS_RATIO * get_odds(ranked[0].probability)
    best = [each for each in ranked if each.probability >= MIN_PROBABILITY and get_odds(each.probability) >= min_odds]
    best = [each for each in best if _get_passage(pages, each.position).language == language] or best
    exception = _find_exception(question, ranked, pages.passage_index) if best else None
    return list(dict.fromkeys([*best[:1], *filter(None, [exception]), *best[1:]]))


def _rank_parts(question: Question, pages: PageSet) -> list[list[ScoredPassage]]:
    """Return the passages that answer `question`, or each of its two parts."""
    texts = [_get_passage(pages, index).text for index in range(len(pages.owners))] if question.judgments else []
    if judged := [ScoredPassage(i, question.judgments[t]) for i, t in enumerate(texts) if t in question.judgments]:
        return [sorted((each for each in judged if each.probability), key=lambda each: -each.probability)]
    text, language = question.gloss, question.language
    parts = [part for part in _QUESTION_BREAK.split(text) if part.strip()]
    rankings = [_rank_pages(part, language, pages) for part in parts[:2] if len(parts) > 1 and _is_self_contained(part)]
    if len(rankings) == 2 and all(rankings):
        return rankings
    ranked = _rank_pages(text, language, pages) or next(filter(None, rankings), [])
    _, separator, last = text.rpartition(". ")  # the words of "We live in Toronto." are in no page
    return [_rank_pages(last, language, pages) if not ranked and separator and _is_self_contained(last) else ranked]


def answer_from_pages(question: Question, hint: str, pages: PageSet) -> tuple[Answer | None, float]:
    """Return the answer to `question` and its probability. `hint` is the gloss of the type of product in view."""
    if answer := look_up_size(question, hint, pages):
        return answer, 1
    rankings = _rank_parts(question, pages)
    groups: dict[tuple[str, str], list[int]] = {}
    for ranked in rankings:
        for position, _ in ranked[:4]:
            groups.setdefault((pages.owners[position].name, _get_passage(pages, position).heading), []).append(position)
    # With two questions, the second section is the best one for the second question.
    leaders = [ranked[0].position for ranked in rankings if ranked]
    sections = sorted(groups.values(), key=lambda positions: set(positions).isdisjoint(leaders))[:2]
    if not sections:
        return None, 0
    first, *others = (_select_section(pages, positions, _CONTEXT_LENGTH // len(sections)) for positions in sections)
    sentences = [_format_quotation(first, question.localizer)]
    sentences += [_format_quotation(each, question.localizer, first[0].title) for each in others]
    text = " ".join(sentences) if sum(map(len, sentences)) < MAX_ANSWER_LENGTH else sentences[0]
    return Answer(text, pages.owners[sections[0][0]].source), max(ranked[0].probability for ranked in rankings)


def look_up_size(question: Question, hint: str, pages: PageSet) -> Answer | None:
    """Return the rows of a size chart in `pages` that fit the measurements in `question`."""
    if not (advice := find_size(question.gloss, hint, [row for page in pages.pages for row in page.page.size_rows])):
        return None
    source = next(page.source for page in pages.pages if advice.passages[0] in page.page.passages)
    prefix = f"{capitalize_text(question.localizer.format_message('product.between_sizes'))} " * advice.is_between
    return Answer(prefix + _format_quotation(advice.passages, question.localizer), source)


def _is_on_other_topic(question: AnalyzedQuestion, passage: AnalyzedPassage) -> bool:
    """Gift cards and gift wrapping share words, but the topic classifiers tell them apart."""
    topics = np.maximum(passage.text.topics, passage.heading.topics)
    return bool(question.topics.max() > 0.8 and topics[question.topics.argmax()] < 0.3 and topics.max() > 0.9)


def _is_topic_absent(question: AnalyzedQuestion, index: PassageIndex) -> bool:
    """Return True if no page has a word that gives `question` its topic, such as "loyalty", or a synonym of one."""
    describe_word = load_scorer().topic_model.describe_word
    weights = [describe_word(word, question.topics)[1] for word in question.words]
    stems = [stem for stem, weight in zip(question.stems, weights, strict=True) if 2 * weight >= max(weights)]
    keys = frozenset(stems).union(*map(get_similar_keys, stems))
    return bool(question.topics.max() > 0.75 and keys and not index.find_passages(keys).any())


def _find_exception(
    question: AnalyzedQuestion, ranked: Sequence[ScoredPassage], index: PassageIndex
) -> ScoredPassage | None:
    """A general rule scores best, but "can I return the laptop?" also needs the passage that names laptops."""
    best, topic_model = index.passages[ranked[0].position], load_scorer().topic_model
    keys: set[str] = set()
    for word, stem in zip(question.words, question.stems, strict=True):
        similar = get_similar_keys(stem) | {stem}
        is_explained = topic_model.describe_word(word, question.topics)[1] > _MAX_SUBJECT_WEIGHT
        if not is_explained and similar.isdisjoint(best.block_keys | best.heading.keys) and word.isalpha():
            keys |= similar
    for each in ranked[1:]:
        passage = index.passages[each.position]
        names_subject = not keys.isdisjoint(passage.text.keys | passage.heading.keys)
        if names_subject and each.probability >= _MIN_EXCEPTION_PROBABILITY:
            return each
    return None


def _is_self_contained(part: str) -> bool:
    """ "What does it cost?" and "is it extra?" go on about the question before them."""
    question = analyze_question(part, load_scorer().topic_model)
    return question.topic not in ("price", "other", "length") and question.topics.max() > 0.5


def _get_passage(pages: PageSet, position: int) -> Passage:
    assert pages.passage_index is not None
    return pages.passage_index.passages[position].passage


def _select_section(pages: PageSet, positions: Sequence[int], context_length: int) -> list[Passage]:
    """Return the passages at `positions`, the best first, with as much of the best one's paragraph as fits."""
    best, selected, length = _get_passage(pages, positions[0]), dict[int, Passage](), 0
    neighbors = [] if best.is_row else [positions[0] + offset for offset in (1, -1, 2, -2, 3)]
    for position in [*positions, *neighbors]:
        if position in selected or not 0 <= position < len(pages.owners):
            continue
        passage, is_answer = _get_passage(pages, position), position in positions
        is_adjacent = passage[1:] == best[1:] and not {position - 1, position + 1}.isdisjoint(selected)
        max_length = MAX_PASSAGE_LENGTH if is_answer else context_length
        if (is_answer or is_adjacent) and length + len(passage.text) <= max_length:
            selected[position], length = passage, length + len(passage.text)
    passages: list[Passage] = []
    for position in sorted(selected):
        is_after_gap = passages and position - 1 not in selected and not selected[position].is_row
        passages.append(selected[position]._replace(text="… " * bool(is_after_gap) + selected[position].text))
    return [*_find_lead_in(pages, min(selected)), *passages]


def _find_lead_in(pages: PageSet, position: int) -> list[Passage]:
    """Return the sentence, such as "We cannot take back:", that introduces the list item at `position`."""
    item = _get_passage(pages, position)
    while item.is_row and position > 0 and (previous := _get_passage(pages, position - 1))[1:3] == item[1:3]:
        if not previous.is_row:
            return [previous] if previous.text.endswith(":") else []
        position -= 1
    return []


def _format_quotation(passages: Sequence[Passage], localizer: Localizer, previous_title: str | None = None) -> str:
    title, heading = passages[0].title, passages[0].heading
    key = f"page.{'further_' * (title == previous_title)}{'section_' * (heading != title)}quotation"
    format_sentence = partial(localizer.format_message, key, title=title, heading=heading)
    max_length = MAX_ANSWER_LENGTH - len(format_sentence(quotation="")) - 40
    return format_sentence(quotation=quote_passages(passages, max_length, localizer))
