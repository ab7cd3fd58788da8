"""The parser's prompt, which is all that leaves the machine in a turn, and the schema of its output."""

from pathlib import Path

import msgspec
from msgspec import Struct

from floorwalker.constraints import TextConstraint
from floorwalker.constraints.relations import find_product_type
from floorwalker.dialogue.state import State
from floorwalker.llm.client import Prompt, build_array_schema, build_object_schema
from floorwalker.llm.retrieval import Candidates
from floorwalker.nlu.protocol import Intent, SpanType

_SYSTEM_PROMPT = Path(__file__).with_name("parser_prompt.txt").read_text("utf-8").strip()
_MAX_TITLE_LENGTH, _MAX_PASSAGE_LENGTH = 90, 240
_STRING = {"type": "string"}
_SCHEMA = build_object_schema(
    intents=build_array_schema(_STRING | {"enum": [*Intent]}),
    spans=build_array_schema(build_object_schema(label=_STRING | {"enum": [*SpanType]}, text=_STRING, meaning=_STRING)),
    **dict.fromkeys(("products", "types", "words", "passages"), build_array_schema(_STRING)),
)


class OutputSpan(Struct, forbid_unknown_fields=True):
    label: SpanType
    text: str
    meaning: str = ""


class ParserOutput(Struct, forbid_unknown_fields=True):
    """It has no field for a sentence, a price or a fact. The system prompt defines the fields."""

    intents: list[Intent]
    spans: list[OutputSpan] = []
    products: list[str] = []
    types: list[str] = []
    words: list[str] = []
    passages: list[str] = []


def build_prompt(text: str, state: State, candidates: Candidates) -> Prompt:
    """Return the prompt for the message `text`. Text from shoppers and catalogs occurs only inside JSON strings."""
    titles = {
        product_id: _get_title(product.brand, product.title) for product_id, product in candidates.products.items()
    }
    passages: dict[str, dict[str, str]] = {}
    for passage_id, (source, passage) in candidates.passages.items():
        passages.setdefault(source, {})[passage_id] = passage[:_MAX_PASSAGE_LENGTH]
    needs = [each for each in state.constraints if isinstance(each, TextConstraint)]
    parts = {
        "types": ", ".join(candidates.type_ids),
        "wishes": [each.label for each in state.constraints if each.label],
        "earlier words": [word for each in needs for word in each.listing_words],
        "waiting": [each.label for each in map(find_product_type, state.other_items) if each],
        "shown": {key: title for key, title in titles.items() if key in candidates.shown_ids},
        "retrieved": {key: title for key, title in titles.items() if key not in candidates.shown_ids},
        "focus": candidates.focus_id,
        "passages": passages,
        "asked": state.pending_question and state.pending_question.topic,
        "message": text,
    }
    user_prompt = msgspec.json.encode({name: part for name, part in parts.items() if part}).decode()
    return Prompt(_SYSTEM_PROMPT, user_prompt, _SCHEMA)


def _get_title(brand: str | None, title: str) -> str:
    return (title if not brand or brand.casefold() in title.casefold() else f"{brand} {title}")[:_MAX_TITLE_LENGTH]
