"""What version 1 stored must still open. When a format changes, add a fixture beside these and keep them."""

import sqlite3
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from floorwalker.application.conversation_record import ConversationRecord
from floorwalker.application.retention import DeletionTombstones
from floorwalker.application.shopper_identity import ShopperRecord
from floorwalker.events import Click, Event, Purchase, Turn, read_events

FIXTURES = Path(__file__).parents[1] / "fixtures" / "server"


@pytest.fixture
def service(make_service, tmp_path):
    (tmp_path / "data").mkdir()
    for name in ("store", "events"):
        with closing(sqlite3.connect(tmp_path / "data" / f"{name}.sqlite")) as file:
            file.executescript((FIXTURES / f"{name}-1.sql").read_text("utf-8"))
    return make_service()


def test_a_stored_conversation_continues(service):
    assert service.get_transcript("stored").reply.products[0].id == "red-cotton-boots"
    assert service.turn("stored", "say", "red boots in size 9, no leather", "first").turn == 1
    reply = service.turn("stored", "say", "under 80")
    assert (reply.turn, reply.products[0].id, reply.products[0].exact) == (2, "red-wool-boots", True)


def test_a_stored_reply_in_another_format_is_rebuilt(service):
    id_ = service.start().id
    expected = service.turn(id_, "say", "red boots")
    revision, value = service.store.get_entry(f"conversation:{id_}")
    assert service.store.compare_and_set(f"conversation:{id_}", value.replace(b'"exact":', b'"old":'), revision, 60)
    assert [match.id for match in service.get_transcript(id_).reply.products] == [m.id for m in expected.products]


def test_a_stored_shopper_is_remembered(service, sign_token):
    assert [constraint.label for constraint in service.start(shopper_token=sign_token("ann")).wishes] == [
        "size 9",
        "no leather",
    ]


def test_stored_overrides_apply(service):
    assert service.shop.product("blue-wool-dress") is None
    variants = service.shop.product("red-wool-dress").variants
    assert [(variant.price, variant.in_stock) for variant in variants] == [(135, True), (15, False), (135, True)]


def test_migrated_overrides_are_stored_in_format_2(service, shop):
    assert service.shop is not shop
    expected = (FIXTURES / "overrides-2.json").read_bytes().strip().replace(b"INDEX", shop.index.name.encode())
    assert service.store.get_entry("patches:").value == expected


def test_migration_drops_superseded_overrides_and_ambiguous_restocks(make_service, open_csv):
    service = make_service(open_csv("id,title,size,price,stock\nboot,Ridge Boot,8,99,0\nboot,Ridge Boot,9,99,0\n"))
    patches = [{"time": 10, "variant": "boot", "price": 5}, {"time": 30, "variant": "boot", "in_stock": True}]
    exports = [{"content": "a", "written": 20, "indexes": []}, {"content": "b", "written": 1, "indexes": []}]
    record = {"version": 1, "hidden": ["absent"], "patches": {"boot": patches}, "exports": exports}
    service.store.compare_and_set("patches:", msgspec.json.encode(record), None, None)
    assert [(v.price, v.in_stock) for v in service.shop.product("boot").variants] == [(99, False), (99, False)]
    service.replace_shop(open_csv("id,title,price\nboot,Ridge Boot,99\nabsent,Recalled Cot,10\n"))
    assert service.shop.product("absent") is None


@pytest.mark.parametrize("as_lines", [False, True])
def test_stored_events_are_read(service, as_lines):
    turn, click, purchase = read_events(FIXTURES / "events-1.jsonl" if as_lines else service.settings.data)
    assert (type(turn), type(click), type(purchase)) == (Turn, Click, Purchase)
    assert turn.shown[click.position - 1] == click.product == purchase.product


def read_stored_values(name, query):
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript((FIXTURES / name).read_text("utf-8"))
        return database.execute(query).fetchall()


RECORD_TYPES = {
    "conversation": ConversationRecord, "shopper": ShopperRecord, "erasures": DeletionTombstones,
}  # fmt: skip
STORED_VALUES = [
    *(
        (RECORD_TYPES[key.partition(":")[0]], value)
        for key, value in read_stored_values("store-1.sql", "SELECT key, value FROM entries WHERE key != 'patches:'")
        if not key.startswith("shopper:")
    ),
    (ShopperRecord, (FIXTURES / "shopper-2.json").read_bytes().strip()),
    *((Event, value) for (value,) in read_stored_values("events-1.sql", "SELECT event FROM events")),
]
stored_values = pytest.mark.parametrize(
    ("record_type", "value"), STORED_VALUES, ids=lambda value: getattr(value, "__name__", "")
)


@stored_values
def test_encoding_reproduces_the_stored_bytes(record_type, value):
    encoded = msgspec.json.encode(msgspec.json.decode(value, type=record_type))
    added_fields = (b',"index_name":"","handoff":null', b',"is_unanswered":false,"question_product":null')
    assert encoded.replace(added_fields[0], b"").replace(added_fields[1], b"") == value


@stored_values
def test_unknown_key_is_refused(record_type, value):
    with pytest.raises(msgspec.ValidationError, match="unknown field `renamed`"):
        msgspec.json.decode(value[:-1] + b',"renamed":[]}', type=record_type)
