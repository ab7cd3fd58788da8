"""A language's words for the attribute values, and for other words of English listings."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from floorwalker.locales.locale import Locale


class Sense(NamedTuple):
    english: str
    phrases: list[str]  # interchangeable; the usual one first
    rank: int  # among the senses of `english`, the likeliest first


class AttributeNames(NamedTuple):
    names: list[str]  # the display name first
    question: str
    values: dict[str, tuple[list[str], list[str]]]  # by label: its phrases anywhere, and those only in its column


@cache
def read_senses(locale: Locale) -> list[Sense]:
    """Return the entries of glossary.txt."""
    lines = (line.partition(":") for line in locale.read_lines("glossary.txt"))
    senses = (
        Sense(english.strip(), split_list(sense), rank)
        for english, _, rest in lines
        for rank, sense in enumerate(rest.split(";"))
    )
    return [sense for sense in senses if sense.phrases]


def read_attribute_names(locale: Locale) -> dict[str, AttributeNames]:
    """Return the entries of values.txt, by attribute."""
    attributes: dict[str, AttributeNames] = {}
    for line in locale.read_lines("values.txt"):
        key, _, rest = line.removeprefix("[").partition("]" if line.startswith("[") else ":")
        first, _, second = rest.partition("|")
        if line.startswith("["):
            attributes[key] = attribute = AttributeNames(split_list(first), second.strip(), {})
        else:
            attribute.values[key] = split_list(first), split_list(second)
    return attributes


def read_type_names(locale: Locale) -> Iterator[tuple[str, list[str], list[str]]]:
    """Yield each type id of type_names.txt, its names with the display name first, and the narrower names."""
    for line in locale.read_lines("type_names.txt"):
        type_id, _, rest = line.partition(":")
        names, _, narrow_names = rest.partition("|")
        yield type_id, split_list(names), split_list(narrow_names)


def split_list(text: str) -> list[str]:
    """Return the items of `text`, which commas separate."""
    return list(filter(None, map(str.strip, text.split(","))))
