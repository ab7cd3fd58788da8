"""Version 1 of the stored dialogue state."""

from msgspec import Struct

from floorwalker.constraints.migration import ConstraintV1
from floorwalker.dialogue.state import DisplayedProduct, FeedbackType, PendingQuestion, Selection, Snapshot, State

_FEEDBACK_TYPES = {-50: FeedbackType.REJECTED, -40: FeedbackType.ELIMINATED, -6: FeedbackType.SKIPPED}


class StateVersion(Struct):
    version: int = 1


class _QuestionV1(Struct, forbid_unknown_fields=True):
    topic: str
    attribute: str | None = None
    options: dict[str, ConstraintV1] = {}


class StateV1(Struct, forbid_unknown_fields=True):
    version: int = 1
    turn: int = 0
    wishes: list[ConstraintV1] = []
    wishes_made: int = 0
    earlier: list[list[ConstraintV1]] = []
    filters: dict[str, list[str]] = {}
    page: list[DisplayedProduct] = []
    passed: dict[int, float] = {}
    asked: _QuestionV1 | None = None
    answers: dict[str, int] = {}
    closed: list[str] = []
    settled: list[str] = []
    declines: int = 0
    inquiry: str = ""
    accepted: int | None = None
    person: str | None = None

    def migrate_state(self) -> State:
        question = self.asked
        options = {label: old.migrate_constraint() for label, old in question.options.items()} if question else {}
        return State(
            turn=self.turn,
            constraints=[old.migrate_constraint() for old in self.wishes],
            constraint_count=self.wishes_made,
            undo_stack=[
                Snapshot([old.migrate_constraint() for old in step], recipient=self.person) for step in self.earlier
            ],
            filters=self.filters,
            page=self.page,
            feedback={
                key: _FEEDBACK_TYPES.get(round(penalty), FeedbackType.IMPRESSION)
                for key, penalty in self.passed.items()
            },
            pending_question=PendingQuestion(question.topic, question.attribute, options) if question else None,
            answer_counts=self.answers,
            declined_topics=self.closed,
            resolved_attributes=self.settled,
            decline_count=self.declines,
            last_product_question=self.inquiry,
            accepted_key=self.accepted,
            recipient=self.person,
            selections=[Selection(self.accepted)] if self.accepted else [],
        )
