import random
import sqlite3
import time
from contextlib import closing

import msgspec
import pytest

from floorwalker.application.retention import RetentionJob, save_retention_policy
from floorwalker.errors import FloorwalkerError
from floorwalker.events import Click, Purchase, Turn, read_events, redact_pii
from floorwalker.server import Settings


def test_turns_clicks_and_purchases_are_logged(client):
    id_ = client.start_conversation()
    reply = client.send_message(id_, "zxqvw boots").json()
    second = reply["products"][1]["id"]
    assert client.post(f"/v1/conversations/{id_}/clicks", json={"product": second}).status_code == 204
    assert client.post(f"/v1/conversations/{id_}/clicks", json={"product": "invented"}).status_code == 404
    bought = {"order": "1001", "product": second, "conversation": id_, "price": 5.0}
    assert client.post("/v1/admin/purchases", json=bought).status_code == 401
    for _ in range(2):
        assert client.request_as_admin("POST", "purchases", json=bought).status_code == 204

    turn, click, purchase = events = list(read_events(client.service.settings.data))
    assert list(map(type, events)) == [Turn, Click, Purchase]
    assert {event.conversation for event in events} == {id_}
    assert (turn.value, turn.unknown_words, turn.exact) == ("zxqvw boots", ["zxqvw"], False)
    assert turn.shown == [product["id"] for product in reply["products"]]
    assert turn.wishes == [constraint["label"] for constraint in reply["wishes"]]
    assert (click.position, click.turn, purchase.price) == (2, 1, 5.0)

    first = client.request_as_admin("GET", "events", params={"limit": 2}).json()
    rest = client.request_as_admin("GET", "events", params={"after": first["next"]}).json()
    assert first["events"] + rest["events"] == msgspec.to_builtins(events)


def test_no_part_of_personal_data_reaches_the_log_in_any_turn(service):
    id_ = service.start().id
    service.turn(id_, "say", "boots, write to quillon.varga@postbox.example or ring 0161 496 0733")
    service.turn(id_, "say", "red")
    service.turn(id_, "say", "card 4111,1111,1111,1111, for 742 Evergreen Terrace")
    service.turn(id_, "say", "quillon@postbox.example")
    service.search("dress for quillon@postbox.example, 01614960733")
    events = list(read_events(service.settings.data))
    logged = repr([(event.value, event.wishes, event.unknown_words) for event in events]).lower()
    assert not [
        part for part in ("quillon", "varga", "postbox", "496", "0733", "111", "742", "evergreen") if part in logged
    ]
    assert "boots" in events[1].wishes


@pytest.mark.parametrize(
    "text",
    [
        "size 9 or 10, under $1,200.50",
        "between 100-2000",
        "19.99 - 29.99",
        "boots @ 50",
        "32x34 jeans",
        "sizes 38, 39, 40, 41, 42",
        "size 9, 100-200",
        "under $1,200,000",
        "1,200.50 - 1,300.00",
        "size 9 trail road shoes",
        "a 2 tb hard drive",
        "4 way stretch leggings",
        "2 bikes for the road",
        "do you ship to Canada?",
        "½ zip at 20.5",
    ],
)
def test_shopping_text_is_not_redacted(text):
    assert redact_pii(text) == text


def test_contacts_are_redacted_in_any_notation():
    rng = random.Random(0)
    for _ in range(500):
        at, dot = rng.choice(["@", " @ ", " (at) ", "[at]", " at ", "＠"]), rng.choice([".", " dot ", "[dot]"])
        email = f"{rng.choice(['zed', 'z.zed+x', 'Zoë_9', 'z dot zed'])}{at}{rng.choice(['post', 'a-b'])}{dot}com"
        groups = [str(rng.randrange(100, 1000)) for _ in range(rng.randint(3, 4))]
        phone = rng.choice(["", "+", "+1 ", "(0) "]) + rng.choice(["", " ", "-", ".", " - ", "\u200b"]).join(groups)
        assert redact_pii(f"boots, {email} or {phone}, thanks") == "boots, [email] or [number], thanks", (email, phone)


@pytest.mark.parametrize("separator", [",", ", ", "_", ":", ";", "*", "|", "~", " , ", "/", "\\", "·"])
@pytest.mark.parametrize("groups", ["4111 1111 1111 1111", "3782 822463 10005", "415 555 0134"])
def test_numbers_are_redacted_with_any_separator(groups, separator):
    assert redact_pii(f"boots {separator.join(groups.split())} thanks") == "boots [number] thanks"


