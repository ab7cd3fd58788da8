"""Constraints as version 1 of the stored formats has them."""

import re
from functools import cache
from typing import Any, Literal

from msgspec import Struct

from floorwalker.constraints.model import (
    Constraint,
    IdentifierConstraint,
    LineConstraint,
    RangeConstraint,
    SimilarityConstraint,
    SortConstraint,
    TermConstraint,
    ValueConstraint,
)
from floorwalker.index import SortOrder
from floorwalker.lexicon import load_lexicon
from floorwalker.locales import ENGLISH
from floorwalker.text import split_words
from floorwalker.text.stemmers import expand_v1_stem

_SORT_ORDERS = {
    "cheapest": SortOrder.PRICE_ASCENDING,
    "dearest": SortOrder.PRICE_DESCENDING,
    "best rated": SortOrder.RATING,
    "most popular": SortOrder.POPULARITY,
}
_DIMENSION_TERM = re.compile(r"\dx\d")


class ConstraintV1(Struct, forbid_unknown_fields=True):
    label: str
    form: Literal["words", "value", "code", "limit", "order", "like", "quote"] = "words"
    attribute: str | None = None
    values: tuple[str, ...] = ()
    words: tuple[str, ...] = ()
    notions: tuple[str, ...] = ()
    before: str | None = None
    traits: tuple[tuple[str, str], ...] = ()
    low: float | None = None
    high: float | None = None
    near: float | None = None
    negated: bool = False
    stated: bool = False
    either: bool = False
    vague: bool = False
    soft: bool = False
    trailing: bool = False
    corrected: bool = False
    strength: float = 1.0
    turn: int = 0
    id: str = ""

    def migrate_constraint(self) -> Constraint:
        common: dict[str, Any] = {
            "label": self.label, "id": self.id, "turn": self.turn, "weight": self.strength, "is_optional": self.soft,
        }  # fmt: skip
        new_stems = tuple(stem for old in self.words for stem in self._migrate_stem(old))
        match self.form, self.values:
            case "code", (code,):
                return IdentifierConstraint(**common, code=code, allows_any_variant=self.either)
            case "order", (order,) if order in _SORT_ORDERS:
                return SortConstraint(**common, order=_SORT_ORDERS[order])
            case "like", _:
                return SimilarityConstraint(**common, stems=new_stems, reference_attributes=self.traits)
            case "quote", _:
                return LineConstraint(**common, stems=new_stems)
        common |= {
            "attribute": self.attribute,
            "stems": new_stems,
            "lexicon_phrases": tuple(map(self._migrate_phrase, self.notions)),
            "previous_stem": self._migrate_phrase(self.before).rpartition(" ")[2] if self.before else None,
            "excluded_text": self.label.removeprefix("no ").removeprefix("not ") if self.negated else None,
            "requires_explicit_absence": self.stated,
            "match_any": self.either,
            "is_ranking_only": self.vague,
            "is_postmodifier": self.trailing,
            "is_corrected": self.corrected,
        }
        if self.form == "limit":
            return RangeConstraint(**common, low=self.low, high=self.high, target=self.near)
        return ValueConstraint(**common, values=self.values) if self.form == "value" else TermConstraint(**common)

    def _migrate_phrase(self, phrase: str) -> str:
        return " ".join(stem for old in phrase.split() for stem in self._migrate_stem(old))

    def _migrate_stem(self, old: str) -> list[str]:
        """Return today's stems for `old`. The label decides between "kit" and "kite", or else the lexicon does."""
        if " " in old:
            return [self._migrate_phrase(old)]
        if _DIMENSION_TERM.search(old):
            return [old]
        if not (old.isascii() and old.isalpha()) or ENGLISH.stem_word(old).isdecimal():  # "205/55", "ii", other scripts
            return list(map(ENGLISH.stem_word, split_words(old)))
        candidates = expand_v1_stem(old)
        if len(candidates) == 1:
            return candidates
        label_stems, lexicon_stems = ENGLISH.stem_text(self.label), _load_lexicon_stems()
        return [max(candidates, key=lambda stem: (stem in label_stems, stem in lexicon_stems))]


@cache
def _load_lexicon_stems() -> frozenset[str]:
    return load_lexicon().stems
