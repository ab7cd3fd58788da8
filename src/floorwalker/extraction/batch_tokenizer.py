"""Tokenizes many lines into flat arrays. The tokens are those of `text.tokenize`, plus markers for punctuation."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, count
from string import ascii_lowercase, ascii_uppercase

import numpy as np

from floorwalker.arrays import (
    Array,
    compute_lengths,
    compute_offsets,
    factorize_items,
    find_sorted_indices,
    gather_runs,
)
from floorwalker.extraction import term_ids
from floorwalker.extraction.token_interning import intern_chunks
from floorwalker.text import join_mixed_numbers, split_words

LINE_END, SENTENCE_END, CLAUSE_END = BOUNDARIES = "\x01", "\x02", "\x03"
_BOUNDARY_CHUNKS = {marker.encode(): [marker] for marker in BOUNDARIES} | {
    sign.encode(): [CLAUSE_END] for sign in "-&–—•"
}
_ASCII_TABLE = bytes.maketrans(
    f";!?,()|\t\n\r\v\f{ascii_uppercase}".encode(), f"\2\2\2\3\3\3\3     {ascii_lowercase}".encode()
)
_PADDED_MARKERS = ((b"\2", b" \2 "), (b"\3", b" \3 "), (b". ", b" \2 "))
_SPACE_BEFORE_MARK = re.compile(r""" (?=(?:["”″]|['’′]{1,2}) )(?<=[\d½¼¾] )""")  # of an inch or a foot: 36 "
_WIDE_PUNCTUATION = re.compile(r"[。、！？；]|，(?!\d)")
_LINES_PER_BLOCK = 1000  # few enough for a block to stay in the CPU cache


class TokenBatch:
    """`ids` holds each token's index in `vocabulary`. Every line ends with a LINE_END token."""

    def __init__(self, lines: Sequence[str]) -> None:
        # A catalog repeats itself, so each distinct chunk (text between two spaces) is tokenized only once.
        blocks = (lines[start : start + _LINES_PER_BLOCK] for start in range(0, len(lines), _LINES_PER_BLOCK))
        chunks, chunk_ids = intern_chunks(map(_encode_block, blocks))
        chunk_tokens = [_BOUNDARY_CHUNKS.get(chunk) or _split_chunk(chunk.decode()) for chunk in chunks]
        self.vocabulary, token_ids = factorize_items(chain.from_iterable(chunk_tokens))
        positions, _ = gather_runs(compute_offsets(compute_lengths(chunk_tokens)), chunk_ids)
        self.ids: Array = token_ids.take(positions).astype(np.intp)
        self._word_ids = dict(zip(self.vocabulary, count()))

    def match_predicate(self, predicate: Callable[[str], bool], positions: Array | None = None) -> Array:
        """Return the result of `predicate` on the text of each token at `positions` (None: every token)."""
        return self._take_tokens(np.fromiter(map(predicate, self.vocabulary), bool, len(self.vocabulary)), positions)

    def match_words(self, words: Iterable[str], positions: Array | None = None) -> Array:
        """Return whether each token at `positions` (None: every token) is one of `words`."""
        is_listed = np.zeros(len(self.vocabulary), bool)
        is_listed[[self._word_ids[word] for word in words if word in self._word_ids]] = True
        return self._take_tokens(is_listed, positions)

    def _take_tokens(self, word_values: Array, positions: Array | None) -> Array:
        return word_values.take(self.ids if positions is None else self.ids[positions])


def find_phrases(word_hashes: Array, ids: Array, phrases: Sequence[Sequence[str]]) -> tuple[Array, Array, Array]:
    """Return `(starts, lengths, phrase_indices)` of the occurrences of `phrases` that no longer one contains.

    Args:
        word_hashes: The hash of each word of the vocabulary.
        ids: The text to search, as indices into `word_hashes`.
    """
    phrase_hashes = np.array([term_ids.hash_phrase(phrase) for phrase in phrases], np.uint64)
    order = phrase_hashes.argsort()
    starts = np.flatnonzero(np.isin(word_hashes, term_ids.hash_texts(phrase[0] for phrase in phrases))[ids])
    lengths, phrase_indices = np.zeros((2, len(starts)), np.int64)
    active, hashes = np.arange(len(starts)), np.zeros(len(starts), np.uint64)
    for offset in range(max(map(len, phrases), default=0)):
        next_ids = ids.take(starts[active] + offset, mode="clip")
        expected_hashes = term_ids.hash_texts(phrase[offset] for phrase in phrases if len(phrase) > offset)
        continues = np.isin(word_hashes, expected_hashes)[next_ids]
        active, hashes = active[continues], term_ids.chain_hashes(hashes[continues], word_hashes[next_ids[continues]])
        indices, is_phrase = find_sorted_indices(phrase_hashes[order], hashes)
        lengths[active[is_phrase]], phrase_indices[active[is_phrase]] = offset + 1, order[indices[is_phrase]]
    ends = np.where(lengths > 0, starts + lengths, 0)
    is_outermost = ends > np.maximum.accumulate(np.append(0, ends))[:-1]
    return starts[is_outermost], lengths[is_outermost], phrase_indices[is_outermost]


def _encode_block(lines: Sequence[str]) -> bytes:
    """Return `lines` as lower-case UTF-8, with a space on each side of every boundary marker."""
    text = f" {LINE_END} ".join([*map(join_mixed_numbers, lines), ""])
    if text.count(LINE_END) > len(lines):
        return _encode_block([line.replace(LINE_END, "\0") for line in lines])
    source = _SPACE_BEFORE_MARK.sub("", f" {text}").encode("utf-8", "replace")
    translated = bytearray(source.translate(_ASCII_TABLE))
    np.frombuffer(translated, np.uint8)[_find_numeric_commas(np.frombuffer(source, np.uint8))] = ord(",")
    data = bytes(translated)
    for marker, padded in _PADDED_MARKERS:
        data = data.replace(marker, padded)
    return data


def _find_numeric_commas(data: Array) -> Array:
    """Return the positions of the commas between two digits. A byte of a non-ASCII character may be of a digit."""
    commas = np.flatnonzero(data == ord(","))
    neighbors = data[np.stack([commas - 1, commas + 1])]
    positions: Array = commas[((neighbors >= ord("0")) & (neighbors <= ord("9")) | (neighbors > 0x7F)).all(axis=0)]
    return positions


def _split_chunk(chunk: str) -> list[str]:
    if chunk.isascii():
        return split_words(chunk)
    return [word for part in _WIDE_PUNCTUATION.split(chunk) for word in (CLAUSE_END, *split_words(part))][1:]
