"""Restores a backup. Nothing is written until all of it has been checked."""

import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path, PureWindowsPath
from typing import Any

import msgspec
from msgspec import structs

from floorwalker.application.backup import archive as backup
from floorwalker.application.backup.archive import Counts, Manifest, StoredRecord
from floorwalker.application.errors import ConflictError
from floorwalker.application.retention import (
    POLICY_FILE,
    ConversationTombstones,
    DeletionTombstones,
    TombstoneStore,
    save_retention_policy,
)
from floorwalker.application.settings import Settings
from floorwalker.application.shopper_identity import ShopperRecord, migrate_shopper_v1
from floorwalker.errors import FloorwalkerError
from floorwalker.events.log import LOG_FILE, EventLog, decode_event
from floorwalker.paths import write_atomically
from floorwalker.storage import Store, open_store

_DESCRIPTIONS = {backup.RULES_KEY: "the merchant rules", backup.OVERRIDES_KEY: "the price and stock overrides"}
_CONTENT_FIELDS = "rules", "products", "patches", "hidden"  # the last two are those of version 1 overrides


def restore_backup(path: Path, settings: Settings, file_directory: Path, *, should_replace: bool = False) -> Counts:
    """Add the archive `path` to the store and the event log of `settings`, and return what was written.

    Args:
        file_directory: Where the archive's files are written.
        should_replace: Whether rules, overrides and files that differ from the archive's are replaced. If not, they
            raise ConflictError.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _check_archive(archive)
            files = _read_changed_files(archive, file_directory)
            if not should_replace and (conflicts := _find_conflicts(archive, settings, list(files))):
                raise ConflictError(
                    f"These differ from the backup: {', '.join(conflicts)}. Nothing was restored. "
                    "Pass --replace to replace them."
                )
            counts = _restore_data(archive, manifest, settings)
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, msgspec.DecodeError) as error:
        raise FloorwalkerError(f"{path} is damaged or is not a Floorwalker backup: {error}") from error
    for file_path, content in files.items():
        with write_atomically(file_path) as file:
            file.write(content)
    return structs.replace(counts, files=list(map(str, files)))


def _check_archive(archive: zipfile.ZipFile) -> Manifest:
    """Read each record and event once, which also verifies the members' checksums."""
    data = archive.read(backup.MANIFEST_MEMBER)
    if (version := msgspec.json.decode(data, type=dict[str, Any]).get("version")) != backup.VERSION:
        raise FloorwalkerError(f"The backup has version {version}, not {backup.VERSION}. A newer Floorwalker wrote it.")
    for _ in _read_records(archive):
        pass
    for row in _read_lines(archive, backup.EVENTS_MEMBER):
        decode_event(row)
    return msgspec.json.decode(data, type=Manifest)


def _read_lines(archive: zipfile.ZipFile, member_name: str) -> Iterator[bytes]:
    with archive.open(member_name) as member:
        yield from (line.rstrip(b"\n") for line in member)


def _read_records(archive: zipfile.ZipFile) -> Iterator[StoredRecord]:
    return map(msgspec.json.Decoder(StoredRecord).decode, _read_lines(archive, backup.RECORDS_MEMBER))


def _read_changed_files(archive: zipfile.ZipFile, directory: Path) -> dict[Path, bytes]:
    files = {}
    for member in archive.infolist():
        if member.filename.startswith(backup.FILES_PREFIX) and not member.is_dir():
            name = PureWindowsPath(member.filename.removeprefix(backup.FILES_PREFIX))  # it splits at either slash
            if name.anchor or ".." in name.parts:
                raise FloorwalkerError(f"The backup's file {member.filename!r} would be outside {directory}.")
            path, content = directory.joinpath(*name.parts), archive.read(member)
            if not path.exists() or path.read_bytes() != content:
                files[path] = content
    return files


def _find_conflicts(archive: zipfile.ZipFile, settings: Settings, changed_paths: list[Path]) -> list[str]:
    conflicts = [str(path) for path in changed_paths if path.exists()]
    for record in _read_records(archive):
        if record.key in _DESCRIPTIONS and (current := backup.load_mirrored_value(settings, record.key)):
            stored, archived = _decode_live_record(current), _decode_live_record(bytes(record.value))
            if any(stored.get(field) and stored[field] != archived.get(field) for field in _CONTENT_FIELDS):
                conflicts.append(_DESCRIPTIONS[record.key])
    return conflicts


def _decode_live_record(value: bytes) -> dict[str, Any]:
    """Return a mirrored record without its ended overrides, which only a server on an older export would apply."""
    record: dict[str, Any] = msgspec.json.decode(value)
    for entry in record.get("products", {}).values():
        if "variant_overrides" in entry:
            entry["variant_overrides"] = [each for each in entry["variant_overrides"] if "ended_in" not in each]
    return record


def _restore_data(archive: zipfile.ZipFile, manifest: Manifest, settings: Settings) -> Counts:
    counts, directory = Counts(), settings.data_directory
    if not (directory / POLICY_FILE).exists():
        save_retention_policy(structs.replace(settings, **structs.asdict(manifest.retention)))
    with closing(open_store(settings.store, directory)) as store, closing(EventLog(directory / LOG_FILE)) as log:
        tombstones = TombstoneStore(store)
        times = (tombstones.shoppers.get_record() or DeletionTombstones()).shopper_times
        shoppers = {shopper for shopper, deleted_at in times.items() if deleted_at >= manifest.created_at}
        conversations = set((tombstones.conversations.get_record() or ConversationTombstones()).conversation_ids)
        deleted_keys = {f"shopper:{each}" for each in shoppers}
        for record in _read_records(archive):
            if record.key in deleted_keys:
                conversations.update(_decode_shopper(bytes(record.value)).conversation_ids)
        deleted_keys |= {f"conversation:{each}" for each in conversations}
        for record in _read_records(archive):
            counts.record_count += record.key not in deleted_keys and _restore_record(record, store, settings)
        for row in _read_lines(archive, backup.EVENTS_MEMBER):
            event = decode_event(row)
            if event.shopper not in shoppers and event.conversation not in conversations:
                counts.event_count += log.restore_row(row)
    return counts


def _decode_shopper(value: bytes) -> ShopperRecord:
    is_version_1 = msgspec.json.decode(value).get("version", 1) == 1
    return migrate_shopper_v1(value) if is_version_1 else msgspec.json.decode(value, type=ShopperRecord)


def _restore_record(record: StoredRecord, store: Store, settings: Settings) -> bool:
    """Write `record` and return True, unless it has expired or the store has a newer one of a shopper."""
    if record.key not in backup.MIRRORED_KEYS:
        ttl = record.expires - time.time() if record.expires else None
        return (ttl is None or ttl > 0) and store.compare_and_set(record.key, bytes(record.value), None, ttl)
    restored = _decode_live_record(bytes(record.value))
    while True:
        revision, current = store.get_revision(record.key), backup.load_mirrored_value(settings, record.key)
        if current and "write_count" in restored:  # otherwise a machine's copy would count as newer, and undo this
            restored["write_count"] = max(
                restored["write_count"], msgspec.json.decode(current).get("write_count", 0) + 1
            )
        if store.compare_and_set(record.key, msgspec.json.encode(restored), revision, None):
            return True
