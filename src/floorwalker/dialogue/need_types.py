"""The product types that a need has led to, while the shopper has named none."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from floorwalker.constraints import Constraint
from floorwalker.index.filters import IN_STOCK
from floorwalker.linking import LinkingContext
from floorwalker.linking.product_type import build_type_option
from floorwalker.matching import ConstraintCompiler
from floorwalker.ranking import RankedCandidates
from floorwalker.taxonomy import load_taxonomy

_MAX_TYPE_COUNT, _MIN_TYPE_SHARE = 5, 0.04
_MAX_INFERRED_COUNT, _MIN_RELATIVE_SHARE = 3, 0.3


def list_likely_types(ranking: RankedCandidates) -> dict[str, float]:
    """Return the ids of the types that hold the most probability in `ranking`, with their shares, largest first."""
    taxonomy = load_taxonomy()
    types = ranking.candidates.doc_values["type"].take(ranking.candidate_rows)
    masses = np.bincount(types, ranking.probabilities, len(taxonomy) + 1)[:-1]
    shares = masses / (masses.sum() or 1)
    likeliest = (-shares).argsort()[:_MAX_TYPE_COUNT].tolist()
    return {taxonomy.ids[index]: float(shares[index]) for index in likeliest if shares[index] > _MIN_TYPE_SHARE}


def infer_need_type(
    ranking: RankedCandidates, constraints: Sequence[Constraint], compiler: ConstraintCompiler, context: LinkingContext
) -> Constraint | None:
    """Return the types that a shopper means who answers the `ranking` for a need with "in leather, size M".

    They are the likeliest of which some product satisfies `constraints`. Without them, any leather product in size M
    would be an exact match.
    """
    shares = list_likely_types(ranking)
    required = [matcher.filter for matcher in compiler.compile_constraints(constraints) if matcher.is_required]
    options = [compiler.compile_constraint(build_type_option([each], context)).satisfied for each in shares]
    if not (options and required):
        return None
    counts = context.index.count_products([IN_STOCK, *required], options)
    available = [type_id for type_id, count in zip(shares, counts, strict=True) if count]
    type_ids = [each for each in available if shares[each] >= _MIN_RELATIVE_SHARE * shares[available[0]]]
    return replace(build_type_option(type_ids[:_MAX_INFERRED_COUNT], context), is_inferred=True) if type_ids else None
