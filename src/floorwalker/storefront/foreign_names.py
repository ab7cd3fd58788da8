"""Suggests the shop's product types to a shopper who types in another language than the catalog's."""

from collections.abc import Iterable, Iterator
from functools import cache

from floorwalker.index import CatalogStatistics
from floorwalker.locales import LANGUAGES
from floorwalker.storefront.prefix_table import PrefixTable
from floorwalker.taxonomy import load_taxonomy
from floorwalker.text import split_words

_MIN_PREFIX_LENGTH = 4


def find_foreign_names(prefix: str, statistics: CatalogStatistics, limit: int) -> Iterator[tuple[str, str]]:
    """Yield `(name, type_id)` for the sold types whose name in another language starts with `prefix`.

    Args:
        prefix: Normalized words, joined by spaces.
        limit: The greatest number for each language.
    """
    for language in LANGUAGES if len(prefix) >= _MIN_PREFIX_LENGTH else ():
        if language != statistics.language:
            names, table = _load_names(language)
            found = (names[rank] for rank in table.find_ranks(prefix, len(names)))
            yield from _select_commonest(found, statistics)[:limit]


def _select_commonest(names: Iterable[tuple[str, str]], statistics: CatalogStatistics) -> list[tuple[str, str]]:
    """Return the first name of each sold type, the type with the most listings first."""
    counts = statistics.type_counts
    by_type = {type_id: (name, type_id) for name, type_id in reversed(list(names)) if type_id in counts}
    return sorted(by_type.values(), key=lambda each: (-counts[each[1]], each[0]))


@cache
def _load_names(language: str) -> tuple[list[tuple[str, str]], PrefixTable]:
    taxonomy = load_taxonomy(language)
    names = [
        (name, each.id)
        for each in taxonomy.values()
        for name in each.names
        if taxonomy.locale.stem_text(name) not in taxonomy.narrow_names.get(each.id, ())
    ]
    return names, PrefixTable((" ".join(split_words(name)), rank) for rank, (name, _) in enumerate(names))
