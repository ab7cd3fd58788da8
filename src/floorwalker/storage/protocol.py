"""The interface of a store back end."""

import os
from collections.abc import Iterator
from typing import NamedTuple, Protocol


class Entry(NamedTuple):
    revision: bytes  # changes on every write
    value: bytes


class Store(Protocol):
    """A key-value store with compare-and-set. Every method raises UnavailableError if the back end fails."""

    def get_entry(self, key: str) -> Entry | None:
        """Return the entry under `key`, or None if it is absent or expired."""

    def get_revision(self, key: str) -> bytes | None:
        """Return the revision of `key` without fetching its value."""

    def compare_and_set(self, key: str, value: bytes, expected_revision: bytes | None, ttl: float | None) -> bool:
        """Write `value` if the revision of `key` is `expected_revision`, and return whether it was written.

        Args:
            expected_revision: None if `key` must not exist.
            ttl: Seconds until the entry expires, or None to keep it.
        """

    def delete_keys(self, keys: list[str]) -> None:
        """Delete those of `keys` that exist."""

    def scan_entries(self) -> Iterator[tuple[str, bytes, float | None]]:
        """Yield the key, the value and the Unix time of expiry, or None, of each entry. Writes may go on meanwhile."""

    def purge_expired(self) -> None:
        """Reclaim the space of expired entries."""

    def check_writable(self, size: int) -> None:
        """Raise UnavailableError unless a new value of `size` bytes can be stored."""

    def close(self) -> None: ...


def generate_revision() -> bytes:
    return os.urandom(8)
