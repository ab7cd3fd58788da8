"""Tells a shop's owner which of their hard filters match nothing."""

from collections.abc import Mapping, Sequence

from floorwalker.application.schemas import FilterReport
from floorwalker.catalog.sizes import normalize_size
from floorwalker.extraction import term_ids
from floorwalker.index import Index
from floorwalker.matching import compile_hard_filters

_MAX_EXAMPLE_COUNT = 8


def check_filters(index: Index, filters: Mapping[str, Sequence[str]]) -> FilterReport:
    """Count the products of `index` that pass `filters`, a state's non-empty filters, and name each unknown value."""
    first, *others = compile_hard_filters(filters)
    (product_count,) = index.count_products(others, [first])
    pairs = [
        (name, value)
        for name, values in filters.items()
        for value in values
        if name != "size" or normalize_size(value) == value  # the state also has a size in its normal spelling
    ]
    terms = [term_ids.get_filter_id(name, value) for name, value in pairs]
    frequencies = index.get_frequencies([(term, term) for term in terms])
    problems = [_describe_problem(index, *pair) for pair, count in zip(pairs, frequencies, strict=True) if not count]
    if not product_count and not problems:
        problems = ["No product passes all of the filters at once."]
    return FilterReport(product_count, problems)


def _describe_problem(index: Index, name: str, value: str) -> str:
    examples = {each.casefold(): values for each, values in index.statistics.attributes.items()}.get(name)
    hint = (
        f"Its values include {', '.join(examples[:_MAX_EXAMPLE_COUNT])}."
        if examples
        else "A filter's name is category, brand, tag, an option or an attribute; `floorwalker inspect` lists them."
    )
    return f"No product has the value {value!r} for {name!r}. {hint}"
