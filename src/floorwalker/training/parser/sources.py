"""Partly labelled messages from shopper cards and public data sets. Training infers what they leave unknown."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import Any

from floorwalker.locales import ENGLISH
from floorwalker.nlu.learned.features import ASK_TOPICS, STAGES
from floorwalker.nlu.protocol import Intent, SpanType
from floorwalker.techjam.templates import TEMPLATES
from floorwalker.training.parser.messages import ALL_INTENTS, ANY_TYPE, SOCIAL_INTENTS, Message, Segment

type Record = dict[str, Any]

_SEARCH = frozenset({Intent.SEARCH})
_QUERY_LABELS = "t r b name p a x s who own n"
_QUERYNER_LABELS = {
    "core_product_type": "t own", "creator": "b own", "product_name": "name own t", "product_number": "name own",
    "content": "name r b own", "color": "r", "material": "r t x", "shape": "r s t", "UoM": "r s own name",
    "quantity": "r", "department": "who", "occasion": "n r t", "price": "max p sale",
}  # fmt: skip
_ABCD_MIXED_FLOWS = ("storewide_query", "purchase_dispute")
_MIN_NEED_WORD_COUNT = 5  # shorter needs often read like queries
_MAX_QUOTE_LENGTH = 180
# The stage, intent and optional intents of each of the TechJam shopper's sentences.
_TECHJAM_LABELS = {
    "browsing": ("new", "search", ""), "buying": ("new", "search", ""), "intent_override": ("new", "search", ""),
    "answer": ("ask", "refine", ""), "override": ("ask", "correct", "retract refine"), "decline": ("ask", "nopref", ""),
    "exhausted": ("ask", "nopref", ""), "rejection": ("page", "more", ""),
}  # fmt: skip


def read_records(path: Path) -> list[Record]:
    """Return the objects in the JSON Lines file at `path`, which may be gzipped."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def build_unlabelled(stage: str, text: str, intent: str = "", optional_intents: str = "") -> Message:
    """Return `text` with unknown spans. It has `intent`, and may have `optional_intents`, or any without `intent`."""
    optional = SOCIAL_INTENTS.union(map(Intent, optional_intents.split())) if intent else ALL_INTENTS
    return Message(stage, frozenset(map(Intent, intent.split())), (Segment(text, None, ANY_TYPE),), optional)


def build_query(words: Iterable[tuple[str, str]]) -> Message:
    """Return a search in which each of `words`, a word and its possible labels, is in a span unless a stop word."""
    segments = []
    for word, labels in words:
        alternatives = ANY_TYPE if word.lower() in ENGLISH.stop_words else tuple(map(SpanType, labels.split()))
        segments += [Segment(word, None, alternatives if word[0].isalnum() else ANY_TYPE), Segment(" ")]
    return Message("new", _SEARCH, tuple(segments[:-1]))


def convert_cards(cards: Iterable[Record]) -> Iterator[Message]:
    """Yield everything that the shoppers on `cards` say."""
    for card in cards:
        yield build_unlabelled("new", card["opening"], "search")
        if "change" in card:
            yield build_unlabelled("page", card["change"], "correct", "search retract refine")
        for topic, text in card["answers"]:
            topic = "type" if topic == "category" else topic
            yield build_unlabelled(f"ask:{topic if topic in ASK_TOPICS else 'other'}", text, "refine")
        for index, text in enumerate(card.get("declines", ())):
            yield build_unlabelled(f"ask:{ASK_TOPICS[(len(text) + index) % len(ASK_TOPICS)]}", text, "nopref", "no")
        yield from (build_unlabelled("ask:other", text, "nopref", "no") for text in card.get("run_dry", ()))
        yield from (build_unlabelled("page", text, "more", "no") for text in card.get("nudges", ()))


def convert_queryner(records: Iterable[Record]) -> Iterator[Message]:
    """Yield QueryNER's `records` as searches."""
    for record in records:
        labels = [_QUERYNER_LABELS.get(label[2:], _QUERY_LABELS) for label in record["labels"]]
        yield build_query(zip(record["tokens"], labels, strict=True))


