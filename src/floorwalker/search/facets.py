"""The facet values of one product."""

import numpy as np

from floorwalker.index import Index
from floorwalker.lexicon.model import Value


def get_facet_values(product_key: int, index: Index) -> list[Value]:
    """Return the (attribute, label) pairs of a product; none if it has left the catalog."""
    if not index.get_products([product_key])[0]:
        return []
    facets, names = index.get_facets(np.array([product_key])), list(index.statistics.attributes)
    entries = zip(facets.attributes.tolist(), facets.values.tolist(), strict=True)
    return [(names[attribute], facets.get_label(value)) for attribute, value in entries]
