"""One merchant rule. Its field names are the stored format and the body of the HTTP API."""

import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct

from floorwalker.locales import ENGLISH

type RuleAction = Literal["pin", "boost", "bury", "hide", "redirect", "synonym", "answer"]
type _Name = Annotated[str, Meta(min_length=1, max_length=200)]
type _Time = Annotated[datetime, Meta(tz=True)]

MAX_PIN_COUNT, DEFAULT_FACTOR = 50, 5.0
_URL = re.compile(r"(?:https?://[\w\[]|/(?![/\\]))[^\s\\\x00-\x1f\x7f]*", re.IGNORECASE)
_CONDITIONS, _TARGETS = ("query", "category"), ("products", "filters")
# For each action: groups of fields, of each of which at least one is required; and its optional fields.
_FIELDS: dict[RuleAction, tuple[list[tuple[str, ...]], tuple[str, ...]]] = {
    "pin": ([_CONDITIONS, ("products",)], ()),
    "boost": ([_TARGETS], (*_CONDITIONS, "factor")),
    "bury": ([_TARGETS], _CONDITIONS),
    "hide": ([_TARGETS], _CONDITIONS),
    "redirect": ([("query",), ("url",)], ()),
    "synonym": ([("query",), ("replacement",)], ()),
    "answer": ([("query",), ("answer",)], ("products", "url")),
}


class Rule(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A merchant rule."""

    action: RuleAction
    query: Annotated[str, Meta(max_length=200)] = ""  # words that the request must have
    category: Annotated[str, Meta(max_length=200)] = ""  # that the request must filter on, or name
    products: Annotated[list[_Name], Meta(max_length=1000)] = []  # ids
    filters: dict[_Name, Annotated[list[_Name], Meta(min_length=1, max_length=100)]] = {}  # selects further products
    factor: Annotated[float, Meta(gt=1, le=1000)] | None = None  # multiplies a boosted product's probability
    url: Annotated[str, Meta(max_length=500)] = ""
    replacement: Annotated[str, Meta(max_length=200)] = ""  # is searched for in place of `query`
    answer: Annotated[str, Meta(max_length=600)] = ""  # to the question `query`
    starts: _Time | None = None
    ends: _Time | None = None

    def __post_init__(self) -> None:
        if self.action not in _FIELDS:
            raise ValueError(f"action must be one of {', '.join(_FIELDS)}, not {self.action!r}")
        self._check_fields()
        for name in ("query", "category", "replacement", "answer"):
            if getattr(self, name) and not ENGLISH.stem_text(getattr(self, name)):
                raise ValueError(f"{name} must contain a number, or a word that is not a stop word")
        if self.url and not _URL.fullmatch(self.url):
            raise ValueError("url must start with https://, http:// or one slash, and have no spaces")
        if self.starts and self.ends and self.ends <= self.starts:
            raise ValueError("ends must be later than starts")
        if self.action == "pin" and len(self.products) > MAX_PIN_COUNT:
            raise ValueError(f"A pin rule has at most {MAX_PIN_COUNT} products, not {len(self.products)}")

    def is_active_at(self, now: float) -> bool:
        """Return True if the schedule includes the Unix time `now`."""
        return not ((self.starts and now < self.starts.timestamp()) or (self.ends and now >= self.ends.timestamp()))

    def _check_fields(self) -> None:
        for group in _FIELDS[self.action][0]:
            if not any(getattr(self, name) for name in group):
                raise ValueError(f"The action {self.action} needs {' or '.join(group)}")
        for name in self.__struct_fields__[1:]:
            if getattr(self, name) and name not in get_action_fields(self.action):
                raise ValueError(f"The action {self.action} takes no {name}")


def get_action_fields(action: RuleAction) -> set[str]:
    """Return the names of the fields that a rule with `action` may set."""
    required, optional = _FIELDS[action]
    return {*(name for group in required for name in group), *optional, "starts", "ends"}
