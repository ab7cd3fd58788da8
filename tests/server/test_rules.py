"""Merchant rules, through the library and over HTTP."""

import random
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from floorwalker.dialogue import State
from floorwalker.matching import compile_hard_filters
from floorwalker.merchandising import Rule, RuleSet
from floorwalker.search import SearchRequest


def list_ids(reply):
    return [product.id for product in reply.products]


def list_matches(shop, text, filters=None, offset=0, limit=50):
    constraints = shop.manager.start_turn(State()).apply_utterance(text).state.constraints
    request = SearchRequest(constraints, compile_hard_filters(filters or {}))
    listing = shop.manager.searcher.list_matches(request, offset, limit)
    return [hit.match.product.id for hit in (listing.hits if listing.total else listing.near_misses)]


def test_pins_lead_in_their_order_only_for_their_query(shop):
    pinned = list_matches(shop, "boots")[:-3:-1]
    ruled = shop.with_rules({"a": Rule("pin", "Boot", products=pinned)})
    assert list_ids(ruled.search("boots"))[0] == pinned[0]
    assert list_matches(ruled, "I need some boots")[:2] == pinned
    assert list_matches(ruled, "wool") == list_matches(shop, "wool")


def test_pin_yields_to_constraints_and_to_a_sort_order(shop):
    ruled = shop.with_rules({"a": Rule("pin", "boots", products=["green-cotton-boots", "red-wool-dress"])})
    for text in ("black boots", "boots under $60", "boots under $5", "cheapest boots"):
        assert list_ids(ruled.search(text)) == list_ids(shop.search(text)), text


def test_pin_supplies_inexact_substitutes_when_nothing_matches(shop):
    ruled = shop.with_rules({"a": Rule("pin", "snorkel", products=["red-wool-dress"])})
    reply = ruled.search("snorkel")
    assert (reply.total, reply.products[0].id, reply.products[0].exact) == (0, "red-wool-dress", False)
    assert list_matches(ruled, "snorkel") == ["red-wool-dress"]
    assert list_ids(ruled.search("snorkel under $5")) == list_ids(shop.search("snorkel under $5"))


def test_pin_repairs_a_word_that_no_listing_has(shop):
    ruled = shop.with_rules({"a": Rule("pin", "zorbles", products=["red-wool-dress"])})
    assert list_ids(ruled.search("zorbles"))[0] == list_matches(ruled, "zorbles")[0] == "red-wool-dress"


def test_category_condition_matches_a_filter_or_a_word(shop):
    last = list_matches(shop, "", {"category": ["Dress"]})[-1]
    ruled = shop.with_rules({"a": Rule("pin", category="dress", products=[last])})
    assert list_matches(ruled, "", {"category": ["Dress"]})[0] == list_matches(ruled, "dresses")[0] == last
    assert list_matches(ruled, "") == list_matches(shop, "")


def test_boost_and_bury_select_products_by_filter(shop):
    def list_brands(rule):
        return [shop.product(id_).brand for id_ in list_matches(shop.with_rules({"a": rule}), "sweater")]

    expected = ["Birch"] * 6 + ["Alder"] * 6
    assert list_brands(Rule("boost", filters={"brand": ["birch"]}, factor=1000)) == expected
    assert list_brands(Rule("bury", filters={"brand": ["Alder"]})) == expected


def test_hidden_products_leave_totals_and_option_counts(shop):
    chat = shop.with_rules({"a": Rule("hide", filters={"brand": ["Alder"]})}).conversation()
    reply = chat.say("boots")
    assert reply.total == 6
    assert {product.brand for product in reply.products} == {"Birch"}
    option = reply.question.options[0]
    assert chat.choose(option.label).total == option.count


@pytest.mark.parametrize("seed", range(15))
def test_rules_permute_the_matches_that_they_do_not_hide(shop, seed):
    generator, ids = random.Random(seed), [product.id for product in shop.index.scan_products()]
    rules = {
        action: Rule(action, "wool" if action == "pin" else "", products=generator.sample(ids, 8))
        for action in ("pin", "boost", "bury", "hide")
    }
    ruled = shop.with_rules(rules)
    ruled.manager.ranker.candidate_count = 10  # so that paging crosses batches
    text = generator.choice(["wool", "wool boots", "red wool", "dress", "boots under $80", ""])
    expected = set(list_matches(shop, text)) - set(rules["hide"].products)
    listed = [id_ for offset in range(0, 40, 7) for id_ in list_matches(ruled, text, offset=offset, limit=7)]
    assert sorted(listed) == sorted(expected)
    buried = set(rules["bury"].products) - set(rules["pin"].products if "wool" in text else ())
    assert listed == sorted(listed, key=buried.__contains__)
    if "wool" in text:
        pinned = [id_ for id_ in rules["pin"].products if id_ in expected]
        assert listed[: len(pinned)] == pinned
    reply = ruled.search(text)
    assert reply.total == len(expected)
    assert all(product.exact == (product.id in expected) for product in reply.products)


def test_synonyms_replace_whole_phrases_once():
    pairs = {"clomper": "boots", "big clomper": "waders", "boots": "clompers", "coat of arms": "crest"}
    rules = RuleSet({query: Rule("synonym", query, replacement=new) for query, new in pairs.items()})
    assert rules.replace_synonyms("Big Clompers, or clompers? No xclomper.") == "waders, or boots? No xclomper."
    assert rules.replace_synonyms("a coat of arms") == "a crest"


