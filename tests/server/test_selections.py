"""The routes behind the chat's details view, selections and context."""

import pytest


def select_product(client, id_, product, **arguments):
    return client.post(f"/v1/conversations/{id_}/actions", json={"action": "select", "value": product, **arguments})


def summarize_selections(response):
    selections = response.raise_for_status().json()["selections"]
    return [(each["id"], each["options"].get("Size"), each["quantity"], each["is_complete"]) for each in selections]


def test_a_selection_is_added_changed_removed_and_restored(client):
    id_ = client.start_conversation()
    page = [product["id"] for product in client.send_message(id_, "a dress").json()["products"]]
    assert summarize_selections(select_product(client, id_, "red-wool-boots")) == [("red-wool-boots", None, 1, False)]
    select_product(client, id_, page[0], options={"Size": "M"})
    before = select_product(client, id_, "red-wool-boots", options={"Size": "9"}).json()
    response = select_product(client, id_, "red-wool-boots", quantity=3)
    expected = [("red-wool-boots", "9", 3, True), (page[0], "M", 1, True)]
    assert summarize_selections(response) == expected
    assert response.json()["selections"][0]["variant"]["sku"] == "P005-9"
    assert [each["id"] for each in response.json()["products"]] == [each["id"] for each in before["products"]]

    assert summarize_selections(client.take_action(id_, "deselect", "red-wool-boots")) == expected[1:]
    assert summarize_selections(client.take_action(id_, "undo")) == expected


def test_choosing_a_size_withdraws_the_size_question(client):
    id_ = client.start_conversation()
    product = client.send_message(id_, "boots").json()["products"][0]["id"]
    assert client.take_action(id_, "accept", product).json()["question"]["attribute"] == "size"
    assert select_product(client, id_, product, options={"Size": "9"}).json()["question"] is None


def test_can_undo_is_false_when_nothing_is_left_to_undo(client):
    id_ = client.start_conversation()
    assert client.send_message(id_, "boots").json()["can_undo"]
    reply = client.take_action(id_, "undo").json()
    assert (reply["wishes"], reply["can_undo"]) == ([], False)


@pytest.mark.parametrize(
    ("product", "arguments"),
    [
        ("no-such-product", {}),
        ("red-wool-boots", {"options": {"Size": "44"}}),
        ("red-wool-boots", {"options": {"Size": "8"}}),  # excluded by the size filter
        ("black-wool-boots", {}),  # excluded by the brand filter
        ("red-wool-boots", {"quantity": 0}),
    ],
)
def test_an_invalid_selection_is_refused(client, product, arguments):
    id_ = client.start_conversation(filters={"brand": "Birch", "size": ["9", "10"]})
    assert select_product(client, id_, product, **arguments).status_code == 422
    assert client.take_action(id_, "deselect", product).status_code == 422
    assert client.get(f"/v1/conversations/{id_}").json()["history"] == []


def test_a_sold_out_variant_is_not_selected(start_server, open_shop):
    client = start_server(shop=open_shop(lambda rows: [[*row[:-2], int(row[7] != "8"), row[-1]] for row in rows]))
    id_ = client.start_conversation()
    select_product(client, id_, "red-wool-boots", options={"Size": "9"})
    response = select_product(client, id_, "red-wool-boots", options={"Size": "8"})
    assert "sold out" in response.json()["message"]
    assert summarize_selections(response) == [("red-wool-boots", "9", 1, True)]


def test_product_details_respect_the_filters_of_a_conversation(client):
    details = client.get("/v1/product", params={"id": "red-wool-boots"}).json()
    assert details["options"] == {"Size": ["8", "9", "10"], "Color": ["Red"]}
    assert (details["description"], details["product_type"]) == (["Made of Wool."], "boots")
    parameters = {"id": "red-wool-boots", "conversation": client.start_conversation(filters={"size": "9"})}
    assert [each["sku"] for each in client.get("/v1/product", params=parameters).json()["variants"]] == ["P005-9"]
    for product in ("no-such-product", "red-wool-dress"):
        assert client.get("/v1/product", params=parameters | {"id": product}).status_code == 404


@pytest.mark.parametrize(
    ("export", "platform"),
    [
        ("ID,Type,SKU,Name,Published,Regular price\n71,simple,T-1,Tee,1,5\n", "woocommerce"),
        ("id,title,price\n71,Tee,5\n", None),
    ],
)
def test_the_platform_is_that_of_the_export(make_service, open_csv, export, platform):
    service = make_service(shop=open_csv(export))
    assert service.get_shop_info().platform == platform
    assert not platform or service.get_product_details("71").variants[0].id == "71"


def test_it_refers_to_the_product_of_the_page(client):
    id_ = client.start_conversation(product="red-wool-boots")
    assert client.send_message(id_, "how much is it?").json()["answers"][0]["product"] == "red-wool-boots"
    body = {"text": "how much is it?", "product": "blue-cotton-dress"}
    reply = client.post(f"/v1/conversations/{id_}/messages", json=body).json()
    assert reply["answers"][0]["product"] == "blue-cotton-dress"
    assert client.post("/v1/conversations", json={"product": "no-such-product"}).status_code == 422


@pytest.mark.parametrize(
    ("filters", "product_count", "expected_problems"),
    [
        ({"Brand": "alder", "size": "Medium"}, 12, []),
        ({"brand": ["Alder", "Acme"]}, 18, ["'Acme' for 'brand'. Its values include"]),
        ({"region": "EU"}, 0, ["'EU' for 'region'. A filter's name is"]),
        ({"brand": "Alder", "color": "Red"}, 0, ["all of the filters at once"]),
    ],
)
def test_filters_that_match_nothing_are_reported(client, filters, product_count, expected_problems):
    report = client.post("/v1/conversations", json={"filters": filters}).json()["filter_report"]
    assert report["product_count"] == product_count
    assert all(expected in actual for expected, actual in zip(expected_problems, report["problems"], strict=True))