def convert_abcd(records: Iterable[Record]) -> Iterator[Message]:
    """Yield ABCD's opening messages in `records`. Only one about a single product can be a search."""
    optional = SOCIAL_INTENTS | {Intent.POLICY, Intent.SUPPORT, Intent.HUMAN}
    for index, record in enumerate(records):
        stage, text = STAGES[index % 2], record["text"]
        segments = (Segment(text, None, (None, SpanType.SHOP_QUESTION)),)
        if record["flow"] == "single_item_query":
            yield build_unlabelled(stage, text)
        elif record["flow"] in _ABCD_MIXED_FLOWS:
            yield Message(stage, frozenset(), segments, optional)
        else:
            yield Message(stage, frozenset({Intent.SUPPORT}), segments, optional)


def convert_pscon(dialogues: Iterable[Any]) -> Iterator[Message]:
    """Yield the shoppers' turns in PSCon's `dialogues`."""
    for turns in dialogues:
        stage = "new"
        for turn in turns:
            if turn["role"] == "user":
                yield build_unlabelled(stage, turn["content"])
            stage = "ask:other" if turn.get("action") == "Clarify" else "page"


def convert_needs(needs: Iterable[str]) -> Iterator[Message]:
    """Yield each of `needs` as an opening message."""
    for need in needs:
        if len(need.split()) < _MIN_NEED_WORD_COUNT:
            yield build_query((word, f"{_QUERY_LABELS} f") for word in need.split())
        else:
            yield Message("new", _SEARCH, (Segment(need, SpanType.NEED),))


def convert_titles(titles: Iterable[str], random: Random) -> Iterator[Message]:
    """Yield a few consecutive words of each of `titles` as a query."""
    for words in map(str.split, titles):
        start = random.choice([0, 0, 1, 2]) % len(words)
        yield build_query((word, _QUERY_LABELS) for word in words[start : start + random.randint(1, 8)])


def generate_techjam_messages(listings: Sequence[Record], count: int, random: Random) -> Iterator[Message]:
    """Yield `count` of the TechJam shopper's sentences, with quotes from `listings`."""
    for act in random.choices(list(TEMPLATES), [2, 6, 3, 8, 3, 1, 1, 0.3], k=count):
        listing = random.choice(listings)
        category = " ".join(", ".join(listing["categories"]).split(", ")[-2:]) or "clothing item"
        quotes = [_choose_quote(listing, random) for _ in range(random.randint(1, 2) if act == "answer" else 1)]
        slots = {
            "category": [Segment(category, None, (SpanType.PRODUCT_TYPE, SpanType.RECIPIENT))],
            "quote": [segment for quote in quotes for segment in (Segment("; "), *quote)][1:],
            "topic": [Segment(random.choice([*ASK_TOPICS, "feature", "use_case", "category"]))],
        }
        segments = [each for part in re.split("[{}]", TEMPLATES[act]) for each in slots.get(part, [Segment(part)])]
        stage, intent, optional = _TECHJAM_LABELS[act]
        stage = f"ask:{random.choice(ASK_TOPICS)}" if stage == "ask" else stage
        yield Message(stage, frozenset({Intent(intent)}), tuple(segments), frozenset(map(Intent, optional.split())))


def _choose_quote(listing: Record, random: Random) -> list[Segment]:
    if listing["price"] and random.random() < 0.1:
        return [Segment("budget around "), Segment(f"${listing['price']}", SpanType.TARGET)]
    details = [f"{name}: {value}" for name, value in listing["details"].items()]
    quote = random.choice([*listing["features"][:4], *details[:2]] or [listing["title"]])
    return [Segment(" ".join(quote.split()).strip(" -;,.")[:_MAX_QUOTE_LENGTH].rstrip(), SpanType.REQUIREMENT)]
