from concurrent.futures import ThreadPoolExecutor

import pytest


def get_product_ids(reply):
    return [product["id"] for product in reply["products"]]


def test_a_whole_conversation(client):
    id_ = client.start_conversation()
    reply = client.send_message(id_, "something under 200").json()
    option = reply["question"]["options"][0]["label"]
    reply = client.take_action(id_, "choose", option).json()
    assert len(reply["wishes"]) == 2
    reply = client.take_action(id_, "remove", reply["wishes"][1]["id"]).json()
    assert len(reply["wishes"]) == 1
    rejected = reply["products"][0]
    page = get_product_ids(client.take_action(id_, "reject", rejected["id"]).json())
    assert rejected["id"] not in page
    more = get_product_ids(client.take_action(id_, "more").json())
    assert not set(more) & set(page)
    liked = get_product_ids(client.take_action(id_, "like", more[0]).json())
    reply = client.take_action(id_, "accept", liked[0]).json()
    assert reply["accepted"] == liked[0]

    transcript = client.get(f"/v1/conversations/{id_}").json()
    assert transcript["reply"] == reply
    history = transcript["history"]
    assert [item["action"] for item in history] == ["say", "choose", "remove", "reject", "more", "like", "accept"]
    assert (history[1]["said"], history[3]["said"]) == (option, rejected["title"])


def test_reply_equals_the_library_reply_and_reasoning_needs_the_panel(start_server, shop):
    expected = shop.search("red boots").to_dict()
    public, panel = start_server(), start_server(panel=True, name="Shoes", examples=("boots",))
    assert panel.send_message(panel.start_conversation(), "red boots").json() == expected
    assert public.post("/v1/search", json={"text": "red boots"}).json() == expected | {"reasoning": None}
    expected_shop = {"name": "Shoes", "examples": ["boots"], "currency": None, "panel": True, "platform": "shopify"}
    expected_shop["language"] = "en"
    assert panel.get("/v1/shop").json() == expected_shop


def test_filters_are_hard_in_every_turn(client):
    id_ = client.start_conversation(filters={"brand": "Alder"})
    for text in ("Birch boots", "start over", "a dress"):
        assert {product["brand"] for product in client.send_message(id_, text).json()["products"]} == {"Alder"}
    assert len(get_product_ids(client.post("/v1/search", json={"text": "boots", "limit": 3}).json())) == 3
    assert (
        get_product_ids(client.post("/v1/search", json={"text": "boots", "filters": {"brand": ["Nobody"]}}).json())
        == []
    )


def test_a_retried_message_is_applied_once(client):
    id_, key = client.start_conversation(), {"Idempotency-Key": "k1"}
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda _: client.send_message(id_, "boots", **key).json(), range(4)))
    assert replies == [replies[0]] * 4
    assert client.send_message(id_, "red").json()["turn"] == 2
    assert client.send_message(id_, "boots", **key).json()["turn"] == 2
    assert client.send_message(id_, "dresses", **key).status_code == 409
    assert len(client.request_as_admin("GET", "events").json()["events"]) == 2


def test_a_refused_turn_changes_nothing(client):
    id_ = client.start_conversation()
    client.send_message(id_, "boots")
    before = client.get(f"/v1/conversations/{id_}").json()
    for action in ("choose", "remove", "reject", "like", "accept"):
        assert client.take_action(id_, action, "nonesuch").status_code == 422
    assert client.get(f"/v1/conversations/{id_}").json() == before


