"""Compiles a caller's filters on the catalog's fields."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache, partial
from math import inf, isnan
from typing import NamedTuple

from floorwalker.catalog.sizes import normalize_size
from floorwalker.constraints import PRICE
from floorwalker.errors import MessageError
from floorwalker.extraction import term_ids
from floorwalker.extraction.attribute_extractor import BRAND_NAME, CATEGORY_NAME, SIZE_NAME
from floorwalker.extraction.fields import ALL_FIELDS
from floorwalker.extraction.variant_terms import ON_SALE_ID
from floorwalker.index import TermStatistics
from floorwalker.index.field_table import MAX_FACET_VALUE_COUNT, match_labels
from floorwalker.index.filters import IN_STOCK, Filter, PriceRange, match_terms, negate
from floorwalker.index.protocol import Index
from floorwalker.locales import ENGLISH
from floorwalker.storefront.schemas import FieldFilter, FieldFilters, Label, Labels
from floorwalker.text import parse_number, split_words

ON_SALE_NAME = "on_sale"
_IS_ON_SALE = Filter.for_variants(match_terms([ON_SALE_ID], ALL_FIELDS))
ON_SALE_FILTERS: dict[Label, Filter] = {"true": _IS_ON_SALE, "false": _IS_ON_SALE.invert()}
_ALIASES = {"colour": "color"}
_MAX_LISTED_NAME_COUNT, _MAIN_FACET_COUNT = 60, 8
_NEGATIVE_NUMBER = re.compile(r"\D*?(?<!\w)[-−]\d")
_ROUNDING = 1e-9  # of a conversion between units


class CompiledFilter(NamedTuple):
    labels: list[str]  # those of which any suffices
    selection: list[Filter]  # what the field's own facet is counted without
    fixed: list[Filter]


class _Quantity(NamedTuple):
    number: float
    unit: tuple[str, float] | None  # a dimension, and the size of the unit in its base unit


class FieldFilterCompiler:
    def __init__(self, terms: TermStatistics) -> None:
        self._terms, self._fields = terms, terms.index.statistics.fields
        self._filter_names = {PRICE, ON_SALE_NAME, *self._fields}
        self._facet_names = {PRICE, ON_SALE_NAME, *(name for name, info in self._fields.items() if info.is_facet)}
        self._get_quantities = lru_cache(maxsize=32)(partial(_read_quantities, terms.index))

    def compile_filters(self, filters: FieldFilters) -> dict[str, CompiledFilter]:
        """Return `filters` by the catalog's name for each field. Raise MessageError for one that cannot apply."""
        compiled: dict[str, CompiledFilter] = {}
        for given_name, value in filters.items():
            name = self._resolve_name(given_name, "filter", self._filter_names)
            if name in compiled:
                raise MessageError(f"filters has the field {name!r} twice")
            compiled[name] = self._compile_filter(name, value)
        return compiled

    def resolve_facets(self, given_names: Sequence[str]) -> dict[str, str]:
        """Return the catalog's name for each of `given_names`, in which "*" stands for the shop's main facets."""
        if "*" in given_names:
            common = (CATEGORY_NAME, BRAND_NAME, *self._terms.index.statistics.attributes)
            main = [
                name
                for name in dict.fromkeys(common)
                if (info := self._fields.get(name)) and info.is_facet and info.value_count
            ]
            given_names = [PRICE, *main[:_MAIN_FACET_COUNT], *(name for name in given_names if name != "*")]
        return {name: self._resolve_name(name, "facet", self._facet_names) for name in given_names}

    def _resolve_name(self, given_name: str, role: str, known_names: set[str]) -> str:
        folded = given_name.casefold()
        for name in (folded, _ALIASES.get(folded)):
            if name and name in known_names:
                return name
        listed = sorted(get_close_matches(folded[:80], known_names, _MAX_LISTED_NAME_COUNT, 0))
        rest = f" and {len(known_names) - len(listed)} more" if len(known_names) > len(listed) else ""
        raise MessageError(f"unknown {role} {given_name[:80]!r}; expected one of {', '.join(listed)}{rest}")

    def _compile_filter(self, name: str, value: Label | bool | Labels | FieldFilter) -> CompiledFilter:
        value = str(value).lower() if isinstance(value, bool) else value
        test = value if isinstance(value, FieldFilter) else FieldFilter(value if isinstance(value, list) else [value])
        if name == ON_SALE_NAME:
            return _compile_on_sale(test)
        if name == PRICE:
            return CompiledFilter([], _compile_price(test), [])
        match_any_of = partial(match_labels, name, is_option=self._fields[name].is_option)
        any_of, all_of, none_of = (
            [self._resolve_label(name, label) for label in labels]
            for labels in (test.any_of, test.all_of, test.none_of)
        )
        selection = match_any_of(any_of) if any_of else []
        if test.min is not None or test.max is not None:
            selection += match_any_of(self._find_labels_in_range(name, test))
        fixed = [each for label in all_of for each in match_any_of([label])]
        return CompiledFilter(any_of, selection, fixed + [self._exclude_labels(name, none_of)] * bool(none_of))

    def _exclude_labels(self, name: str, labels: list[str]) -> Filter:
        product, *variant = match_labels(name, labels, is_option=self._fields[name].is_option)
        return Filter(condition=product.product, variant=negate(variant[0].variant)) if variant else product.invert()

    def _resolve_label(self, name: str, label: Label) -> str:
        """Return `label` as text. A size that the shop does not write so is spelled as the readers spell it."""
        text = label if isinstance(label, str) else f"{label}".removesuffix(".0")
        is_respelled = name == SIZE_NAME and not self._terms.get_frequency(term_ids.get_filter_id(name, text))
        return normalize_size(text) if is_respelled else text

    def _find_labels_in_range(self, name: str, test: FieldFilter) -> list[str]:
        if not self._fields[name].is_facet or self._fields[name].value_count > MAX_FACET_VALUE_COUNT:
            raise MessageError(f"filter {name!r} has over {MAX_FACET_VALUE_COUNT:,} values, too many for min or max")
        quantities = self._get_quantities(name)
        if not quantities:
            raise MessageError(f"filter {name!r} has no numeric values, so it takes no min or max")
        low, high = (_parse_bound(name, bound, quantities) for bound in (test.min, test.max))
        return [
            label
            for label, quantity in quantities.items()
            if (low is None or _subtract(quantity, low) >= 0) and (high is None or _subtract(quantity, high) <= 0)
        ]


