"""The cache and data directories, and file hashing and writing. `FLOORWALKER_HOME` moves both directories."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import platformdirs
import xxhash

from floorwalker.errors import CatalogError, WriteError


def get_cache_directory() -> Path:
    """Return the directory for files that can be rebuilt."""
    base_directory = os.environ.get("FLOORWALKER_HOME")
    return Path(base_directory, "cache").expanduser() if base_directory else platformdirs.user_cache_path("floorwalker")


def get_data_directory() -> Path:
    """Return the directory for files that cannot be rebuilt."""
    base_directory = os.environ.get("FLOORWALKER_HOME")
    return Path(base_directory, "data").expanduser() if base_directory else platformdirs.user_data_path("floorwalker")


def hash_files(files: list[Path], salt: str = "") -> str:
    """Return a hex digest of `salt` and the contents of `files`. Raise CatalogError if one cannot be read."""
    hasher = xxhash.xxh3_128(salt.encode())
    for path in files:
        try:
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    hasher.update(block)
        except OSError as error:
            raise CatalogError(f"{path}: {error.strerror}") from error
        hasher.update(b"\0")
    return hasher.hexdigest()


@contextmanager
def write_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a file that atomically replaces `path` if the block succeeds. Raise WriteError on an I/O error."""
    partial_path = path.with_name(f"{path.name}.{os.urandom(6).hex()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial_path.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial_path.replace(path)
    except OSError as error:
        raise WriteError(f"{path} could not be written: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial_path.unlink()
