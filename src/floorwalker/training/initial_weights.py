"""Rough weights to start from. They also stand for features that the conversations do not exercise, such as codes."""

from floorwalker.ranking.schema import ANYWHERE
from floorwalker.ranking.weights import Scorer, Weights

_INITIAL_ROWS: dict[str, list[float]] = {  # the value of a match, and the weight of its IDF
    "word": [1.5, 1.5], "synonym": [1.2, 1.2], "denied_word": [-1], "named": [0.5], "pair": [0.8],
    "swapped_pair": [0.4], "related": [0.5, 0.3], "value": [1.5], "near_value": [0.5], "broader_value": [0.5],
    "rival_value": [-1], "kind": [3], "near_kind": [1.5], "broader_kind": [1], "rival_kind": [-1], "brand": [3],
    "amount": [2], "code": [14], "quote": [1], "avoided_word": [-1], "avoided_value": [-2], "absence": [1],
}  # fmt: skip
_INITIAL_DOC_WEIGHTS = {"length": -0.7, "within budget": 3.0}


def build_initial_weights() -> Weights:
    def build_scorer(**changes: list[float]) -> Scorer:
        table = {
            feature_type: {ANYWHERE: list(map(float, row))} for feature_type, row in (_INITIAL_ROWS | changes).items()
        }
        return Scorer(table, {}, dict(_INITIAL_DOC_WEIGHTS))

    # In retrieval a value has to outweigh the conflicting-value feature, which every product with any value also has.
    return Weights(retrieval=build_scorer(value=[2.5], kind=[4], choice=[2]), likelihood=build_scorer())
