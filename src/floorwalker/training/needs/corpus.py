"""Labelled needs and their text format, which training_data/en/needs/README.md defines."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from floorwalker.taxonomy import load_taxonomy
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.training.parser.messages import Segment, parse_markup

TRAINING_DIRECTORY = Path("training_data")
_HELD_OUT_MODULUS = 10


class LabelledNeed(NamedTuple):
    segments: tuple[Segment, ...]
    type_ids: tuple[str, ...]  # that serve it, best first
    phrases: tuple[str, ...] = ()  # of a fitting listing, in English
    language: str = "en"
    trade: str = ""

    @property
    def text(self) -> str:
        return "".join([segment.text for segment in self.segments])

    @property
    def words(self) -> list[str]:
        return load_type_model(self.language).split_words(self.text)

    @property
    def is_held_out(self) -> bool:
        return crc32(self.text.encode()) % _HELD_OUT_MODULUS == 0


def parse_need(line: str) -> LabelledNeed:
    """Return the need in `line`. Raises ValueError if it is malformed, or names an unknown type."""
    markup, _, labels = line.rpartition(" => ")
    type_ids, _, phrases = labels.partition(":")
    if not (markup.strip() and type_ids.strip()):
        raise ValueError("expected TEXT => TYPE_IDS : PHRASES")
    if unknown := [type_id for type_id in type_ids.split() if type_id not in load_taxonomy()]:
        raise ValueError(f"{unknown[0]!r} is not the id of a type")
    listed = filter(None, map(str.strip, phrases.lower().replace("-", " ").split(",")))
    return LabelledNeed(parse_markup(markup.strip()), tuple(type_ids.split()), tuple(listed))


def read_labelled_needs(language: str, directory: Path = TRAINING_DIRECTORY) -> Iterator[LabelledNeed]:
    """Yield the needs in `language`. Raises ValueError, with the file and line, for a malformed one."""
    for path in sorted((directory / language / "needs").glob("*/*.txt")):
        for line_number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
            try:
                if line.strip() and not line.startswith("#"):
                    yield parse_need(line)._replace(language=language, trade=f"{path.parent.name}/{path.stem}")
            except ValueError as error:
                raise ValueError(f"{path}, line {line_number}: {error}") from error


def measure_need_accuracy(language: str, directory: Path = TRAINING_DIRECTORY) -> float:
    """Return the share of the needs in `language` whose static embedding has a labelled type among its five nearest."""
    model, needs = load_type_model(language), list(read_labelled_needs(language, directory))
    cosines = model.embeddings.encode_tokens([model.split_tokens(need.text) for need in needs]) @ model.vectors.T
    nearest = np.array(model.taxonomy.ids)[(-cosines).argpartition(5)[:, :5]]
    return float(np.mean([not set(ids).isdisjoint(need.type_ids) for ids, need in zip(nearest, needs, strict=True)]))
