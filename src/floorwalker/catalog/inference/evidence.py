"""What a column's header and values suggest, and the report's notes on the inference."""

from collections.abc import Callable

from floorwalker.catalog import column_names
from floorwalker.catalog.availability import is_stock_phrase, parse_stock_cell
from floorwalker.catalog.column_mapping import ColumnMapping
from floorwalker.catalog.read_context import quote_value
from floorwalker.catalog.visibility import is_date


def get_words(word_class: str) -> set[str]:
    """Return the header words of `word_class`, a key of the [words] section of column_names.toml."""
    return set(column_names.load_aliases()["words"][word_class])


def get_specific_words(column: str) -> set[str]:
    """Return the words of the header `column` without neutral ones such as "product" and "is"."""
    return set(column_names.split_words(column)) - get_words("neutral")


def is_majority(predicate: Callable[[str], bool], values: set[str]) -> bool:
    """Return whether more than half of `values` satisfy `predicate`."""
    return 2 * sum(map(predicate, values)) > len(values)


def are_stock_phrases(values: set[str]) -> bool:
    """Return whether all `values` are stock phrases, and at least one means sold out."""
    return all(map(is_stock_phrase, values)) and not all(map(parse_stock_cell, values))


def has_date(values: set[str]) -> bool:
    """Return whether any of `values` is a date."""
    return any(map(is_date, values))


def note_inferred(columns: list[str], field: str, mapping: ColumnMapping) -> None:
    """Report that `columns` of `mapping` were read as `field`."""
    source = " + ".join(map(quote_value, columns))
    mapping.context.report.notes.append(f"{source} was read as {field}. To change that, pass --map {field}=COLUMN.")


def warn_ignored(column: str, field: str, description: str, mapping: ColumnMapping) -> None:
    """Report that `column` of `mapping` was not read as `field`, although it looks like `description`."""
    mapping.context.report.notes.append(
        f"{quote_value(column)} looks like {description}, but was ignored. To apply it, pass --map {field}=COLUMN."
    )