def _compile_on_sale(test: FieldFilter) -> CompiledFilter:
    labels = {*test.any_of, *test.all_of, *test.none_of}
    if not labels <= ON_SALE_FILTERS.keys() or test.min is not None or test.max is not None:
        raise MessageError(f"filter {ON_SALE_NAME!r} takes true or false")
    selection = [ON_SALE_FILTERS[test.any_of[0]]] if len(set(test.any_of)) == 1 else []
    fixed = [ON_SALE_FILTERS[each] for each in test.all_of] + [ON_SALE_FILTERS[each].invert() for each in test.none_of]
    return CompiledFilter([], selection, fixed)


def _compile_price(test: FieldFilter) -> list[Filter]:
    low, high = 0 if test.min is None else test.min, inf if test.max is None else test.max
    if test.any_of or test.all_of or test.none_of or isinstance(low, str) or isinstance(high, str):
        raise MessageError('filter \'price\' takes numbers as bounds, such as {"min": 50, "max": 120}')
    if isnan(low) or isnan(high):
        raise MessageError("filter 'price' has a bound that is not a number")
    is_open = test.min is None and test.max is None
    return [] if is_open else [Filter.for_variants(PriceRange(min(max(low, 0), 1e300), min(max(high, -1), 1e300)))]


def _read_quantities(index: Index, name: str) -> dict[str, _Quantity]:
    (counts,) = index.count_values([IN_STOCK], [name], MAX_FACET_VALUE_COUNT)
    return {label: quantity for label, _ in counts if (quantity := _parse_quantity(label))}


def _parse_quantity(text: str) -> _Quantity | None:
    """Return the one number of `text` with its unit, or None if it has none or several."""
    numbers = [parse_number(word) for word in split_words(text) if word.lstrip(".")[:1].isdecimal()]
    if len(numbers) != 1:
        return None
    amounts = ENGLISH.units.extract_amounts(text)
    unit = (amounts[-1][0], round(amounts[-1][1] / numbers[0], 9)) if amounts and numbers[0] else None
    return _Quantity(-numbers[0] if _NEGATIVE_NUMBER.match(text) else numbers[0], unit)


def _parse_bound(name: str, bound: Label | None, quantities: Mapping[str, _Quantity]) -> _Quantity | None:
    if bound is None:
        return None
    quantity = _parse_quantity(bound) if isinstance(bound, str) else _Quantity(bound, None)
    if quantity is None:
        raise MessageError(f"filter {name!r} has the bound {str(bound)[:80]!r}; expected a number or an amount")
    examples = {each.unit: label for label, each in quantities.items() if each.unit}
    if quantity.unit is None and quantity.number and len(examples) > 1:
        first, second, *_ = examples.values()
        raise MessageError(f"filter {name!r} has values in several units ({first}, {second}); give the bound's unit")
    if quantity.unit and all(dimension != quantity.unit[0] for dimension, _ in examples):
        raise MessageError(f"filter {name!r} has no values in a unit of {quantity.unit[0]}; give a plain number")
    return quantity


def _subtract(quantity: _Quantity, bound: _Quantity) -> float:
    """Return a number with the sign of `quantity` - `bound`, or NaN if their dimensions differ."""
    if bound.unit is None:
        return quantity.number - bound.number
    if quantity.unit is None or quantity.unit[0] != bound.unit[0]:
        return float("nan")
    difference = quantity.number * quantity.unit[1] - bound.number * bound.unit[1]
    return 0 if abs(difference) < _ROUNDING else difference
