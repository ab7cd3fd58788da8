"""The default store: a SQLite file that the workers of one machine share."""

import time
from collections.abc import Iterator
from contextlib import nullcontext
from math import inf
from pathlib import Path

from floorwalker.sqlite import Database
from floorwalker.storage.protocol import Entry, generate_revision

_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, revision BLOB, expires REAL, value BLOB)",
    "CREATE INDEX IF NOT EXISTS by_expiry ON entries (expires)",
)
_IS_UNEXPIRED = "key = ?1 AND expires > ?2"
_INSERT = (
    "INSERT INTO entries VALUES (?1, ?3, ?4, ?5) ON CONFLICT DO"
    " UPDATE SET revision = ?3, expires = ?4, value = ?5 WHERE expires <= ?2 AND ?6 IS NULL RETURNING 1"
)
_UPDATE = (
    f"UPDATE entries SET revision = ?3, expires = ?4, value = ?5 WHERE {_IS_UNEXPIRED} AND revision = ?6 RETURNING 1"
)


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, _SCHEMA)

    def get_entry(self, key: str) -> Entry | None:
        statement = f"SELECT revision, value FROM entries WHERE {_IS_UNEXPIRED}"
        rows = self._database.execute_sql(statement, key, time.time())
        return Entry(*rows[0]) if rows else None

    def get_revision(self, key: str) -> bytes | None:
        rows = self._database.execute_sql(f"SELECT revision FROM entries WHERE {_IS_UNEXPIRED}", key, time.time())
        return rows[0][0] if rows else None

    def compare_and_set(self, key: str, value: bytes, expected_revision: bytes | None, ttl: float | None) -> bool:
        now = time.time()
        with self._database.sync_writes() if ttl is None else nullcontext():
            parameters = (key, now, generate_revision(), now + (ttl or inf), value, expected_revision)
            return bool(self._database.execute_sql(_UPDATE if expected_revision else _INSERT, *parameters))

    def delete_keys(self, keys: list[str]) -> None:
        if sum(self._database.delete_rows("entries", "key = ?", key) for key in keys):
            self._database.truncate_wal()

    def scan_entries(self) -> Iterator[tuple[str, bytes, float | None]]:
        statement, last_key = "SELECT key, value, expires FROM entries WHERE key > ? ORDER BY key LIMIT 200", ""
        while rows := self._database.execute_sql(statement, last_key):
            now, last_key = time.time(), rows[-1][0]
            yield from (
                (key, value, None if expires == inf else expires) for key, value, expires in rows if expires > now
            )

    def purge_expired(self) -> None:
        self._database.delete_rows("entries", "expires <= ?", time.time())

    def check_writable(self, size: int) -> None:
        key = f"probe:{generate_revision().hex()}"
        self._database.execute_sql("INSERT INTO entries VALUES (?, NULL, 0, zeroblob(?))", key, size)
        self._database.execute_sql("DELETE FROM entries WHERE key = ?", key)

    def close(self) -> None:
        self._database.close()
