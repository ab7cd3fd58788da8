"""Corrects the scorer where a passage has, or lacks, the very amount or words that a question asks for.

The scorers know no units, and cannot tell the height of a product from that of its parts.
"""

import re
from collections.abc import Mapping, Sequence

from floorwalker.answering.scoring.analysis import AnalyzedPassage, AnalyzedQuestion
from floorwalker.answering.scoring.terms import FUNCTION_WORDS, get_similar_keys
from floorwalker.locales import ENGLISH
from floorwalker.text import split_words
from floorwalker.text.measures import MAX_WORDS_AFTER, MAX_WORDS_BEFORE
from floorwalker.text.units import MEASURES

# The probability of a passage that has the asked measure, the asked unit, an amount in its title, or the asked words.
_MEASURE_PROBABILITY, _UNIT_PROBABILITY, _TITLE_PROBABILITY, _WORD_PROBABILITY = 0.97, 0.95, 0.6, 0.45
DIMENSION_BY_TOPIC = {
    "weight": "weight", "load": "weight", "height": "length", "width": "length", "length": "length", "depth": "length",
    "thickness": "length", "heel": "length", "cord": "length", "screen": "length", "capacity": "volume",
    "battery_life": "duration", "wattage": "power", "brightness": "brightness", "memory": "storage", "count": "count",
    "voltage": "voltage", "dimensions": "length",
}  # fmt: skip
_MEASURE_BY_TOPIC = {"weight": "mass", "length": "extent"} | {name: name for name in MEASURES}
_UNIT_BY_TOPIC = {"noise": "db"}  # those that `Units` lacks
_SIZE_DIMENSIONS = frozenset({"length", "volume", "weight"})  # "how big is the bag?"
_PARTLESS_TOPICS = ("count", "wattage", "voltage", "brightness", "memory")
_SIZE_WORDS = ("big", "large", "heavy", "light", "dimensions", "measure", "measurements", "shorter", "volume", "max")
_QUANTITY_QUESTION = re.compile(r"\bhow (?!do|does|is|are|can|to)|\b(?:whats?|which|more|most|higher|lower)\b")
_COUNT_QUESTION = re.compile(r"\b(?:many|much|more|most|less|least|fewer|fewest|number)\b")
_LETTER_SIZE = re.compile(r"(?<![\w'’])(?:X{0,3}[SL]|M|[2-6]XL?)\b")
_MAX_ACRONYM_LENGTH, _MIN_SIZE_COUNT = 4, 3
_OPEN_QUESTION = re.compile(r"\b(?:how|whats?|which|where|when|why)\b")
_LOAD = re.compile(r"capacity|load|hold|support|rated|up to", re.IGNORECASE)
_TOKEN = re.compile(r"\d[\d,]*(?:[./]\d+)?|[^\W\d_]+|[^\w\s-]")
_GENERIC_STEMS = frozenset(
    ENGLISH.stem_text(
        "more most less least higher highest lower lowest bigger larger smaller better come contain include included "
        "total overall size number amount free made real version model got rated rating per"
    )
)
_MEASURE_STEMS = frozenset(
    map(ENGLISH.stem_word, [*ENGLISH.measures.names, *ENGLISH.tables["measure_comparatives"], *_SIZE_WORDS])
)
_ANY_UNITS = {dimension: (dimension, 1.0) for dimension in MEASURES.values()}  # only whether it is an amount matters


def correct_probabilities(
    question: AnalyzedQuestion, topic: str, passages: Sequence[AnalyzedPassage], scores: Mapping[int, float]
) -> list[float]:
    """Return the probability that each of the `passages` of a listing answers `question`.

    Args:
        topic: That of `question`, or "" if it is uncertain.
        scores: The scorer's probabilities, by index in `passages`.
    """
    text, probabilities = " ".join(question.all_words), [scores.get(index, 0) for index in range(len(passages))]
    stems = [stem for stem in question.stems if stem not in _GENERIC_STEMS and question.has_content]
    alternatives = [] if _OPEN_QUESTION.search(text) else list(filter(None, map(_list_stems, text.split(" or "))))
    asks_quantity, asks_count = _QUANTITY_QUESTION.search(text), bool(_COUNT_QUESTION.search(text))
    for index, passage in enumerate(passages):
        if any(each <= passage.text.keys for each in alternatives):
            probabilities[index] = max(probabilities[index], _WORD_PROBABILITY)
        if topic == "sizes" and len(set(_LETTER_SIZE.findall(passage.passage.text))) >= _MIN_SIZE_COUNT:
            probabilities[index] = max(probabilities[index], _UNIT_PROBABILITY)
        elif asks_quantity and passage.has_number:
            probabilities[index] = _correct_by_amounts(topic, stems, passage, probabilities[index], asks_count)
    return probabilities


