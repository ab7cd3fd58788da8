"""Opens the arrays of an embedded index, from a catalog file through the cache or from an index directory."""

import time
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial
from math import inf
from pathlib import Path

import msgspec
import numpy as np

from floorwalker.catalog import Product, ReadOptions, list_input_files, read_catalog
from floorwalker.errors import CatalogError, WriteError
from floorwalker.gc_control import disable_gc
from floorwalker.index.array_file import Arrays, load_arrays, load_or_build_arrays
from floorwalker.index.embedded import unpack_products
from floorwalker.index.format import get_format_key
from floorwalker.index.protocol import Progress
from floorwalker.lexicon import Lexicon
from floorwalker.lexicon.language_detection import select_catalog_language
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.paths import hash_files

type BuildHook = Callable[[str, Iterable[Product]], object]  # takes the index's name and its products
INDEX_FILE = "index.arrays"
_FORMAT_ARRAY = "code"  # earlier releases read this name too, and so refuse a newer index with a clear message


def load_or_build_index(
    path: Path,
    options: ReadOptions,
    get_lexicon: Callable[[str], Lexicon],
    progress: Progress | None,
    build_hook: BuildHook | None,
) -> Arrays:
    """Return the index of the catalog file `path`. It is built unless the cache has one for the same content.

    Args:
        get_lexicon: Returns the shop's lexicon for a language.
        progress: Called during a build with the number of products done, and their total.
        build_hook: Runs in another process during a build, if a core is free. It may only fill a cache of its own.
    """

    english = get_lexicon(DEFAULT_LANGUAGE)

    def compute_cache_key() -> str:
        return hash_files(list_input_files(path, options), f"{get_format_key()} {english.digest} {options!r}")

    def build_index() -> Arrays:
        from floorwalker.index.writer import build_arrays, pack_products
        from floorwalker.parallel import run_in_background

        with disable_gc():
            catalog = read_catalog(path, options)
            if compute_cache_key() != cache_key:
                raise CatalogError(f"{path} changed while it was being read. Try again once it is fully written.")
            name = f"{cache_key}-{catalog.expires:.0f}" if catalog.expires else cache_key
            lexicon = get_lexicon(select_catalog_language(path, options, catalog.products, english))
            packed = pack_products(catalog.products)
            catalog.products.clear()  # before any fork, after which each page that changes is copied
            if build_hook:
                task = partial(build_hook, name, unpack_products(packed, slice(None)))
                background_tasks.enter_context(run_in_background(task))
            arrays = build_arrays(packed, lexicon, progress)
        return arrays | {
            "name": np.frombuffer(name.encode(), np.uint8),
            _FORMAT_ARRAY: np.frombuffer(get_format_key().encode(), np.uint8),
            "expires": np.array([catalog.expires or inf]),
            "report": np.frombuffer(msgspec.msgpack.encode(catalog.report), np.uint8),
        }

    cache_key = compute_cache_key()
    try:
        with ExitStack() as background_tasks:
            return load_or_build_arrays(cache_key, build_index, _is_current)
    except WriteError:
        raise
    except OSError as error:  # from the temporary files through which workers pass their results
        raise WriteError(f"The index could not be written: {error}") from error


def load_index_directory(directory: Path) -> Arrays:
    """Return the index saved in `directory`. Raise CatalogError if it is missing, of another format, or expired."""
    arrays = load_arrays(directory / INDEX_FILE)
    if arrays is None:
        raise CatalogError(f"{directory} holds no index. Give a catalog file, or build one with `floorwalker index`.")
    remedy = "Run `floorwalker index` again."
    if arrays[_FORMAT_ARRAY].tobytes() != get_format_key().encode():
        raise CatalogError(f"{directory} was built by another version of Floorwalker. {remedy}")
    if not _is_current(arrays):
        raise CatalogError(f"A dated sale has started or ended since {directory} was built. {remedy}")
    return arrays


def _is_current(arrays: Arrays) -> bool:
    return bool(arrays["expires"][0] > time.time())
