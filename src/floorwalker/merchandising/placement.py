"""The rules that apply to one search, and their effect on the order of its matches."""

from collections.abc import Sequence
from math import inf, log
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint
from floorwalker.index.filters import Clause, Filter, ProductKeys, Selection, match_any, negate
from floorwalker.locales import ENGLISH, Locale
from floorwalker.merchandising.rule import DEFAULT_FACTOR, Rule

_MIN_PROBABILITY = 1e-300
_TIER_OFFSET = 1e6  # exceeds any negative log probability


class PlacementRule(NamedTuple):
    """A pin, boost, bury or hide rule, compiled."""

    id: str
    rule: Rule
    query_stems: frozenset[str]
    category_stems: frozenset[str]
    category_term_id: int
    product_keys: tuple[int, ...]
    target: Clause  # matches the products that it acts on


class Placement(NamedTuple):
    rules: list[PlacementRule]
    locale: Locale = ENGLISH

    @property
    def pinned_keys(self) -> list[int]:
        return list(dict.fromkeys(key for each in self.rules if each.rule.action == "pin" for key in each.product_keys))

    @property
    def changes_order(self) -> bool:
        return any(each.rule.action != "hide" for each in self.rules)

    def find_substitutes(self, constraints: Sequence[Constraint]) -> list[int]:
        """Return the keys that are pinned by the rules whose query has all the required words of `constraints`."""
        required = [frozenset(self.locale.stem_text(each.label)) for each in constraints if each.is_required]
        rules = [each for each in self.rules if all(words and words <= each.query_stems for words in required)]
        return Placement(rules).pinned_keys

    def build_exclusion_filters(self, action: str) -> list[Filter]:
        """Return the filters that exclude the products of the rules with `action`; a pin outranks a bury rule."""
        if not (targets := [each.target for each in self.rules if each.rule.action == action]):
            return []
        exempt = [ProductKeys(tuple(self.pinned_keys))] if action == "bury" and self.pinned_keys else []
        return [Filter(match_any(negate(match_any(*targets)), *exempt))]

    def compute_sort_values(self, selection: Selection, candidate_rows: Array, probabilities: Array) -> list[float]:
        """Return, by rank, a value that sorts pinned products first, then the others, and buried products last.

        Args:
            selection: The candidates.
            candidate_rows: By rank, the row in `selection`.
            probabilities: By rank, the posterior.
        """
        values = -np.log(np.maximum(probabilities, _MIN_PROBABILITY))
        is_buried = np.zeros(len(values), bool)
        for each in self.rules:
            is_target = selection.products.evaluate_clause(each.target).take(candidate_rows)
            if each.rule.action == "boost":
                values -= is_target * log(each.rule.factor or DEFAULT_FACTOR)
            elif each.rule.action == "bury":
                is_buried |= is_target
        positions = {key: position - _TIER_OFFSET for position, key in enumerate(self.pinned_keys)}
        keys = selection.products.read_column("product_key").take(candidate_rows).tolist()
        unpinned = (values + is_buried * _TIER_OFFSET).tolist()
        return [min(positions.get(key, inf), value) for key, value in zip(keys, unpinned, strict=True)]


NO_PLACEMENT = Placement([])
