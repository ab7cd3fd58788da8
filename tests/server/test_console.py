"""The console over HTTP. tests/web/test_console.py drives it in a browser."""

import csv
import re
import time
from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from floorwalker.analytics.activity import Activity, compute_activity
from floorwalker.application.schemas import NewPurchase
from floorwalker.catalog.cell_parsers import escape_cell
from floorwalker.events import Click, Purchase
from floorwalker.merchandising import Rule
from floorwalker.server.console.dispatcher import PAGES

SYNONYM = {"id": "a", "action": "synonym", "query": "clompers", "replacement": "boots"}


def log_in(client):
    """Return the session's CSRF token."""
    assert client.post("/admin/login", data={"token": client.service.settings.admin_token}).status_code == 303
    return re.search(r'name="csrf_token" value="(\w+)"', client.get("/admin/rules").text)[1]


def test_no_page_answers_without_a_session(client):
    assert client.get("/admin", follow_redirects=True).status_code == 401
    assert client.post("/admin/login", data={"token": "not-the-admin-token-é"}).status_code == 401
    for cookies in ("", "floorwalker_console=forged"):
        for method, page in [*PAGES, ("POST", "logout")]:
            response = client.request(method, f"/admin/{page}", data=SYNONYM, headers={"Cookie": cookies})
            assert (response.status_code, "Admin token" in response.text) == (401, True), page
    assert not client.service.rules.load_record().rules


def test_console_is_off_without_an_admin_token(start_server):
    response = start_server(admin_token=None).post("/admin/login", data={"token": ""})
    assert (response.status_code, "The console is off" in response.text) == (401, True)


def test_forms_need_the_csrf_token_of_their_session(client):
    old_token, token = log_in(client), log_in(client)
    for page in [page for method, page in PAGES if method == "POST"] + ["logout"]:
        for fields in ({}, {"csrf_token": old_token}):
            assert client.post(f"/admin/{page}", data=SYNONYM | fields).status_code == 403
    valid = SYNONYM | {"csrf_token": token}
    assert client.post("/admin/rule", data=valid, headers={"Origin": "https://other.example"}).status_code == 403
    assert not client.service.rules.load_record().rules
    assert client.post("/admin/rule", data=valid).status_code == 303
    assert client.get("/v1/admin/rules").status_code == 401  # the cookie is no credential for the API


def test_session_is_shared_by_workers_and_ends_with_logout_or_a_new_token(start_server):
    first, second = start_server(public_url="https://chat.shop.example"), start_server()
    cookie = first.post("/admin/login", data={"token": first.service.settings.admin_token}).headers["set-cookie"]
    assert {"httponly", "secure", "samesite=strict"} <= set(cookie.lower().split("; "))
    token = log_in(second)
    headers = {"Cookie": f"floorwalker_console={second.cookies['floorwalker_console']}"}
    assert first.get("/admin/rules", headers=headers).status_code == 200
    assert start_server(admin_token="another-admin-token").get("/admin/rules", headers=headers).status_code == 401
    second.post("/admin/logout", data={"csrf_token": token})
    assert first.get("/admin/rules", headers=headers).status_code == 401


def test_every_page_tolerates_absent_and_malformed_parameters(client):
    token = log_in(client)
    names = ("days", "page", "id", "text", "product", "table", "revision", "starts", "factor", "query", "filters")
    for method, page in PAGES:
        for values in (
            {},
            dict.fromkeys(names, "²\0<"),
            {"action": "boost", "factor": "nan", "ends": "0001-01-01T00:00"},
        ):
            fields = {"params": values} if method == "GET" else {"data": values | {"csrf_token": token}}
            assert client.request(method, f"/admin/{page}", **fields).status_code < 500, (page, values)


def test_editor_keeps_a_rule_unchanged_and_keeps_invalid_input(client):
    token, starts = log_in(client), datetime(2099, 1, 2, 3, 4, 5, tzinfo=UTC)
    rule = Rule("boost", "boots", "Boots", ["red-wool-boots"], {"brand": ["Alder", "Birch"]}, 2.5, starts=starts)
    client.service.rules.store_rule("a", rule)
    form = LexborHTMLParser(client.get("/admin/rule?id=a").text).css_first("form.fields")
    inputs = form.css("input:not([type=checkbox]), input[checked]")
    values = {node.attributes["name"]: node.attributes.get("value") or "" for node in inputs}
    values["filters"] = form.css_first("textarea").text()
    assert client.post("/admin/rule", data=values).status_code == 303
    assert client.service.rules.load_record().rules == {"a": rule}
    response = client.post("/admin/rule", data=values | {"filters": "brand: Aldr", "csrf_token": token})
    assert (response.status_code, "No product has the brand" in response.text) == (422, True)
    assert "brand: Aldr</textarea>" in response.text


def test_preview_explains_a_pin_that_yields_and_changes_nothing(client):
    fields = {"action": "pin", "query": "boots", "products": "red-wool-dress", "command": "preview"}
    response = client.post("/admin/rule", data=fields | {"csrf_token": log_in(client)})
    assert "does not fit the request" in response.text
    assert not client.service.rules.load_record().rules
    assert not client.service.events.read_page()[0]


def test_activity_attributes_conversion_to_the_first_day_and_revenue_to_the_purchase_day(service):
    service.turn(service.start().id, "say", "boots")
    (turn,), noon = service.events.read_page()[0], datetime(2027, 3, 1, 12).timestamp()

    def copy_turn(conversation, event_time):
        return turn.__replace__(conversation=conversation, time=event_time)

    events = [copy_turn("old", noon - 86_400), copy_turn("a", noon), copy_turn("b", noon), copy_turn(None, noon)]
    events += [copy_turn("a", noon + 86_400), Click(time=noon, conversation="a", product="p", turn=1, position=1)]
    events += [
        Purchase(time=noon + 86_400, conversation=conversation, order="1", product="p", quantity=2, price=price)
        for conversation, price in (("a", 10), ("a", None), (None, 7))
    ]
    report = compute_activity(events, date(2027, 3, 1), 2)
    assert list(report.days.values()) == [Activity(2, 1, 1, 1), Activity(revenue=20, other_revenue=14)]
    assert (report.total.conversion_rate, report.product_revenue) == (0.5, {"p": 20})


def test_period_includes_events_that_were_written_out_of_order(client):
    log_in(client)
    client.service.record_purchase(NewPurchase(order="1", product="red-wool-boots", price=12.5, conversation="a"))
    old_time = time.time() - timedelta(3).total_seconds()
    client.service.events.append_event(Purchase(time=old_time, conversation="b", order="2", product="p", price=5))
    text = client.get("/admin/export?table=activity&days=7").content.decode("utf-8-sig")
    assert [float(row["revenue"]) for row in csv.DictReader(text.splitlines())] == [0, 0, 0, 5, 0, 0, 12.5]


def test_export_neutralizes_a_formula(client):
    log_in(client)
    client.service.search("boots")
    (turn,) = client.service.events.read_page()[0]
    client.service.events.append_event(turn.__replace__(value='=HYPERLINK("x")', is_unanswered=True))
    rows = list(csv.reader(client.get("/admin/export?table=questions").content.decode("utf-8-sig").splitlines()))
    assert rows[1][0] == '\'=HYPERLINK("x")'


@pytest.mark.parametrize("delimiter", [";", "\t", "\n"])
@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text('=+-@;\t\r\n "a\0'))
def test_no_part_of_a_cell_starts_a_formula(delimiter, text):
    assert not any(part.lstrip(' "').startswith(tuple("=+-@")) for part in escape_cell(text).split(delimiter))
