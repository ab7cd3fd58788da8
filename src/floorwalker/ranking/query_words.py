"""The words of a request, as the reranker reads them."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from floorwalker.constraints import Constraint, PhraseConstraint, TextConstraint
from floorwalker.constraints.model import PRICE
from floorwalker.constraints.relations import is_product_type
from floorwalker.extraction.attribute_extractor import BRAND_NAME
from floorwalker.locales import Locale
from floorwalker.text import split_words

ROLE_BITS = (1, 2, 4, 8, 16)  # visible, required, the product type, a brand, a value of an attribute
_PHRASE_SEPARATOR = re.compile(r",(?!\d)\s*")
_MAX_PHRASE_LENGTH = 48  # in words


class Phrase(NamedTuple):
    """A part of the request between commas."""

    text: str
    weight: float = 1.0
    is_need: bool = False
    is_excluded: bool = False
    is_follow_up: bool = False  # from a later turn than the first phrase
    language: str | None = None  # of `text`, if it is not the catalog's
    resolution: tuple[tuple[str, ...], tuple[str, ...]] = (), ()  # the `type_ids` and `listing_words` of a need
    is_inferred: bool = False  # it is one of those `listing_words`
    bonus: float = 0  # the log-likelihood of a listing that has it, for a phrase that a need implies


class QueryWord(NamedTuple):
    text: str  # with its spelling corrected
    stem: str
    typed_text: str
    is_negated: bool
    follows_preposition: bool  # anywhere earlier in its phrase
    is_phrase_start: bool
    is_phrase_end: bool  # or before a preposition
    phrase: Phrase


def collect_phrases(constraints: Sequence[Constraint]) -> tuple[Phrase, ...]:
    """Return the text of `constraints`. Labels stand in for a turn that has no `TextConstraint` for its product."""
    text_turns = {each.turn for each in constraints if isinstance(each, TextConstraint) and not each.is_need}
    first_turn = min((each.turn for each in constraints), default=0)
    labels: dict[tuple[int, float], list[str]] = {}
    phrases = []
    for each in constraints:
        if isinstance(each, TextConstraint):
            resolution = each.type_ids, each.listing_words
            phrases += [
                Phrase(t, each.weight, each.is_need, False, each.turn > first_turn, each.language, resolution)
                for t in _PHRASE_SEPARATOR.split(each.text)
            ]
        elif not isinstance(each, PhraseConstraint) or not each.label or each.attribute == PRICE:
            continue
        elif each.excluded_text is not None:
            phrases.append(
                Phrase(each.translation or each.excluded_text, each.weight, False, True, each.turn > first_turn)
            )
        elif each.turn not in text_turns or each.is_optional:
            labels.setdefault((each.turn, each.weight), []).append(each.translation or each.label)
    phrases += [
        Phrase(" ".join(texts), weight, False, False, turn > first_turn) for (turn, weight), texts in labels.items()
    ]
    return tuple(sorted(phrases, key=lambda phrase: (phrase.is_follow_up, phrase.is_excluded)))


def collect_word_roles(constraints: Sequence[Constraint]) -> dict[str, int]:
    """Return, by stem, the `ROLE_BITS` of the visible `constraints` that have the stem."""
    roles: dict[str, int] = {}
    for each in (each for each in constraints if each.label):
        is_type, is_brand = is_product_type(each), each.attribute == BRAND_NAME
        bits = 1 + 2 * each.is_required + 4 * is_type + 8 * is_brand + 16 * (bool(each.attribute) and not is_type)
        for stem in each.stems:
            roles[stem] = roles.get(stem, 0) | bits
    return roles


def split_phrase(
    phrase: Phrase, locale: Locale, correct: Callable[[str, str, str], list[str]]
) -> tuple[list[QueryWord], list[str]]:
    """Return the words of `phrase` to search for, and its words to embed, which have no negated ones.

    Args:
        correct: Given a word and its neighbors' stems, returns the word or words that were meant.
    """
    prepositions = locale.words["prepositions"]
    typed = split_words(locale.expand_elisions(phrase.text))[:_MAX_PHRASE_LENGTH]
    padded = ["", *typed, ""]
    stems = [locale.stem_word(word) for word in padded]
    words: list[QueryWord] = []
    embedded, follows_preposition = [], False
    for index, word in enumerate(typed):
        previous, following = padded[index], padded[index + 2]
        if word in prepositions or word in locale.words["negators"] or word in locale.stop_words:
            follows_preposition |= bool(words) and word in prepositions and not previous[:1].isdecimal()
            embedded.append(word)
            continue
        is_negated = phrase.is_excluded or previous in locale.words["negators"] or following in locale.words["free"]
        is_end = not following or following in prepositions
        for text in correct(word, stems[index], stems[index + 2]):
            flags = is_negated, follows_preposition, not words, is_end
            words.append(QueryWord(text, locale.stem_word(text), word, *flags, phrase))
            embedded.append(text)
    return words, [] if phrase.is_excluded else embedded
