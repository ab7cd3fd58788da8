"""The TechJam simulator, which quotes attributes from its target's listing."""

from collections.abc import Generator
from dataclasses import dataclass, field
from itertools import count
from random import Random
from typing import Any

from floorwalker.catalog import Product
from floorwalker.evaluation.simulators.utterance_templates import UserAct, render_utterance
from floorwalker.policy.user_model import OPEN
from floorwalker.techjam.rules import OVERRIDE_TURNS
from floorwalker.techjam.simulator_attributes import classify_attribute, extract_attributes, get_category_label

SCENARIO_COUNTS = {"buying": 8, "browsing": 8, "intent_override": 3, "boundary": 1}  # in every twenty cases


@dataclass(frozen=True)
class TechJamUser:
    case_id: str
    scenario: str
    product: Product
    perturbation: str | None = None
    profile: dict[str, Any] = field(default_factory=dict)

    @property
    def target(self) -> str:
        return self.product.id

    @property
    def first_scored_turn(self) -> int:
        """Seeded as in the kit's evaluator, so that its cases override on the same turns here."""
        if self.scenario != "intent_override":
            return 1
        return Random(f"{self.case_id}\0{self.scenario}").choice(OVERRIDE_TURNS)

    def generate_messages(self) -> Generator[str, str | None]:
        """Yield each message, and receive the topic of the agent's question, or None."""
        attributes, category = extract_attributes(self.product), get_category_label(self.product)
        random, override_turn, will_decline = Random(self.case_id), self.first_scored_turn, self.scenario == "boundary"
        act = self._get_opening(attributes)
        disclosed = set(act.attributes if self.scenario == "buying" else ())
        for turn in count(2):
            topic = yield render_utterance(act, category, attributes, self.perturbation, random)
            if turn == override_turn:
                act = UserAct("override", attributes[:1])
            elif not topic:
                act = UserAct("rejection")
            elif will_decline:
                act, will_decline = UserAct("decline", topic=topic), False
            else:
                matching = [text for text in attributes if topic in (OPEN, classify_attribute(text))]
                undisclosed = [text for text in matching if text not in disclosed]
                act = UserAct("answer", undisclosed[:2]) if undisclosed else UserAct("exhausted", topic=topic)
            disclosed.update(act.attributes)

    def _get_opening(self, attributes: list[str]) -> UserAct:
        if self.scenario == "intent_override":
            return UserAct("intent_override", attributes[-1:])
        return UserAct("buying", attributes[:1]) if self.scenario == "buying" else UserAct("browsing")
