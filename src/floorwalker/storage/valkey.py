"""The store for several machines: Valkey or Redis."""

import time
from collections.abc import Iterator
from math import ceil
from typing import Any

import valkey

from floorwalker.errors import FloorwalkerError, UnavailableError
from floorwalker.storage.protocol import Entry, generate_revision

_KEY_PREFIX = "floorwalker:"
_TIMEOUT_SECONDS = _COOLDOWN_SECONDS = 0.5
_COMPARE_AND_SET = """
if (redis.call('HGET', KEYS[1], 'revision') or '') ~= ARGV[1] then return 0 end
redis.call('HSET', KEYS[1], 'revision', ARGV[2], 'value', ARGV[3])
if ARGV[4] == '0' then redis.call('PERSIST', KEYS[1]) else redis.call('PEXPIRE', KEYS[1], ARGV[4]) end
return 1
"""


class ValkeyStore:
    def __init__(self, url: str) -> None:
        try:
            self._client: Any = valkey.Valkey.from_url(
                url, socket_timeout=_TIMEOUT_SECONDS, socket_connect_timeout=_TIMEOUT_SECONDS
            )
        except ValueError as error:
            raise FloorwalkerError("The store's URL should look like valkey://HOST:6379/0.") from error
        self._unhealthy_until = 0.0

    def get_entry(self, key: str) -> Entry | None:
        revision, value = self._execute_command("HMGET", _KEY_PREFIX + key, "revision", "value")
        return Entry(revision, value) if revision else None

    def get_revision(self, key: str) -> bytes | None:
        revision: bytes | None = self._execute_command("HGET", _KEY_PREFIX + key, "revision")
        return revision

    def compare_and_set(self, key: str, value: bytes, expected_revision: bytes | None, ttl: float | None) -> bool:
        arguments = (expected_revision or b"", generate_revision(), value, ceil((ttl or 0) * 1000))
        return bool(self._execute_command("EVAL", _COMPARE_AND_SET, 1, _KEY_PREFIX + key, *arguments))

    def delete_keys(self, keys: list[str]) -> None:
        if keys:
            self._execute_command("DEL", *(_KEY_PREFIX + key for key in keys))

    def scan_entries(self) -> Iterator[tuple[str, bytes, float | None]]:
        cursor = None
        while cursor != 0:
            cursor, names = self._execute_command("SCAN", cursor or 0, "MATCH", f"{_KEY_PREFIX}*", "COUNT", 200)
            for name in names:
                value, ttl_ms = self._execute_command("HGET", name, "value"), self._execute_command("PTTL", name)
                if value is not None and ttl_ms >= -1:  # -1: no expiry; -2: deleted since the scan
                    yield (
                        name.decode().removeprefix(_KEY_PREFIX),
                        value,
                        time.time() + ttl_ms / 1000 if ttl_ms >= 0 else None,
                    )

    def purge_expired(self) -> None:
        """The server expires keys itself."""

    def check_writable(self, size: int) -> None:
        self.compare_and_set(f"probe:{generate_revision().hex()}", bytes(size), None, ttl=0.001)

    def close(self) -> None:
        self._client.close()

    def _execute_command(self, *command: object) -> Any:
        # After a timeout, queued calls fail at once, so that each does not wait for its own timeout.
        if time.monotonic() < self._unhealthy_until:
            raise UnavailableError("The store timed out on a recent command.")
        try:
            return self._client.execute_command(*command)
        except valkey.ValkeyError as error:
            if isinstance(error, valkey.TimeoutError):
                self._unhealthy_until = time.monotonic() + _COOLDOWN_SECONDS
            raise UnavailableError(f"The store cannot be used: {error}") from error
