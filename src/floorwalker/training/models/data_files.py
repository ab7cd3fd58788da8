"""Reads the data directory, whose layout docs/training.md describes."""

import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from zlib import crc32

from floorwalker.training.dialogues import Dialogue, build_card_dialogue

CARD_DIRECTORY = Path("cards")  # the command runs in a clone of the repository
TRAINING_SETS = ("wands", "esci-train", "webshop", "homedepot")
HELD_OUT_NEED_POSITION = 5  # in each type's list: the need that the embeddings are not trained on
_DEVELOPMENT_QUERY_COUNTS = {"homedepot": 1000}  # the rest of its file is its test set


def read_json_lines(path: Path) -> Iterator[Any]:
    """Yield the records of the JSON Lines file at `path`, which may be gzipped."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        yield from map(json.loads, file)


def read_judged_queries(data_directory: Path, name: str) -> list[tuple[str, dict[str, float]]]:
    """Return the development queries of the set `name` that have a relevant product, with gains from 0 to 1 by id."""
    records = list(read_json_lines(data_directory / f"judged/{name}-queries.jsonl"))[
        : _DEVELOPMENT_QUERY_COUNTS.get(name)
    ]
    max_gain = max(gain for record in records for gain in record["gains"].values())
    return [
        (record["query"], {product_id: gain / max_gain for product_id, gain in record["gains"].items()})
        for record in records
        if any(record["gains"].values())
    ]


def read_card_dialogues(*paths: Path) -> list[Dialogue]:
    """Return a dialogue for each card in the files at `paths`."""
    return [build_card_dialogue(card) for path in paths for card in read_json_lines(path)]


def is_tuning_query(query: str) -> bool:
    """Return True if the embeddings are tuned on the judgments of `query`.

    The embeddings memorize these queries, so the reranker is trained on the others, or it would trust cosines too much.
    """
    return crc32(query.encode()) % 8 == 1
