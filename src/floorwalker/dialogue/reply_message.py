"""Chooses the sentences of a reply's message."""

from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import NamedTuple

from floorwalker.constraints import Constraint
from floorwalker.dialogue.reply import Question
from floorwalker.dialogue.turn_answers import TurnAnswers
from floorwalker.dialogue.turn_update import TurnEvent, TurnUpdate
from floorwalker.nlg import Localizer, messages
from floorwalker.nlu.protocol import Intent
from floorwalker.policy.dialogue_policy import PolicyDecision
from floorwalker.search import SearchResult
from floorwalker.search.result_page import Page
from floorwalker.taxonomy import load_taxonomy

MAX_REPLY_LENGTH = 700
_MAX_TYPE_COUNT, _TYPE_SAMPLE_SIZE = 3, 5
# Each has a template of its name. The first that applies is said.
_EVENTS = TurnEvent.UNRESOLVED_REFERENCE, TurnEvent.UNDONE, TurnEvent.NOTHING_TO_UNDO, TurnEvent.SELECTION_CHANGED
_ACTION_INTENTS = Intent.RESTART, Intent.LIKE, Intent.MORE, Intent.REJECT, Intent.NO_PREFERENCE
_COURTESY_INTENTS = Intent.HELP, Intent.COMPLAIN, Intent.BYE, Intent.THANKS, Intent.HELLO


class TurnOutcome(NamedTuple):
    update: TurnUpdate
    result: SearchResult
    decision: PolicyDecision
    page: Page
    question: Question | None
    answers: TurnAnswers
    unavailable: list[Constraint]  # the constraints that ask for a type or a word that no listing has


def build_message(outcome: TurnOutcome, currency: str | None, localizer: Localizer) -> str:
    """Return at most MAX_REPLY_LENGTH characters. `currency` is the catalog's."""
    message = ""
    for sentence in filter(None, _generate_sentences(outcome, currency, localizer)):
        if not message or len(message) + len(sentence) < MAX_REPLY_LENGTH:
            message = f"{message} {sentence}".lstrip()
    return message if len(message) <= MAX_REPLY_LENGTH else shorten(message, MAX_REPLY_LENGTH, placeholder="…")


def _generate_sentences(outcome: TurnOutcome, currency: str | None, localizer: Localizer) -> Iterator[str]:
    update, answers, handoff = outcome.update, outcome.answers.answers, outcome.answers.handoff
    utterance = update.utterance
    event = next((event for event in _EVENTS if event in update.events), None)
    if event and not answers:
        yield localizer.format_message(f"event.{event.name.lower()}")
    if update.choice:
        yield messages.describe_choice(
            update.choice,
            update.choice_matchers,
            localizer,
            is_accepted=update.is_accepted,
            needs_size=update.needs_size,
            quantity=utterance.quantity,
        )
    yield from (answer.text for answer in answers)
    if update.is_digression and not (answers or event or update.choice):
        yield _describe_digression(update, localizer) if not handoff or utterance.has_intent(Intent.COMPLAIN) else ""
    if utterance.has_unusable_price:
        yield messages.describe_unusable_price(currency, localizer)
    is_choice_only = update.choice and TurnEvent.NEW_ITEM not in update.events
    is_event_only = event and not update.changes_constraints and TurnEvent.UNDONE not in update.events
    if utterance.is_unsupported_language:  # nothing can be said of a request that was not understood
        yield messages.describe_unsupported_language(localizer)
    elif not (update.is_digression or is_choice_only or is_event_only):
        yield from _describe_search(outcome, localizer)
    waiting = [item[-1].label for item in update.state.other_items if not item[-1].id]
    if waiting and (utterance.later_items or update.is_accepted):
        yield localizer.format_message("reply.later_items", labels=localizer.format_list(waiting))
    yield handoff.text if handoff else ""


def _describe_digression(update: TurnUpdate, localizer: Localizer) -> str:
    key = "reply.small_talk" if update.state.constraints else "reply.prompt"
    return _describe_intent(update, _COURTESY_INTENTS, localizer) or localizer.format_message(key)


def _describe_intent(update: TurnUpdate, intents: Sequence[Intent], localizer: Localizer) -> str:
    intent = next(filter(update.utterance.has_intent, intents), None)
    return localizer.format_message(f"intent.{intent.name.lower()}") if intent else ""


def _describe_search(outcome: TurnOutcome, localizer: Localizer) -> Iterator[str]:
    update, result, page = outcome.update, outcome.result, outcome.page
    matches = [group.hit.match for group in page.groups]
    if not matches:
        yield localizer.format_message("results.empty")
        return
    action = _describe_intent(update, _ACTION_INTENTS, localizer)
    replaced = {each.attribute for each in update.added if not each.is_negated} - {None}  # these need no comment
    removed = list(dict.fromkeys(each.label for each in update.removed if each.attribute not in replaced))
    if not page.is_exhausted:
        labels = localizer.quote_labels(removed[: messages.MAX_LABEL_COUNT])
        yield localizer.format_message("reply.removed", labels=labels) if removed else action
    if action and not update.changes_constraints and result.total and not page.is_exhausted:
        return  # the total is not repeated, but that nothing matches always is
    is_need = update.state.has_need and not update.state.get_product_type() and result.total
    if is_need or not any(matcher.is_required for matcher in result.matchers):
        yield messages.describe_ideas(_get_type_names(outcome, localizer.language) if is_need else [], localizer)
    elif outcome.unavailable:
        yield messages.describe_unavailable(outcome.unavailable, localizer)
    else:
        yield messages.describe_results(
            result.matchers, matches, result.total, localizer, is_exhausted=page.is_exhausted
        )
        yield messages.describe_unconfirmed(result.matchers, matches, localizer) if update.added else ""


def _get_type_names(outcome: TurnOutcome, language: str) -> list[str]:
    """Return the names of the types of the first products."""
    taxonomy, doc_values = load_taxonomy(language), outcome.result.ranking.candidates.doc_values
    rows = doc_values["product_key"].searchsorted(
        [group.hit.product_key for group in outcome.page.groups[:_TYPE_SAMPLE_SIZE]]
    )
    names = (taxonomy[taxonomy.ids[index]].name for index in doc_values["type"][rows].tolist() if index < len(taxonomy))
    return list(dict.fromkeys(names))[:_MAX_TYPE_COUNT]
