import json

import pytest

from floorwalker import Agent, Shop
from floorwalker.llm import gateway

NO_USAGE, USAGE = {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": 211, "completion_tokens": 17}


def test_only_an_uncertain_message_is_sent_by_default(open_shop, model):
    shop = open_shop(when="")
    assert shop.search("a red jacket under $100").usage == NO_USAGE
    assert not model.requests
    assert shop.search("a bumbershoot").usage == USAGE


def test_the_agent_reports_the_tokens(open_shop):
    assert Agent(open_shop()).respond("one", "a bumbershoot", 1, 10)["usage"] == USAGE


def test_the_tokens_are_reported_when_a_question_becomes_a_search(open_shop, model):
    model.set_output(intents=["question"])
    assert open_shop().search("is there a red jacket?").usage == USAGE


def test_a_request_has_no_earlier_message_and_no_price(open_shop, model):
    chat = open_shop(key="sk-test", model="small").conversation()
    model.set_output(("t", "jacket"))
    chat.say("my name is Quillon and I want a jacket")
    chat.say("with a frobnicator")
    request = model.requests[-1]
    assert (request.path, request.headers["Authorization"]) == ("/v1/chat/completions", "Bearer sk-test")
    assert request.body.keys() == {"model", "messages", "temperature", "max_tokens", "response_format"}
    assert model.get_last_prompt()["wishes"] == ["jacket"]
    assert "Storm Jacket" in model.get_last_prompt()["shown"].values()
    assert not any(private in json.dumps(request.body) for private in ("Quillon", "90"))


def test_hard_filters_apply_to_the_products_in_the_prompt(open_shop, model):
    open_shop().search("a storm jacket", filters={"color": "Blue"})
    assert list(model.get_last_prompt()["retrieved"].values()) == ["Trail Jacket"]


def test_the_schema_has_only_keywords_that_every_provider_accepts(open_shop, model):
    def check_schema(schema):
        assert schema.keys() <= {"type", "properties", "required", "additionalProperties", "items", "enum"}
        if schema["type"] == "object":
            assert (schema["required"], schema["additionalProperties"]) == ([*schema["properties"]], False)
        for child in [*schema.get("properties", {}).values(), *filter(None, [schema.get("items")])]:
            check_schema(child)

    open_shop().search("a jacket")
    check_schema(model.requests[0].body["response_format"]["json_schema"]["schema"])


@pytest.mark.parametrize("field", ["param", "message"])
def test_parameters_that_a_reasoning_model_rejects_are_replaced(open_shop, model, field):
    write_completion = model.write_response

    def write_response(handler):
        if name := next((name for name in ("max_tokens", "temperature") if name in handler.body), None):
            model.set_response(400, json.dumps({"error": {field: name, "code": "unsupported_parameter"}}).encode())
            write_error, model.write_response = model.write_response, write_response
            return write_error(handler)
        return write_completion(handler)

    model.write_response, shop = write_response, open_shop()
    assert shop.search("a jacket").usage == USAGE
    assert shop.search("a mug").usage == USAGE
    assert len(model.requests) == 4
    assert model.requests[-1].body.keys() == {"messages", "max_completion_tokens", "response_format"}


def test_parameters_are_added_and_removed(open_shop, model):
    open_shop(parameters='{"reasoning_effort": "low", "temperature": null}').search("a jacket")
    assert model.requests[0].body["reasoning_effort"] == "low"
    assert "temperature" not in model.requests[0].body


@pytest.mark.parametrize("template", ["```json\n%s\n```", "Here it is: %s", "<think>{}</think>%s"])
def test_text_around_the_json_is_ignored(open_shop, model, template):
    model.set_content(template % '{"intents": ["search"], "spans": [{"label": "t", "text": "mug"}]}')
    assert [wish.label for wish in open_shop().search("jacket mug").wishes] == ["mug"]


def test_the_argument_replaces_the_environment(open_shop, model, catalog):
    open_shop(key="sk-environment")
    Shop.open(catalog, llm=False).search("a bumbershoot")
    assert not model.requests
    Shop.open(catalog, llm={"url": model.url, "when": "always", "expand": False, "deadline": 30}).search("a jacket")
    assert "Authorization" not in model.requests[0].headers


def test_only_valid_output_is_cached(open_shop, model):
    shop = open_shop()
    model.set_content("no")
    shop.search("a bumbershoot")
    model.set_output(("t", "bumbershoot", "umbrella"))
    first, second = shop.search("a bumbershoot"), shop.search("a bumbershoot")
    assert len(model.requests) == 2
    assert (first.usage, second.usage) == (USAGE, NO_USAGE)
    assert first.products == second.products


def test_the_cache_evicts_the_least_recently_used_prompt(open_shop, model, monkeypatch):
    monkeypatch.setattr(gateway, "MAX_CACHE_SIZE", 2)
    shop = open_shop()
    usages = [shop.search(text).usage for text in ("mug", "jacket", "mug", "umbrella", "mug", "jacket")]
    assert usages == [USAGE, USAGE, NO_USAGE, USAGE, NO_USAGE, USAGE]


def test_the_daily_budget_outlives_a_shop_and_ends_with_the_day(open_shop, model, caplog, monkeypatch):
    shop = open_shop(daily_tokens="3000")
    usages = [shop.search(f"a jacket under ${price}").usage for price in range(50, 65)]
    call_count = len(model.requests)
    assert usages == [USAGE] * call_count + [NO_USAGE] * (15 - call_count)
    assert 0 < call_count * sum(USAGE.values()) <= 3000
    assert len(caplog.records) == 1
    assert open_shop(daily_tokens="3000").search("a jacket under $99").usage == NO_USAGE
    monkeypatch.setattr(gateway, "get_today", lambda: "2999-01-01")
    assert shop.search("a jacket under $99").usage == USAGE
