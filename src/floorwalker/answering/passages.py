"""The unit that is scored and quoted: a sentence, a list item or a table row."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, zip_longest
from textwrap import shorten, wrap
from typing import NamedTuple

from floorwalker.answering.glossing import JOINED_WORDS, gloss_text
from floorwalker.catalog import Product
from floorwalker.extraction.column_words import split_column_name
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale
from floorwalker.nlg import Localizer

MAX_PASSAGE_LENGTH = 420
_MAX_SENTENCE_LENGTH, _MAX_LISTING_PASSAGE_COUNT, _MAX_ABBREVIATION_LENGTH = 240, 120, 12
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\bNo\.)(?<!\b(?:St|Dr|Mr|Ms|vs)\.)\s+(?=[\"“„«¿¡(*]?[A-ZÀ-Þ0-9])"
    r"|(?<=[a-z]{3}[.!?]) +(?=[a-z]{2})(?<!etc\. )(?<!lbs\. )|(?<= \.) +|(?<=[a-z]{2}[.!])(?=[A-Z][a-z])"
)
_LIST_SEPARATOR = re.compile(r" [-–•|/*] |; |, (?=[A-ZÀ-Þ][^:,.]{2,40}: )|" + JOINED_WORDS.pattern)
_LABEL = re.compile(r"[A-Z]{3,}(?: [A-Z]+)?|[^:]{2,30}:")
_UNQUOTABLE_VALUE = re.compile(r"(?:n/?a|null|unknown|-)?$|\{", re.IGNORECASE)  # empty, or a nested object


class Passage(NamedTuple):
    text: str
    heading: str = ""  # of its section, with the lead-in of its list or the first header of its table
    title: str = ""  # of its page
    block: int = 0  # shared by the passages of one paragraph, list or table
    is_row: bool = False  # a table row, an attribute or a list item, as opposed to prose
    language: str = DEFAULT_LANGUAGE

    @property
    def gloss(self) -> str:
        return gloss_text(self.text, self.language)


@lru_cache(maxsize=1024)  # a listing is split again for each question
def split_sentences(text: str, locale: Locale = ENGLISH) -> Sequence[str]:
    """Return the sentences of `text`. None is longer than MAX_PASSAGE_LENGTH."""
    sentences: list[str] = []
    for part in _SENTENCE_END.split(text):
        is_continued = sentences and locale.patterns["abbreviation"].search(sentences[-1][-_MAX_ABBREVIATION_LENGTH:])
        sentences.append(f"{sentences.pop()} {part.strip()}" if is_continued else part.strip())
    return [part for sentence in sentences for part in _split_long_sentence(sentence) if any(map(str.isalnum, part))]


def _split_long_sentence(sentence: str) -> list[str]:
    """It is usually a list that has lost its markup."""
    if len(sentence) <= _MAX_SENTENCE_LENGTH:
        return [sentence]
    items = _LIST_SEPARATOR.split(sentence)
    return [part for item in (items if len(items) > 3 else [sentence]) for part in wrap(item, MAX_PASSAGE_LENGTH)]


def split_listing(product: Product, locale: Locale = ENGLISH) -> list[Passage]:
    """Return the distinct passages of `product`: its title first, then attributes, features and description."""
    distinct: dict[str, Passage] = {}
    for passage in islice(_iterate_listing(product, locale), _MAX_LISTING_PASSAGE_COUNT):
        distinct.setdefault(passage.text.casefold(), passage)
    return list(distinct.values())


def quote_passages(passages: Sequence[Passage], max_length: int, localizer: Localizer) -> str:
    """Return `passages` in quotation marks, in about `max_length` characters. An ellipsis marks omitted text."""
    texts = (passage.text if passage.text[-1] in ".!?:" else f"{passage.text.rstrip(';,')}." for passage in passages)
    return localizer.format_message(
        "quotation", text=shorten(" ".join(texts), max_length, placeholder="…", break_on_hyphens=False)
    )


def _join_labels(lines: Sequence[str]) -> Iterator[str]:
    """Join a line such as "CORE" or "Weight:" with the next one, which is its value."""
    label = ""
    for line, following in zip_longest(lines, lines[1:], fillvalue=""):
        is_label = _LABEL.fullmatch(line) and 0 < len(following) < 80 and not (label or _LABEL.fullmatch(following))
        if not is_label:
            yield label + line
        label = f"{line.rstrip(':')}: " if is_label else ""


def _iterate_listing(product: Product, locale: Locale) -> Iterator[Passage]:
    yield Passage(product.title[:MAX_PASSAGE_LENGTH], language=locale.language)
    attributes = product.attributes.items()
    rows = [
        f"{split_column_name(name, locale)}: {value}"
        for name, value in attributes
        if not _UNQUOTABLE_VALUE.match(value)
    ]
    for block, text in enumerate([*rows, *_join_labels([*product.features, *product.description])], 1):
        if block <= len(rows) and len(text) <= MAX_PASSAGE_LENGTH:
            yield Passage(text, block=block, is_row=True, language=locale.language)
        else:
            yield from (
                Passage(sentence, block=block, language=locale.language) for sentence in split_sentences(text, locale)
            )
