"""Typed, versioned JSON records in a store, updated with optimistic concurrency."""

import random
import time
from collections.abc import Callable, Mapping
from typing import Protocol

import msgspec

from floorwalker.errors import UnavailableError
from floorwalker.storage.protocol import Store

_UPDATE_TIMEOUT_SECONDS = 2.0


class Record(Protocol):
    version: int


class _RecordHeader(msgspec.Struct):
    version: int = 1


class RecordCollection[R: Record]:
    """The records of one type, stored under keys of the form "prefix:name"."""

    def __init__(
        self,
        store: Store,
        prefix: str,
        record_type: type[R],
        *,
        version: int = 1,
        ttl: float | None = None,
        migrations: Mapping[int, Callable[[bytes], R]] | None = None,
    ) -> None:
        """
        Args:
            version: The format version of `record_type`. A stored record with a higher one is refused.
            ttl: Seconds for which a record is kept after its last write, or None to keep it.
            migrations: For each older version, a function that converts its JSON to `record_type`.
        """
        self._store, self._prefix, self._version, self._ttl = store, prefix, version, ttl
        self._decoders = {**(migrations or {}), version: msgspec.json.Decoder(record_type).decode}

    def get_record(self, name: str = "") -> R | None:
        """Return the record called `name`, or None."""
        entry = self._store.get_entry(self._make_key(name))
        return self._decode_record(entry.value) if entry else None

    def get_revision(self, name: str = "") -> bytes | None:
        """Return a value that changes whenever the record called `name` does."""
        return self._store.get_revision(self._make_key(name))

    def update_record(self, name: str, transform: Callable[[R | None], R | None]) -> R | None:
        """Store `transform(record)` unless that is None, and return the record that is then stored.

        `transform` is called again if another writer changed the record called `name` in between.
        """
        key, deadline = self._make_key(name), time.monotonic() + _UPDATE_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            entry = self._store.get_entry(key)
            current = self._decode_record(entry.value) if entry else None
            if (updated := transform(current)) is None:
                return current
            revision = entry.revision if entry else None
            if self._store.compare_and_set(key, msgspec.json.encode(updated), revision, self._ttl):
                return updated
            time.sleep(random.uniform(0, 0.005))
        raise UnavailableError(f"Too many concurrent updates of a {self._prefix} record.")

    def delete_records(self, *names: str) -> None:
        """Delete the records called `names`."""
        self._store.delete_keys([self._make_key(name) for name in names])

    def _make_key(self, name: str) -> str:
        return f"{self._prefix}:{name}"

    def _decode_record(self, data: bytes) -> R:
        try:
            version = msgspec.json.decode(data, type=_RecordHeader).version
            if version in self._decoders:
                return self._decoders[version](data)
        except msgspec.DecodeError as error:
            raise UnavailableError(f"A stored {self._prefix} record cannot be decoded: {error}") from error
        raise UnavailableError(
            f"A stored {self._prefix} record has version {version}, not {self._version}. A newer Floorwalker wrote it."
        )
