"""Reads and validates the JSON Lines files of an evaluation."""

import codecs
from collections.abc import Container, Iterable
from pathlib import Path

import msgspec

from floorwalker.errors import FloorwalkerError


class EvaluationError(FloorwalkerError):
    """The inputs or the settings of an evaluation are invalid."""


def read_json_lines[Record](path: Path, record_type: type[Record], description: str) -> list[Record]:
    """Return a `record_type` for each nonblank line of `path`. Errors call the expected line `description`."""
    decoder, records = msgspec.json.Decoder(record_type), []
    for line_number, line in enumerate(path.read_bytes().removeprefix(codecs.BOM_UTF8).splitlines(), 1):
        try:
            records += [decoder.decode(line)] if line.strip() else []
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise EvaluationError(f"{path}, line {line_number}: expected {description} in UTF-8 ({error})") from error
    if not records:
        raise EvaluationError(f"{path} is empty")
    return records


def check_targets(path: Path, targets: Iterable[str], product_ids: Container[str]) -> None:
    """Raise unless all `targets` of the file `path` are in `product_ids`. A missing one would count as a miss."""
    distinct = dict.fromkeys(targets)
    if missing := [target for target in distinct if target not in product_ids]:
        raise EvaluationError(
            f"{len(missing):,} of the {len(distinct):,} targets in {path} are not in the catalog (the first is "
            f"{missing[0]}). Pass the catalog that the file was written for."
        )
