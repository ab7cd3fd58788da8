"""The interface through which a turn reads everything that grows with the catalog."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import StrEnum
from math import inf
from typing import Protocol

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.catalog import Product, Report
from floorwalker.index.filters import Filter, PriceRange, Selection, TermRange
from floorwalker.locales import DEFAULT_LANGUAGE, Locale, load_locale

type ValueCounts = list[tuple[str, int]]  # labels and their product counts, by descending count and then by label
type Progress = Callable[[int, int], None]  # done, total


class SortOrder(StrEnum):
    PRICE_ASCENDING = "price_asc"
    PRICE_DESCENDING = "price_desc"
    RATING = "rating"
    POPULARITY = "popularity"


class Query(Struct):
    """Requests the `size` products with the highest sum of weights and boosts, and their matches for each term."""

    term_ranges: Array  # [terms, 2]
    weights: Array  # [terms]: added to the score of a product that has the term
    slots: Array  # [terms]: its row in `CandidateSet.matches`, which terms may share
    slot_count: int
    size: int
    filters: Sequence[Filter] = ()
    price_boosts: Sequence[tuple[PriceRange, float]] = ()  # added where a product's prices overlap the range
    static_boosts: Mapping[str, float] = {}  # weights on the columns of `compute_static_features`
    document_boosts: Mapping[int, float] = {}  # by product key


class CandidateSet(Struct):
    doc_values: Array  # [products] of DOC_VALUES_DTYPE, in product key order
    matches: Array  # [slots, products]: the fields in which the product has any of the slot's terms
    scores: Array  # [products]: the retrieval scores
    unretrieved_count: int  # how many more products pass the filters


class Facets(Struct):
    """The values that some products have in stock, one entry for each product and value."""

    owners: Array  # the product's index in the requested keys
    attributes: Array  # an index in `CatalogStatistics.attributes`
    values: Array  # value ids, which are equal for equal values
    get_label: Callable[[int], str]


class FieldInfo(Struct, array_like=True, gc=False):
    """A field that a caller can filter by, such as brand or size."""

    value_count: int
    is_option: bool  # some product's variants may differ in it
    is_facet: bool  # `Index.count_values` counts it


class CatalogStatistics(Struct):
    """Statistics of the whole catalog. Their size does not depend on the catalog's."""

    product_count: int
    variant_count: int
    priced_count: int
    currency: str | None
    attributes: dict[str, list[str]]  # those that a question can ask about, with their commonest labels
    type_counts: dict[str, int] = {}  # by type id, commonest first: listings of the type or of its descendants
    fields: dict[str, FieldInfo] = {}  # by case-folded name
    title_words: str = ""  # the commonest first, separated by spaces
    next_price_change: float = inf  # the Unix time of the first of the variants' `price_changes`
    language: str = DEFAULT_LANGUAGE  # of the listings

    @property
    def locale(self) -> Locale:
        return load_locale(self.language)


class Index(Protocol):
    statistics: CatalogStatistics
    name: str  # differs whenever the content does
    is_remote: bool  # whether calls wait for another machine
    expires: float | None  # the Unix time at which a dated sale next starts or ends

    @property
    def report(self) -> Report | None:
        """The reader's report on the catalog file, or None if the index does not store it."""

    def is_replaced(self) -> bool:
        """Return True if opening the same source again would give a newer index."""

    def get_frequencies(self, ranges: Sequence[TermRange]) -> list[int]:
        """Return the document frequency of each of `ranges`. A product with several terms in one may count for each."""

    def search(self, query: Query) -> CandidateSet:
        """Return the top products for `query`. Ties go to the lower product key."""

    def get_facets(self, product_keys: Array) -> Facets:
        """Return the facet values of `product_keys`, which are all in the index."""

    def select_products(self, product_keys: Array) -> Selection:
        """Return the documents of `product_keys`, which are ascending and all in the index."""

    def count_products(self, filters: Sequence[Filter], options: Sequence[Filter]) -> list[int]:
        """Return, for each of `options`, the number of products with a variant that passes it and all `filters`."""

    def count_values(self, filters: Sequence[Filter], names: Sequence[str], limit: int) -> list[ValueCounts]:
        """Return, for each field of `names`, the `limit` commonest labels of the variants that pass `filters`.

        `filters` include IN_STOCK. A product counts once for a label. A name that is no facet has no labels.
        """

    def sort_products(self, filters: Sequence[Filter], order: SortOrder, limit: int) -> list[tuple[float, int]]:
        """Return the first `limit` (sort value, product key) pairs, ascending, of the products that pass `filters`."""

    def suggest_spellings(self, word: str) -> list[str]:
        """Return the catalog's words for which `word` may be a typo, likeliest first."""

    def complete_word(self, fragment: str) -> list[str]:
        """Return the catalog's commonest longer words that start with `fragment` or, if it is long, end with it."""

    def get_product_ids(self, product_keys: Sequence[int]) -> list[str]:
        """Return the id of each of `product_keys`, which are all in the index."""

    def get_products(self, product_keys: Sequence[int]) -> list[Product | None]:
        """Return the product of each of `product_keys`, or None where the catalog has none."""

    def scan_products(self) -> Iterator[Product]:
        """Yield every product, in key order."""


def compute_sort_values(
    order: SortOrder, selection: Selection, passes: Array, doc_values: Array | Mapping[str, Array]
) -> Array:
    """Return a value for each product of `selection` that sorts it ascending. An unknown price sorts last.

    Args:
        passes: For each variant, whether its price counts.
        doc_values: Those of the selection's products. Only the column named `order` is read.
    """
    if order in (SortOrder.RATING, SortOrder.POPULARITY):
        return np.asarray(-np.nan_to_num(doc_values[order.value]), float)
    prices: Array = selection.variants.read_column("price") * (1 if order == SortOrder.PRICE_ASCENDING else -1)
    prices[~passes | np.isnan(prices)] = np.inf
    return np.minimum.reduceat(prices, selection.offsets[:-1]) if len(prices) else prices


def compute_log_length(doc_values: Array) -> Array:
    """Return the log of the word count of `doc_values`, smoothed so that very short listings differ little."""
    return np.asarray(np.log(doc_values["length"] + 20))


def compute_static_features(doc_values: Array) -> dict[str, Array]:
    """Return, by name, the query-independent features of `doc_values` that `Query.static_boosts` can weight."""
    price = np.log1p(doc_values["min_price"])
    columns = {
        "popularity": np.log1p(doc_values["popularity"]),
        "negative_log_price": np.nan_to_num(-price, nan=-12),
        "log_price": np.nan_to_num(price),
        "rating": np.nan_to_num(doc_values["rating"]),
        "in_stock": doc_values["in_stock"],
        "length": compute_log_length(doc_values),
        "title_length": np.log(np.count_nonzero(doc_values["title_words"], axis=1) + 4),
    }
    return {name: column.astype(np.float32) for name, column in columns.items()}
