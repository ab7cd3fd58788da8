"""The text of a batch of products as distinct lines, so that a line that many products share is analyzed once."""

from collections.abc import Callable, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np

from floorwalker.arrays import Array, compute_lengths, compute_offsets, factorize_items, gather_runs
from floorwalker.catalog import Product
from floorwalker.extraction.attribute_extractor import format_cell, is_part_color, list_cells
from floorwalker.extraction.fields import ATTRIBUTE, AUXILIARY, BRAND, CATEGORY, DESCRIPTION, FEATURE, TITLE
from floorwalker.lexicon import Lexicon

_FIELD_READERS: dict[int, Callable[[Product], Sequence[Any]]] = {
    TITLE: lambda product: (product.title,),
    CATEGORY: attrgetter("categories"),
    BRAND: lambda product: (product.brand,) if product.brand else (),
    ATTRIBUTE: list_cells,
    FEATURE: attrgetter("features"),
    DESCRIPTION: attrgetter("description"),
    AUXILIARY: lambda product: [*product.tags, product.inferred_text] if product.inferred_text else product.tags,
}


class LineTable:
    def __init__(self, products: Sequence[Product], lexicon: Lexicon) -> None:
        self.items: list[Any] = []  # by line: a text, or a `Cell` in the ATTRIBUTE field
        self.ranges: dict[int, range] = {}  # the lines of each field
        used_lines, using_rows = [], []
        for field, read_field in _FIELD_READERS.items():
            item_lists = list(map(read_field, products))
            items, indices = factorize_items(chain.from_iterable(item_lists))
            self.ranges[field] = range(len(self.items), len(self.items) + len(items))
            used_lines.append(indices + len(self.items))
            using_rows.append(np.repeat(np.arange(len(products)), compute_lengths(item_lists)))
            self.items += items
        # One entry for each use of a line by a product.
        self.used_lines, self.using_rows = np.concatenate(used_lines), np.concatenate(using_rows)
        self.fields = np.repeat(np.array(list(self.ranges), np.uint8), compute_lengths(self.ranges.values()))
        # A department such as "Clothing, Shoes & Jewelry" does not make everything in it a shoe.
        departments = {p.categories[0] for p in products if len(p.categories) > 1 and "&" in p.categories[0]}
        self.fields[[line for line in self.ranges[CATEGORY] if self.items[line] in departments]] = AUXILIARY
        columns = {self.items[line][0] for line in self.ranges[ATTRIBUTE]}
        part_colors = {column for column in columns if is_part_color(column, lexicon)}
        self.fields[[line for line in self.ranges[ATTRIBUTE] if self.items[line][0] in part_colors]] = AUXILIARY
        locale = lexicon.locale
        self.texts = [item if isinstance(item, str) else format_cell(item[0], item[1], locale) for item in self.items]

    def expand_to_products(self, lines: Array) -> tuple[Array, Array]:
        """Return `(indices, rows)`: each index of the ascending `lines`, once for every product that has that line."""
        offsets = compute_offsets(np.bincount(lines, minlength=len(self.items)))
        indices, counts = gather_runs(offsets, self.used_lines)
        return indices, np.repeat(self.using_rows, counts)
