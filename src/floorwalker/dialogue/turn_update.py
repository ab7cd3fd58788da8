"""The outcome of state tracking: the new state, and what the reply should respond to."""

from dataclasses import dataclass, field
from enum import Enum, auto

from floorwalker.constraints import Constraint
from floorwalker.dialogue.state import State
from floorwalker.linking import Utterance
from floorwalker.matching import ConstraintMatcher, VariantMatch


class TurnEvent(Enum):
    UNDONE = auto()
    NOTHING_TO_UNDO = auto()
    UNRESOLVED_REFERENCE = auto()
    NEW_ITEM = auto()
    SELECTION_CHANGED = auto()


@dataclass
class TurnUpdate:
    state: State
    utterance: Utterance
    events: set[TurnEvent] = field(default_factory=set)
    added: list[Constraint] = field(default_factory=list)
    removed: list[Constraint] = field(default_factory=list)  # those that were visible
    declined_attributes: set[str] = field(default_factory=set)
    subject_keys: list[int] = field(default_factory=list)  # the products that the message asks about
    choice: VariantMatch | None = None  # what the shopper tried to accept, whether or not it can be bought
    choice_matchers: list[ConstraintMatcher] = field(default_factory=list)  # those of its statuses
    is_accepted: bool = False
    needs_size: bool = False  # the accepted product comes in sizes, and none was given
    is_digression: bool = False  # the search, the page and the pending question stay as they are

    @property
    def changes_constraints(self) -> bool:
        return bool(self.added or self.removed)
