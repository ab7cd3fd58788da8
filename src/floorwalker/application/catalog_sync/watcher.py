"""Detects a new export or the start or end of a sale, and runs one index job for all workers."""

import logging
import subprocess
import sys
import time
from math import inf
from pathlib import Path

import msgspec
import xxhash
from msgspec.structs import replace

from floorwalker.application.catalog_sync import feed
from floorwalker.application.catalog_sync.index_job import IndexJob, IndexJobResult
from floorwalker.application.catalog_sync.manifest import load_manifest
from floorwalker.application.catalog_sync.source import FileSignature, Source, get_file_signature, is_open_for_writing
from floorwalker.errors import CatalogError
from floorwalker.events.paths import is_url
from floorwalker.index.cache import load_index_directory
from floorwalker.paths import write_atomically
from floorwalker.shop import Shop

logger = logging.getLogger("floorwalker")
ERROR_FILE, SOURCE_FILE = "problem.txt", "source.json"
_DEBOUNCE_SECONDS = 1.5
_MIN_RETRY_SECONDS, _MAX_RETRY_SECONDS = 2, 600


class _Schedule:
    """When a job is next due, with exponential backoff after failures."""

    def __init__(self) -> None:
        self._due_time, self._retry_seconds = inf, _MIN_RETRY_SECONDS

    @property
    def is_due(self) -> bool:
        return time.time() >= self._due_time

    def reset_to(self, due_time: float | None) -> None:
        self._due_time, self._retry_seconds = due_time or inf, _MIN_RETRY_SECONDS

    def schedule_retry(self) -> None:
        self._due_time = time.time() + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, _MAX_RETRY_SECONDS)


