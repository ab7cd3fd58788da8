"""Routes the questions of a message to the answerer, and decides when to hand over to a person."""

import re
from typing import NamedTuple

from floorwalker.answering import Answer, Answerer, Comparison, Handoff, Question
from floorwalker.dialogue.turn_update import TurnUpdate
from floorwalker.index import Index
from floorwalker.nlu.protocol import Intent

# For a page to answer a message that was not parsed as a question about the shop.
_MIN_PAGE_SCORE, _MIN_SUPPORT_SCORE, _MIN_REFERRING_SCORE = 0.6, 0.4, 0.8
_UNSPECIFIC_INTENTS = frozenset({Intent.CHAT, Intent.REFINE, Intent.SEARCH, Intent.PRODUCT_QUESTION})
_MAX_ANSWER_COUNT = 3
_SIZE_QUESTION = re.compile(r"\b(?:what|which) size\b", re.IGNORECASE)


class TurnAnswers(NamedTuple):
    answers: list[Answer] = []  # noqa: RUF012
    comparison: Comparison | None = None
    handoff: Handoff | None = None
    redirect: str | None = None


def answer_questions(update: TurnUpdate, answerer: Answerer, index: Index, language: str) -> TurnAnswers:
    """Return the answers, in `language`, to the questions of the message of `update`."""
    utterance, constraints = update.utterance, update.state.constraints
    answers, comparison = list[Answer](), None
    products = list(filter(None, index.get_products(update.subject_keys))) if update.subject_keys else []
    question = Question(
        utterance.question, utterance.aspect, tuple(utterance.references), language, utterance.judgments
    )
    if len(products) > 1 and (utterance.has_intent(Intent.COMPARE) or len(utterance.references) > 1):
        answer, comparison = answerer.compare_products(question, products, constraints)
        answers = [answer]
    elif products:
        answers = [
            answerer.answer_product_question(question, each, constraints) for each in products[:_MAX_ANSWER_COUNT]
        ]

    is_answered = comparison or any(answer.source for answer in answers)
    text = utterance.text if update.is_digression and not is_answered else utterance.shop_question or utterance.text
    shop_question = Question(text, language=language, judgments=utterance.judgments)
    product_type = update.state.get_product_type()
    hint = product_type.label if product_type else ""
    if utterance.has_intent(Intent.POLICY):
        answer = answerer.answer_shop_question(shop_question, hint)
        listed = None if answer.source or answers else _ask_product_in_view(update, answerer, index, language)
        is_same_question = answer.source and not (is_answered or utterance.aspect)  # "can I send them back?"
        answers = [answer] if is_same_question else [*answers, listed or answer]
    elif not is_answered and _may_ask_shop(update, shop_question):
        is_support = utterance.has_intent(Intent.SUPPORT)  # a person is offered too, so a wrong page costs little
        min_score = (
            _MIN_SUPPORT_SCORE if is_support else _MIN_REFERRING_SCORE if utterance.references else _MIN_PAGE_SCORE
        )
        answer = answerer.answer_shop_question(shop_question, hint, min_score)
        answers = [answer] if answer.source else answers
    is_complaint = utterance.has_intent(Intent.COMPLAIN) and update.is_digression
    needs_person = is_complaint or utterance.has_intent(Intent.HUMAN, Intent.SUPPORT)
    return TurnAnswers(answers, comparison, answerer.get_handoff(language) if needs_person else None)


def _may_ask_shop(update: TurnUpdate, question: Question) -> bool:
    """Return True if a message that was not parsed as a question about the shop may still be one."""
    utterance = update.utterance
    if update.is_digression and utterance.has_intent(Intent.PRODUCT_QUESTION, Intent.SUPPORT, Intent.HELP):
        return True
    has_no_effect = utterance.intents <= _UNSPECIFIC_INTENTS and not (update.changes_constraints or update.choice)
    return ("?" in question.text and has_no_effect) or bool(_SIZE_QUESTION.search(question.gloss))


def _ask_product_in_view(update: TurnUpdate, answerer: Answerer, index: Index, language: str) -> Answer | None:
    """A listing may answer what no page does, such as a question about the warranty."""
    key = update.state.product_in_view
    product = index.get_products([key])[0] if key else None
    answer = product and answerer.answer_product_question(Question(update.utterance.text, language=language), product)
    return answer if answer and answer.source else None
