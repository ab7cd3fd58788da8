"""The searches and questions that failed in the log, each tried again on the shop as it is now."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from floorwalker.analytics.insights import Insights
from floorwalker.analytics.sessions import Session
from floorwalker.dialogue.conversation import MAX_MESSAGE_LENGTH
from floorwalker.locales import ENGLISH
from floorwalker.shop import Shop

MAX_ROW_COUNT, _MAX_LABEL_COUNT = 50, 2000


class FailedSearch(NamedTuple):
    phrase: str  # the words that caused the failure
    example: str  # a whole request
    session_count: int
    is_fixed: bool


class FailedQuestion(NamedTuple):
    text: str
    product_id: str | None
    session_count: int
    is_fixed: bool


def list_failed_searches(insights: Insights, sessions: Sequence[Session], shop: Shop) -> list[FailedSearch]:
    """Return the zero-result requests of `insights`, and the phrases of `sessions` that `shop` only guesses at."""
    labels = Counter(
        label for session in sessions for label in {label.casefold() for turn in session.turns for label in turn.wishes}
    )
    unlisted = [label for label, _ in labels.most_common(_MAX_LABEL_COUNT) if _is_unlisted(label, shop)]
    base_shop = shop.with_rules({})
    rows = {label: (label, labels[label]) for label in unlisted[:MAX_ROW_COUNT] if not _has_results(label, base_shop)}
    for request in insights.zero_result_requests:
        if rows.keys().isdisjoint(request.constraints.split(", ")):
            rows[request.constraints] = request.example, request.session_count
    searches = [
        FailedSearch(phrase, example, count, _has_results(example, shop)) for phrase, (example, count) in rows.items()
    ]
    return sorted(searches, key=lambda search: (search.is_fixed, -search.session_count))[:MAX_ROW_COUNT]


def list_failed_questions(insights: Insights, shop: Shop) -> list[FailedQuestion]:
    """Return the unanswered questions of `insights`, those that `shop` still cannot answer first."""
    questions = [
        FailedQuestion(each.question, each.product, each.session_count, _has_answer(each.question, each.product, shop))
        for each in insights.unanswered_questions
        if ENGLISH.stem_text(each.question)
    ]
    return sorted(questions, key=lambda question: question.is_fixed)


def _is_unlisted(phrase: str, shop: Shop) -> bool:
    words = ENGLISH.stem_text(phrase)
    return bool(words) and all(
        word.isalpha() and not shop.manager.context.terms.get_phrase_frequency(word) for word in words
    )


def _has_results(text: str, shop: Shop) -> bool:
    chat = shop.conversation()
    reply, constraints = chat.say(text[:MAX_MESSAGE_LENGTH]), chat.state.constraints
    if reply.redirect or shop.manager.searcher.rules.select_placement(constraints, ()).find_substitutes(constraints):
        return True
    return reply.total > 0 and any(constraint.is_required for constraint in constraints)


def _has_answer(text: str, product_id: str | None, shop: Shop) -> bool:
    chat = shop.conversation(product=product_id if product_id and shop.product(product_id) else None)
    answers = chat.say(text[:MAX_MESSAGE_LENGTH]).answers
    return bool(answers) and all(answer.source for answer in answers)
