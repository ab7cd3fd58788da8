"""A SQLite database that threads and worker processes share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from floorwalker.errors import UnavailableError

_BUSY_TIMEOUT_SECONDS = 1.0
_RETRY_DELAY_SECONDS = 0.0005  # SQLite's own busy handler backs off to 100 ms, which would show in turn latency
_PRAGMAS = ("PRAGMA journal_mode=WAL", "PRAGMA synchronous=NORMAL", "PRAGMA secure_delete=ON")


class Database:
    """A connection in autocommit mode: each statement survives a crash of the process once it returns."""

    def __init__(self, path: Path, schema: Sequence[str] | None) -> None:
        """Open `path` and run the `schema` statements. With `schema=None`, open it read-only."""
        if schema:
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            path.touch(mode=0o600)
        self.path, self._lock = path, threading.RLock()
        self._connection = sqlite3.connect(path, timeout=0, isolation_level=None, check_same_thread=False)
        for statement in (*_PRAGMAS, *schema) if schema else ("PRAGMA query_only=ON",):
            self.execute_sql(statement)

    def execute_sql(self, statement: str, *parameters: object) -> list[Any]:
        """Return the rows of `statement` with `parameters` bound. Raises UnavailableError on any database error."""
        deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
        while True:
            try:
                with self._lock:
                    return self._connection.execute(statement, parameters).fetchall()
            except sqlite3.DatabaseError as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                    raise UnavailableError(f"{self.path.name} cannot be used: {error}") from error
            time.sleep(_RETRY_DELAY_SECONDS)

    @contextmanager
    def sync_writes(self) -> Iterator[None]:
        """Flush the writes made in this context to disk, so that they also survive a power failure."""
        with self._lock:
            self.execute_sql("PRAGMA synchronous=FULL")
            try:
                yield
            finally:
                self.execute_sql("PRAGMA synchronous=NORMAL")

    def delete_rows(self, table: str, condition: str, *parameters: object) -> int:
        """Delete the rows of `table` that match `condition`, in batches that let other writers in. Return the count."""
        batch = f"SELECT rowid FROM {table} WHERE {condition} LIMIT 200"
        row_count = 0
        while rows := self.execute_sql(f"DELETE FROM {table} WHERE rowid IN ({batch}) RETURNING 1", *parameters):
            row_count += len(rows)
            time.sleep(_RETRY_DELAY_SECONDS * 4)
        return row_count

    def truncate_wal(self) -> None:
        """Empty the write-ahead log, which still holds the content of deleted rows."""
        deadline = time.monotonic() + _BUSY_TIMEOUT_SECONDS
        while self.execute_sql("PRAGMA wal_checkpoint(TRUNCATE)")[0][0] and time.monotonic() < deadline:
            time.sleep(_RETRY_DELAY_SECONDS)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
