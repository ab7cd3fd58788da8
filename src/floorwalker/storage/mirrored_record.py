"""One record of a shared store, with a durable copy on this machine."""

from collections.abc import Callable
from functools import partial
from typing import Protocol

from floorwalker.storage.records import RecordCollection


class CountedRecord(Protocol):
    version: int
    write_count: int  # a store whose count is below its backup's has lost writes


class MirroredRecord[R: CountedRecord]:
    """Redis loses recent writes when it crashes, unless it is configured not to. The backup then restores them."""

    def __init__(
        self, records: RecordCollection[R], backup: RecordCollection[R] | None, create_record: Callable[[], R]
    ) -> None:
        """
        Args:
            records: In the store that all workers share.
            backup: In a durable store on this machine, if the shared one is remote.
            create_record: Returns an empty record.
        """
        self._records, self._backup, self._create_record = records, backup, create_record

    def get_revision(self) -> bytes | None:
        """Return a value that changes whenever the record does."""
        return self._records.get_revision()

    def load_record(self) -> R | None:
        """Return the record, after bringing the older of the store and its backup up to date."""
        record = self._records.get_record()
        if self._backup is None:
            return record
        newest = self._backup.update_record("", partial(_select_if_newer, record))
        if _select_if_newer(newest, record):
            return self._records.update_record("", partial(_select_if_newer, newest))
        return record

    def update_record(self, mutate: Callable[[R], None]) -> R:
        """Call `mutate` on the record, store the result and return it. Nothing is stored if `mutate` raises."""
        backup = self._backup

        def transform_record(record: R | None) -> R:
            record = _select_if_newer(backup.get_record() if backup else None, record) or record
            record = record or self._create_record()
            mutate(record)
            record.write_count += 1
            return record

        record = self._records.update_record("", transform_record)
        assert record is not None
        if backup:
            backup.update_record("", partial(_select_if_newer, record))
        return record


def _select_if_newer[R: CountedRecord](candidate: R | None, current: R | None) -> R | None:
    return candidate if candidate and (current is None or candidate.write_count > current.write_count) else None
