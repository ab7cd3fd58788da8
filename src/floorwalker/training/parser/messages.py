"""Labelled messages and their text format, which training_data/en/messages/README.md defines."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from floorwalker.nlu.learned.features import STAGES
from floorwalker.nlu.protocol import Intent, Span, SpanType

HELD_OUT_PATTERNS = {  # from the shipped weights, by language
    "en": ("*/bags_and_luggage.txt", "*/lighting.txt", "*/coffee_and_tea.txt"),
    "de": ("*/sports.txt",),
    "es": ("*/sports.txt",),
    "fr": ("*/sports.txt",),
}
ANY_TYPE = (None, *SpanType)
ALL_INTENTS = frozenset(Intent)
SOCIAL_INTENTS = frozenset({Intent.HELLO, Intent.THANKS, Intent.BYE, Intent.CHAT, Intent.COMPLAIN})
_SPAN = re.compile(r"\{(\S+) ([^{}]+)\}")


class Segment(NamedTuple):
    text: str
    type: SpanType | None = None  # None between spans
    # For partly labelled text: each token has one of these types (None: no span), and the boundaries are unknown.
    alternatives: tuple[SpanType | None, ...] = ()


class Message(NamedTuple):
    stage: str
    intents: frozenset[Intent]
    segments: tuple[Segment, ...]
    optional_intents: frozenset[Intent] = frozenset()  # unknown whether it has these

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])

    @property
    def spans(self) -> list[Span]:
        spans, start = [], 0
        for text, span_type, _ in self.segments:
            if span_type:
                spans.append(Span(span_type, start, start + len(text), text))
            start += len(text)
        return spans


def parse_markup(markup: str) -> tuple[Segment, ...]:
    """Return the segments of `markup`, such as "a {r red} {t dress}". Raises ValueError for a malformed span."""
    parts = _SPAN.split(markup)
    segments = [Segment(parts[0])]
    for label, text, following in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        segments += [Segment(text, SpanType(label)), Segment(following)]
    if any("{" in text or "}" in text for text, *_ in segments):
        raise ValueError("a span is nested, empty or not closed")
    return tuple(segment for segment in segments if segment.text)


def format_markup(text: str, spans: Iterable[Span]) -> str:
    """Return `text` with `spans` marked as `parse_markup` reads them."""
    for span in sorted(spans, key=lambda span: -span.start):
        text = f"{text[: span.start]}{{{span.type} {span.text}}}{text[span.end :]}"
    return text


def parse_line(line: str) -> Message:
    """Return the message in `line`. Raises ValueError if it is malformed."""
    fields = [field.strip() for field in line.split("|", 2)]
    if len(fields) != 3 or not all(fields):
        raise ValueError("expected STAGE | INTENTS | TEXT")
    stage, intents, markup = fields
    if stage not in STAGES:
        raise ValueError(f"{stage!r} is not a valid stage")
    return Message(stage, frozenset(map(Intent, intents.split())), parse_markup(markup))


def read_messages(paths: Iterable[Path]) -> list[Message]:
    """Return the messages in the files at `paths`. Raises ValueError, with the file and line, for a malformed one."""
    messages = []
    for path in paths:
        for line_number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
            try:
                if line.strip() and not line.startswith("#"):
                    messages.append(parse_line(line))
            except ValueError as error:
                raise ValueError(f"{path}, line {line_number}: {error}") from error
    return messages


def split_paths(directory: Path, held_out_patterns: Sequence[str]) -> tuple[list[Path], list[Path]]:
    """Return the message files in `directory` to train on, and those that match one of `held_out_patterns`."""
    paths = sorted(directory.glob("*/*.txt"))
    held_out = [path for path in paths if any(map(path.match, held_out_patterns))]
    return [path for path in paths if path not in held_out], held_out
