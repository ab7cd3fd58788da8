"""A user that follows a card: a script of what one person says about one product, in their own words."""

from collections.abc import Container, Generator
from itertools import count
from pathlib import Path
from random import Random
from typing import Annotated, Any

from msgspec import Meta, Struct, field

from floorwalker.evaluation.inputs import check_targets, read_json_lines
from floorwalker.policy.user_model import OPEN

Utterances = Annotated[tuple[str, ...], Meta(min_length=1)]
_OVERRIDE_TURNS = (2, 3)
_MAX_OPEN_ANSWER_COUNT = 2  # further answers are given only to a question on their topic


class Card(Struct, frozen=True):
    """One line of a card file. The `name` of a field is its key in the file."""

    target: str
    opening: str
    answers: list[tuple[str, str]]  # topic and reply, the most important first
    scenario: str = field(name="kind", default="buying")
    change: str | None = None  # retracts something false in the opening
    declines: Utterances = (
        "I have no strong feelings about that.",
        "either way is ok",
        "You can choose.",
        "don't really care",
        "I couldn't tell you.",
        "Not fussed.",
        "skip that one",
    )
    exhausted_replies: Utterances = field(
        name="run_dry", default=("I think that covers it.", "nope, nothing more", "That's everything.")
    )
    rejections: Utterances = field(
        name="nudges", default=("I don't see it here.", "show me some others", "None of these are right.")
    )
    profile: dict[str, Any] = {}

    @property
    def first_scored_turn(self) -> int:
        return self._draw_override_turn(Random(self.target))

    def generate_messages(self) -> Generator[str, str | None]:
        """Yield each message, and receive the topic of the agent's question, or None."""
        random = Random(self.target)
        override_turn, remaining, open_answer_count = self._draw_override_turn(random), list(self.answers), 0
        message = self.opening
        for turn in count(2):
            topic = yield message
            answers_open = topic == OPEN and open_answer_count < _MAX_OPEN_ANSWER_COUNT
            answer = next((pair for pair in remaining if (answers_open if topic == OPEN else pair[0] == topic)), None)
            if self.change is not None and turn == override_turn:
                message = self.change
            elif answer:
                remaining.remove(answer)
                message, open_answer_count = answer[1], open_answer_count + answers_open
            elif topic:
                message = random.choice(self.exhausted_replies if topic == OPEN else self.declines)
            else:
                message = random.choice(self.rejections)

    def _draw_override_turn(self, random: Random) -> int:
        return 1 if self.change is None else random.choice(_OVERRIDE_TURNS)


def read_cards(path: Path, product_ids: Container[str]) -> list[Card]:
    """Return the cards in `path`, whose targets must all be in `product_ids`."""
    cards = read_json_lines(path, Card, "a shopper's card")
    check_targets(path, (card.target for card in cards), product_ids)
    return cards
