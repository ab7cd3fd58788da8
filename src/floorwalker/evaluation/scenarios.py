"""Scenarios: scripted conversations with checks on each reply. docs/evaluation.md describes the file format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct, field

from floorwalker.dialogue import Reply
from floorwalker.errors import MessageError
from floorwalker.evaluation.inputs import EvaluationError, read_json_lines
from floorwalker.evaluation.metrics import Estimate, estimate_proportion
from floorwalker.shop import Shop

MAX_ANSWER_LENGTH = 700
_SETUP_SKILL = "setup"
_TOP_COUNT = 3  # of the products that the checks look at
_MANY_RELEVANT_COUNT, _MIN_RELEVANT_IN_TOP = 5, 2

NonEmptyText = Annotated[str, Meta(min_length=1)]


class ScenarioTurn(Struct, forbid_unknown_fields=True):
    """A message and the checks on its reply. An unknown key is refused, since a misspelled check would never fail."""

    message: NonEmptyText = field(name="say")
    skill: str = "other"
    relevant: Annotated[list[str], Meta(min_length=1)] | None = None
    exact: bool | None = None
    complete: bool = False
    answer: list[Annotated[list[NonEmptyText], Meta(min_length=1)]] = []
    forbidden: list[NonEmptyText] = []
    keeps_constraints: bool = field(name="keeps_wishes", default=False)
    accepted: str | None = None

    def __post_init__(self) -> None:
        if self.complete and not self.relevant:
            raise ValueError("`complete` needs `relevant`")
        for pattern in self.forbidden:
            try:
                re.compile(pattern)
            except (re.error, OverflowError) as error:
                raise ValueError(f"forbidden pattern {pattern!r} is not a regular expression: {error}") from error

    @property
    def is_scored(self) -> bool:
        checks = (self.relevant, self.exact is not None, self.answer, self.forbidden, self.keeps_constraints)
        return self.skill != _SETUP_SKILL and (any(checks) or self.accepted is not None)


class Scenario(Struct, forbid_unknown_fields=True):
    id: str
    turns: Annotated[list[ScenarioTurn], Meta(min_length=1)]
    language: str = "en"


class TurnResult(Struct):
    scenario: str
    turn: int
    skill: str
    messages: list[str]  # of the shopper, up to this turn
    reply: str
    wishes: list[str]
    products: list[str]  # the ids of the first ones
    errors: list[str]  # one for each failed check


class PassRate(Struct):
    turns: int
    passed: int
    pass_rate: Estimate


class ScenarioSummary(Struct):
    overall: PassRate
    skills: dict[str, PassRate]
    failures: list[TurnResult]


def read_scenarios(path: Path) -> list[Scenario]:
    """Return the scenarios in the JSON Lines file `path`, which must have distinct ids and at least one check."""
    scenarios = read_json_lines(path, Scenario, "a scenario")
    scenario_id, count = Counter(scenario.id for scenario in scenarios).most_common(1)[0]
    if count > 1:
        raise EvaluationError(f"{path}: {count} scenarios have the id {scenario_id!r}")
    if not any(turn.is_scored for scenario in scenarios for turn in scenario.turns):
        raise EvaluationError(f"{path}: no turn has a check")
    return scenarios


def play_scenario(shop: Shop, scenario: Scenario) -> list[TurnResult]:
    """Play `scenario` as one conversation with `shop`, and return a result for each scored turn."""
    conversation, results, messages, previous_labels = shop.conversation(), [], list[str](), list[str]()
    for number, turn in enumerate(scenario.turns, 1):
        try:
            reply = conversation.say(turn.message)
        except MessageError as error:
            raise EvaluationError(f"Scenario {scenario.id!r}, turn {number}: {error}") from error
        messages, labels = [*messages, turn.message], [wish.label for wish in reply.wishes]
        if turn.is_scored:
            errors = check_reply(turn, reply, previous_labels)
            if errors and turn.relevant and not any(map(shop.product, turn.relevant)):
                errors.append("relevant: none of the ids is in the catalog")
            top_ids = [match.id for match in reply.products[:_TOP_COUNT]]
            results.append(
                TurnResult(scenario.id, number, turn.skill, messages, reply.message, labels, top_ids, errors)
            )
        previous_labels = labels
    return results


def check_reply(turn: ScenarioTurn, reply: Reply, previous_labels: Sequence[str]) -> list[str]:
    """Return a message for each check of `turn` that `reply` fails. `previous_labels` are the last reply's wishes."""
    errors = [*_check_relevance(turn, reply), *_check_exactness(turn, reply), *_check_message(turn, reply.message)]
    labels = [wish.label for wish in reply.wishes]
    if turn.keeps_constraints and sorted(labels) != sorted(previous_labels):
        errors.append(f"keeps_wishes: the wishes changed from {list(previous_labels)} to {labels}")
    if turn.accepted is not None and reply.accepted != turn.accepted:
        errors.append(f"accepted: expected {turn.accepted}, got {reply.accepted or 'nothing'}")
    return errors


def summarize_results(results: Sequence[TurnResult]) -> ScenarioSummary:
    """Return the pass rates of `results`, overall and by skill, and the failed turns."""
    skills = sorted({result.skill for result in results})
    return ScenarioSummary(
        overall=_compute_pass_rate(results),
        skills={skill: _compute_pass_rate([result for result in results if result.skill == skill]) for skill in skills},
        failures=[result for result in results if result.errors],
    )


def _check_relevance(turn: ScenarioTurn, reply: Reply) -> Iterator[str]:
    if turn.relevant is None:
        return
    relevant, top_ids = set(turn.relevant), [match.id for match in reply.products[:_TOP_COUNT]]
    if not top_ids:
        yield "relevant: no product is shown"
    elif top_ids[0] not in relevant:
        yield f"relevant: the first product, {top_ids[0]}, is not listed"
    elif len(relevant) >= _MANY_RELEVANT_COUNT and len(relevant.intersection(top_ids)) < _MIN_RELEVANT_IN_TOP:
        yield f"relevant: fewer than {_MIN_RELEVANT_IN_TOP} of the first {_TOP_COUNT} products are listed"


def _check_exactness(turn: ScenarioTurn, reply: Reply) -> Iterator[str]:
    exact_ids = [match.id for match in reply.products if match.exact]
    if turn.exact and not (reply.products and reply.products[0].exact):
        yield "exact: the first product is not an exact match"
    if turn.exact is False and exact_ids:
        yield f"exact: expected no exact match, got {exact_ids[0]}"
    for match in reply.products[:_TOP_COUNT] if turn.complete else ():
        if match.exact and match.id not in (turn.relevant or ()):
            yield f"complete: {match.id} is called an exact match, but is not listed"


def _check_message(turn: ScenarioTurn, message: str) -> Iterator[str]:
    for alternatives in turn.answer:
        if not any(text.casefold() in message.casefold() for text in alternatives):
            yield f"answer: the message contains none of {alternatives}"
    if turn.answer and len(message) > MAX_ANSWER_LENGTH:
        yield f"answer: the message has {len(message):,} characters, more than {MAX_ANSWER_LENGTH}"
    for pattern in turn.forbidden:
        if match := re.search(pattern, message, re.IGNORECASE):
            yield f"forbidden: the message contains {match[0]!r}"


def _compute_pass_rate(results: Sequence[TurnResult]) -> PassRate:
    has_passed = np.array([not result.errors for result in results])
    return PassRate(len(results), int(has_passed.sum()), estimate_proportion(has_passed))
