"""The simulator's message templates."""

import re
from typing import Literal, NamedTuple

from floorwalker.text import normalize_text

type Act = Literal["buying", "browsing", "intent_override", "answer", "override", "decline", "exhausted", "rejection"]

TEMPLATES: dict[Act, str] = {
    "browsing": "I'm looking for {category}, but I'm still exploring.",
    "buying": "I'm looking for {category}. A key requirement is: {quote}.",
    "intent_override": "I'm looking for {category}. {quote}",
    "answer": "For that, what matters is: {quote}.",
    "override": "Actually, ignore my earlier preference. What I need is: {quote}.",
    "decline": "I don't have a preference for {topic}; please use your judgment.",
    "exhausted": "I don't have an additional preference for {topic}.",
    "rejection": "Those options are not quite right yet. Ask me about one specific attribute.",
}
ATTRIBUTE_SEPARATOR = "; "
_FIELD_PATTERNS = {r"\{category\}": "(?P<category>.+?)", r"\{quote\}": "(?P<quote>.*)", r"\{topic\}": r"\w+"}
_PATTERNS = {
    act: re.compile(re.sub(r"\\\{\w+\\\}", lambda field: _FIELD_PATTERNS[field[0]], re.escape(template)), re.DOTALL)
    for act, template in TEMPLATES.items()
}
_PLAIN_WORD = re.compile(r"[^\W_]+")


class TemplateMatch(NamedTuple):
    act: Act
    category: str
    quote: str  # one or two attributes


def match_template(message: str) -> TemplateMatch | None:
    """Return the act and the fields of `message`, or None if it matches no template exactly."""
    for act, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(message):
            fields = match.groupdict()
            return TemplateMatch(act, fields.get("category", ""), fields.get("quote", ""))
    return None


def split_plain_words(text: str) -> list[str]:
    """Return the words of `text` without case and punctuation."""
    return _PLAIN_WORD.findall(text.lower().replace("'", "") if text.isascii() else normalize_text(text))


TEMPLATE_WORDS = frozenset(split_plain_words(" ".join(TEMPLATES.values())))
