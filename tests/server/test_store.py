"""The contract of every store back end."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from msgspec import Struct

from floorwalker.errors import FloorwalkerError, UnavailableError
from floorwalker.storage import RecordCollection, open_store


class Counter(Struct):
    version: int = 1
    count: int = 0


@pytest.fixture
def store(store_url, tmp_path):
    with closing(open_store(store_url, tmp_path)) as store:
        yield store


def test_a_write_needs_the_current_revision(store):
    assert store.get_entry("k") is None
    assert not store.compare_and_set("k", b"0", b"unknown", None)
    assert store.compare_and_set("k", b"1", None, None)
    assert not store.compare_and_set("k", b"2", None, None)
    first = store.get_entry("k")
    assert first == (store.get_revision("k"), b"1")
    assert store.compare_and_set("k", b"\0\xff", first.revision, 60)
    assert not store.compare_and_set("k", b"4", first.revision, 60)
    assert store.get_entry("k").value == b"\0\xff"
    store.delete_keys(["k", "absent"])
    assert store.get_revision("k") is None


def test_an_entry_expires_and_its_key_is_free_again(store):
    store.compare_and_set("temporary", b"1", None, 0.2)
    revision = store.get_revision("temporary")
    store.compare_and_set("permanent", b"1", None, None)
    time.sleep(0.25)
    assert store.get_entry("temporary") is None
    assert not store.compare_and_set("temporary", b"2", revision, 60)
    assert store.compare_and_set("temporary", b"2", None, 60)
    store.purge_expired()
    assert store.get_entry("permanent") and store.get_entry("temporary")


def test_updates_through_several_connections_lose_nothing(store, store_url, tmp_path):
    def increment_counter(_):
        with closing(open_store(store_url, tmp_path)) as own:
            for _ in range(25):
                RecordCollection(own, "counter", Counter, ttl=60).update_record(
                    "t", lambda old: Counter(count=(old or Counter()).count + 1)
                )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(increment_counter, range(4)))
    assert RecordCollection(store, "counter", Counter).get_record("t").count == 100


def test_a_newer_record_is_refused_and_not_overwritten(store):
    store.compare_and_set("counter:t", b'{"version": 99}', None, None)
    with pytest.raises(UnavailableError, match="newer"):
        RecordCollection(store, "counter", Counter).update_record("t", lambda _: Counter())
    assert store.get_entry("counter:t").value == b'{"version": 99}'


def test_purging_removes_expired_rows_from_the_file(tmp_path):
    with closing(open_store(None, tmp_path)) as store, closing(sqlite3.connect(tmp_path / "store.sqlite")) as file:
        for number in range(450):
            store.compare_and_set(str(number), b"x", None, 1e-9)
        store.purge_expired()
        assert file.execute("SELECT count(*) FROM entries").fetchone() == (0,)


@pytest.mark.parametrize("url", ["postgres://user:hunter2@localhost", "valkey://user:hunter2@localhost:port"])
def test_a_bad_url_is_refused_without_being_repeated(url, tmp_path):
    with pytest.raises(FloorwalkerError) as refused:
        open_store(url, tmp_path)
    assert "hunter2" not in str(refused.value)