def test_every_error_has_one_format(client):
    messages = f"/v1/conversations/{client.start_conversation()}/messages"
    for method, path, body, status, code in [
        ("GET", "/nowhere", b"", 404, "not_found"),
        ("GET", "/static/%2e%2e/app.py", b"", 404, "not_found"),
        ("GET", "/static/%00", b"", 404, "not_found"),
        ("GET", "/v1/conversations/%00%ff", b"", 404, "not_found"),
        ("PUT", "/v1/search", b"", 405, "method_not_allowed"),
        ("POST", "/v1/conversations", b'{"filter": {"brand": "Alder"}}', 422, "invalid"),
        ("POST", "/v1/conversations", b'{"shopper_token": "x"}', 401, "unauthorized"),
        ("POST", messages, b"", 422, "invalid"),
        ("POST", messages, b'{"text": "\xff"}', 422, "invalid"),
        ("POST", messages, b'{"text": "\\ud800"}', 422, "invalid"),
        ("POST", messages, b'{"text": ' + b"[" * 20_000, 422, "invalid"),
        ("POST", messages, b'{"text": "%s"}' % (b"a" * 2001), 422, "invalid"),
        ("POST", messages, b" " * 40_000, 413, "too_large"),
        ("POST", messages, iter([b" " * 20_000] * 2), 413, "too_large"),
    ]:
        response = client.request(method, path, content=body)
        error = response.json()["error"]
        assert (response.status_code, error["code"], list(error)) == (status, code, ["code", "message"]), (path, status)


def test_turns_are_limited_and_conversations_expire(start_server, wait_until):
    client = start_server(max_turns=2, conversation_days=1 / 86_400)
    id_ = client.start_conversation()
    assert [client.send_message(id_, "boots").status_code for _ in range(3)] == [200, 200, 409]
    wait_until(lambda: client.get(f"/v1/conversations/{id_}").status_code == 404, 5)


def test_metrics_count_by_route_and_never_by_id(client):
    id_ = client.start_conversation()
    client.send_message(id_, "boots")
    text = client.get("/metrics", headers={"Authorization": f"Bearer {client.service.settings.admin_token}"}).text
    assert 'floorwalker_requests_total{route="send_message",status="200"} 1.0' in text
    assert "floorwalker_products 36.0" in text
    assert id_ not in text


def test_operation_ids_and_component_names_are_stable(client):
    document = client.get("/openapi.json").json()
    assert {operation["operationId"] for path in document["paths"].values() for operation in path.values()} >= {
        "alive", "change_products", "forget_me", "forget_shopper", "get_conversation", "get_events", "get_shop",
        "get_status", "ready", "report_click", "report_purchase", "search", "send_message", "start_conversation",
        "take_action",
    }  # fmt: skip
    assert set(document["components"]["schemas"]) >= {
        "Change", "Changes", "ChosenVariant", "Click", "EventPage", "Exchange", "Failure", "Fault", "Health",
        "Identity", "Match", "NewAction", "NewClick", "NewConversation", "NewMessage", "NewPurchase", "Option",
        "Purchase", "Question", "Reasoning", "Search", "ServedReply", "ShopInfo", "Status", "Transcript", "Turn",
        "UnderstoodWish",
    }  # fmt: skip


def test_the_api_page_loads_nothing_from_elsewhere(client):
    assert "//" not in client.get("/docs").text
    for path in ("/docs/start.js", "/docs/swagger-ui-bundle.js", "/docs/swagger-ui.css", "/docs/favicon-32x32.png"):
        assert client.head(path).status_code == 200


@pytest.mark.parametrize("text", ["\0", " ", "🥾" * 2000, "<script>alert(1)</script>"], ids=range(4))
def test_unusual_message_is_stored_verbatim_and_the_conversation_continues(client, text):
    id_ = client.start_conversation()
    reply = client.send_message(id_, text).json()
    assert reply["turn"] == 1 and reply["message"] and reply["accepted"] is None
    assert client.get(f"/v1/conversations/{id_}").json()["history"][0]["said"] == text
    assert get_product_ids(client.send_message(id_, "red wool boots").json())[0] == "red-wool-boots"


def test_unknown_stock_is_null(start_server, open_csv):
    client = start_server(shop=open_csv("id,title,price,stock\na,Red Hat,5,\nb,Blue Hat,6,0\nc,Green Hat,7,2\n"))
    products = client.post("/v1/search", json={"text": "a hat"}).json()["products"]
    assert {product["id"]: product["in_stock"] for product in products} == {"a": None, "b": False, "c": True}