class CatalogWatcher:
    def __init__(self, source: Source, data_directory: Path) -> None:
        """Watch `source`, and keep its index in `self.index_directory`, under `data_directory`."""
        if source.is_feed and not is_url(source.catalog):
            raise CatalogError("A feed's URL must start with https:// or http://.")
        read_options = [source.options, source.lexicon, source.weights, source.semantic, source.is_remote]
        self.index_directory = data_directory / f"index-{xxhash.xxh3_64_hexdigest(msgspec.json.encode(read_options))}"
        self._feed_url = source.catalog if source.is_feed else None  # may hold a key, so it is never written to disk
        if self._feed_url:
            source = replace(source, catalog=str(feed.get_feed_path(self._feed_url, data_directory)))
        self._source = source
        self._job_process: subprocess.Popen[bytes] | None = None
        self._indexed_signatures: list[FileSignature] = []
        self._last_signatures, self._last_change_time = self._get_signatures(), 0.0
        self._next_fetch_time = 0.0
        self._export_schedule, self._sale_schedule = _Schedule(), _Schedule()
        self._errors: dict[str, str | None] = dict.fromkeys(("feed", "export", "sale"))
        self._reported_error: str | None = ""
        self._reported_warnings: list[str] = []

    def build_initial_index(self) -> None:
        """Index the export. If it is refused, the last good one is served; if there is none, raise CatalogError."""
        self.index_directory.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with write_atomically(self.index_directory / SOURCE_FILE) as file:
            file.write(msgspec.json.encode(self._source))
        if self._source.is_remote:
            try:
                Shop.open(self._source.catalog)
            except CatalogError as error:
                raise CatalogError(f"{error} If the URL is a feed, pass --feed.") from error
            return
        self.fetch_feed()
        self._wait_for_writers()
        if Path(self._source.catalog).exists() or not self._errors["feed"]:
            self._index_export(is_low_priority=False)
        if error_message := self._errors["feed"] or self._errors["export"]:
            self._fall_back_to_last_export(error_message)
        self._report_status()

    def fetch_feed(self) -> None:
        """Download the feed if the source is one and its refresh interval has passed. It may run in its own thread."""
        if self._feed_url and time.time() >= self._next_fetch_time:
            self._next_fetch_time = time.time() + self._source.refresh_seconds
            try:
                feed.fetch_feed(self._feed_url, Path(self._source.catalog))
                self._errors["feed"] = None
            except CatalogError as error:
                self._errors["feed"] = str(error)

    def check_catalog(self) -> None:
        """Run an index job if a sale has started or ended, the files have changed, or a retry is due."""
        if self._source.is_remote:
            return
        if self._sale_schedule.is_due:
            self._index_snapshot()
        signatures = self._get_signatures()
        if signatures != self._last_signatures:
            self._last_signatures, self._last_change_time = signatures, time.monotonic()
        is_stable = self._feed_url or time.monotonic() >= self._last_change_time + _DEBOUNCE_SECONDS
        is_due = signatures != self._indexed_signatures or self._export_schedule.is_due
        if is_due and is_stable:
            if path := self._find_open_file():
                self._errors["export"] = f"{path} is still open for writing."
            else:
                self._index_export(is_low_priority=True)
        self._report_status()

    def kill_job(self) -> None:
        """Kill the index job, if one is running."""
        if process := self._job_process:
            process.kill()

    def _get_signatures(self) -> list[FileSignature]:
        return list(map(get_file_signature, self._source.list_files()))

    def _find_open_file(self) -> Path | None:
        return next(filter(is_open_for_writing, self._source.list_files()), None)

    def _wait_for_writers(self) -> None:
        if path := self._find_open_file():
            logger.warning("Waiting until %s is no longer open for writing.", path)
        while self._find_open_file():
            time.sleep(0.25)

    def _fall_back_to_last_export(self, error_message: str) -> None:
        if not self._has_valid_index():
            self._index_snapshot()
        if not self._has_valid_index():
            raise CatalogError(error_message)
        self._load_served_manifest()

    def _has_valid_index(self) -> bool:
        try:
            load_index_directory(self.index_directory)
        except CatalogError:
            return False
        return True

    def _index_export(self, *, is_low_priority: bool) -> None:
        signatures = self._get_signatures()
        if signatures != self._indexed_signatures:
            self._export_schedule.reset_to(None)
        self._indexed_signatures = signatures
        result = self._run_job(IndexJob(self._source, str(self.index_directory), is_low_priority))
        self._errors["export"] = result.error_message
        if result.is_retryable:
            self._export_schedule.schedule_retry()
        else:
            self._export_schedule.reset_to(None)
        if not result.error_message:
            self._load_served_manifest()
            if is_low_priority:
                logger.info("A new export is being served.")

    def _index_snapshot(self) -> None:
        self._errors["sale"] = self._run_job(IndexJob(None, str(self.index_directory))).error_message
        if self._errors["sale"]:
            self._sale_schedule.schedule_retry()
        else:
            self._load_served_manifest()

    def _load_served_manifest(self) -> None:
        if manifest := load_manifest(self.index_directory):
            self._errors["sale"] = None
            self._sale_schedule.reset_to(manifest.expires)
            for warning in manifest.warnings:
                if warning not in self._reported_warnings:
                    logger.warning("%s", warning)
            self._reported_warnings = manifest.warnings

    def _run_job(self, job: IndexJob) -> IndexJobResult:
        command = [sys.executable, "-P", "-m", IndexJob.__module__]
        # Its own process group does not receive Ctrl-C; `kill_job` ends it instead.
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0) as process:
            self._job_process = process
            try:
                output, _ = process.communicate(msgspec.json.encode(job))
            finally:
                process.kill()
        if process.returncode:
            message = f"Indexing exited with status {process.returncode}. It may have run out of memory."
            return IndexJobResult(message, is_retryable=True)
        return msgspec.json.decode(output, type=IndexJobResult)

    def _report_status(self) -> None:
        error_message = " ".join(filter(None, self._errors.values())) or None
        if error_message == self._reported_error:
            return
        with write_atomically(self.index_directory / ERROR_FILE) as file:
            file.write((error_message or "").encode(errors="replace"))
        self._reported_error = error_message
        if error_message:
            logger.warning("The newest export was refused, and the last good one is being served. %s", error_message)
