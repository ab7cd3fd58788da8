"""Reads size charts from tables and listings, and looks a shopper's measurements up in them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from math import inf
from typing import NamedTuple

from floorwalker.answering.glossing import gloss_text
from floorwalker.answering.passages import Passage
from floorwalker.catalog.sizes import is_size
from floorwalker.locales import ENGLISH
from floorwalker.text import parse_number

_NUMBER = r"\d{1,3}(?:\.\d+)?"
_UNIT = r"""(?:cm|mm|inch(?:es)?|in(?! (?:the|a|us|uk|eu)\b)|kg|lbs?|pounds|kilos?)\b|["”″]"""
_AMOUNT = re.compile(rf"(?<![\d.])({_NUMBER})(?: ?(?:{_UNIT})? ?(?:[-–—]|to) ?({_NUMBER}))?(?!\d) ?({_UNIT})?")
_FEET = re.compile(r"""\b([3-7]) ?(?:['’′]|ft\.?|foot|feet) ?(1[01]|\d)?(?!\d)(?: ?(?:["”″]|''|in\b))?""")
_WORD = re.compile(r"[a-z]+")
_SIZE_LINE = re.compile(r"(?:size )?([\w./]{1,8}(?:[ -](?:large|small))?) ?[:=(–-] ?(.+)", re.IGNORECASE)
_MEASURE_TEXT = (
    "chest waist hip inseam head foot neck height weight wrist hand shoulder thigh calf finger diameter us uk eu"
)
_MEASURES = {ENGLISH.stem_word(word): word for word in _MEASURE_TEXT.split()} | {
    ENGLISH.stem_word(word): measure
    for measure, words in {
        "chest": "bust girth", "height": "tall", "weight": "weigh", "inseam": "leg", "hand": "palm", "neck": "collar",
        "eu": "euro eur european",
    }.items()
    for word in words.split()
}  # fmt: skip
_SYSTEMS = ("us", "uk", "eu")
_MAX_WORD_DISTANCE = 24  # in characters, between an amount and the name of its measure


class Measurement(NamedTuple):
    measure: str  # such as "waist", or a system of sizes such as "uk"
    low: float
    high: float
    scale: float | None  # of its unit, in centimetres or grams
    words: frozenset[str] = frozenset()  # of its column's header


class SizeRow(NamedTuple):
    passage: Passage
    measurements: list[Measurement]


class SizeAdvice(NamedTuple):
    passages: list[Passage]
    is_between: bool  # a measurement falls between two rows


def parse_measurements(text: str) -> list[Measurement]:
    """Return each amount of `text` that a measure's name stands beside: "waist 30", "a 58 cm head", "UK 9"."""
    text = _FEET.sub(lambda match: f" height {int(match[1]) * 12 + int(match[2] or 0)} inch, ", text.casefold())
    measurements = []
    for clause in re.split(r"[,;](?!\d)| and ", text):
        names = [match for match in _WORD.finditer(clause) if ENGLISH.stem_word(match[0]) in _MEASURES]
        for amount in _AMOUNT.finditer(clause):
            distances = [max(name.start() - amount.end(), amount.start() - name.end() - 0.5) for name in names]
            scale = _get_scale(amount[3])
            if distances and min(distances) <= _MAX_WORD_DISTANCE:
                measure = _MEASURES[ENGLISH.stem_word(names.pop(distances.index(min(distances)))[0])]
            elif scale and ENGLISH.units.in_listings.get(amount[3], ("",))[0] == "weight":
                measure = "weight"
            else:
                continue
            measurements.append(Measurement(measure, float(amount[1]), float(amount[2] or amount[1]), scale))
    return measurements


def read_size_row(passage: Passage, header: Sequence[str], cells: Sequence[str]) -> SizeRow:
    """Return the measurements in the `cells` of a table row, whose column names are `header`."""
    measurements = []
    gloss = partial(gloss_text, language=passage.language)
    for name, cell in zip(map(gloss, header), map(gloss, cells), strict=False):
        words = frozenset(map(ENGLISH.stem_word, _WORD.findall(name.casefold())))
        measure = next((_MEASURES[word] for word in sorted(words) if word in _MEASURES), None)
        text = _FEET.sub(lambda match: f"{int(match[1]) * 12 + int(match[2] or 0)} inch", cell.casefold())
        if measure and (amount := _AMOUNT.search(text)):
            unit = re.search(rf"\b(?:{_UNIT})", f"{name} {passage.heading}".casefold())
            scale = _get_scale(amount[3] or (unit[0] if unit else None))
            low, high = parse_number(amount[1]), parse_number(amount[2] or amount[1])
            measurements.append(Measurement(measure, low, high, scale, words))
    return SizeRow(passage, measurements)


def read_listing_chart(passages: Sequence[Passage]) -> list[SizeRow]:
    """Return the rows of a listing's chart: lines such as "S: bust 34 in, waist 27 in", or a flattened table."""
    rows, header = [], list[str]()
    for passage in passages:
        cells = passage.text.split()
        if (line := _SIZE_LINE.fullmatch(passage.gloss)) and is_size(line[1]):
            rows.append(SizeRow(passage._replace(block=0), parse_measurements(line[2])))
        elif gloss_text(cells[0], passage.language).casefold() in ("size", "sizes"):
            header = cells
        elif len(cells) == len(header) and is_size(cells[0]):
            rows.append(
                read_size_row(Passage(format_table_row(header, cells), language=passage.language), header, cells)
            )
    return [row for row in rows if row.measurements]


def format_table_row(header: Sequence[str], cells: Sequence[str]) -> str:
    """Return a row as text that stands alone: its first cell, then each other cell after its column's name."""
    if len(cells) < 2 or not header:
        return ": ".join(filter(None, [cells[0].rstrip(":"), "; ".join(filter(None, cells[1:]))]))
    names = [*header, *[""] * len(cells)]
    values = [f"{name}: {cell}" if name else cell for name, cell in zip(names[1:], cells[1:], strict=False) if cell]
    first = f"{header[0]} {cells[0]}".strip() if is_size(cells[0]) else cells[0]
    return " – ".join(filter(None, [first, "; ".join(values)]))


def find_size(text: str, hint: str, rows: Sequence[SizeRow]) -> SizeAdvice | None:
    """Return the `rows` that fit the measurements in `text`. Its words and those of `hint` choose among charts."""
    asked = parse_measurements(text)
    asked = [each for each in asked if each.measure not in _SYSTEMS] or asked
    words, hint_words = (set(map(ENGLISH.stem_word, _WORD.findall(each.casefold()))) for each in (text, hint))
    options = []
    for (_, heading, _), group in groupby(rows if asked else (), lambda row: row.passage[2:0:-1] + row.passage[3:4]):
        chart = list(group)
        matches = [match for measurement in asked if (match := _find_rows(measurement, chart, words))]
        heading_words = set(ENGLISH.stem_text(gloss_text(heading, chart[0].passage.language)))
        if matches:
            passages = list(dict.fromkeys(passage for match in matches for passage in match.passages))
            rank = len(heading_words & words), len(heading_words & hint_words), len(matches)
            options.append((rank, SizeAdvice(passages, any(match.is_between for match in matches))))
    return max(options, key=lambda option: option[0])[1] if options else None


def _find_rows(asked: Measurement, chart: Sequence[SizeRow], words: set[str]) -> SizeAdvice | None:
    columns = [(row.passage, each) for row in chart for each in row.measurements if each.measure == asked.measure]
    overlap = max((len(each.words & words) for _, each in columns), default=0)  # "US women" and not "US men"
    columns = [(passage, each) for passage, each in columns if len(each.words & words) == overlap]
    for scale in _list_scales(asked):
        offsets = [(_get_offset(asked, scale, each), passage) for passage, each in columns]
        if inside := [passage for offset, passage in offsets if offset == 0]:
            return SizeAdvice(list(dict.fromkeys(inside))[:2], False)
        below = min(((offset, passage) for offset, passage in offsets if offset > 0), default=(inf, None))
        above = min(((-offset, passage) for offset, passage in offsets if offset < 0), default=(inf, None))
        if below[1] and above[1] and below[1] != above[1] and max(below[0], above[0]) < 0.12:
            return SizeAdvice([below[1], above[1]], True)
    return None


def _list_scales(asked: Measurement) -> Iterator[float | None]:
    """A number without a unit is in the chart's unit, or else in the other common one."""
    yield asked.scale
    if not asked.scale and asked.measure not in _SYSTEMS:
        yield from map(_get_scale, ("lb", "kg") if asked.measure == "weight" else ("inch", "cm"))


def _get_offset(asked: Measurement, scale: float | None, listed: Measurement) -> float:
    """Return how far `asked` is above the range of `listed`, as a share of itself; negative if it is below."""
    value = round(asked.low * (scale / listed.scale if scale and listed.scale else 1), 1)
    return (value - min(max(value, listed.low), listed.high)) / (value or 1)


def _get_scale(unit: str | None) -> float | None:
    return ENGLISH.units.in_listings.get(unit, ENGLISH.units.in_listings["inch"])[1] if unit else None
