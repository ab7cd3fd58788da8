"""Everything that training reads, in one picklable object."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from floorwalker.locales import DEFAULT_LANGUAGE, Locale, load_locale
from floorwalker.training.parser.messages import Message

LABELLED = "labelled"  # the source that holds the project's fully labelled messages
LABELLED_NEEDS = "labelled needs"  # those that name no product type
ENGLISH_LABELLED = "English"  # for the parser of another language
# Phrase classes other than the lexicon's attributes.
TYPE_NAMES, BRANDS, FEATURES, ASPECTS = "type name", "brand", "feature", "aspect"


class Corpus(NamedTuple):
    messages: Mapping[str, Sequence[Message]]  # by source
    phrases: Mapping[str, Sequence[str]]  # by class; phrases of one class can replace each other
    titles: Sequence[str]
    needs: Sequence[str]
    title_frequencies: Mapping[str, float]  # the share of listings that have a word in their title
    brand_frequencies: Mapping[str, float]  # the share whose whole brand name is the word
    language: str = DEFAULT_LANGUAGE

    @property
    def locale(self) -> Locale:
        return load_locale(self.language)
