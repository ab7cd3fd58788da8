"""Splits column names that have no spaces: "seatHeight", "numberofdrawers"."""

import re
from functools import lru_cache

from floorwalker.embeddings.static_model import load_static_model
from floorwalker.locales import DEFAULT_LANGUAGE, Locale

_CASE_BOUNDARY = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z]{2})|_")
_JOINED_WORDS = re.compile(r"\b[a-z]{7,60}\b")
_MIN_WORD_LENGTH, _MAX_WORD_LENGTH = 3, 16
_UNKNOWN_LETTER_COST, _SHORT_WORD_COST = 2.0, 1.6  # a word costs 1


@lru_cache(maxsize=10_000)
def split_column_name(column: str, locale: Locale) -> str:
    """Return `column` with a space between its words. Only English words are told apart without a change of case."""
    name = _CASE_BOUNDARY.sub(" ", column)
    is_joined = locale.language == DEFAULT_LANGUAGE and " " not in name
    return _JOINED_WORDS.sub(lambda match: _segment_word(match[0], locale), name) if is_joined else name


def _segment_word(text: str, locale: Locale) -> str:
    """Return `text` as the fewest known words."""
    vocabulary, best = load_static_model().vocabulary, [(0.0, "")]  # the cost and the words of each prefix
    common_words = locale.stop_words | locale.words["measure_links"]  # "top to bottom", and not "to pto bottom"
    for end in range(1, len(text) + 1):
        options = [(best[-1][0] + _UNKNOWN_LETTER_COST, best[-1][1] + text[end - 1])]
        for start in range(max(end - _MAX_WORD_LENGTH, 0), end):
            word, (cost, words) = text[start:end], best[start]
            if word in locale.stop_words or (len(word) >= _MIN_WORD_LENGTH and word in vocabulary):
                is_short = len(word) == _MIN_WORD_LENGTH and word not in common_words
                options.append((cost + (_SHORT_WORD_COST if is_short else 1), f"{words} {word} "))
        best.append(min(options, key=lambda option: option[0]))
    return " ".join(best[-1][1].split())
