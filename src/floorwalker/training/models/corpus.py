"""Reads the text that the embeddings are trained on from the data directory."""

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wordfreq import top_n_list

from floorwalker.embeddings.tokenizer import split_words
from floorwalker.training.models.data_files import TRAINING_SETS, is_tuning_query, read_json_lines, read_judged_queries

# Catalogs of held-out sets (`esci-dev`) and of the scenario shops in other languages are left out.
CATALOGS = (
    "judged/wands", "judged/esci-train", "judged/webshop", "judged/homedepot",
    "catalogs/techjam", "catalogs/apparel", "catalogs/general",
)  # fmt: skip
_ENGLISH_WORD_COUNT = 20_000
_MAX_TITLE_LENGTH, _MAX_SENTENCE_LENGTH, _SENTENCE_SHARE = 160, 160, 0.5
_MAX_JUDGMENT_COUNT = 32  # for each query


class Corpus(NamedTuple):
    """The text to train on."""

    listings: list[tuple[str, str, str]]  # title, last two categories, and one sentence of the text or ""
    queries: list[str]
    common_words: list[str]  # of English
    judgments: list[tuple[str, list[tuple[str, float]]]]  # a query, and titles with their gains from 0 to 1


def read_corpus(data_directory: Path) -> Corpus:
    """Return the corpus in `data_directory`, whose layout docs/training.md describes."""
    generator = random.Random(0)
    listings = {
        listing[0]: listing
        for name in CATALOGS
        for record in read_json_lines(data_directory / f"{name}.jsonl.gz")
        if (listing := _summarize_listing(record, generator))[0]
    }
    common_words = top_n_list("en", _ENGLISH_WORD_COUNT)
    judgments = [judgment for name in TRAINING_SETS for judgment in _read_judgments(data_directory, name)]
    return Corpus(list(listings.values()), _read_queries(data_directory), common_words, judgments)


def _summarize_listing(record: dict[str, Any], generator: random.Random) -> tuple[str, str, str]:
    text = ". ".join([*record["features"], *record["description"]])
    sentences = [sentence for sentence in text.split(". ") if 20 < len(sentence) < _MAX_SENTENCE_LENGTH]
    sentence = generator.choice(sentences) if sentences and generator.random() < _SENTENCE_SHARE else ""
    return (record["title"] or "")[:_MAX_TITLE_LENGTH], " > ".join(record["categories"][-2:]), sentence


def _read_queries(data_directory: Path) -> list[str]:
    """The general collections overlap the held-out queries, which are removed."""
    judged = {
        path.name.removesuffix("-queries.jsonl"): [record["query"] for record in read_json_lines(path)]
        for path in (data_directory / "judged").glob("*-queries.jsonl")
    }
    queries = [query for name in TRAINING_SETS for query, _ in read_judged_queries(data_directory, name)]
    queries += [" ".join(record["tokens"]) for record in read_json_lines(data_directory / "language/queryner.jsonl")]
    queries += json.loads((data_directory / "language/webshop-requests.json").read_bytes())
    held_out = {tuple(split_words(q)) for name in judged.keys() - set(TRAINING_SETS) for q in judged[name]}
    return [query for query in dict.fromkeys(queries) if tuple(split_words(query)) not in held_out]


def _read_judgments(data_directory: Path, name: str) -> Iterator[tuple[str, list[tuple[str, float]]]]:
    records = read_json_lines(data_directory / f"judged/{name}.jsonl.gz")
    titles = {record["parent_asin"]: record["title"][:_MAX_TITLE_LENGTH] for record in records}
    generator = random.Random(0)
    for query, all_gains in read_judged_queries(data_directory, name):
        gains = generator.sample(list(all_gains.items()), min(len(all_gains), _MAX_JUDGMENT_COUNT))
        if any(gain for _, gain in gains) and is_tuning_query(query):
            yield query, [(titles[product_id], gain) for product_id, gain in gains]
