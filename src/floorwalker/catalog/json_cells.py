"""Lists and objects that a data tool has serialized into one cell, as JSON or as Python literals."""

import json
import re
import warnings
from ast import literal_eval
from collections.abc import Iterator
from contextlib import suppress

from floorwalker.catalog.column_names import is_confidential

_LITERAL_START = re.compile(r"""\[\s*(?:u?['"]|[\[{]|[\d.]+\s*,)|\{\s*u?['"]""")
_LABEL_KEYS = ("name", "title", "label", "key", "specification_name")
_VALUE_KEYS = ("value", "amount", "text", "specification_value")
_URL_KEYS = ("url", "src", "href", "link", "large")
_PROSE_FIELDS = ("description", "features")


def expand_literal(cell: str, field: str = "") -> str:
    """Return the values that the list or object in `cell` has for `field`, one on each line. Other text is unchanged.

    An object contributes only the key that `field` needs, so its ids, links and confidential keys stay private.
    """
    if not _LITERAL_START.match(cell):
        return cell
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return "\n".join(_iter_values(_parse_literal(cell), field))
    return cell


def _parse_literal(cell: str) -> object:
    try:
        return json.loads(cell, strict=False)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # invalid escape sequences
            return literal_eval(cell.replace("\\/", "/"))


def _iter_values(value: object, field: str) -> Iterator[str]:
    if isinstance(value, list | tuple | set):
        for item in sorted(value, key=str) if isinstance(value, set) else value:  # a PostgreSQL array parses as a set
            yield from _iter_values(item, field)
    elif isinstance(value, dict):
        yield from _iter_object_values({str(key): item for key, item in value.items() if item is not None}, field)
    elif value is not None:
        yield str(value)


def _iter_object_values(entries: dict[str, object], field: str) -> Iterator[str]:
    def get_first(keys: tuple[str, ...]) -> object:
        return next((item for name in keys for key, item in entries.items() if key.lower() == name), None)

    label, value = get_first(_LABEL_KEYS), get_first(_VALUE_KEYS)
    if field.endswith(("image", "url")):
        yield from _iter_values(get_first(_URL_KEYS), field)
    elif field.endswith("price"):
        currency = get_first(("currency", "currencycode", "currency_code")) or ""
        yield f"{value if value is not None else '?'} {currency}".strip()  # "?" is reported as not an amount
    elif field not in _PROSE_FIELDS or (label is None) != (value is None):
        yield from _iter_values(label if value is None else value, field)
    else:
        for name, item in (entries if label is None else {str(label): value}).items():
            if not is_confidential(name) and (text := ", ".join(_iter_values(item, ""))):
                yield f"• {name}: {text}"
