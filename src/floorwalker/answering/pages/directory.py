"""A directory of pages, indexed, and read again when its files change."""

import logging
import os
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote
from weakref import WeakValueDictionary

from floorwalker.answering.pages.reader import SUFFIXES, Page, read_page
from floorwalker.answering.scoring.analysis import AnalyzedPassage, analyze_passages
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.scorer import load_scorer
from floorwalker.catalog.containers.decoding import detect_encoding
from floorwalker.errors import CatalogError, strip_control_characters

logger = logging.getLogger("floorwalker")
MAX_PAGE_COUNT, MAX_PAGE_BYTES, MAX_PAGE_PASSAGE_COUNT, MAX_TAG_COUNT = 1000, 1_000_000, 2000, 20_000
CHECK_INTERVAL_SECONDS = 1.0
_UNSUPPORTED_SUFFIXES = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages")

type FileSignature = tuple[int, int, int, int]


class IndexedPage(NamedTuple):
    name: str  # its path within the directory
    source: str  # its URL, or else `name`
    page: Page
    passages: list[AnalyzedPassage]


class PageSet(NamedTuple):
    pages: list[IndexedPage]
    passage_index: PassageIndex | None  # None if there is no passage
    owners: list[IndexedPage]  # the page of each passage in `passage_index`


class PageDirectory:
    """Threads may share it.

    Args:
        directory: Its pages are read, with those of its subdirectories. Symbolic links that leave it are not.
        base_url: A page that names no URL of its own is at this URL, a slash, and its path without the suffix.

    Raises:
        CatalogError: `directory` is missing or has no pages, or a page cannot be read.
    """

    def __init__(self, directory: Path, base_url: str | None = None) -> None:
        self._directory, self._base_url = directory.absolute(), base_url
        self._lock, self._next_check = threading.Lock(), time.monotonic() + CHECK_INTERVAL_SECONDS
        self._signatures = self._scan_files()
        if not self._signatures:
            raise CatalogError(f"pages directory {directory} has no file that ends in {', '.join(SUFFIXES)}")
        for name, _ in _walk_directory(self._directory.resolve(), self._directory, "", _UNSUPPORTED_SUFFIXES):
            logger.warning("The page %s is left out. Save it as text or HTML.", strip_control_characters(name))
        self._pages = {name: self._read_file(name) for name in self._signatures}
        self._page_set = self._build_page_set()

    def get_pages(self) -> PageSet:
        """Return the pages, after checking the files if CHECK_INTERVAL_SECONDS have passed."""
        if time.monotonic() >= self._next_check:
            self.reload_pages()
        return self._page_set

    def reload_pages(self) -> None:
        """Read the files that have changed. A page that cannot be read is logged and dropped, as it may be outdated."""
        with self._lock:
            self._next_check = time.monotonic() + CHECK_INTERVAL_SECONDS
            try:
                signatures = self._scan_files()
            except CatalogError as error:  # for example, the directory is being replaced
                logger.warning("The pages were not reloaded. %s", strip_control_characters(str(error)))
                return
            if signatures == self._signatures:
                return
            pages = {name: page for name, page in self._pages.items() if signatures.get(name) == self._signatures[name]}
            for name in (name for name in signatures if signatures[name] != self._signatures.get(name)):
                try:
                    pages[name] = self._read_file(name)
                except CatalogError as error:
                    logger.warning("A page is left out. %s", strip_control_characters(str(error)))
            self._pages, self._signatures = pages, signatures
            self._page_set = self._build_page_set()

    def _scan_files(self) -> dict[str, FileSignature]:
        signatures = {}
        try:
            for name, status in _walk_directory(self._directory.resolve(), self._directory, "", SUFFIXES):
                signatures[name] = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
                if len(signatures) > MAX_PAGE_COUNT:
                    raise CatalogError(f"pages directory {self._directory} has more than {MAX_PAGE_COUNT:,} pages")
        except OSError as error:
            raise CatalogError(f"pages directory {error.filename}: {error.strerror}") from error
        return signatures

    def _read_file(self, name: str) -> IndexedPage:
        path = self._directory / name
        try:
            with path.open("rb") as file:
                data = file.read(MAX_PAGE_BYTES + 1)
        except OSError as error:
            raise CatalogError(f"{path}: {error.strerror}") from error
        if len(data) > MAX_PAGE_BYTES or data.count(b"<") > MAX_TAG_COUNT:
            raise CatalogError(f"{path} has more than {MAX_PAGE_BYTES:,} bytes or {MAX_TAG_COUNT:,} HTML tags")
        if not (encoding := detect_encoding(data)):
            raise CatalogError(f"{path} is a binary file; expected Markdown, HTML or plain text")
        page = read_page(data.decode(encoding, "replace"), name)
        if len(page.passages) > MAX_PAGE_PASSAGE_COUNT:
            raise CatalogError(f"{path} has more than {MAX_PAGE_PASSAGE_COUNT:,} sentences and rows")
        url = self._base_url and f"{self._base_url.rstrip('/')}/{quote(name.rpartition('.')[0], errors='replace')}"
        passages = analyze_passages(page.passages, load_scorer().topic_model)
        return IndexedPage(name, page.url or url or strip_control_characters(name), page, passages)

    def _build_page_set(self) -> PageSet:
        pages = [self._pages[name] for name in sorted(self._pages)]
        passages = [passage for page in pages for passage in page.passages]
        owners = [page for page in pages for _ in page.passages]
        return PageSet(pages, PassageIndex(passages) if passages else None, owners)


_open_directories: WeakValueDictionary[tuple[Path, str | None], PageDirectory] = WeakValueDictionary()


def open_page_directory(directory: Path, base_url: str | None) -> PageDirectory:
    """Share a PageDirectory that is in use, so that a server's next export neither waits for pages nor fails on one."""
    key = directory.absolute(), base_url
    if pages := _open_directories.get(key):
        pages.reload_pages()
    else:
        _open_directories[key] = pages = PageDirectory(directory, base_url)
    return pages


def _walk_directory(
    root: Path, directory: Path, prefix: str, suffixes: tuple[str, ...]
) -> Iterator[tuple[str, os.stat_result]]:
    """Yield the relative path and status of each file with one of `suffixes`. A leading ".", "_" or "~" hides it."""
    with os.scandir(directory) as entries:
        visible = [entry for entry in entries if not entry.name.startswith((".", "_", "~"))]
    for entry in visible:
        if entry.is_dir(follow_symlinks=False):
            yield from _walk_directory(root, Path(entry), f"{prefix}{entry.name}/", suffixes)
        elif entry.is_symlink() and not Path(entry).resolve().is_relative_to(root):
            continue
        elif entry.name.lower().endswith(suffixes) and entry.is_file():
            yield prefix + entry.name, entry.stat()
