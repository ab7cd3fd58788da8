"""Zero-result requests, unknown words, unanswered questions and abandonment. A field's `name` is its JSON key."""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct, field

from floorwalker.analytics.sessions import Session
from floorwalker.locales import ENGLISH

SESSION_TIMEOUT_SECONDS = 30 * 60  # without a message, after which a conversation has ended
NO_QUESTION = "(no question)"


class ZeroResultRequest(Struct):
    constraints: str = field(name="wishes")  # those that left no exact match when they were added
    session_count: int = field(name="visits")
    example: str  # all constraints of one such session


class UnansweredQuestion(Struct):
    question: str
    product: str | None  # the product's id; None for a question about the shop
    session_count: int = field(name="visits")


class Abandonment(Struct):
    step: str = field(name="after")  # a turn's number or a question's attribute
    reached_count: int = field(name="reached")
    abandoned_count: int = field(name="gave_up")  # ended at this step with no click, acceptance or purchase


class Insights(Struct):
    search_count: int = field(name="searches")
    conversation_count: int = field(name="conversations")
    converted_count: int = field(name="fruitful")
    active_count: int = field(name="under_way")
    abandoned_count: int = field(name="gave_up")
    abandoned_without_match_count: int = field(name="gave_up_unmatched")  # the last page had no exact match
    zero_result_requests: list[ZeroResultRequest] = field(name="not_found")
    unknown_words: dict[str, int]
    by_turn: list[Abandonment]
    by_question: list[Abandonment]
    unanswered_questions: list[UnansweredQuestion] = field(name="unanswered")


def compute_insights(sessions: Sequence[Session], now: float, row_count: int = 20) -> Insights:
    """Summarize `sessions`. Each item counts once for each session, so that one shopper cannot make a trend.

    Args:
        sessions: Conversations and searches.
        now: The Unix time that decides which conversations are still active.
        row_count: The maximum length of each list.
    """
    conversations = [session for session in sessions if not session.is_search]
    ended = [session for session in conversations if _has_ended(session, now)]
    final_turns = [session.turns[-1] for session in ended if not session.has_conversion]
    words = _count_groups(
        [word.casefold() for turn in session.turns for word in turn.unknown_words] for session in sessions
    )
    reached_turns = _count_groups([turn.turn for turn in session.turns] for session in ended)
    reached_questions = _count_groups([turn.question or NO_QUESTION for turn in session.turns] for session in ended)
    by_turn = sorted(Counter(turn.turn for turn in final_turns).items())[:row_count]
    by_question = Counter(turn.question or NO_QUESTION for turn in final_turns).most_common(row_count)
    return Insights(
        search_count=len(sessions) - len(conversations),
        conversation_count=len(conversations),
        converted_count=len(ended) - len(final_turns),
        active_count=len(conversations) - len(ended),
        abandoned_count=len(final_turns),
        abandoned_without_match_count=sum(not turn.exact for turn in final_turns),
        zero_result_requests=_count_zero_result_requests(sessions)[:row_count],
        unknown_words=dict(words.most_common(row_count)),
        by_turn=[Abandonment(str(turn), reached_turns[turn], count) for turn, count in by_turn],
        by_question=[Abandonment(question, reached_questions[question], count) for question, count in by_question],
        unanswered_questions=_count_unanswered_questions(sessions)[:row_count],
    )


def _has_ended(session: Session, now: float) -> bool:
    return session.has_conversion or now - session.turns[-1].time >= SESSION_TIMEOUT_SECONDS


def _count_groups[Item](groups: Iterable[Iterable[Item]]) -> Counter[Item]:
    """Return the number of `groups` that contain each item."""
    return Counter(item for group in groups for item in dict.fromkeys(group))


def _count_unanswered_questions(sessions: Sequence[Session]) -> list[UnansweredQuestion]:
    """Questions that differ only in case, punctuation, inflection or stop words count as one."""
    by_session = [
        {
            (ENGLISH.stem_text(turn.value), turn.question_product): turn.value
            for turn in session.turns
            if turn.is_unanswered
        }
        for session in sessions
    ]
    examples = {key: text for questions in reversed(by_session) for key, text in questions.items()}
    return [UnansweredQuestion(examples[key], key[1], count) for key, count in _count_groups(by_session).most_common()]


def _count_zero_result_requests(sessions: Sequence[Session]) -> list[ZeroResultRequest]:
    by_session = list(map(_find_zero_result_requests, sessions))
    examples = {labels: example for requests in by_session for labels, example in requests.items()}
    counts = _count_groups(by_session).most_common()
    return [ZeroResultRequest(labels, count, examples[labels]) for labels, count in counts]


def _find_zero_result_requests(session: Session) -> dict[str, str]:
    """A constraint added to a request that already has no match is not the cause, unless it replaces another."""
    requests, previous_labels, had_match = {}, set[str](), True
    for turn in session.turns:
        added = [label for label in turn.wishes if label not in previous_labels]
        is_filtered_out = turn.filters and not turn.shown
        if added and not (turn.exact or is_filtered_out) and (had_match or previous_labels - set(turn.wishes)):
            requests[", ".join(sorted(label.casefold() for label in added))] = ", ".join(turn.wishes)
        previous_labels, had_match = set(turn.wishes), turn.exact or not turn.wishes
    return requests
