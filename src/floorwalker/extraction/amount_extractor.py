"""Finds amounts ("5.5 mm", "pack of 6"), measures ("48 in wide") and dimensions ("8 x 10 ft") in a batch of tokens."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain

import numpy as np

from floorwalker.arrays import Array, compute_lengths, compute_offsets, gather_runs
from floorwalker.extraction import term_ids
from floorwalker.extraction.batch_tokenizer import SENTENCE_END, TokenBatch
from floorwalker.locales import Locale
from floorwalker.text.measures import MAX_WORDS_AFTER, MAX_WORDS_BEFORE
from floorwalker.text.units import Amount, Units

_UNIT_WINDOW = np.arange(2)  # "5 mm", which is most amounts and has few distinct forms
_AMOUNT_WINDOW, _NUMBER_INDEX = np.arange(-2, 5), 2  # "pack of 6", "24 x 200 ml", "12 fl. oz"
_DIMENSION_WINDOW = np.arange(-5, 3)  # around the "x" of "8 in. W. x 10 in"
_MIN_DEFAULT_UNIT_SHARE = 0.6


def find_amounts(tokens: TokenBatch, token_lines: Array, is_number: Array, units: Units) -> list[tuple[Array, Array]]:
    """Return groups of `(token_positions, term_ids)`, each in order of position.

    Args:
        token_lines: The line of each token.
        is_number: For each token, whether it is a number.
    """
    numbers = np.flatnonzero(is_number)
    has_unit = tokens.match_words(units.in_listings, numbers + 1)
    second_before, third_after = numbers - 2, np.minimum(numbers + 3, len(tokens.ids) - 1)
    is_compound = tokens.match_words(units.pack_prepositions, numbers - 1)
    is_compound &= tokens.match_words(units.pack_words, second_before)
    is_compound |= tokens.match_words(["x"], numbers + 1) & tokens.match_words(units.content_units, third_after)
    is_compound |= tokens.match_words(["+", *units.fluid_words], numbers + 1)
    separators = numbers[tokens.match_words(units.dimension_separators, numbers - 1)] - 1
    return [
        _read_windows(tokens, token_lines, numbers[has_unit], _UNIT_WINDOW, partial(_read_unit_amount, units)),
        _read_windows(
            tokens, token_lines, numbers[is_compound & ~has_unit], _AMOUNT_WINDOW, partial(_read_compound_amount, units)
        ),
        _read_windows(tokens, token_lines, separators, _DIMENSION_WINDOW, partial(_read_dimensions, units)),
    ]


def find_measures(tokens: TokenBatch, token_lines: Array, is_number: Array, locale: Locale) -> tuple[Array, Array]:
    """Return the `(token_positions, term_ids)` of the amounts of named measures. The arguments are as above."""
    names, number_counts = np.flatnonzero(tokens.match_words(locale.measures.names)), is_number.cumsum()
    first, last = ((names + offset).clip(0, len(is_number) - 1) for offset in (-MAX_WORDS_BEFORE - 1, MAX_WORDS_AFTER))
    default_units = _find_default_units(tokens, np.flatnonzero(is_number) + 1, locale.units)

    def read_window(words: Sequence[str]) -> list[int]:
        amount = locale.measures.read_listing_measure(words, default_units)
        return [term_ids.get_amount_id(*amount)] if amount else []

    offsets = np.arange(-MAX_WORDS_BEFORE, MAX_WORDS_AFTER + 1)
    return _read_windows(tokens, token_lines, names[number_counts[last] > number_counts[first]], offsets, read_window)


def _find_default_units(tokens: TokenBatch, positions: Array, units: Units) -> dict[str, Amount]:
    """Return, by dimension, the unit that most of the tokens at `positions` name, for numbers that have none."""
    counts: dict[str, Counter[Amount]] = defaultdict(Counter)
    for word_id, count in zip(*np.unique_counts(tokens.ids[positions]), strict=True):
        if unit := units.in_messages.get(tokens.vocabulary[word_id]):
            counts[unit[0]][unit] += int(count)
    best = (each.most_common(1)[0] for each in counts.values())
    return {unit[0]: unit for unit, count in best if count >= _MIN_DEFAULT_UNIT_SHARE * counts[unit[0]].total()}


def _read_windows(
    tokens: TokenBatch,
    token_lines: Array,
    positions: Array,
    offsets: Array,
    read_window: Callable[[Sequence[str]], list[int]],
) -> tuple[Array, Array]:
    """Call `read_window` once for each distinct run of words at `offsets` from `positions`."""
    unclipped = positions[:, None] + offsets
    windows = unclipped.clip(0, len(tokens.ids) - 1)
    is_in_line = (token_lines[windows] == token_lines[positions, None]) & (unclipped >= 0)
    word_ids = tokens.ids[np.where(is_in_line, windows, -1)]  # the last token is a LINE_END
    window_hashes = np.zeros(len(positions), np.uint64)
    for column in word_ids.T:
        window_hashes = term_ids.chain_hashes(window_hashes, column.astype(np.uint64))
    _, firsts, inverse = np.unique(window_hashes, return_index=True, return_inverse=True)
    id_lists = [read_window([tokens.vocabulary[each] for each in window]) for window in word_ids[firsts].tolist()]
    indices, counts = gather_runs(compute_offsets(compute_lengths(id_lists)), inverse)
    return positions.repeat(counts), np.fromiter(chain.from_iterable(id_lists), np.uint64)[indices]


def _read_unit_amount(units: Units, words: Sequence[str], index: int = 0) -> list[int]:
    return [term_ids.get_amount_id(*amount) for amount in units.read_amounts(words, index)]


def _read_compound_amount(units: Units, words: Sequence[str]) -> list[int]:
    if words[_NUMBER_INDEX + 1] in units.fluid_words:
        words = [*words[:_NUMBER_INDEX], *(word for word in words[_NUMBER_INDEX:] if word != SENTENCE_END)]
    return _read_unit_amount(units, words, _NUMBER_INDEX)


def _read_dimensions(units: Units, words: Sequence[str]) -> list[int]:
    terms = units.extract_dimension_terms([word for word in words if word != SENTENCE_END])
    return [term_ids.to_term_id(term_ids.hash_text(term)) for term in terms]
