import json
import socket
import threading
import time

import pytest

from floorwalker import Shop
from floorwalker.errors import FloorwalkerError
from floorwalker.llm import gateway

MESSAGE, KEY, DEADLINE = "I am looking for a bumbershoot", "sk-test-123", 0.4
EMPTY = {"intents": ["search"], "spans": []}


@pytest.fixture
def assert_fallback(open_shop, offline, caplog):
    """Checks the whole promise: the offline reply, in time, with one log line that gives nothing away."""

    def check_fallback(reason, **settings):
        shop, expected = open_shop(key=KEY, deadline=str(DEADLINE), **settings), offline.search(MESSAGE).to_dict()
        start = time.monotonic()
        reply = shop.search(MESSAGE).to_dict()
        assert time.monotonic() - start < DEADLINE + 1
        assert reply | {"usage": None} == expected | {"usage": None}
        assert [(record.name, record.levelname) for record in caplog.records] == [("floorwalker.llm", "WARNING")]
        assert reason in caplog.text
        assert "bumbershoot" not in caplog.text
        assert KEY not in caplog.text
        return reply

    return check_fallback


def test_timeout(model, assert_fallback):
    model.write_response = lambda _: model.closing.wait(10)
    assert_fallback("no reply within 0.4 s")


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"], ids=["head", "body"])
def test_a_slow_response_times_out(model, assert_fallback, start):
    disconnected = threading.Event()

    def write_slowly(handler):
        try:
            handler.wfile.write(start)
            while not model.closing.wait(0.03):
                handler.wfile.write(b" ")
        except OSError:
            disconnected.set()

    model.write_response = write_slowly
    assert_fallback("no reply within")
    assert disconnected.wait(3)


def test_a_refused_connection(assert_fallback):
    with socket.socket() as bound_socket:  # bound and not listening, so nothing else can have the port
        bound_socket.bind(("127.0.0.1", 0))
        assert_fallback("ConnectionRefusedError", url=f"http://127.0.0.1:{bound_socket.getsockname()[1]}/v1")


def test_a_dropped_connection(model, assert_fallback):
    model.write_response = lambda _: None
    assert_fallback("RemoteDisconnected")


def test_https_never_falls_back_to_plain_text(model, assert_fallback):
    assert_fallback("The language model failed", url=model.url.replace("http", "https"))
    assert not model.requests


@pytest.mark.parametrize("status", [307, 400, 401, 429, 500, 503])
def test_a_refusal_is_neither_retried_nor_followed(model, assert_fallback, status):
    model.set_response(status, f"{MESSAGE} {KEY}".encode(), Location=f"{model.url}/elsewhere")
    assert_fallback(f"HTTP {status}")
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>bumbershoot",
        b'{"choices": []}',
        b'{"choices": [{"message": {"content": "\xff"}}]}',
        b'{"x":' + b"[" * 50000,
    ],
    ids=["empty", "html", "no choice", "bad bytes", "deep"],
)
def test_a_body_that_is_no_completion(model, assert_fallback, body):
    model.set_response(200, body)
    assert_fallback("not a chat completion")


def test_an_oversized_body(model, assert_fallback):
    model.set_content("x" * 70_000)
    assert_fallback("over 65,536 bytes")


@pytest.mark.parametrize(
    "content",
    [
        None,
        "Sure! A bumbershoot is an umbrella.",
        '{"intents": ["sear',
        json.dumps({"spans": []}),
        json.dumps(EMPTY | {"words": "umbrella"}),
        json.dumps(EMPTY | {"intents": ["buy"]}),
        json.dumps(EMPTY | {"spans": [{"label": "price", "text": "bumbershoot"}]}),
        json.dumps(EMPTY | {"bumbershoot": "brolly", "price": 5}),
    ],
)
def test_invalid_output_is_dropped_and_its_tokens_are_counted(model, assert_fallback, content):
    model.set_content(content)
    assert assert_fallback("does not fit the schema")["usage"] == {"prompt_tokens": 211, "completion_tokens": 17}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"intents": []}, "no intent"),
        ({"intents": ["accept"]}, "accepts a product"),
        ({"spans": [{"label": "max", "text": "$5"}]}, "not in the message"),
        ({"spans": [{"label": "t", "text": " "}]}, "not in the message"),
        ({"spans": [{"label": "t", "text": "bumbershoot"}, {"label": "x", "text": "a bumber"}]}, "overlaps"),
    ],
)
def test_a_parse_that_does_not_fit_the_message_is_dropped(model, assert_fallback, fields, reason):
    model.set_output(**fields)
    assert_fallback(reason)


def test_truncated_output_names_the_token_limit(model, assert_fallback):
    model.set_response(200, b'{"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}')
    assert_fallback("reached the token limit")


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (
            {"type": "invalid_request_error", "param": "messages[0].role", "code": "unsupported_value"},
            "HTTP 400 (code unsupported_value, parameter messages[0].role)",
        ),
        ({"type": "exceed_context_size_error", "code": 400}, "HTTP 400 (code exceed_context_size_error)"),
        ({"type": "api_error", "param": None, "code": None}, "HTTP 400 (code api_error)"),
        ({"code": KEY, "param": MESSAGE}, "HTTP 400."),
    ],
    ids=["openai", "llama.cpp", "ollama", "quoting"],
)
def test_the_code_and_parameter_of_an_error_are_logged(model, assert_fallback, error, expected):
    model.set_response(400, json.dumps({"error": error | {"message": f"{MESSAGE} {KEY}"}}).encode())
    assert_fallback(expected)


def test_the_circuit_breaker_opens_and_closes(model, open_shop, caplog, monkeypatch):
    shop = open_shop()
    model.set_response(429, b"")
    for _ in range(gateway.FAILURE_THRESHOLD + 2):
        shop.search(MESSAGE)
    assert len(model.requests) == gateway.FAILURE_THRESHOLD
    assert "will not be asked for 30 s" in caplog.text
    model.set_output(("t", "bumbershoot", "umbrella"))
    monkeypatch.setattr(gateway, "monotonic", lambda: time.monotonic() + gateway.COOLDOWN_SECONDS)
    assert shop.search(MESSAGE).products[0].id == "brolly"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("url", url) for url in ("127.0.0.1:1", "file:///v1", "http://", "http://127.0.0.1:port", "http://[")),
        ("url", "http://me:secret@127.0.0.1:1/v1"),
        ("key", "secret\r\nX-Other: 1"),
        *(("deadline", text) for text in ("soon", "0", "-1", "nan", "600")),
        ("expand", "maybe"),
        ("when", "never"),
        *(("daily_tokens", text) for text in ("0", "1.5", "many")),
        *(("parameters", text) for text in ("[]", "{secret")),
    ],
)
def test_a_bad_setting_is_refused_at_the_start(open_shop, name, value):
    with pytest.raises(FloorwalkerError, match=f"FLOORWALKER_LLM_{name.upper()}") as caught:
        open_shop(**{name: value})
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "llm setting 'url'"), ({"url": "http://127.0.0.1:1", "timeout": 3}, "no setting 'timeout'")],
)
def test_a_bad_argument_is_refused(offline, catalog, settings, message):
    with pytest.raises(FloorwalkerError, match=message):
        Shop.open(catalog, llm=settings)
