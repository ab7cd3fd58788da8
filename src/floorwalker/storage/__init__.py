"""The key-value store of conversations, preferences and inventory overrides, which all workers share."""

from pathlib import Path

from floorwalker.errors import FloorwalkerError
from floorwalker.optional_dependencies import require_extra
from floorwalker.storage.protocol import Entry, Store
from floorwalker.storage.records import RecordCollection
from floorwalker.storage.sqlite import SqliteStore

__all__ = ["STORE_FILE", "Entry", "RecordCollection", "Store", "open_store"]
STORE_FILE = "store.sqlite"


def open_store(url: str | None, data_directory: Path) -> Store:
    """Open the Valkey or Redis store at `url`, or the SQLite store in `data_directory` if `url` is None."""
    if url is None:
        return SqliteStore(data_directory / STORE_FILE)
    if not url.startswith(("valkey://", "valkeys://", "redis://", "rediss://", "unix://")):
        raise FloorwalkerError("The store's URL must start with valkey://, valkeys://, redis://, rediss:// or unix://.")
    require_extra("valkey", "valkey")
    from floorwalker.storage.valkey import ValkeyStore

    return ValkeyStore(url)
