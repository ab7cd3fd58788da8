"""Units of measurement, and the amounts and dimensions that a text states."""

from collections.abc import Mapping, Sequence

from floorwalker.text.numbers import parse_number
from floorwalker.text.stemmers import StemFunction
from floorwalker.text.tokenizer import split_words

type Amount = tuple[str, float]  # a dimension, and a quantity of its base unit

_SCALES: dict[str, dict[str, float]] = {
    "length": {"mm": 0.1, "cm": 1, "m": 100, "inch": 2.54, "ft": 30.48, "yd": 91.44},
    "weight": {"mg": 0.001, "g": 1, "kg": 1000, "oz": 28.35, "lb": 453.6},
    "volume": {"ml": 0.001, "cl": 0.01, "dl": 0.1, "l": 1, "qt": 0.9464, "gal": 3.785},
    "storage": {"mb": 0.001, "gb": 1, "tb": 1000},
    "power": {"w": 1, "kw": 1000, "hp": 745.7},
    "voltage": {"v": 1},
    "current": {"amp": 1},
    "charge": {"mah": 1, "ah": 1000},
    "frequency": {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    "brightness": {"lm": 1},
    "heat": {"btu": 1},
    "pressure": {"psi": 1},
    "duration": {"minute": 1 / 60, "hr": 1},
    "carats": {"carat": 1},
    "count": {"pc": 1},
    "resolution": {"mp": 1},
}
_SYMBOLS: dict[str, Amount] = {
    symbol: (dimension, scale) for dimension, scales in _SCALES.items() for symbol, scale in scales.items()
}
# What an amount may measure on the whole product, with its dimension. "Extent" is the length of the longest side.
MEASURES = {
    **dict.fromkeys(("width", "height", "depth", "extent", "diameter", "thickness"), "length"),
    **{"mass": "weight", "load": "weight", "memory": "storage"},
}
DIMENSIONS = (*_SCALES, *MEASURES)
_LITERS_PER_FLUID_OUNCE = 0.02957


class Units:
    """The units of one language.

    Args:
        names: The symbol of each word that names a unit anywhere.
        listing_names: The symbol of each word that names one only in a listing, as in "30 in" and "24 cans".
        words: The word lists of the language's `Locale`.
    """

    def __init__(
        self,
        names: Mapping[str, str],
        listing_names: Mapping[str, str],
        words: Mapping[str, frozenset[str]],
        stem_word: StemFunction,
    ) -> None:
        spelled = _SYMBOLS | {name: _SYMBOLS[symbol] for name, symbol in names.items()}
        self.in_messages = {f"{name}s": unit for name, unit in spelled.items() if len(name) > 1} | spelled
        self.in_listings = self.in_messages | {name: _SYMBOLS[symbol] for name, symbol in listing_names.items()}
        lengths = (name for name, (dimension, _) in self.in_listings.items() if dimension == "length")
        self.dimension_words = words["dimensions"].union(lengths)
        self.content_units = frozenset(n for n, unit in self.in_messages.items() if unit[0] in ("volume", "weight"))
        self.dimension_separators, self.fluid_words = words["dimension_separators"], words["fluid"]
        self.pack_words, self.pack_prepositions = words["packs"], words["partitives"]  # as in "pack of 6"
        self._stem_word = stem_word

    def get_symbol(self, name: str) -> str:
        """Return the symbol of `name`, a key of `in_listings`."""
        return next(symbol for symbol, unit in _SYMBOLS.items() if unit == self.in_listings[name])

    def read_amounts(self, words: Sequence[str], index: int) -> list[Amount]:
        """Return the amounts of which `words[index]` is the number. It reads 2 words before it and 3 after it."""
        if not (number := self._stem_word(words[index]))[0].isdecimal():
            return []
        value, is_digits = parse_number(number), words[index][0].isdecimal()
        first, second, third, *_ = *(word for word in words[index + 1 : index + 4] if word != "+"), "", "", ""
        if first in self.in_listings:
            dimension, scale = self.in_listings[first]
            return [(dimension, value * scale)] if is_digits or dimension == "count" else []
        if first in self.fluid_words and self.in_messages.get(second) == _SYMBOLS["oz"]:  # shoppers say "ounces" too
            return [("weight", value * _SYMBOLS["oz"][1]), ("volume", value * _LITERS_PER_FLUID_OUNCE)]
        is_multipack = first == "x" and second[:1].isdecimal() and third in self.content_units
        is_pack = index >= 2 and words[index - 2] in self.pack_words and words[index - 1] in self.pack_prepositions
        return [("count", value)] if is_multipack or is_pack else []

    def extract_amounts(self, text: str) -> list[Amount]:
        """Return the amounts of `text`: "24 x 200 ml" has a count of 24 and a volume of 0.2."""
        words = split_words(text)
        return [amount for index in range(len(words)) for amount in self.read_amounts(words, index)]

    def extract_dimension_terms(self, words: Sequence[str]) -> list[str]:
        """Return the terms for `words` such as "8 ft x 10 ft": one with the unit, and one without it."""
        indices = [index for index, word in enumerate(words) if word not in self.dimension_words]
        terms = []
        for first, separator, second in zip(indices, indices[1:], indices[2:], strict=False):
            are_numbers = words[first][0].isdecimal() and words[second][0].isdecimal()
            if are_numbers and words[separator] in self.dimension_separators:
                terms.append(f"{parse_number(words[first]):g}x{parse_number(words[second]):g}")
                unit = self.in_listings.get("".join(words[second + 1 : second + 2]))
                terms += [f"{terms[-1]}@{unit[1]:g}"] if unit and unit[0] == "length" else []
        return terms
