"""Builds a turn's event, without the personal data that the shopper typed."""

import time

from floorwalker.dialogue import Conversation, Reply, State
from floorwalker.dialogue.understanding import understand_message
from floorwalker.events import Action, Turn, redact_pii
from floorwalker.shop import Shop
from floorwalker.storefront.schemas import FieldFilter, ProductPage, ProductRequest
from floorwalker.text import split_words


def find_private_labels(text: str, labels: list[str]) -> list[str]:
    """Return those of `labels` that may contain part of what redaction removes from the message `text`."""
    if (redacted := redact_pii(text)) == text:
        return []
    public_words = set(split_words(redacted))
    return [label for label in labels if not public_words.issuperset(split_words(label))]


def build_turn_event(
    index_name: str, action: Action, value: str, reply: Reply, chat: Conversation, private_labels: list[str]
) -> Turn:
    """Return the event, without a conversation or shopper, of the turn `action(value)` that gave `reply` in `chat`.

    Constraints whose label is in `private_labels` are left out.
    """
    question = reply.question
    private_words = find_private_labels(value, reply.unknown_words) if reply.unknown_words else []
    unanswered = [answer for answer in reply.answers if answer.source is None]
    return Turn(
        time=time.time(),
        conversation=None,
        turn=reply.turn,
        action=action,
        value=redact_pii(chat.public_text) if action == "say" else "" if action in ("more", "undo") else value,
        wishes=[constraint.label for constraint in reply.wishes if constraint.label not in private_labels],
        question=question.attribute if question else None,
        options=[option.label for option in question.options] if question else [],
        shown=[match.id for match in reply.products],
        exact=any(match.exact for match in reply.products),
        unknown_words=[word for word in reply.unknown_words if word not in private_words],
        accepted=reply.accepted,
        filters={redact_pii(name): list(map(redact_pii, values)) for name, values in chat.state.filters.items()},
        catalog=index_name,
        is_unanswered=bool(unanswered),
        question_product=unanswered[0].product if unanswered else None,
    )


def build_search_event(shop: Shop, request: ProductRequest, page: ProductPage) -> Turn:
    """Return the event of the search `request`, which gave `page`. Of a range filter, only the name is kept."""
    public_text = redact_pii(understand_message(request.query, State(), shop.manager.context).public_text)
    labels = [constraint.label for constraint in page.wishes]
    lists = {
        name: value if isinstance(value, list) else [value]
        for name, value in request.filters.items()
        if value != FieldFilter()
    }
    return Turn(
        time=time.time(),
        conversation=None,
        turn=1,
        action="say",
        value=public_text,
        wishes=labels if public_text == request.query else [],
        question=None,
        options=[],
        shown=[match.id for match in page.products],
        exact=page.total > 0 and not page.relaxed,
        unknown_words=[],
        filters={
            name: [redact_pii(each) for each in values if isinstance(each, str)] for name, values in lists.items()
        },
        catalog=shop.index.name,
    )