@pytest.mark.parametrize(
    "address",
    [
        "742 Evergreen Terrace",
        "1600 Pennsylvania Ave NW, Washington, DC 20500",
        "221b baker street, london nw1 6xe",
        "Flat 3, 12 St Mary's Road, Leeds",
        "350 5th Avenue Apt 4B",
        "18 elm dr springfield il 62704-1234",
        "PO Box 1234",
        "12 rue de la Paix, 75002 Paris",
        "Hauptstraße 5, 10115 Berlin",
        "Calle Mayor 14",
        "SW1A 1AA",
    ],
)
def test_street_addresses_are_redacted(address):
    assert redact_pii(f"boots for {address}; no wool") == "boots for [address]; no wool"


def test_an_introduced_address_is_redacted_in_any_format():
    assert redact_pii("My address is Rose Cottage, Little Snoring. Boots") == "My address is [address]. Boots"


@pytest.mark.parametrize("unit", ["a", "a.", "a @ ", "a dot ", "a at ", "a [at] a-", "1 a ", "1 a-"])
def test_long_repetitive_text_is_returned_unchanged(unit):
    """A pattern with exponential backtracking would not finish."""
    text = "9 " + unit * (2000 // len(unit))
    assert redact_pii(text) == text


def test_a_guest_can_delete_a_conversation_and_its_events(client):
    deleted, retained = client.start_conversation(), client.start_conversation()
    product_id = client.send_message(deleted, "xylophonic boots").json()["products"][0]["id"]
    client.post(f"/v1/conversations/{deleted}/clicks", json={"product": product_id})
    client.send_message(retained, "a dress")
    assert [client.delete(f"/v1/conversations/{deleted}").status_code for _ in range(2)] == [204, 204]
    directory = client.service.settings.data_directory
    assert [event.conversation for event in read_events(directory)] == [retained]
    assert client.get(f"/v1/conversations/{deleted}").status_code == 404
    assert not any(b"xylophonic" in path.read_bytes() for path in directory.iterdir())


def test_deleting_an_expired_conversation_reaches_the_log_of_another_machine(make_service, valkey, tmp_path):
    here, there = (make_service(store=valkey.url, data=str(tmp_path / name)) for name in ("here", "there"))
    for id_ in ("expired", "other"):
        there.events.append_event(Click(time=time.time(), conversation=id_, product="p", turn=1, position=1))
    here.delete_conversation("expired")
    RetentionJob(there.settings).delete_expired()
    assert [event.conversation for event in read_events(there.settings.data)] == ["other"]


@pytest.mark.parametrize(("recorded_days", "expected_ages"), [(None, ["80"]), (365, ["100", "80"]), (30, [])])
def test_a_process_without_a_retention_period_uses_the_recorded_one(service, recorded_days, expected_ages):
    if recorded_days:
        save_retention_policy(Settings(data=service.settings.data, event_days=recorded_days))
    for age in (400, 100, 80):
        event_time = time.time() - age * 86_400
        service.events.append_event(Click(time=event_time, conversation=str(age), product="p", turn=1, position=1))
    RetentionJob(service.settings).delete_expired()
    assert [event.conversation for event in read_events(service.settings.data)] == expected_ages


def test_an_embedded_service_expires_events_itself(make_service, monkeypatch):
    monkeypatch.setattr("floorwalker.application.service._EXPIRY_INTERVAL_SECONDS", 0)
    service = make_service()
    service.events.append_event(Click(time=1, conversation="old", product="p", turn=1, position=1))
    service.search("boots")
    assert [event.value for event in read_events(service.settings.data)] == ["boots"]


def test_old_events_expire(make_service):
    service = make_service(event_days=1)
    for age in (2 * 86_400, 60):
        service.events.append_event(
            Click(time=time.time() - age, conversation=str(age), product="p", turn=1, position=1)
        )
    RetentionJob(service.settings).delete_expired()
    assert [event.conversation for event in read_events(service.settings.data)] == ["60"]


def test_a_log_that_cannot_be_written_does_not_lose_the_turn(service, caplog):
    id_ = service.start().id
    with closing(sqlite3.connect(service.settings.data_directory / "events.sqlite")) as file:
        file.execute("DROP TABLE events")
    assert service.turn(id_, "say", "boots") == service.get_transcript(id_).reply
    assert "not logged" in caplog.text


@pytest.mark.parametrize(("name", "text"), [("a.jsonl", "{}"), ("a.sqlite", "no database " * 20), ("absent", None)])
def test_what_is_not_a_log_is_refused(tmp_path, name, text):
    if text:
        (tmp_path / name).write_text(text)
    with pytest.raises(FloorwalkerError):
        list(read_events(tmp_path / name))


def test_reading_leaves_another_programs_database_as_it_was(tmp_path):
    path = tmp_path / "orders.sqlite"
    with closing(sqlite3.connect(path)) as file:
        file.execute("CREATE TABLE orders (id)")
    before = path.read_bytes()
    with pytest.raises(FloorwalkerError):
        list(read_events(path))
    assert path.read_bytes() == before
