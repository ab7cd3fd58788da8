def list_turns(client):
    return [event for event in client.request_as_admin("GET", "events").json()["events"] if event["type"] == "turn"]


def test_search_returns_total_products_and_facets(client):
    body = {"query": "boots", "filters": {"brand": ["Alder"], "price": {"max": 80}}, "facets": ["brand"], "limit": 2}
    page = client.post("/v1/products/search", json=body | {"sort": "price_desc"}).json()
    assert (page["total"], [product["price"] for product in page["products"]]) == (4, [80, 70])
    assert page["facets"] == {"brand": [{"label": "Alder", "count": 4}, {"label": "Birch", "count": 3}]}


def test_unknown_filter_and_product_are_client_errors(client):
    response = client.post("/v1/products/search", json={"filters": {"maker": "Alder"}})
    assert response.is_client_error
    assert "expected one of brand, category, color" in response.json()["error"]["message"]
    assert client.get("/v1/products/no/such/product/similar").status_code == 404


def test_only_submitted_first_pages_are_logged_and_never_suggested(client):
    for body in (
        {},
        {"query": "boo", "log": False},
        {"query": "boots", "offset": 5},
        {"query": "kayak ann@example.com"},
    ):
        client.post("/v1/products/search", json=body).raise_for_status()
    (event,) = list_turns(client)
    assert (event["value"][:5], event["exact"], "example" in str(event)) == ("kayak", False, False)
    assert client.get("/v1/suggestions?prefix=kay").json() == {"suggestions": [], "products": []}


def test_override_applies_to_facets_suggestions_and_similar_products(client):
    changes = [{"product": f"red-{material}-boots", "hidden": True} for material in ("wool", "leather", "cotton")]
    assert client.get("/v1/suggestions?prefix=red+boo").json()["suggestions"][0]["text"] == "red boots"
    client.request_as_admin("POST", "changes", json={"changes": changes}).raise_for_status()
    page = client.post("/v1/products/search", json={"query": "boots", "facets": ["color"]}).json()
    assert [value["label"] for value in page["facets"]["color"]] == ["Black", "Blue", "Green"]
    assert client.get("/v1/suggestions?prefix=red+boo").json()["suggestions"] == []
    similar = client.get("/v1/products/black-wool-boots/similar?limit=50").json()["products"]
    assert {each["id"] for each in similar} < {each["id"] for each in page["products"]}
    assert len(similar) >= 2