def test_schedule_is_evaluated_for_each_request(shop, monkeypatch):
    starts = datetime.now(UTC) + timedelta(days=1)
    rule = Rule("hide", products=["red-wool-boots"], starts=starts, ends=starts + timedelta(days=1))
    ruled, totals = shop.with_rules({"a": rule}), []
    for offset_seconds in (-1, 0, 86_400):
        monkeypatch.setattr("time.time", lambda offset=offset_seconds: starts.timestamp() + offset)
        totals.append(ruled.search("boots").total)
    assert totals == [12, 11, 12]


def test_redirect_needs_the_whole_message(shop):
    ruled = shop.with_rules({"a": Rule("redirect", "gift card", url="https://shop.example/gift")})
    reply = ruled.search("Gift cards!")
    assert reply.redirect == "https://shop.example/gift"
    assert reply.redirect in reply.message
    assert ruled.search("gift card holder").redirect is None


def test_answer_rules_answer_their_question_and_leave_the_search(shop):
    wrap = Rule("answer", "Do you offer gift wrapping?", answer="Yes, gift wrapping is $3 an item.")
    care = Rule("answer", "Can it be resoled?", answer="Any cobbler can resole it.", products=["red-wool-boots"])
    ruled = shop.with_rules({"wrap": wrap, "care": care})
    chat = ruled.conversation()
    page = list_ids(chat.say("boots"))
    for text in ("do you offer gift wrapping", "how much does gift wrapping cost?"):
        reply = chat.say(text)
        assert (wrap.answer in reply.message, reply.answers[0].source, list_ids(reply)) == (True, "faq", page), text
    assert wrap.query in reply.message
    assert wrap.answer not in chat.say("what is your returns policy?").message
    assert care.answer in ruled.conversation(product="red-wool-boots").say("can it be resoled?").message
    assert care.answer not in ruled.conversation(product="red-wool-dress").say("can it be resoled?").message


def test_rules_apply_from_the_next_request_of_every_worker(start_server, store_url):
    first, second = start_server(store=store_url), start_server(store=store_url)
    id_ = second.start_conversation()
    assert second.service.shop is second.service.catalog_view.base
    body = {"action": "synonym", "query": "clompers", "replacement": "boots"}
    assert first.request_as_admin("PUT", "rules/clompers", json=body).status_code == 204
    assert second.send_message(id_, "clompers").json()["total"] == 12
    assert second.request_as_admin("GET", "rules").json()["rules"] == {"clompers": body}
    assert first.request_as_admin("DELETE", "rules/clompers").status_code == 204
    assert second.service.search("clompers").total != 12
    first.service.rules.revert_change(second.request_as_admin("GET", "rules").json()["changes"][-1]["revision"])
    assert second.service.search("clompers").total == 12


def test_rules_apply_to_the_search_routes(client):
    def put_rule(**rule):
        client.request_as_admin("PUT", f"rules/{rule['action']}", json=rule).raise_for_status()

    def find_products(query):
        return client.post("/v1/products/search", json={"query": query, "facets": ["category"]}).json()

    before = find_products("boots")
    first, *_, last = (product["id"] for product in before["products"])
    put_rule(action="pin", query="boots", products=[last])
    put_rule(action="hide", products=[first])
    put_rule(action="synonym", query="kicks", replacement="boots")
    put_rule(action="redirect", query="gift card", url="https://shop.example/gift-cards")

    page = find_products("kicks")
    assert page["products"][0]["id"] == last
    assert page["total"] == page["facets"]["category"][0]["count"] == before["total"] - 1
    assert find_products("gift card")["redirect"] == "https://shop.example/gift-cards"
    suggested = client.get("/v1/suggestions", params={"prefix": first.replace("-", " ")}).json()
    similar = client.get(f"/v1/products/{last}/similar", params={"limit": 50}).json()
    assert similar["products"]
    assert first not in [each["id"] for result in (page, suggested, similar) for each in result["products"]]


def test_rules_survive_the_loss_of_a_remote_store(make_service, valkey):
    service = make_service(store=valkey.url)
    service.rules.store_rule("a", Rule("hide", products=["red-wool-boots"]))
    service.store.delete_keys(["rules:"])
    assert service.search("boots").total == 11


def test_invalid_rules_are_refused_with_their_cause(client):
    pin = {"action": "pin", "query": "boots", "products": ["red-wool-boots"]}
    for body, cause in [
        (pin | {"query": ""}, "needs query or category"),
        (pin | {"query": "?!"}, "query must contain"),
        (pin | {"products": ["absent"]}, "no product 'absent'"),
        (pin | {"url": "/a"}, "takes no url"),
        (pin | {"weight": 1}, "unknown field"),
        (pin | {"starts": "2027-01-01T00:00:00"}, "timezone"),
        (pin | {"starts": "2027-01-02T00:00:00Z", "ends": "2027-01-01T00:00:00Z"}, "later than starts"),
        ({"action": "hide", "filters": {"brand": ["Aldr"]}}, "brand 'Aldr'"),
        ({"action": "redirect", "query": "a sale", "url": "javascript:alert(1)"}, "url must start"),
    ]:
        response = client.request_as_admin("PUT", "rules/a", json=body)
        assert response.is_client_error
        assert cause in response.json()["error"]["message"]
    assert client.put("/v1/admin/rules/a", json=pin).status_code == 401
    assert not client.service.rules.load_record().rules


def test_stored_format(service):
    rule = {"action": "boost", "query": "boots", "filters": {"brand": ["Alder"]}, "ends": "2099-01-01T00:00:00Z"}
    service.rules.store_rule("a", msgspec.convert(rule, Rule))
    stored = msgspec.json.decode(service.store.get_entry("rules:").value)
    change = {"revision": 1, "time": stored["changes"][0]["time"], "id": "a", "before": None, "after": rule}
    assert stored == {"version": 1, "write_count": 1, "rules": {"a": rule}, "changes": [change]}
