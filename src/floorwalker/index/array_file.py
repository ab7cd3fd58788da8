"""Named arrays in one immutable file, which is written atomically and read by mapping it into memory."""

import mmap
import time
from collections.abc import Callable
from contextlib import suppress
from math import prod
from pathlib import Path

import msgspec
import numpy as np

from floorwalker.arrays import Array
from floorwalker.paths import get_cache_directory, write_atomically

type Arrays = dict[str, Array]
type _Footer = dict[str, tuple[str, tuple[int, ...], int]]  # by name: dtype, shape, offset
_ALIGNMENT, _OFFSET_BYTES = 64, 8
_MAX_CACHED_FILE_COUNT = 24  # of each type
_MAX_PARTIAL_FILE_AGE_SECONDS = 3600


def save_arrays(path: Path, arrays: Arrays) -> None:
    """Write `arrays` to `path`, followed by a footer and the footer's offset."""
    footer: _Footer = {}
    with write_atomically(path) as file:
        for name, array in arrays.items():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            footer[name] = (array.dtype.str, array.shape, file.tell())
            file.write(np.ascontiguousarray(array).reshape(-1).data)
        footer_offset = file.tell()
        file.write(msgspec.msgpack.encode(footer) + footer_offset.to_bytes(_OFFSET_BYTES, "little"))


def load_arrays(path: Path) -> Arrays | None:
    """Return the arrays of `path`, read-only, or None if the file is missing or corrupt."""
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        footer_offset = int.from_bytes(data[-_OFFSET_BYTES:], "little")
        footer = msgspec.msgpack.decode(data[footer_offset:-_OFFSET_BYTES], type=_Footer)
        return {
            name: np.frombuffer(data, dtype, prod(shape), offset).reshape(shape)
            for name, (dtype, shape, offset) in footer.items()
        }
    except OSError, ValueError, msgspec.DecodeError:
        return None


def load_or_build_arrays(name: str, build: Callable[[], Arrays], is_fresh: Callable[[Arrays], bool] = bool) -> Arrays:
    """Return the arrays cached under `name`. If they are missing or fail `is_fresh`, cache and return `build()`."""
    path = get_cache_directory() / f"{name}.arrays"
    if (arrays := load_arrays(path)) and is_fresh(arrays):
        with suppress(OSError):  # the cache may be read-only
            path.touch()
        return arrays
    arrays = build()
    save_arrays(path, arrays)
    _prune_cache(path.parent)
    return load_arrays(path) or arrays


def _prune_cache(directory: Path) -> None:
    """Delete the least recently used files, and the partial files of killed builds."""
    with suppress(OSError):  # another process may be pruning too
        min_time = time.time() - _MAX_PARTIAL_FILE_AGE_SECONDS
        expired = [path for path in directory.glob("*.part") if path.stat().st_mtime < min_time]
        for pattern in ("*.arrays", "*.lexicon"):
            expired += sorted(directory.glob(pattern), key=lambda path: -path.stat().st_mtime)[_MAX_CACHED_FILE_COUNT:]
        for path in expired:
            path.unlink()
