"""The names and orders that a weights file depends on. None of these strings may change."""

from enum import IntEnum, auto
from math import inf

from floorwalker.extraction.fields import ATTRIBUTE, BRAND, CATEGORY, DESCRIPTION, FEATURE, TITLE, TITLE_HEAD


class FeatureType(IntEnum):
    """A way in which a listing can match a constraint. A value is an index in `FEATURE_NAMES`."""

    WORD = 0
    SYNONYM = auto()
    DENIED_WORD = auto()  # the listing says "no" and the word
    HEAD_NOUN = auto()  # the word is the head of the title or of a category
    PAIR = auto()
    SWAPPED_PAIR = auto()
    RELATED = auto()
    ASSOCIATION = auto()  # listings tend to have this word when shoppers say that one
    VALUE = auto()
    SIMILAR_VALUE = auto()
    BROADER_VALUE = auto()
    CONFLICTING_VALUE = auto()
    TYPE = auto()
    SIMILAR_TYPE = auto()
    BROADER_TYPE = auto()
    CONFLICTING_TYPE = auto()
    BRAND = auto()
    AMOUNT = auto()
    IDENTIFIER = auto()
    EXACT_LINE = auto()
    UNSTATED_AUDIENCE = auto()  # an audience that the shopper has not named
    OTHER_VARIANTS = auto()  # they avoid what is excluded
    EXCLUDED_WORD = auto()
    EXCLUDED_SYNONYM = auto()
    EXCLUDED_PAIR = auto()
    EXCLUDED_VALUE = auto()
    EXCLUDED_RELATED = auto()
    EXPLICIT_ABSENCE = auto()  # the listing says that it lacks what is excluded


FEATURE_NAMES = (
    "word", "synonym", "denied_word", "named", "pair", "swapped_pair", "related", "learned",
    "value", "near_value", "broader_value", "rival_value", "kind", "near_kind", "broader_kind", "rival_kind",
    "brand", "amount", "code", "quote", "unsaid", "choice",
    "avoided_word", "avoided_synonym", "avoided_pair", "avoided_value", "avoided_related", "absence",
)  # fmt: skip
# A row of weights has one number for each of these, and then for each of CANDIDATE_COVARIATES. It may end early.
COVARIATES = (
    "bias", "idf", "high_idf", "is_optional", "is_first_turn", "is_value", "is_corrected", "is_ranking_only",
    "is_postmodifier", "head_noun_ratio", "position", "log_length", "is_numeric", "is_exclusive", "has_previous_stem",
    "is_product_type", "has_later_conflict", "has_earlier_conflict",
)  # fmt: skip
CANDIDATE_COVARIATES = ("candidate_idf", "candidate_share")

ANYWHERE = "anywhere"
FIELD_GROUPS = {  # a match is in the first group for which it has all the fields of one of the masks
    "head": [TITLE_HEAD],
    "category": [CATEGORY],
    "title and more": [TITLE | ATTRIBUTE, TITLE | FEATURE, TITLE | DESCRIPTION],
    "title": [TITLE],
    "attribute and more": [ATTRIBUTE | FEATURE, ATTRIBUTE | DESCRIPTION],
    "attribute": [ATTRIBUTE],
    "brand": [BRAND],
    "feature": [FEATURE],
    "description": [DESCRIPTION],
    "aside": [0],
}
LENGTH_GROUPS = {"short listing": 30, "medium listing": 60, "long listing": 140, "very long listing": inf}  # max words
COLUMNS = (ANYWHERE, *FIELD_GROUPS, *LENGTH_GROUPS)
DOC_FEATURE_NAMES = ("length", "within budget", "unpriced", "over budget", "under budget")
