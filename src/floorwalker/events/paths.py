"""The default data directory of a served catalog."""

from pathlib import Path

import xxhash

from floorwalker.paths import get_data_directory


def is_url(catalog: str) -> bool:
    """Return True if `catalog` is an HTTP or HTTPS URL."""
    return catalog.startswith(("http://", "https://"))


def get_shop_directory(catalog: str) -> Path:
    """Return a directory named for the path or URL `catalog`, so that two shops on one machine share no data."""
    location = catalog if is_url(catalog) else str(Path(catalog).absolute().parent.resolve() / Path(catalog).name)
    return get_data_directory() / "shops" / xxhash.xxh3_64_hexdigest(location.encode(errors="replace"))
