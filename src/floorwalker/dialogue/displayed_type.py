"""The product type that is shown to a shopper."""

from floorwalker.ranking import RankedCandidates
from floorwalker.taxonomy import ProductType, load_taxonomy

_MIN_CONFIDENCE = 0.9  # higher than for ranking, because a shopper reads it as a fact


def find_confident_type(ranking: RankedCandidates, product_key: int, language: str) -> ProductType | None:
    """Return the type of `product_key`, a candidate of `ranking`, or None if the classifier is not confident of it."""
    taxonomy, doc_values = load_taxonomy(language), ranking.candidates.doc_values
    row = doc_values["product_key"].searchsorted(product_key)
    index = int(doc_values["type"][row])
    is_confident = index < len(taxonomy) and doc_values["type_confidence"][row] >= _MIN_CONFIDENCE
    return taxonomy[taxonomy.ids[index]] if is_confident else None
