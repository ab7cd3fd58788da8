"""Interns the chunks between spaces without making a Python object of each, because a catalog has millions."""

from collections.abc import Iterable

import numpy as np
from xxhash import xxh3_64_intdigest

from floorwalker.arrays import Array, compute_lengths, compute_offsets, find_run_starts
from floorwalker.extraction.term_ids import HASH_MULTIPLIER

_WORD_BYTES = 8  # read as one integer


def intern_chunks(blocks: Iterable[bytes]) -> tuple[list[bytes], Array]:
    """Return the distinct chunks of `blocks`, and the index among them of each chunk in order."""
    padded = [block.center(len(block) + 2 * _WORD_BYTES) for block in blocks] or [b" " * _WORD_BYTES]
    block_starts, block_hashes = zip(*map(_hash_chunks, padded), strict=True)
    offsets = compute_offsets(compute_lengths(padded)).tolist()
    starts = np.concatenate([each + offset for each, offset in zip(block_starts, offsets, strict=False)])
    hashes, data = np.concatenate(block_hashes), b"".join(padded)
    # With the position in the low bits of each hash, a plain sort does the work of the much slower argsort.
    position_bits = len(hashes).bit_length()
    hashes >>= position_bits
    hashes <<= position_bits
    hashes |= np.arange(len(hashes), dtype=np.uint64)
    hashes.sort()
    positions = (hashes & (1 << position_bits) - 1).view(np.int64)
    is_first = find_run_starts(hashes >> position_bits)
    chunk_ids = np.empty(len(positions), np.int32)
    chunk_ids[positions] = is_first.cumsum(dtype=np.int32) - 1
    return [data[start : data.index(b" ", start)] for start in starts[positions[is_first]].tolist()], chunk_ids


def _hash_chunks(data: bytes) -> tuple[Array, Array]:
    """Return the start and the hash of each chunk. The first and last 8 bytes cover all but a few chunks."""
    is_space = np.frombuffer(data, np.uint8) == ord(" ")
    starts, ends = (np.flatnonzero(is_space[1:] != is_space[:-1]) + 1).reshape(-1, 2).T
    lengths = (ends - starts).view(np.uint64)
    integers = np.ndarray(len(data) - _WORD_BYTES + 1, "<u8", data, strides=(1,))
    excess_bits = 8 * (_WORD_BYTES - np.minimum(lengths, _WORD_BYTES))
    hashes = lengths
    for part in (integers[starts] << excess_bits >> excess_bits, integers[ends - _WORD_BYTES] >> excess_bits, 0):
        hashes = (hashes ^ hashes >> 32) * HASH_MULTIPLIER + part
    long = np.flatnonzero(lengths > 2 * _WORD_BYTES)
    hashes[long] = [xxh3_64_intdigest(data[start:end]) for start, end in zip(starts[long], ends[long], strict=True)]
    return starts, hashes
