"""Infers localized text columns."""

import re

from floorwalker.catalog import column_names
from floorwalker.catalog.column_mapping import ColumnMapping

_LOCALE_SUFFIX = re.compile(
    r"(.+?)[ _.:-]*[ _.:(\[-]((?:en|de|fr|es|it|nl|pt|pl|ru)(?:[-_][a-z]{2})?)[)\]]?", re.IGNORECASE
)


def infer_localized_columns(mapping: ColumnMapping, aliases: column_names.Aliases) -> None:
    """Read each text field that has no column from the first of its `aliases` with a locale: "name(en-gb)"."""
    matches = [match for column in mapping.get_unclaimed_columns() if (match := _LOCALE_SUFFIX.fullmatch(column))]
    for field in ("title", "description", "category"):
        if field not in mapping.columns and field not in mapping.configured_names:
            columns = [match[0] for match in matches if set(column_names.make_keys(match[1])) & set(aliases[field])]
            mapping.claim_columns(field, *columns[:1])
