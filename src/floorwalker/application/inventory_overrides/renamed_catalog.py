"""Detects that a catalog was served under another name, whose overrides the new name's data directory lacks."""

from contextlib import closing, suppress
from pathlib import Path

from floorwalker.application.inventory_overrides.record import get_products
from floorwalker.application.inventory_overrides.repository import OverrideRepository
from floorwalker.application.settings import Settings
from floorwalker.errors import FloorwalkerError, UnavailableError
from floorwalker.index import Index
from floorwalker.storage import STORE_FILE, open_store


def check_renamed_catalog(index: Index, settings: Settings) -> None:
    """Raise FloorwalkerError if the store of `settings` is new and a sibling's overrides products of `index`."""
    directory = settings.data_directory
    with closing(open_store(settings.store, directory)) as store:
        if OverrideRepository(index, store).get_revision():
            return
    for path in sorted(directory.parent.glob(f"*/{STORE_FILE}"), key=lambda path: -path.stat().st_mtime):
        if path.parent != directory and (product_id := _find_overridden_product(index, path.parent)):
            raise FloorwalkerError(
                f"Product {product_id!r} of this catalog is hidden or changed in {path.parent}, the data directory of "
                f"a catalog with another name. To keep its changes, pass --data {path.parent}. If this is another "
                f"shop, pass --data {directory}."
            )


def _find_overridden_product(index: Index, data_directory: Path) -> str | None:
    record = None
    with suppress(UnavailableError), closing(open_store(None, data_directory)) as store:
        record = OverrideRepository(index, store).load_record()
    entries = {id_: entry for id_, entry in (record.products if record else {}).items() if entry.is_active}
    products = get_products(index, entries)
    return next((id_ for id_, product in products.items() if product and product.title == entries[id_].title), None)
