"""What there is to learn from: cards, or logged conversations that led to a product."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from floorwalker.analytics.sessions import group_sessions
from floorwalker.evaluation.experiment import EvaluationCatalog
from floorwalker.evaluation.inputs import EvaluationError, read_json_lines
from floorwalker.evaluation.simulators import Card, read_cards
from floorwalker.events import Turn, read_events
from floorwalker.policy.user_model import TOPICS
from floorwalker.shop import Shop
from floorwalker.training import Dialogue, Exchange, build_card_dialogue


class TrainingSource(NamedTuple):
    catalog: EvaluationCatalog
    dialogues: Sequence[Dialogue]
    cards: Sequence[Card] = ()  # unlike a log, these can be played again with other questions


def read_source(catalog: EvaluationCatalog, path: Path) -> TrainingSource:
    if not _is_log(path):
        cards = read_cards(path, catalog.products)
        plain = [{name: part for name, part in msgspec.to_builtins(c).items() if part is not None} for c in cards]
        return TrainingSource(catalog, list(map(build_card_dialogue, plain)), cards)
    choices = filter(None, (session.find_chosen_product() for session in group_sessions(read_events(path))))
    dialogues = [
        _build_log_dialogue(product, turns, catalog.shop)
        for product, turns in choices
        if product in catalog.products and turns and turns[0].turn == 1  # a log forgets its oldest events
    ]
    if not dialogues:
        raise EvaluationError(
            f"No conversation in {path} ended in a click on, or a purchase of, a product of this catalog."
        )
    return TrainingSource(catalog, dialogues)


def _is_log(path: Path) -> bool:
    if not path.is_file() or path.suffix == ".sqlite":
        return path.suffix != ".jsonl"
    return "conversation" in read_json_lines(path, dict, "a card or an event")[0]


def _build_log_dialogue(product: str, turns: Sequence[Turn], shop: Shop) -> Dialogue:
    """Taps are put into words. Buttons that point at the page are left out, as the page is not played again."""
    exchanges, settles_on, wishes, asked = list[Exchange](), 1, list[str](), None
    for turn in turns:
        added, removed = [w for w in turn.wishes if w not in wishes], [w for w in wishes if w not in turn.wishes]
        if turn.action == "say":
            exchanges.append(Exchange(asked, turn.value))
        elif turn.action == "choose":
            exchanges.append(Exchange(asked, ", ".join(added) or turn.value))
        elif turn.action == "remove" and removed:
            exchanges.append(Exchange(None, f"forget about {' and '.join(removed)}"))
        if removed and exchanges:
            settles_on = len(exchanges)
        wishes, question = turn.wishes, turn.question
        asked = question if question is None or question in TOPICS else shop.manager.policy.get_topic(question)
    return Dialogue(product, exchanges, settles_on)
