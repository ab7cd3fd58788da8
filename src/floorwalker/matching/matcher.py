"""A constraint as index filters. Counting, sorting and the status of a shown variant all evaluate these."""

from collections.abc import Mapping, Sequence
from enum import IntEnum

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint
from floorwalker.index.field_table import match_labels
from floorwalker.index.filters import Filter, Selection


class MatchStatus(IntEnum):
    VIOLATED = 0
    UNKNOWN = 1  # the listing does not say
    SATISFIED = 2


class ConstraintMatcher(Struct, frozen=True):
    constraint: Constraint
    satisfied: Filter
    violated: Filter  # disjoint from `satisfied`
    is_required: bool  # in this catalog, beside the other constraints
    passes_when_unknown: bool  # true of an ordinary exclusion, and never of an allergy

    @property
    def min_status(self) -> MatchStatus:
        """The lowest status that an exact product may have."""
        if not self.is_required:
            return MatchStatus.VIOLATED
        return MatchStatus.UNKNOWN if self.passes_when_unknown else MatchStatus.SATISFIED

    @property
    def filter(self) -> Filter:
        """Passes the variants that do not miss the constraint."""
        return self.violated.invert() if self.passes_when_unknown else self.satisfied

    def compute_statuses(self, selection: Selection) -> Array:
        """Return the MatchStatus of each variant of `selection`."""
        satisfied, violated = (
            selection.evaluate_filter(each).view(np.int8) for each in (self.satisfied, self.violated)
        )
        statuses: Array = satisfied - violated + 1
        return statuses


def compile_hard_filters(filters: Mapping[str, Sequence[str]]) -> list[Filter]:
    """Return the filters for a caller's {name: values}. Values match as the shop writes them, ignoring case."""
    return [filter_ for name, values in filters.items() for filter_ in match_labels(name, values)]
