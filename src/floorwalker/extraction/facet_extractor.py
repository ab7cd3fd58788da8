"""Selects the facet values of each product: those that a question may offer as options."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, factorize_items, find_run_starts
from floorwalker.catalog import Product
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME
from floorwalker.extraction.fields import FEATURE, PRIMARY_FIELDS
from floorwalker.extraction.lines import LineTable
from floorwalker.extraction.postings import FIELD_NUMBERS
from floorwalker.extraction.term_extractor import Occurrences
from floorwalker.extraction.term_ids import PRODUCT_TYPE
from floorwalker.lexicon import KIND
from floorwalker.lexicon.model import Value
from floorwalker.taxonomy import load_taxonomy

_PRIORITIES = np.array([1, 1, 1, 1, 0, 2, 3, 4])[FIELD_NUMBERS]  # by field mask; the lowest wins
_MAX_PROSE_VALUE_COUNT = 2
# An entry is packed as row, attribute, priority and value, so that one sort groups and orders the entries.
_PRIORITY_SHIFT, _ATTRIBUTE_SHIFT, _ROW_SHIFT = 24, 27, 43
_VALUE_MASK = (1 << _PRIORITY_SHIFT) - 1
_PRIORITY_MASK = (1 << _ATTRIBUTE_SHIFT - _PRIORITY_SHIFT) - 1
_ATTRIBUTE_MASK = (1 << _ROW_SHIFT - _ATTRIBUTE_SHIFT) - 1


class FacetEntries(NamedTuple):
    rows: Array  # ascending
    value_indices: Array
    values: list[Value]


def extract_facets(
    products: Sequence[Product], types: Array, lines: LineTable, occurrences: Occurrences, values: list[Value]
) -> FacetEntries:
    """Return each product's values of each attribute, from the field of highest priority that gives any.

    Args:
        types: Each product's index in the taxonomy.
        occurrences: Values that occur in `lines`, by their indices in `values`.
    """
    primary = np.flatnonzero(occurrences.fields & PRIMARY_FIELDS)
    indices, rows = lines.expand_to_products(occurrences.lines[primary])
    own_rows, own_values = _list_own_values(products, types)
    distinct_values, distinct_indices = factorize_items(values + own_values)
    rows = np.concatenate([rows, own_rows])
    value_indices = np.concatenate(
        [distinct_indices[occurrences.ids[primary]][indices], distinct_indices[len(values) :]]
    )
    priorities = np.concatenate([_PRIORITIES[occurrences.fields[primary]][indices], np.zeros_like(own_rows)])
    attributes = factorize_items([name for name, _ in distinct_values])[1].astype(np.int64) & _ATTRIBUTE_MASK
    entries = rows << _ROW_SHIFT | attributes[value_indices] << _ATTRIBUTE_SHIFT | priorities << _PRIORITY_SHIFT
    entries = _keep_highest_priority(entries | value_indices)

    # Prose that names many materials is about parts. And the lexicon's attributes are those of apparel: "lace" in
    # a snowboard's description is not its material.
    is_apparel = np.zeros(len(products), bool)
    is_apparel[rows[np.array([name == KIND for name, _ in distinct_values], bool)[value_indices]]] = True
    groups = find_run_starts(entries >> _ATTRIBUTE_SHIFT).cumsum()
    is_prose = entries >> _PRIORITY_SHIFT & _PRIORITY_MASK >= _PRIORITIES[FEATURE]
    is_reliable = (np.bincount(groups)[groups] <= _MAX_PROSE_VALUE_COUNT) & is_apparel[entries >> _ROW_SHIFT]
    entries = entries[~is_prose | is_reliable]
    return FacetEntries(entries >> _ROW_SHIFT, entries & _VALUE_MASK, distinct_values)


def _list_own_values(products: Sequence[Product], types: Array) -> tuple[Array, list[Value]]:
    """Return the rows and values of the products' categories, brands and types."""
    type_ids = load_taxonomy().ids
    pairs = [(row, (CATEGORY_NAME, each.categories[-1])) for row, each in enumerate(products) if each.categories]
    pairs += [(row, (BRAND_NAME, each.brand)) for row, each in enumerate(products) if each.brand]
    pairs += [(row, (PRODUCT_TYPE, type_ids[each])) for row, each in enumerate(types.tolist()) if each < len(type_ids)]
    return np.array([row for row, _ in pairs], np.int64), [value for _, value in pairs]


def _keep_highest_priority(entries: Array) -> Array:
    """Return the distinct `entries`, sorted, that have the lowest priority number of their row and attribute."""
    entries = np.sort(entries)
    entries = entries[find_run_starts(entries)]
    is_first, ranks = find_run_starts(entries >> _ATTRIBUTE_SHIFT), entries >> _PRIORITY_SHIFT
    retained: Array = entries[ranks == ranks[is_first][is_first.cumsum() - 1]]
    return retained
