"""Conversations to learn from."""

import random
from collections.abc import Iterator, Mapping
from heapq import nsmallest
from typing import Any, NamedTuple

from msgspec.structs import replace

from floorwalker.dialogue import State
from floorwalker.dialogue.state import PendingQuestion
from floorwalker.policy.user_model import OPEN, TOPICS
from floorwalker.shop import Shop
from floorwalker.techjam.simulator_attributes import extract_attributes, get_category_label
from floorwalker.techjam.templates import TEMPLATES

_QUESTION_COUNT = 9
_OPEN_ANSWER_COUNT = 2  # an open question brings out this many of a card's answers
_TOPIC_WEIGHTS = {"feature": 3, "style": 3, "color": 2, "material": 2, OPEN: 1}  # how often a topic is asked, against 1


class Exchange(NamedTuple):
    asked: str | None  # the topic of the question that this answers
    text: str


class Dialogue(NamedTuple):
    target: str
    exchanges: list[Exchange]
    settles_on: int = 1  # before this turn the shopper is still after something else


def build_card_dialogue(card: Mapping[str, Any], seed: int = 0) -> Dialogue:
    """The card's shopper, asked questions at random, so that what goes unanswered is learned too."""
    generator = random.Random(f"{seed} {card['target']}")
    remaining, opened = [tuple(pair) for pair in card["answers"]], 0
    topics = generator.choices(TOPICS, [_TOPIC_WEIGHTS.get(topic, 1) for topic in TOPICS], k=_QUESTION_COUNT)
    start = generator.choice([0, 0, 1, 2])
    topics[start:start] = [OPEN] * _OPEN_ANSWER_COUNT
    exchanges = [Exchange(None, card["opening"])]
    for topic in topics:
        opened += topic == OPEN
        answer = next(
            (pair for pair in remaining if pair[0] == topic or (topic == OPEN and opened <= _OPEN_ANSWER_COUNT)), None
        )
        remaining = [pair for pair in remaining if pair is not answer]
        exchanges.append(
            Exchange(topic, answer[1] if answer else generator.choice(card.get("declines", ["no preference"])))
        )
    if "change" not in card:
        return Dialogue(card["target"], exchanges)
    turn = generator.choice([2, 3])
    exchanges.insert(turn - 1, Exchange(None, card["change"]))
    return Dialogue(card["target"], exchanges, turn)


def build_quoting_dialogues(shop: Shop, count: int, seed: int = 0) -> list[Dialogue]:
    """Shoppers who have read the listing and quote it, as people do who paste from a page."""
    generator, dialogues = random.Random(seed), []
    for product in nsmallest(count, shop.index.scan_products(), key=lambda _: generator.random()):
        quotes, opening_count = list(dict.fromkeys(extract_attributes(product))), generator.choice([0, 1])
        template = TEMPLATES["buying" if opening_count else "browsing"]
        opening = template.format(category=get_category_label(product), quote=quotes[0])
        starts = range(opening_count, len(quotes), 2)
        answers = [TEMPLATES["answer"].format(quote="; ".join(quotes[start : start + 2])) for start in starts]
        dialogues.append(Dialogue(product.id, [Exchange(None, text) for text in (opening, *answers)]))
    return dialogues


class Step(NamedTuple):
    exchange: Exchange
    before: State  # for what had been covered when the question was asked
    after: State
    is_informative: bool


def replay_dialogue(shop: Shop, dialogue: Dialogue) -> Iterator[Step]:
    state = State()
    for exchange in dialogue.exchanges:
        question = PendingQuestion(exchange.asked) if exchange.asked else None
        update = shop.manager.start_turn(replace(state, pending_question=question)).apply_utterance(exchange.text)
        yield Step(exchange, state, update.state, update.changes_constraints)
        state = update.state
