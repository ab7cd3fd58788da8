"""The dialogue state. It is small, and means the same to any later index of the catalog.

Field names and enum values are the stored format; tests/dialogue/test_stored_state.py pins them.
"""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from enum import StrEnum

import msgspec
from msgspec import Struct
from msgspec.structs import astuple, replace

from floorwalker.constraints import AnyPhraseConstraint, Constraint, IdentifierConstraint, TextConstraint
from floorwalker.constraints.relations import find_product_type, get_meaning
from floorwalker.errors import MessageError

VERSION = 2
MAX_CONSTRAINT_COUNT, MAX_FEEDBACK_COUNT, MAX_UNDO_DEPTH = 48, 200, 5


class FeedbackType(StrEnum):
    IMPRESSION = "impression"  # it was displayed and not chosen
    SKIPPED = "skipped"  # the shopper asked for others
    ELIMINATED = "eliminated"  # it cannot be the product while the constraints stand
    REJECTED = "rejected"  # "not this one", which no change of constraints clears


# The log-likelihood of each type of feedback, if the product is the one that the shopper wants.
FEEDBACK_PENALTIES = dict(zip(FeedbackType, (-1.0, -6.0, -40.0, -50.0), strict=True))


class PendingQuestion(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    topic: str
    attribute: str | None = None
    options: dict[str, Constraint] = {}  # by label: the constraint that choosing it adds
    relaxations: dict[str, list[str]] = {}  # by label: the ids of the constraints that choosing it removes

    @property
    def labels(self) -> list[str]:
        return [*self.options, *self.relaxations]


class DisplayedProduct(Struct, frozen=True, array_like=True):
    product_key: int
    price: float | None = None
    size: str | None = None
    options: str = ""  # the option values of the displayed variant
    is_near_miss: bool = False


class Selection(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A product that the shopper has accepted."""

    product_key: int
    options: dict[str, str] = {}  # of its variant; without the size until they have given one
    quantity: int = 1


class Snapshot(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The part of the state that undo restores."""

    constraints: list[Constraint] = []
    other_items: list[list[Constraint]] = []
    dismissals: dict[int, FeedbackType] = {}
    selections: list[Selection] = []
    accepted_key: int | None = None
    recipient: str | None = None


class State(Struct, forbid_unknown_fields=True):
    """A turn modifies a copy, so a state that a caller holds never changes."""

    version: int = VERSION
    turn: int = 0
    constraints: list[Constraint] = []
    constraint_count: int = 0  # of all that were ever added; it numbers their ids
    other_items: list[list[Constraint]] = []  # the constraints of earlier items, and of those yet to be shown
    undo_stack: list[Snapshot] = []  # from before each of the last changes
    filters: dict[str, list[str]] = {}  # set by the calling program
    page: list[DisplayedProduct] = []
    feedback: dict[int, FeedbackType] = {}  # by product key, oldest first
    pending_question: PendingQuestion | None = None
    answer_counts: dict[str, int] = {}  # by topic
    declined_topics: list[str] = []
    resolved_attributes: list[str] = []  # those that were asked about or declined
    decline_count: int = 0  # of consecutive questions
    last_product_question: str = ""  # for "and the second?"
    accepted_key: int | None = None
    recipient: str | None = None
    selections: list[Selection] = []
    focus_key: int | None = None  # the product last discussed, which "it" refers to
    failure_count: int = 0  # of consecutive turns that found nothing
    language: str | None = None  # the shopper's, once a message has shown it

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> State:
        """Return the state that `to_bytes` of this or an earlier release wrote."""
        from floorwalker.dialogue.state_migration import StateV1, StateVersion

        try:
            version = msgspec.json.decode(data, type=StateVersion).version
            if version > VERSION:
                raise MessageError(f"The state has version {version}, from a newer Floorwalker; expected {VERSION}.")
            return (
                msgspec.json.decode(data, type=cls)
                if version == VERSION
                else msgspec.json.decode(data, type=StateV1).migrate_state()
            )
        except msgspec.DecodeError as error:
            raise MessageError(f"This is not a saved conversation: {error}") from error

    def copy_state(self) -> State:
        return State(*map(copy, astuple(self)))

    @property
    def page_keys(self) -> list[int]:
        return [displayed.product_key for displayed in self.page]

    def update_constraints(
        self,
        removed: Sequence[Constraint],
        added: Sequence[Constraint],
        altered: Mapping[Constraint, Constraint] | None = None,
    ) -> None:
        """Remove, add and alter constraints. A constraint that is stated again is not added again."""
        retained = [(altered or {}).get(each, each) for each in self.constraints if each not in removed]
        firm = {get_meaning(each) for each in added if not each.is_optional}
        retained = [each for each in retained if not (each.is_optional and get_meaning(each) in firm)]
        meanings = set(map(get_meaning, retained))
        for constraint in added:
            if (meaning := get_meaning(constraint)) not in meanings:
                meanings.add(meaning)
                self.constraint_count += 1
                retained.append(replace(constraint, id=f"w{self.constraint_count}", turn=self.turn))
        excess = max(len(retained) - MAX_CONSTRAINT_COUNT, 0)
        evicted = (
            sorted(retained, key=lambda each: (bool(each.label), each.attribute is not None))[:excess] if excess else []
        )
        self.constraints = [each for each in retained if each not in evicted] if evicted else retained

    def take_snapshot(self) -> Snapshot:
        dismissals: dict[int, FeedbackType] = {
            key: each for key, each in self.feedback.items() if each != FeedbackType.IMPRESSION
        }
        return Snapshot(
            [*self.constraints], [*self.other_items], dismissals, [*self.selections], self.accepted_key, self.recipient
        )

    def restore_snapshot(self, snapshot: Snapshot) -> None:
        self.constraints, self.other_items, self.feedback, self.selections, self.accepted_key, self.recipient = map(
            copy, astuple(snapshot)
        )

    @property
    def has_code(self) -> bool:
        return any(isinstance(each, IdentifierConstraint) for each in self.constraints)

    @property
    def product_in_view(self) -> int | None:
        """The key of the one product that the shopper is looking at, if there is one."""
        return self.focus_key or (self.page_keys[0] if self.page and self.has_code else None)

    @property
    def has_need(self) -> bool:
        return any(isinstance(each, TextConstraint) and each.is_need for each in self.constraints)

    def get_product_type(self) -> AnyPhraseConstraint | None:
        return find_product_type(self.constraints)

    def add_feedback(self, product_keys: Iterable[int], feedback: FeedbackType) -> None:
        """Record `feedback` for each product, unless it has stronger feedback already."""
        for key in product_keys:
            self.feedback[key] = min(self.feedback.pop(key, feedback), feedback, key=FEEDBACK_PENALTIES.__getitem__)
        for key in list(self.feedback)[:-MAX_FEEDBACK_COUNT]:
            del self.feedback[key]

    def get_feedback_penalties(self) -> dict[int, float]:
        return {key: FEEDBACK_PENALTIES[feedback] for key, feedback in self.feedback.items()}

    def get_dismissed_keys(self) -> set[int]:
        return {key for key, feedback in self.feedback.items() if feedback != FeedbackType.IMPRESSION}

    def get_rejected_keys(self) -> set[int]:
        return {key for key, feedback in self.feedback.items() if feedback == FeedbackType.REJECTED}

    def resolve_attribute(self, attribute: str) -> None:
        if attribute not in self.resolved_attributes:
            self.resolved_attributes.append(attribute)

    def record_answer(self, question: PendingQuestion, *, is_answer: bool) -> None:
        """Note that `question` was answered, or else declined."""
        if question.attribute:
            self.resolve_attribute(question.attribute)
        if is_answer:
            self.answer_counts[question.topic] = self.answer_counts.get(question.topic, 0) + 1
        else:
            self.decline_count += 1
            self.declined_topics += [question.topic] * (question.topic not in self.declined_topics)

    def clear_question_history(self) -> None:
        self.answer_counts, self.declined_topics, self.resolved_attributes, self.decline_count = {}, [], [], 0
