"""Array helpers: runs of varying length, packed byte strings, and a cache of one value."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence, Sized
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]


def compute_lengths(runs: Iterable[Sized]) -> Array:
    return np.fromiter(map(len, runs), np.int64)


def compute_offsets(lengths: Array | Sequence[int]) -> Array:
    """Return the start of each run of `lengths`, and then the end of the last."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def expand_ranges(starts: Array, ends: Array) -> Array:
    """Return the concatenation of `range(start, end)` for each pair of `starts` and `ends`."""
    return _expand_runs(starts, ends - starts)


def gather_runs(offsets: Array, run_indices: Array) -> tuple[Array, Array]:
    """Return the positions of the items in the runs `run_indices`, which `offsets` delimits, and each run's length."""
    starts = offsets[run_indices]
    lengths = offsets[run_indices + 1] - starts
    return _expand_runs(starts, lengths), lengths


def find_run_starts(values: Array) -> Array:
    """Return a mask of the `values` that differ from the previous one."""
    starts = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def find_sorted_indices(sorted_values: Array, targets: Array) -> tuple[Array, Array]:
    """Return `(indices, is_present)` for `targets` in `sorted_values`. An index is valid only where `is_present`."""
    if not len(sorted_values):
        return np.zeros(len(targets), np.intp), np.zeros(len(targets), bool)
    indices = np.minimum(sorted_values.searchsorted(targets), len(sorted_values) - 1)
    return indices, sorted_values[indices] == targets


def factorize_items[T: Hashable](items: Iterable[T]) -> tuple[list[T], Array]:
    """Return the distinct `items` in order of appearance, and the index among them of each item."""
    index_by_item: dict[T, int] = defaultdict(count().__next__)
    indices = np.fromiter(map(index_by_item.__getitem__, items), np.int32)
    return list(index_by_item), indices


def pack_blobs(name: str, blobs: Sequence[bytes]) -> dict[str, Array]:
    """Return the two arrays from which `Blobs(arrays, name)` reads `blobs`."""
    return {name: np.frombuffer(b"".join(blobs), np.uint8), f"{name}_offsets": compute_offsets(compute_lengths(blobs))}


class Blobs:
    """The byte strings that `pack_blobs` stored in `arrays` under `name`, read without copying."""

    def __init__(self, arrays: dict[str, Array], name: str) -> None:
        self._data, self._offsets = arrays[name].data, arrays[f"{name}_offsets"].data

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> memoryview:
        return self._data[self._offsets[index] : self._offsets[index + 1]]

    def get_text(self, index: int) -> str:
        """Return the blob at `index`, decoded as UTF-8."""
        return str(self[index], "utf-8")


class LastValue[T]:
    """A cache of one value, by a key that need not be hashable. Threads may share it, so values are not modified."""

    _entry: tuple[object, T] | None = None

    def get_or_compute(self, key: object, compute: Callable[[], T]) -> T:
        """Return the cached value if its key equals `key`, and otherwise cache and return `compute()`."""
        entry = self._entry
        if entry is None or entry[0] != key:
            entry = self._entry = key, compute()
        return entry[1]


def _expand_runs(starts: Array, lengths: Array) -> Array:
    positions = np.repeat(starts - lengths.cumsum() + lengths, lengths)
    positions += np.arange(len(positions))
    return positions
