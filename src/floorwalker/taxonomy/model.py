"""The product taxonomy and its data files. `data/README.md` describes their format."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, Locale, load_locale
from floorwalker.locales.glossary import read_type_names, split_list

DATA_DIRECTORY = Path(__file__).with_name("data")
NEEDS_DIRECTORY = Path(__file__).parents[1] / "locales" / "en" / "needs"


class ProductType(NamedTuple):
    """One kind of product. Whoever asks for its `parent` is content with it."""

    id: str
    parent: str | None
    names: tuple[str, ...]  # the display name first
    accessory_of: tuple[str, ...]  # ids of the types that it is an accessory or a part of
    complements: tuple[str, ...]  # ids of the types that are bought with it
    attributes: tuple[str, ...]  # worth asking about, the most decisive first
    listing_terms: tuple[str, ...]  # typical of its listings

    @property
    def name(self) -> str:
        """The display name, as it is written inside a sentence."""
        return self.names[0]


class Taxonomy(Mapping[str, ProductType]):
    """Product types by id. Arrays refer to a type by its index in `ids`. Their names are in `locale`."""

    def __init__(self, product_types: Iterable[ProductType], locale: Locale = ENGLISH) -> None:
        self.locale = locale
        self._types = {product_type.id: product_type for product_type in product_types}
        self.ids = list(self._types)
        self.index_by_id = {type_id: index for index, type_id in enumerate(self.ids)}

    def __getitem__(self, type_id: str) -> ProductType:
        return self._types[type_id]

    def __contains__(self, type_id: object) -> bool:
        return type_id in self._types

    def __iter__(self) -> Iterator[str]:
        return iter(self._types)

    def __len__(self) -> int:
        return len(self._types)

    def get_lineage(self, type_id: str) -> list[str]:
        """Return `type_id` and then its ancestors, nearest first."""
        lineage = [type_id]
        while (parent := self._types[lineage[-1]].parent) in self._types:
            lineage.append(parent)
        return lineage

    def is_kind_of(self, type_id: str, ancestor_id: str) -> bool:
        """Return True if `type_id` is `ancestor_id` or one of its descendants."""
        return ancestor_id in self.get_lineage(type_id)

    @cached_property
    def narrow_names(self) -> dict[str, set[tuple[str, ...]]]:
        """By type id, the stems of the names for which a typical product of the type is no exact match."""
        lines = (line.partition(":") for line in self.locale.read_lines("narrow_names.txt"))
        names = {type_id: split_list(rest) for type_id, _, rest in lines}
        names |= {type_id: narrow_names for type_id, _, narrow_names in read_type_names(self.locale)}
        return {type_id: set(map(self.locale.stem_text, each)) for type_id, each in names.items()}

    @cached_property
    def lineage_matrix(self) -> Array:
        """For each type, the indices of `get_lineage`, padded with `len(self)`. The last row is all padding."""
        lineages = [[self.index_by_id[each] for each in self.get_lineage(type_id)] for type_id in self.ids]
        depth = max(map(len, lineages))
        return np.array([lineage + [len(self)] * (depth - len(lineage)) for lineage in [*lineages, []]], np.intp)

    @cached_property
    def subtree_indices(self) -> list[list[int]]:
        """For each type, its own index and those of its descendants."""
        subtrees: list[list[int]] = [[] for _ in range(len(self) + 1)]
        for index, lineage in enumerate(self.lineage_matrix[:-1].tolist()):
            for ancestor in lineage:
                subtrees[ancestor].append(index)
        return subtrees[:-1]


def load_taxonomy(language: str = DEFAULT_LANGUAGE) -> Taxonomy:
    """Return the shipped taxonomy with its names in `language`. A type without one there keeps its English names."""
    return _read_taxonomy(language)


@cache
def _read_taxonomy(language: str) -> Taxonomy:
    if language == DEFAULT_LANGUAGE:
        return Taxonomy(map(_parse_type, _read_lines(DATA_DIRECTORY)))
    locale = load_locale(language)
    names = {type_id: (*usual, *narrow) for type_id, usual, narrow in read_type_names(locale)}
    return Taxonomy(
        (each._replace(names=names.get(each.id) or each.names) for each in load_taxonomy().values()), locale
    )


def read_needs() -> dict[str, list[str]]:
    """Return, by type id, the sentences that describe a need for the type without naming it."""
    needs: dict[str, list[str]] = {}
    for line in _read_lines(NEEDS_DIRECTORY):
        type_id, _, sentences = line.partition(":")
        needs.setdefault(type_id, []).extend(_split_list(sentences, "|"))
    return needs


def _read_lines(directory: Path) -> list[str]:
    lines = (line for path in sorted(directory.glob("*.txt")) for line in path.read_text("utf-8").splitlines())
    return [line for line in lines if line.strip() and not line.startswith("#")]


def _parse_type(line: str) -> ProductType:
    type_id, parent, *lists = line.split("|")
    return ProductType(type_id.strip(), parent.strip() or None, *(_split_list(each, ",") for each in lists))


def _split_list(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(separator))))
