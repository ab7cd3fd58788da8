"""A message after linking: what it means in one catalog."""

from dataclasses import dataclass, field
from typing import NamedTuple

from floorwalker.constraints import Constraint
from floorwalker.nlu.protocol import Intent, SpanType
from floorwalker.nlu.recipients import Recipient

SEARCH_INTENTS = frozenset({Intent.SEARCH, Intent.REFINE, Intent.CORRECT, Intent.RETRACT, Intent.NEXT_ITEM})


class Usage(NamedTuple):
    """The tokens that a language model took."""

    prompt_tokens: int = 0
    completion_tokens: int = 0


@dataclass
class Utterance:
    text: str = ""
    intents: set[Intent] = field(default_factory=set)
    constraints: list[Constraint] = field(default_factory=list)  # of the first item that it asks for
    later_items: list[list[Constraint]] = field(default_factory=list)  # "a helmet and goggles": the goggles
    retracted: list[str] = field(default_factory=list)  # phrases that name a constraint or an attribute
    references: list[str] = field(default_factory=list)  # phrases that name a product
    critiques: list[SpanType] = field(default_factory=list)
    recipient: Recipient | None = None
    need: str = ""
    question: str = ""  # the sentences that ask about a product
    aspect: str = ""  # what they ask about
    shop_question: str = ""
    quantity: int = 1
    has_unusable_price: bool = False  # a budget in another currency than the catalog's, or where it has no prices
    is_unsupported_language: bool = False  # it was read as keywords
    uncertain_phrase: str = ""  # of which the parser cannot tell whether it is required or excluded
    public_text: str = ""  # `text` without support matters and personal facts, for the event log
    # Only a language model sets these:
    subject_keys: list[int] = field(default_factory=list)  # the products that `references` name
    judgments: dict[str, float] = field(default_factory=dict)  # by text, the probability that a passage answers
    usage: Usage = field(default_factory=Usage)

    def has_intent(self, *intents: Intent) -> bool:
        return not self.intents.isdisjoint(intents)