def _list_stems(text: str) -> set[str]:
    return {ENGLISH.stem_word(word) for word in text.split() if word not in FUNCTION_WORDS} - _GENERIC_STEMS


def _correct_by_amounts(
    topic: str, stems: Sequence[str], passage: AnalyzedPassage, probability: float, asks_count: bool
) -> float:
    if topic in _MEASURE_BY_TOPIC and _states_measure(_MEASURE_BY_TOPIC[topic], stems, passage):
        return max(probability, _MEASURE_PROBABILITY)
    has_unit = topic in _UNIT_BY_TOPIC and _counts_stems([_UNIT_BY_TOPIC[topic]], passage, asks_count=True)
    if has_unit or (stems and stems[0] in passage.text.keys and _counts_stems(stems, passage, asks_count)):
        return max(probability, _UNIT_PROBABILITY)
    if passage.passage.block == 0 and _has_title_amount(topic, stems, passage):
        return max(probability, _TITLE_PROBABILITY)
    is_electrical = topic in ("wattage", "voltage") and probability and passage.text.keys.isdisjoint(stems)
    return 0 if is_electrical and not {"power", "voltage", "current"} & _list_dimensions(passage) else probability


def _states_measure(measure: str, stems: Sequence[str], passage: AnalyzedPassage) -> bool:
    """Return True if `passage` states `measure` of the whole product, and `stems` ask about no part."""
    reader = ENGLISH.measures
    if not set(stems) <= _MEASURE_STEMS or passage.text.keys.isdisjoint(_MEASURE_STEMS):
        return False
    words = [*"." * MAX_WORDS_BEFORE, *_TOKEN.findall(passage.passage.gloss.lower()), *"." * MAX_WORDS_AFTER]
    windows = (
        words[index - MAX_WORDS_BEFORE : index + MAX_WORDS_AFTER + 1]
        for index, word in enumerate(words)
        if reader.names.get(word) == measure
    )
    return any(reader.read_listing_measure(window, _ANY_UNITS) for window in windows)


def _counts_stems(stems: Sequence[str], passage: AnalyzedPassage, asks_count: bool) -> bool:
    """Return True if a number stands beside the first of `stems`, and `passage` has the rest: "12g protein".

    Unless the question `asks_count`, that word must be a unit or an acronym: "3 colors" does not say which.
    """
    if any(passage.text.keys.isdisjoint({stem, *get_similar_keys(stem)}) for stem in stems[1:]):
        return False
    words = split_words(passage.passage.gloss)
    for index, word in enumerate(words):
        is_acronym = word.upper() in passage.passage.text and len(word) <= _MAX_ACRONYM_LENGTH  # "SPF 50"
        if ENGLISH.stem_word(word) == stems[0] and (asks_count or is_acronym or word in ENGLISH.units.in_messages):
            before = [each for each in words[max(index - 2, 0) : index] if each not in ENGLISH.units.in_listings]
            if any(each[0].isdecimal() for each in (*before[-1:], *words[index + 1 : index + 1 + is_acronym])):
                return True
    return False


def _has_title_amount(topic: str, stems: Sequence[str], title: AnalyzedPassage) -> bool:
    """An amount in a title is of the whole product, so it answers a question that names no part."""
    units, dimensions = ENGLISH.units.in_listings, _list_dimensions(title)
    if not dimensions.isdisjoint(units[stem][0] for stem in stems[:1] if stem in units):
        return True
    if topic in ("weight", "load") and bool(_LOAD.search(title.passage.gloss)) != (topic == "load"):
        return False
    if topic in ("dimensions", "capacity", "sizes") and set(stems) <= _MEASURE_STEMS:
        return not dimensions.isdisjoint(_SIZE_DIMENSIONS - {"length"} if topic == "capacity" else _SIZE_DIMENSIONS)
    is_whole = all(stem in _MEASURE_STEMS or stem in title.text.keys for stem in stems)
    is_named = topic in ("width", "depth", "thickness", "heel")  # a bare length is seldom one of these
    return DIMENSION_BY_TOPIC.get(topic) in dimensions and not is_named and (is_whole or topic in _PARTLESS_TOPICS)


def _list_dimensions(passage: AnalyzedPassage) -> set[str]:
    return {dimension for dimension, _ in ENGLISH.units.extract_amounts(passage.passage.gloss)}
