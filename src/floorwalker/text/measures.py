"""Finds what an amount measures: "48 in wide", "Height: 30 cm", "holds up to 300 lb", "16GB of RAM"."""

from collections.abc import Mapping, Sequence

from floorwalker.text.numbers import parse_number
from floorwalker.text.units import MEASURES, Amount, Units

MAX_WORDS_BEFORE, MAX_WORDS_AFTER = 4, 7  # around the name of a measure in a listing
_MAX_MESSAGE_DISTANCE = 8  # in words


class MeasureReader:
    """Reads the measures of one language.

    Args:
        tables, words: Those of the language's `Locale`.
    """

    def __init__(self, units: Units, tables: Mapping[str, dict[str, str]], words: Mapping[str, frozenset[str]]) -> None:
        self.names = tables["measure_names"] | tables["measure_adjectives"] | tables["measure_letters"]
        self._units, self._nouns = units.in_listings, tables["measure_names"]
        self._in_messages = tables["measure_names"] | tables["measure_adjectives"] | tables["measure_comparatives"]
        self._links, self._qualifiers = words["measure_links"], words["measure_qualifiers"]

    def read_listing_measure(self, words: Sequence[str], default_units: Mapping[str, Amount]) -> Amount | None:
        """Return the amount of the measure that `words[MAX_WORDS_BEFORE]` names, if it is of the whole product.

        Args:
            words: Tokens of a listing. A punctuation mark is a token without letters or digits.
            default_units: By dimension, the unit of a number that has none.
        """
        name, after = words[MAX_WORDS_BEFORE], words[MAX_WORDS_BEFORE + 1 :]
        measure = self.names[name]
        before = [word for word in words[:MAX_WORDS_BEFORE] if word.isalnum() or word[0].isdecimal()]
        number, unit = ["", "", *(before[:-1] if before[-1:] and self._is_link(before[-1]) else before)][-2:]
        is_label = name in self._nouns and after[0][0].isdecimal()  # "48 in, Height 30 in"
        if not is_label and (amount := self._convert_amount(measure, number, self._units.get(unit))):
            return amount
        previous = words[MAX_WORDS_BEFORE - 1]
        is_of_part = previous.isalpha() and previous not in self._qualifiers and previous not in self._units
        if name not in self._nouns or is_of_part:  # "seat height"
            return None
        rest = [word for word in after if word[0].isalnum() and word not in self._links] + ["", "", ""]
        if rest[0] in self._units:  # "Width (cm): 120"
            return self._convert_amount(measure, rest[1], self._units[rest[0]])
        default = None if rest[1] else default_units.get(MEASURES[measure])
        return self._convert_amount(measure, rest[0], self._units.get(rest[1], default))

    def find_message_measure(self, before: Sequence[str], after: Sequence[str], dimension: str) -> str | None:
        """Return the measure of an amount of `dimension` in a message, given the words `before` and `after` it."""
        following = [word for word in after if word not in self._links][:1]
        measures = map(self._in_messages.get, [*following, *reversed(before[-_MAX_MESSAGE_DISTANCE:])])
        return next((each for each in measures if each and MEASURES[each] == dimension), None)

    def is_measure_phrase(self, words: Sequence[str]) -> bool:
        """Return True if `words` of a message only name a measure: "wide", "of RAM"."""
        names = [word for word in words if word not in self._links and word not in self._qualifiers]
        return bool(names) and all(word in self._in_messages for word in names)

    def get_name(self, measure: str) -> str:
        """Return the word that labels `measure`."""
        return next(word for word, each in self._nouns.items() if each == measure)

    def _is_link(self, word: str) -> bool:
        return word in self._links and word not in self._units

    @staticmethod
    def _convert_amount(measure: str, number: str, unit: Amount | None) -> Amount | None:
        is_valid = unit and unit[0] == MEASURES[measure] and number[:1].isdecimal()
        return (measure, parse_number(number) * unit[1]) if unit and is_valid else None
