"""JSON and JSON Lines."""

import io
import json
import re
from collections.abc import Iterator

from floorwalker.catalog.containers.paging import check_complete
from floorwalker.catalog.containers.records import make_nesting_error, unwrap_node
from floorwalker.catalog.read_context import ReadContext

_LIST_KEYS = ("products", "items", "data", "results", "records", "catalog", "product", "feed", "rows")


def is_json(data: bytes) -> bool:
    """Return whether `data` starts like JSON or JSON Lines."""
    return bool(re.match(rb'(?:(?://|#|```).*\n)?\s*(?:\{\s*["}]|\[\s*[][{"\d]|\[\s*$)', data))


def is_lines(data: bytes) -> bool:
    """Return whether, in `data`, a second record follows the one that starts on the first line."""
    return bool(re.match(rb"\s*\{[^\n]*[^\s{[,:][ \t\r]*\n\s*\{", data))


def iter_lines(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each non-blank line of `data` with its number."""
    return ((number, line) for number, line in enumerate(io.BytesIO(data), 1) if not line.isspace())


def iter_records(data: bytes, context: ReadContext) -> Iterator[tuple[int, object]]:
    """Yield each record of `data` with its line number, or its position in the list."""
    if is_lines(data):
        return ((number, parse_json(line, context, number)) for number, line in iter_lines(data))
    document = parse_json(data, context)
    check_complete(document, context)
    return enumerate(_find_records(document), 1)


def parse_json(text: bytes, context: ReadContext, row: int | None = None) -> object:
    """Parse `text`. An error names `row`, or else the line within `text`."""
    try:
        return json.loads(text, strict=False)  # unlike stricter parsers, it takes the NaN that data tools write
    except json.JSONDecodeError as error:
        cause = f"the JSON is broken or cut short ({error.msg.removesuffix(' at').lower()}, column {error.colno})"
        raise context.make_error(cause, row or error.lineno) from error
    except RecursionError as error:
        raise make_nesting_error(context, row) from error
    except ValueError as error:
        raise context.make_error("the JSON holds a number or text that cannot be read", row) from error


def _find_records(document: object) -> list[object]:
    """Return the records of `document`, which may be inside an envelope such as {"data": {"products": [...]}}."""
    while isinstance(document := unwrap_node(document), dict):
        containers = {key.lower(): value for key, value in document.items() if isinstance(value, dict | list)}
        named_list = next((containers[key] for key in _LIST_KEYS if key in containers), None)
        if named_list is not None:
            document = named_list
        elif len(containers) == len(document) > 0 and all(isinstance(value, dict) for value in containers.values()):
            return [{"id": key} | value for key, value in document.items()]
        elif len(containers) == 1 and not {"title", "name", "parent_asin"} & document.keys():
            (document,) = containers.values()
        else:
            break
    return document if isinstance(document, list) else [document]
