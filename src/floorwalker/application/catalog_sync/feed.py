"""Fetches a catalog from a URL: a file, a paged product API, or the home page of a shop that has one."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO
from urllib.parse import urlsplit

import msgspec

from floorwalker.application.catalog_sync.http_client import FeedClient, FeedError
from floorwalker.application.catalog_sync.shop_apis import fetch_api_products, find_api_url
from floorwalker.paths import hash_files, write_atomically

_WEB_PAGE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<!--.*?-->\s*)*+<(?:!doctype html|html)", re.IGNORECASE | re.DOTALL)


class _UnchangedError(Exception):
    """Aborts the write of a feed that equals the existing file."""


def get_feed_path(url: str, directory: Path) -> Path:
    """Return the path in `directory` of the local copy of the feed at `url`."""
    suffix = PurePosixPath(urlsplit(url).path).suffix
    return directory / f"feed{suffix if suffix[1:].isalnum() and len(suffix) < 10 else ''}"


def fetch_feed(url: str, path: Path, client: FeedClient | None = None) -> None:
    """Replace `path` with the feed at `url`, if all of it arrives and it differs. `client` makes the requests.

    Raises:
        CatalogError: A request failed, or the pages are inconsistent. `path` is then unchanged.
    """
    with suppress(_UnchangedError), write_atomically(path) as file:
        _write_feed(url, file, client or FeedClient())
        file.flush()
        if path.exists() and hash_files([path]) == hash_files([Path(file.name)]):
            raise _UnchangedError


def _write_feed(url: str, file: BinaryIO, client: FeedClient) -> None:
    if (document := fetch_api_products(url, client)) is None:
        _, final_url = client.download_file(url, file)
        file.flush()
        with Path(file.name).open("rb") as download:
            if not _WEB_PAGE.match(download.read(4096)):
                return
        if PurePosixPath(urlsplit(url).path).suffix or urlsplit(final_url).path.endswith("/password"):
            raise FeedError("The feed's URL returned a web page, such as a login form, and not a catalog.")
        if (document := fetch_api_products(find_api_url(final_url, client), client)) is None:
            raise FeedError("The shop's /products.json has no products, or is not Shopify's.")
        file.seek(0)
        file.truncate()
    file.write(msgspec.json.encode(document))
