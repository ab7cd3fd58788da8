"""Finds the merchant's answer rule for a question that is worded differently from the rule's."""

from collections.abc import Sequence
from functools import lru_cache
from textwrap import shorten

from floorwalker.answering.glossing import detect_text_language, gloss_text
from floorwalker.answering.model import Answer, Question
from floorwalker.answering.passages import Passage
from floorwalker.answering.scoring.analysis import analyze_passages, analyze_question
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.answering.scoring.terms import FUNCTION_WORDS, split_terms
from floorwalker.locales import ENGLISH
from floorwalker.merchandising import Rule

FAQ_SOURCE = "faq"  # the source of an answer from a rule that has no URL
_MIN_PROBABILITY = 0.5
_MAX_QUOTED_LENGTH = 70


def match_answer_rule(question: Question, rules: Sequence[Rule]) -> tuple[Rule, float] | None:
    """Return the one of the answer `rules` that best answers `question`, with its probability, or None."""
    if not rules:
        return None
    content = _get_content_stems(question.text, question.language)
    for rule in rules if content else ():
        if _get_content_stems(rule.query, _detect_rule_language(rule.query, rule.answer)) == content:
            return rule, 1
    scorer, index = load_scorer(), _build_index(tuple((rule.query, rule.answer) for rule in rules))
    best = scorer.rank_passages(analyze_question(question.gloss, scorer.topic_model), index)[0]
    return (rules[best.position], best.probability) if best.probability >= _MIN_PROBABILITY else None


def build_rule_answer(rule: Rule, question: Question, product_id: str | None = None) -> Answer:
    """Return the answer of `rule` to `question`, which is about `product_id` or about the shop.

    If `question` is worded differently, the rule's question is quoted too, so that its "Yes" cannot mislead.
    """
    text, localizer = rule.answer, question.localizer
    if localizer.locale.stem_text(question.text) != localizer.locale.stem_text(rule.query):
        quoted = shorten(rule.query, _MAX_QUOTED_LENGTH, placeholder="…")
        text = localizer.format_message("page.faq", question=quoted, answer=text)
    return Answer(text, rule.url or FAQ_SOURCE, product_id)


@lru_cache(maxsize=2048)
def _detect_rule_language(query: str, answer: str) -> str:
    return detect_text_language(f"{query} {answer}")


@lru_cache(maxsize=2048)
def _get_content_stems(text: str, language: str) -> frozenset[str]:
    words = split_terms(gloss_text(text, language))
    return frozenset(ENGLISH.stem_word(word) for word in words if word not in FUNCTION_WORDS)


@lru_cache(maxsize=16)
def _build_index(entries: tuple[tuple[str, str], ...]) -> PassageIndex:
    passages = [
        Passage(answer, question, "FAQ", block, language=_detect_rule_language(question, answer))
        for block, (question, answer) in enumerate(entries)
    ]
    return PassageIndex(analyze_passages(passages, load_scorer().topic_model))
