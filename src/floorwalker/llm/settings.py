"""The language model's settings, from an argument or from the FLOORWALKER_LLM_* variables."""

import os
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from floorwalker.errors import FloorwalkerError

MAX_DEADLINE_SECONDS = 60
_SWITCHES = {"on": True, "off": False}
_EXPECTED_VALUES = {
    "url": "an http or https URL with no password, such as http://127.0.0.1:8080/v1",
    "model": "text",
    "key": "visible ASCII characters without a space",
    "deadline": f"seconds, above 0 and at most {MAX_DEADLINE_SECONDS}",
    "expand": "on or off",
    "when": "unsure or always",
    "daily_tokens": "a whole number above 0",
    "parameters": 'a JSON object, such as {"reasoning_effort": "low"}',
}


class LlmSettings(Struct, frozen=True):
    """The variable of each field is FLOORWALKER_LLM_ and its name in upper case."""

    url: str = ""  # up to, and without, /chat/completions
    model: str = ""  # a server with one model needs no name
    key: str = ""
    deadline: float = 2.0  # in seconds
    expand: bool = True  # whether the model's types and listing words for a need are used
    when: Literal["unsure", "always"] = "unsure"
    daily_tokens: int | None = None
    parameters: dict[str, Any] = {}  # added to each request; None removes a parameter

    def __repr__(self) -> str:
        return f"LlmSettings(model={self.model!r}, when={self.when!r})"  # `url` and `key` may be secret


def load_settings(argument: Mapping[str, object] | None = None) -> LlmSettings:
    """Return the validated settings of `argument`, or of the environment if it is None.

    The two are never mixed, so the key of one host cannot reach another. No error quotes a value.
    """
    if argument is None:
        variables = {name: os.environ.get(_get_variable_name(name), "").strip() for name in _EXPECTED_VALUES}
        values: Mapping[str, object] = {name: value for name, value in variables.items() if value}
    else:
        values = argument
    if unknown_names := sorted(values.keys() - _EXPECTED_VALUES.keys()):
        raise FloorwalkerError(f"llm has no setting {unknown_names[0]!r}; expected one of {[*_EXPECTED_VALUES]}")
    fields = {}
    for name, value in {"url": "", **values}.items():
        try:
            fields[name] = _convert_value(name, value)
        except ValueError:
            label = _get_variable_name(name) if argument is None else f"llm setting {name!r}"
            raise FloorwalkerError(f"{label} must be {_EXPECTED_VALUES[name]}.") from None
    return LlmSettings(**fields)


def _get_variable_name(name: str) -> str:
    return f"FLOORWALKER_LLM_{name.upper()}"


def _convert_value(name: str, value: object) -> Any:
    """Return `value` as the type of the field `name`. Raise ValueError if it is not valid."""
    if isinstance(value, str) and name in ("expand", "parameters"):
        value = _SWITCHES.get(value) if name == "expand" else msgspec.json.decode(value)
    settings = msgspec.convert({name: value}, LlmSettings, strict=False)
    is_valid = (
        (name != "url" or _is_base_url(settings.url))
        and _is_visible_ascii(settings.key)
        and 0 < settings.deadline <= MAX_DEADLINE_SECONDS
        and (settings.daily_tokens is None or settings.daily_tokens > 0)
    )
    if not is_valid:
        raise ValueError(name)
    return getattr(settings, name)


def _is_visible_ascii(text: str) -> bool:
    return all("!" <= character <= "~" for character in text)


def _is_base_url(url: str) -> bool:
    parts = urlsplit(url)
    has_host = bool(parts.hostname) and parts.port != 0
    return has_host and parts.scheme in ("http", "https") and parts.username is None and _is_visible_ascii(url)
