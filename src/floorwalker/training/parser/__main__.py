"""Trains a parser, or scores it. Run `python -m floorwalker.training.parser --help` in the repository's root."""

import argparse
import logging
from pathlib import Path

import numpy as np

from floorwalker.arrays import Array
from floorwalker.locales import DEFAULT_LANGUAGE, ENGLISH, LANGUAGES, Locale, load_locale
from floorwalker.nlu.learned.parser import get_weights_path, read_parser
from floorwalker.training.needs.corpus import TRAINING_DIRECTORY
from floorwalker.training.parser.corpus_builder import build_corpus
from floorwalker.training.parser.evaluation import compute_scores, parse_messages
from floorwalker.training.parser.messages import HELD_OUT_PATTERNS, Message, read_messages, split_paths
from floorwalker.training.parser.native_corpus import build_native_corpus
from floorwalker.training.parser.trainer import TrainingConfig, train_parser
from floorwalker.training.parser.transfer import TRANSFER_CONFIG, transfer_parser


def main() -> None:
    parser = argparse.ArgumentParser(description="Train a parser, then score it on the held-out messages.")
    parser.add_argument("--language", choices=LANGUAGES, default=DEFAULT_LANGUAGE)
    parser.add_argument("--data", type=Path, help="has catalogs/, judged/ and language/; only English needs it")
    parser.add_argument("--score-only", action="store_true", help="do not train")
    parser.add_argument("--weights", type=Path, help="the file to write and score; default: the shipped one")
    parser.add_argument("--hold-out", nargs="+", metavar="GLOB", help="such as 'c/*'")
    for name, english, other in zip(TrainingConfig._fields, TrainingConfig(), TRANSFER_CONFIG, strict=True):
        default = english if english == other else f"{english} for English, otherwise {other}"
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(english), help=str(default))
    arguments = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    locale, directory = load_locale(arguments.language), TRAINING_DIRECTORY / arguments.language / "messages"
    training_paths, held_out_paths = split_paths(
        directory, arguments.hold_out or HELD_OUT_PATTERNS.get(locale.language, ())
    )
    if not training_paths or not held_out_paths:
        parser.error(f"--hold-out must match some, but not all, of {directory}/*/*.txt")
    path = arguments.weights or get_weights_path(locale)
    if not arguments.score_only:
        if locale is ENGLISH and not arguments.data:
            parser.error("English needs --data or --score-only")
        weights = _train_weights(read_messages(training_paths), locale, arguments)
        with path.open("wb") as file:
            np.savez(file, allow_pickle=False, **weights)
    held_out = read_messages(held_out_paths)
    scores = compute_scores(held_out, parse_messages(read_parser(path, locale), held_out))
    print(f"{len(held_out)} messages", *(f"{name} {score:.3f}" for name, score in scores._asdict().items()), sep="\n")


def _train_weights(messages: list[Message], locale: Locale, arguments: argparse.Namespace) -> dict[str, Array]:
    options = {name: value for name in TrainingConfig._fields if (value := getattr(arguments, name)) is not None}
    if locale is ENGLISH:
        return train_parser(build_corpus(messages, Path("cards"), arguments.data), TrainingConfig(**options))
    paths, _ = split_paths(TRAINING_DIRECTORY / DEFAULT_LANGUAGE / "messages", HELD_OUT_PATTERNS[DEFAULT_LANGUAGE])
    corpus = build_native_corpus(messages, read_messages(paths), locale)
    return transfer_parser(corpus, TRANSFER_CONFIG._replace(**options))


if __name__ == "__main__":
    main()
