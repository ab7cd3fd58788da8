"""Builds the index directory that workers serve. It runs in its own process, so that turns do not wait for it."""

import os
import sys
import time
from pathlib import Path

import msgspec
from msgspec import Struct, structs

from floorwalker.application.catalog_sync import manifest, snapshot
from floorwalker.application.catalog_sync.source import Source, get_file_signature
from floorwalker.errors import CatalogError, FloorwalkerError, UnavailableError
from floorwalker.paths import hash_files

_ABANDONED_PART_SECONDS = 3600


class IndexJob(Struct):
    source: Source | None  # its catalog is a local path; None rebuilds the last good export from its snapshot
    index_directory: str
    is_low_priority: bool = False


class IndexJobResult(Struct):
    error_message: str | None = None
    is_retryable: bool = False  # whether the same files could succeed later


def publish_export(source: Source, index_directory: Path) -> None:
    """Index `source` into `index_directory`. Raises CatalogError, and changes nothing, if the export is refused."""
    path, files = Path(source.catalog), source.list_files()
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise CatalogError(f"{path} is not a regular file, so it cannot be watched.")
    signatures, old = list(map(get_file_signature, files)), manifest.load_latest_manifest(index_directory)
    shop = source.open_catalog()
    index, content = shop.index, hash_files(files[:1])
    is_unchanged = old is not None and (old.content, old.index_name) == (content, index.name)
    new = old if old and is_unchanged else manifest.build_manifest(files[0], content, index)
    if old:
        manifest.check_export(old, new, index, index_directory, source.max_shrink)
    needs_snapshot = index.expires and path.is_file()
    if needs_snapshot and not snapshot.load_snapshot(index_directory, index.name):
        snapshot.save_snapshot(source, index_directory, index.name)
    if list(map(get_file_signature, files)) != signatures:
        snapshot.delete_other_snapshots(index_directory, old.index_name if old else "")
        raise CatalogError(f"{path} changed while it was being read.")
    for part in index_directory.glob("*.part"):  # left by a job that was killed
        if part.stat().st_mtime < time.time() - _ABANDONED_PART_SECONDS:
            part.unlink(missing_ok=True)
    shop.save(index_directory)
    manifest.save_manifest(index_directory, new)
    snapshot.delete_other_snapshots(index_directory, index.name)


def rebuild_from_snapshot(index_directory: Path) -> None:
    """Index the last good export of `index_directory` again, with the prices that apply now."""
    served = manifest.load_manifest(index_directory)
    source = served and snapshot.load_snapshot(index_directory, served.index_name)
    if not (served and source):
        raise CatalogError("A dated sale has started or ended, and there is no copy of the catalog to index again.")
    shop = source.open_catalog()
    shop.save(index_directory)
    manifest.save_manifest(index_directory, structs.replace(served, expires=shop.index.expires))


def main() -> None:
    job, result = msgspec.json.decode(sys.stdin.buffer.read(), type=IndexJob), IndexJobResult()
    if job.is_low_priority and sys.platform != "win32":
        os.nice(19)
    try:
        if job.source:
            publish_export(job.source, Path(job.index_directory))
        else:
            rebuild_from_snapshot(Path(job.index_directory))
    except (FloorwalkerError, OSError) as error:
        is_retryable = isinstance(error, UnavailableError | OSError) or isinstance(error.__cause__, OSError)
        result = IndexJobResult(str(error), is_retryable)
    sys.stdout.buffer.write(msgspec.json.encode(result))


if __name__ == "__main__":
    main()
