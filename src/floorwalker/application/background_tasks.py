"""The periodic tasks of a served shop."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from floorwalker.application.catalog_sync.reloader import IndexReloader, open_served_shop
from floorwalker.application.catalog_sync.source import Source
from floorwalker.application.catalog_sync.watcher import CatalogWatcher
from floorwalker.application.inventory_overrides.renamed_catalog import check_renamed_catalog
from floorwalker.application.retention import RetentionJob, save_retention_policy
from floorwalker.application.service import Service
from floorwalker.application.settings import Settings
from floorwalker.catalog.shop_details import ShopDetails
from floorwalker.errors import FloorwalkerError, UnavailableError, strip_control_characters
from floorwalker.shop import open_information

logger = logging.getLogger("floorwalker")
POLL_INTERVAL_SECONDS = 0.25
_RETENTION_INTERVAL_SECONDS = 2


def schedule_periodic_task(interval_seconds: float, task: Callable[[], None]) -> None:
    """Call `task` in a daemon thread, `interval_seconds` after each call ends. A repeated error is logged once."""

    def run_forever() -> None:
        last_error = None
        while True:
            try:
                task()
                last_error = None
            except (FloorwalkerError, OSError) as error:
                if str(error) != last_error:
                    logger.warning("%s", last_error := str(error))
            time.sleep(interval_seconds)

    threading.Thread(target=run_forever, daemon=True).start()


@contextmanager
def run_machine_tasks(source: Source, settings: Settings, *, is_default_directory: bool) -> Iterator[Path]:
    """Index `source`, start the tasks that run once on each machine, and yield the index directory.

    `is_default_directory` says that `settings.data` was derived from the catalog's name, not chosen by the operator.
    """
    # A bad page stops the server before it listens. While this reference lives, the service shares the pages.
    _information = open_information(ShopDetails(**source.resolve_details()))
    watcher = CatalogWatcher(source, settings.data_directory)
    try:
        watcher.build_initial_index()
        if is_default_directory:
            with suppress(UnavailableError):  # the server starts while a remote store is down, and answers 503
                check_renamed_catalog(open_served_shop(watcher.index_directory).index, settings)
        save_retention_policy(settings)
        schedule_periodic_task(_RETENTION_INTERVAL_SECONDS, RetentionJob(settings).delete_expired)
        schedule_periodic_task(POLL_INTERVAL_SECONDS, watcher.check_catalog)
        if source.is_feed:
            schedule_periodic_task(POLL_INTERVAL_SECONDS, watcher.fetch_feed)
        yield watcher.index_directory
    finally:
        watcher.kill_job()


def start_service(index_directory: Path, settings: Settings) -> Service:
    """Return a service with `settings` that follows the index in `index_directory`."""
    reloader = IndexReloader(index_directory, settings)
    schedule_periodic_task(POLL_INTERVAL_SECONDS, reloader.reload_if_changed)
    return reloader.service


class _PlainTextFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return "\n".join(map(strip_control_characters, super().format(record).split("\n")))


def configure_logging() -> None:
    """Log to standard error, without the control characters that a catalog could contain."""
    handler = logging.StreamHandler()
    handler.setFormatter(_PlainTextFormatter("%(asctime)s %(levelname)s %(message)s"))
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.INFO)
