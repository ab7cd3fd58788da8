"""Where a served catalog comes from, and how its files are observed."""

import errno
import os
import signal
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct, structs

from floorwalker.catalog import ReadOptions, get_shop_files, list_input_files
from floorwalker.catalog.options import resolve_details
from floorwalker.catalog.shop_details import ShopDetails
from floorwalker.errors import CatalogError
from floorwalker.events.paths import is_url
from floorwalker.index.cache import INDEX_FILE
from floorwalker.shop import Shop

type FileSignature = tuple[int, int, int] | None


class Source(Struct, frozen=True):
    """A catalog, and how to read it."""

    catalog: str  # a file, an index directory, or the URL of an OpenSearch index or a feed
    options: ReadOptions = ReadOptions()
    lexicon: str | None = None
    weights: str | None = None
    semantic: bool | str = False
    is_feed: bool = False
    refresh_seconds: float = 900  # between fetches of a feed
    max_shrink: float = 0.3  # the share of its products that an export may lose; 1 disables the export checks
    details: ShopDetails = ShopDetails()

    @property
    def is_remote(self) -> bool:
        """Whether it is an index that another program builds and replaces."""
        return is_url(self.catalog) and not self.is_feed

    def open_shop(self) -> Shop:
        details = self.resolve_details()
        return Shop.open(
            self.catalog, self.options, lexicon=self.lexicon, weights=self.weights, semantic=self.semantic, **details
        )

    def open_catalog(self) -> Shop:
        """Open the shop without its pages, so that an unreadable page cannot hold back an export."""
        return structs.replace(self, details=ShopDetails(pages="")).open_shop()

    def resolve_details(self) -> dict[str, Any]:
        """Return the `pages`, `pages_url` and `contact` arguments of `Shop.open`, with the config file's values."""
        return structs.asdict(resolve_details(Path(self.catalog), self.options, self.details))

    def list_files(self) -> list[Path]:
        """Return every local file that `open_shop` reads, the catalog first."""
        path = Path(self.catalog)
        try:
            files = (
                [path / INDEX_FILE]
                if path.is_dir()
                else [*list_input_files(path, self.options), *get_shop_files(path, self.options).values()]
            )
        except CatalogError:  # `open_shop` reports what is wrong with the config file
            files = [path]
        return [*files, *(Path(file) for file in (self.lexicon, self.weights) if file)]


def get_file_signature(path: Path) -> FileSignature:
    """Return a value that changes when `path` is written to or replaced, or None if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def is_open_for_writing(path: Path) -> bool:
    """Return True if a process has `path` open for writing. Only Linux can tell, and only to the file's owner."""
    if sys.platform != "linux" or not path.is_file():
        return False
    import fcntl

    try:
        with path.open("rb") as file:
            # A read lease is refused while there is a writer. One that arrives during the lease sends us a signal,
            # and the default, SIGIO, would end the process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return error.errno == errno.EAGAIN and _is_on_local_filesystem(path)
    return False


def _is_on_local_filesystem(path: Path) -> bool:
    """NFS and SMB refuse a lease even without a writer."""
    device = path.stat().st_dev
    mounts = (line.split() for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines())
    types = [
        fields[fields.index("-") + 1] for fields in mounts if fields[2] == f"{os.major(device)}:{os.minor(device)}"
    ]
    return not any(type_.startswith(("nfs", "cifs", "smb")) for type_ in types)
