"""Keeps a worker's service on the newest index."""

from contextlib import suppress
from pathlib import Path

import msgspec

from floorwalker.application.catalog_sync.source import Source, get_file_signature
from floorwalker.application.catalog_sync.watcher import ERROR_FILE, SOURCE_FILE
from floorwalker.application.service import Service
from floorwalker.application.settings import Settings
from floorwalker.errors import CatalogError
from floorwalker.index.cache import INDEX_FILE
from floorwalker.shop import Shop


class IndexReloader:
    def __init__(self, index_directory: Path, settings: Settings) -> None:
        """Create `self.service` with `settings`, on the `index_directory` that a CatalogWatcher maintains."""
        self._directory, self._signature = index_directory, get_file_signature(index_directory / INDEX_FILE)
        self._load_error: str | None = None
        self.service = Service(open_served_shop(index_directory), settings)
        self.service.warm_up()
        self._update_catalog_error()

    def reload_if_changed(self) -> None:
        """Serve a new index if there is one, and apply new overrides so that the next turn need not."""
        signature = get_file_signature(self._directory / INDEX_FILE)
        try:
            if signature != self._signature or self.service.catalog_view.base.index.is_replaced():
                self.service.replace_shop(open_served_shop(self._directory))
                self._signature, self._load_error = signature, None
        except CatalogError as error:  # for example, Floorwalker was upgraded under a running server
            self._signature, self._load_error = signature, f"{error} Restarting the server may fix it."
            raise
        finally:
            self._update_catalog_error()
        self.service.catalog_view.get_current_shop()

    def _update_catalog_error(self) -> None:
        with suppress(FileNotFoundError):
            self.service.catalog_error = self._load_error or (self._directory / ERROR_FILE).read_text("utf-8") or None


def open_served_shop(index_directory: Path) -> Shop:
    """Open the index in `index_directory`, or the remote index that it names."""
    source = msgspec.json.decode((index_directory / SOURCE_FILE).read_bytes(), type=Source)
    if source.is_remote:
        return Shop.open(source.catalog, weights=source.weights, semantic=source.semantic, **source.resolve_details())
    return Shop.open(index_directory, semantic=source.semantic, **source.resolve_details())
