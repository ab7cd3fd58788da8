"""The event log: one SQLite file for each shop."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from os import PathLike
from pathlib import Path

import msgspec

from floorwalker.errors import FloorwalkerError
from floorwalker.events.model import VERSION, Event, Purchase
from floorwalker.events.paths import get_shop_directory
from floorwalker.sqlite import Database

LOG_FILE = "events.sqlite"
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS events (number INTEGER PRIMARY KEY AUTOINCREMENT,"
    " time REAL NOT NULL, conversation TEXT, shopper TEXT, once TEXT, event BLOB NOT NULL)",
    "CREATE INDEX IF NOT EXISTS by_time ON events (time)",
    "CREATE INDEX IF NOT EXISTS by_shopper ON events (shopper) WHERE shopper IS NOT NULL",
    "CREATE INDEX IF NOT EXISTS by_conversation ON events (conversation) WHERE conversation IS NOT NULL",
    "CREATE UNIQUE INDEX IF NOT EXISTS by_once ON events (once) WHERE once IS NOT NULL",
)
# A purchase that was reported after its conversation had expired has no `shopper`.
_IS_PURCHASE_OF_SHOPPER = "once > '' AND conversation IN (SELECT conversation FROM events WHERE shopper = ?1)"
_DECODER: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


class EventLog:
    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        """Open the log file at `path`, creating it unless `read_only`."""
        self._database = Database(path, None if read_only else _SCHEMA)

    def append_event(self, event: Event) -> None:
        """Store `event`, unless it is a purchase whose order, product and variant are already stored."""
        parameters = (*_get_columns(event), msgspec.json.encode(event))
        self._database.execute_sql("INSERT OR IGNORE INTO events VALUES (NULL, ?, ?, ?, ?, ?)", *parameters)

    def restore_row(self, data: bytes) -> bool:
        """Store the event whose JSON is `data` and return True, unless the log has it already."""
        is_new = "NOT EXISTS (SELECT 1 FROM events WHERE time = ?1 AND event = ?5)"
        statement = f"INSERT OR IGNORE INTO events SELECT NULL, ?1, ?2, ?3, ?4, ?5 WHERE {is_new} RETURNING 1"
        return bool(self._database.execute_sql(statement, *_get_columns(decode_event(data)), data))

    def read_page(self, after: int = 0, limit: int = 1000) -> tuple[list[Event], int]:
        """Return up to `limit` events that follow the cursor `after`, and the cursor of the next page."""
        statement = "SELECT number, event FROM events WHERE number > ? ORDER BY 1 LIMIT ?"
        rows = self._database.execute_sql(statement, after, limit)
        return [decode_event(data) for _, data in rows], rows[-1][0] if rows else after

    def scan_rows(self, start_time: float = 0, max_count: int | None = None) -> Iterator[bytes]:
        """Yield the JSON of the events since the Unix time `start_time`, or of the last `max_count`, oldest first."""
        if max_count:
            statement = "SELECT time FROM events ORDER BY time DESC LIMIT 1 OFFSET ?"
            start_time = max([start_time, *(row[0] for row in self._database.execute_sql(statement, max_count - 1))])
        statement = "SELECT time, number, event FROM events WHERE (time, number) > (?, ?) ORDER BY 1, 2 LIMIT 1000"
        cursor = start_time, 0
        while rows := self._database.execute_sql(statement, *cursor):
            yield from (row[2] for row in rows)
            cursor = rows[-1][:2]

    def read_conversation(self, conversation_id: str) -> list[Event]:
        """Return the events of the conversation with `conversation_id`, oldest first."""
        statement = "SELECT event FROM events WHERE conversation = ? ORDER BY time"
        return [decode_event(data) for (data,) in self._database.execute_sql(statement, conversation_id)]

    def delete_by_shopper(self, deletion_times: Mapping[str, float]) -> None:
        """Delete the events of each shopper hash in `deletion_times`, up to the Unix time that it maps to."""
        for shopper, deleted_at in deletion_times.items():
            self._database.delete_rows("events", f"{_IS_PURCHASE_OF_SHOPPER} AND time <= ?2", shopper, deleted_at)
            self._database.delete_rows("events", "shopper = ? AND time <= ?", shopper, deleted_at)
        self._database.truncate_wal()

    def delete_by_conversation(self, conversation_ids: Iterable[str]) -> None:
        """Delete every event of the conversations with `conversation_ids`."""
        if sum(self._database.delete_rows("events", "conversation = ?", id_) for id_ in conversation_ids):
            self._database.truncate_wal()

    def delete_before(self, cutoff_time: float) -> None:
        """Delete the events that are older than the Unix time `cutoff_time`."""
        self._database.delete_rows("events", "time < ?", cutoff_time)

    def close(self) -> None:
        self._database.close()


def log_path(catalog: str | PathLike[str]) -> Path:
    """Return the log file that `floorwalker serve` writes for `catalog` when it is not given --data."""
    return get_shop_directory(str(catalog)) / LOG_FILE


def read_events(source: str | PathLike[str]) -> Iterator[Event]:
    """Yield events in the order written. `source` is a data directory, its log file or a .jsonl file.

    It is safe to read the log of a running server.
    """
    path = Path(source, LOG_FILE) if Path(source).is_dir() else Path(source)
    if not path.is_file():
        raise FloorwalkerError(f"There is no event log at {path}.")
    if path.suffix == ".jsonl":
        with path.open("rb") as lines:
            yield from (decode_event(line) for line in lines if line.strip())
        return
    with closing(EventLog(path, read_only=True)) as log:
        events, cursor = log.read_page()
        while events:
            yield from events
            events, cursor = log.read_page(cursor)


def _get_columns(event: Event) -> tuple[float, str | None, str | None, str | None]:
    unique_key = repr((event.order, event.product, event.variant)) if isinstance(event, Purchase) else None
    return event.time, event.conversation, event.shopper, unique_key


def decode_event(data: bytes) -> Event:
    """Return the event whose JSON is `data`."""
    try:
        event = _DECODER.decode(data)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise FloorwalkerError(f"An event is not in format version {VERSION}: {error}") from error
    if event.version > VERSION:
        raise FloorwalkerError(f"An event has version {event.version}, not {VERSION}. A newer Floorwalker wrote it.")
    return event
