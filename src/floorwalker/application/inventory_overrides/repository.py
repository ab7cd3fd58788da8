"""Reads and writes the override record."""

from functools import partial

from floorwalker.application.inventory_overrides.migration import migrate_v1_record
from floorwalker.application.inventory_overrides.record import VERSION, OverrideRecord
from floorwalker.index import Index
from floorwalker.storage import RecordCollection, Store
from floorwalker.storage.mirrored_record import MirroredRecord

OVERRIDES_PREFIX = "patches"


class OverrideRepository(MirroredRecord[OverrideRecord]):
    def __init__(self, index: Index, store: Store, backup_store: Store | None = None) -> None:
        """
        Args:
            index: The served index, with which a record of an older version is migrated.
            store: The store that all workers share.
            backup_store: A durable store on this machine, if `store` is remote.
        """
        backup = _open_collection(backup_store, index) if backup_store else None
        super().__init__(_open_collection(store, index), backup, OverrideRecord)


def _open_collection(store: Store, index: Index) -> RecordCollection[OverrideRecord]:
    migrations = {1: partial(migrate_v1_record, index)}
    return RecordCollection(store, OVERRIDES_PREFIX, OverrideRecord, version=VERSION, migrations=migrations)
