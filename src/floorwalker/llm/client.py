"""Structured chat completions from an OpenAI-compatible endpoint."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from time import monotonic
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import Meta, Struct

from floorwalker.linking.utterance import Usage
from floorwalker.llm.settings import LlmSettings
from floorwalker.llm.transport import ModelError, Transport

MAX_OUTPUT_TOKEN_COUNT = 500
# By rejected parameter, what replaces it. Reasoning tokens count towards max_completion_tokens.
_REPLACEMENTS: dict[str, dict[str, object]] = {"max_tokens": {"max_completion_tokens": 4000}, "temperature": {}}
_IDENTIFIER = re.compile(r"[a-zA-Z_][\w.\[\]]{0,59}", re.ASCII)

_Count = Annotated[int, Meta(ge=0, le=10_000_000)]


class StatusError(ModelError):
    """The endpoint answered with `status`, which is not 200."""

    def __init__(self, status: int, details: list[str]) -> None:
        super().__init__(f"HTTP {status}" + (f" ({', '.join(details)})" if details else ""))
        self.status = status


class Prompt(NamedTuple):
    system: str
    user: str
    schema: Mapping[str, object]  # of the output


class Completion(NamedTuple):
    content: str
    usage: Usage
    is_truncated: bool

    def decode_output[T](self, output_type: type[T]) -> T:
        """Return `content` as `output_type`. An endpoint that ignores the schema may put text or a fence around it."""
        text = self.content.rpartition("</think>")[2]
        try:
            return msgspec.json.decode(text[text.find("{") : text.rfind("}") + 1], type=output_type)
        except ValueError, RecursionError:
            reason = "reached the token limit" if self.is_truncated else "does not fit the schema"
            raise ModelError(f"the answer {reason}") from None


class _Message(Struct):
    content: str | None = None


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Tokens(Struct):
    prompt_tokens: _Count = 0
    completion_tokens: _Count = 0


class _Response(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]
    usage: _Tokens | None = None


class _Error(Struct):
    message: Any = None
    type: Any = None
    code: Any = None  # llama.cpp and vLLM put the HTTP status here
    param: Any = None


class _ErrorResponse(Struct):
    error: _Error


def build_object_schema(**properties: object) -> dict[str, object]:
    """Return the JSON schema of an object with `properties`, in the subset that every strict mode accepts."""
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


def build_array_schema(items: object) -> dict[str, object]:
    return {"type": "array", "items": items}


class Client:
    """Calls the endpoint of `settings`. Threads may share it."""

    def __init__(self, settings: LlmSettings) -> None:
        self.settings, self._transport = settings, Transport(settings.url, settings.key)
        self._defaults: dict[str, object] = {"temperature": 0, "max_tokens": MAX_OUTPUT_TOKEN_COUNT}

    def complete_chat(self, prompt: Prompt) -> Completion:
        """Return the completion of `prompt` within the deadline, or raise ModelError.

        If the endpoint rejects a default parameter, the request is sent again without it, as are all later ones.
        """
        end_time = monotonic() + self.settings.deadline
        while True:
            defaults = self._defaults
            try:
                status, body = self._transport.post_request(
                    self._encode_request(prompt, defaults), end_time - monotonic()
                )
            except TimeoutError:
                raise ModelError(f"no reply within {self.settings.deadline:g} s") from None
            if status == HTTPStatus.OK:
                return _decode_completion(body)
            error = _decode_error(body)
            names = [name for name in _REPLACEMENTS if name in defaults and name in f"{error.param or error.message}"]
            if status != HTTPStatus.BAD_REQUEST or not names:
                raise StatusError(status, self._describe_error(error))
            self._defaults = {name: each for name, each in defaults.items() if name != names[0]} | _REPLACEMENTS[
                names[0]
            ]

    def _encode_request(self, prompt: Prompt, defaults: Mapping[str, object]) -> bytes:
        request = {
            "model": self.settings.model or None,
            "messages": [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}],
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "output", "strict": True, "schema": prompt.schema},
            },
            **defaults,
            **self.settings.parameters,
        }
        return msgspec.json.encode({name: value for name, value in request.items() if value is not None})

    def _describe_error(self, error: _Error) -> list[str]:
        """Only identifiers are logged, because an error's message may quote the request or the key."""
        fields = {"code": error.code if isinstance(error.code, str) else error.type, "parameter": error.param}
        return [
            f"{name} {value}"
            for name, value in fields.items()
            if isinstance(value, str) and _IDENTIFIER.fullmatch(value) and value != self.settings.key
        ]


def _decode_completion(body: bytes) -> Completion:
    try:
        response = msgspec.json.decode(body, type=_Response)
    except ValueError, RecursionError:
        raise ModelError("the reply is not a chat completion") from None
    choice, tokens = response.choices[0], response.usage or _Tokens()
    usage = Usage(tokens.prompt_tokens, tokens.completion_tokens)
    return Completion(choice.message.content or "", usage, choice.finish_reason == "length")


def _decode_error(body: bytes) -> _Error:
    try:
        return msgspec.json.decode(body, type=_ErrorResponse).error
    except ValueError, RecursionError:
        return _Error()
