"""The words of questions and passages, as the scorer sees them. A change here requires training."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from floorwalker.embeddings.tokenizer import split_words
from floorwalker.locales import ENGLISH

_SYNONYM_FILE = Path(__file__).parents[2] / "locales" / "en" / "answer_synonyms.txt"
_SYMBOL = re.compile(r"""[$£€%°]|(?<=\d)(?:["”″]|'')|@(?=\w)|(?<=\d{3})[- ](?=\d{3,4}[- ]\d{4}\b)""")
_SYMBOL_WORDS = {"$": "dollars", "£": "dollars", "€": "dollars", "%": "percent", "°": "degrees", "@": "email"}
_SYMBOL_WORDS |= {"-": "phone", " ": "phone"}
_FUNCTION_WORD_TEXT = """
a about also am an and any anyone anything are as at be been being but by can cant could did do does doesnt dont each
exactly for from get gets got had has have he hello her hey hi his how i id if ill im in into is isnt it its ive just
know like me much my of on one ones or our please really she should so some tell than thank thanks that thats the their
them then there these they this those to us use used ur u very versus vs want was we were what whats when where which
who why will with wondering would you your yours item product thing kind type sort compared between both first second
third fourth ok okay actually either guys many
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORD_TEXT.split())


def split_terms(text: str) -> list[str]:
    """Return the words of `text`, with a word in place of each currency sign, unit sign or phone number separator."""
    return split_words(_SYMBOL.sub(lambda match: f" {_SYMBOL_WORDS.get(match[0], 'inch')} ", text))


def get_match_keys(words: Sequence[str]) -> frozenset[str]:
    """Return the stems of `words`, and each adjacent pair joined, so that "water proof" matches "waterproof".

    A long word's endings are included after a "~", so that "board" is similar to "snowboard".
    """
    stems = list(map(ENGLISH.stem_word, words))
    endings = [f"~{stem[start:]}" for stem in stems if len(stem) > 6 for start in range(3, len(stem) - 3)]
    return frozenset([*stems, *map(str.__add__, stems, stems[1:], strict=False), *endings])


def get_topic_features(words: Sequence[str]) -> set[str]:
    """Return the stems and stem bigrams of `words`, with "0" for every number."""
    stems = list(map(get_topic_stem, words))
    return {*stems, *map(" ".join, pairwise(stems))}


@lru_cache(maxsize=20_000)
def get_topic_stem(word: str) -> str:
    return "0" if word[0].isdecimal() else ENGLISH.stem_word(word)


def get_similar_keys(stem: str) -> frozenset[str]:
    """Return the match keys, other than `stem` itself, that may answer a question's `stem`."""
    return _load_synonyms().get(stem, frozenset()) | {f"~{stem}"}


@cache
def _load_synonyms() -> dict[str, frozenset[str]]:
    synonyms = defaultdict[str, set[str]](set)
    for line in _SYNONYM_FILE.read_text("utf-8").splitlines():
        if not line.startswith("#"):
            left, _, right = line.partition(">")
            for word in left.split():
                synonyms[ENGLISH.stem_word(word)].update(map(ENGLISH.stem_word, (right or left).split()))
    return {stem: frozenset(others - {stem}) for stem, others in synonyms.items()}
