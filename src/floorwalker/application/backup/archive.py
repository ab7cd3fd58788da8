"""The backup format, and writing it."""

import os
import time
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path

import msgspec
from msgspec import Raw, Struct

from floorwalker.application.inventory_overrides.repository import OVERRIDES_PREFIX
from floorwalker.application.merchant_rules import RULES_PREFIX
from floorwalker.application.retention import RetentionPolicy, load_retention_policy
from floorwalker.application.settings import Settings
from floorwalker.errors import FloorwalkerError
from floorwalker.events.log import LOG_FILE, EventLog
from floorwalker.paths import write_atomically
from floorwalker.storage import STORE_FILE, open_store

VERSION = 1
MANIFEST_MEMBER, RECORDS_MEMBER, EVENTS_MEMBER, FILES_PREFIX = "backup.json", "records.jsonl", "events.jsonl", "files/"
MIRRORED_KEYS = RULES_KEY, OVERRIDES_KEY = f"{RULES_PREFIX}:", f"{OVERRIDES_PREFIX}:"
_TRANSIENT_PREFIXES = "console-session:", "probe:"


class Manifest(Struct, forbid_unknown_fields=True):
    version: int
    created_at: float  # the Unix time at which the backup began
    retention: RetentionPolicy


class StoredRecord(Struct, forbid_unknown_fields=True):
    key: str
    expires: float | None  # Unix time
    value: Raw


class Counts(Struct):
    record_count: int = 0
    event_count: int = 0
    files: list[str] = []


def write_backup(path: Path, settings: Settings, files: Mapping[str, Path]) -> Counts:
    """Write the store and the event log of `settings`, and `files` by their relative names, to the archive `path`."""
    if not any((settings.data_directory / name).exists() for name in (LOG_FILE, STORE_FILE)):
        raise FloorwalkerError(f"{settings.data} holds no shop's data. If the shop is served with --data, pass it too.")
    if path.exists() and not _is_backup(path):
        raise FloorwalkerError(f"{path} exists and is not a backup, so it is not replaced.")
    counts, manifest = Counts(files=list(files)), Manifest(VERSION, time.time(), load_retention_policy(settings))
    with write_atomically(path) as file:
        os.fchmod(file.fileno(), 0o600)  # it holds shoppers' messages
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            archive.writestr(MANIFEST_MEMBER, msgspec.json.encode(manifest))
            with archive.open(RECORDS_MEMBER, "w", force_zip64=True) as member:
                for record in _scan_records(settings):
                    member.write(msgspec.json.encode(record) + b"\n")
                    counts.record_count += 1
            log = EventLog(settings.data_directory / LOG_FILE)
            with closing(log), archive.open(EVENTS_MEMBER, "w", force_zip64=True) as member:
                for row in log.scan_rows():
                    member.write(row + b"\n")
                    counts.event_count += 1
            for name, source_path in files.items():
                archive.write(source_path, FILES_PREFIX + name)
    return counts


def load_mirrored_value(settings: Settings, key: str) -> bytes | None:
    """Return the newer of the values of `key`, one of MIRRORED_KEYS, in the store of `settings` and its local copy."""
    values = []
    for url in dict.fromkeys([settings.store, None]):
        with closing(open_store(url, settings.data_directory)) as store:
            values += [entry.value] if (entry := store.get_entry(key)) else []
    return max(values, key=lambda value: msgspec.json.decode(value).get("write_count", 0), default=None)


def _scan_records(settings: Settings) -> Iterator[StoredRecord]:
    for key in MIRRORED_KEYS:
        if value := load_mirrored_value(settings, key):
            yield StoredRecord(key, None, Raw(value))
    with closing(open_store(settings.store, settings.data_directory)) as store:
        for key, value, expires in store.scan_entries():
            if key not in MIRRORED_KEYS and not key.startswith(_TRANSIENT_PREFIXES):
                yield StoredRecord(key, expires, Raw(value))


def _is_backup(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return MANIFEST_MEMBER in archive.namelist()
