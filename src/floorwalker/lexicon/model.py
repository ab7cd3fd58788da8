"""The lexicon, ready for look-up. Every phrase in it has been through `Locale.normalize_phrase`."""

from msgspec import Struct

from floorwalker.locales import DEFAULT_LANGUAGE, NEGATION_STEM, Locale, load_locale

KIND, AUDIENCE, COLOR = "kind", "audience", "color"
_MAX_CELL_PHRASE_LENGTH = 4

type Value = tuple[str, str]  # attribute, label


class Attribute(Struct):
    topic: str
    question: str
    exclusive: bool
    minor: bool
    ancestors: dict[str, list[str]]  # label -> itself, then its parent, and so on
    similar_values: dict[str, list[str]]
    document_phrases: dict[str, list[str]]  # label -> phrases
    column_values: dict[str, str]  # phrase -> label, when the attribute is already known
    name: str = ""  # as shown to shoppers
    value_names: dict[str, str] = {}  # by label, as shown to shoppers
    phrases: dict[str, str] = {}  # by label: the usual phrase for it in a listing, as it is written

    def find_labels(self, stems: tuple[str, ...]) -> list[str]:
        """Return the labels that `stems`, of a cell or an answer, name without negation. The longest phrase wins."""
        labels, start = [], 0
        while start < len(stems):
            ends = range(min(len(stems), start + _MAX_CELL_PHRASE_LENGTH), start, -1)
            end = next((end for end in ends if " ".join(stems[start:end]) in self.column_values), None)
            if end and stems[start - 1 : start] != (NEGATION_STEM,):
                labels.append(self.column_values[" ".join(stems[start:end])])
            start = end or start + 1
        return labels


class Lexicon(Struct, eq=False):
    digest: str
    filler: frozenset[str]  # whole words, not stems
    vague: frozenset[str]
    cross_sell_triggers: list[list[str]]  # whole words, not stems
    disclaimers: list[list[str]]
    synonyms: dict[str, list[str]]
    related: dict[str, list[str]]
    attributes: dict[str, Attribute]
    columns: dict[str, str]  # a name for an attribute -> the attribute
    document_phrases: dict[str, list[Value]]  # the values that a phrase establishes in a listing
    query_phrases: dict[str, list[Value]]  # the values that it requests in a message
    spellings: dict[str, str]  # by first letter: every word in it, with spaces between
    stems: frozenset[str]  # of those words, none of which is a typo
    language: str = DEFAULT_LANGUAGE

    @property
    def locale(self) -> Locale:
        return load_locale(self.language)

    def __hash__(self) -> int:
        return hash(self.digest)

    def get_ancestors(self, attribute: str, label: str) -> list[str]:
        """Return `label`, then its parent among the values of `attribute`, and so on."""
        definition = self.attributes.get(attribute)
        return definition.ancestors.get(label, [label]) if definition else [label]

    def has_phrase(self, phrase: str) -> bool:
        """Return True if `phrase` has a meaning in a message."""
        return phrase in self.query_phrases or phrase in self.related or phrase in self.synonyms or phrase in self.vague
