"""Trains the topic classifiers and the scorers of passages and of titles, and writes their weights."""

from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from floorwalker.answering.scoring.scorer import TITLE_WEIGHTS_FILE, WEIGHTS_FILE, PassageScorer, load_scorer
from floorwalker.answering.scoring.topic_model import TopicModel
from floorwalker.arrays import Array
from floorwalker.training.answers.corpus import read_documents, read_titles, read_topics
from floorwalker.training.answers.examples import Example, build_examples, build_title_examples
from floorwalker.training.answers.network import fit_network
from floorwalker.training.answers.topic_fitting import fit_topic_model

_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)


def print_accuracy(scorer: PassageScorer, examples: Sequence[Example]) -> None:
    """Print, at each threshold, the share of `examples` whose best passage is right or that are rightly declined."""
    outcomes = defaultdict[str, list[list[bool]]](list)
    for example in examples:
        logits = scorer.compute_logits(example.features)
        probability, is_right = 1 / (1 + np.exp(-logits.max())), example.labels[int(logits.argmax())]
        name = f"{'listings' if example.is_listing else 'pages'}, {'' if example.is_answerable else 'un'}answerable"
        outcomes[name].append(
            [
                is_right and probability >= limit if example.is_answerable else probability < limit
                for limit in _THRESHOLDS
            ]
        )
    print(f"{'threshold':32}", *(f"{limit:5}" for limit in _THRESHOLDS))
    for name, rows in sorted(outcomes.items()):
        print(f"{name:26}{len(rows):6}", *(f"{fmean(column):5.2f}" for column in zip(*rows, strict=True)))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="training_data/en/answers")
    parser.add_argument("--output", type=Path, default=WEIGHTS_FILE.parent, help="a directory (default: the package's)")
    parser.add_argument("--hold-out", nargs="+", default=[], metavar="NAME", help="files to evaluate on, not train on")
    parser.add_argument("--titles-only", action="store_true", help="train the title scorer on the shipped topic model")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    directory, seed = options.data_directory, options.seed
    documents, topic_arrays = (
        read_documents(directory),
        {} if options.titles_only else fit_topic_model(read_topics(directory)),
    )
    topic_model = TopicModel(topic_arrays) if topic_arrays else load_scorer().topic_model

    def train_scorer(examples: Sequence[Example], file_name: str, arrays: dict[str, Array]) -> None:
        arrays = arrays | fit_network([each for each in examples if each.group not in options.hold_out], seed)
        options.output.mkdir(parents=True, exist_ok=True)
        np.savez_compressed(options.output / file_name, allow_pickle=False, **arrays)
        if held_out := [each for each in examples if each.group in options.hold_out and each.is_original]:
            print(file_name)
            print_accuracy(PassageScorer(topic_model, arrays), held_out)

    if not options.titles_only:
        train_scorer(list(build_examples(documents, topic_model, seed)), WEIGHTS_FILE.name, topic_arrays)
    title_examples = build_title_examples([*documents, *read_titles(directory)], topic_model, seed)
    train_scorer(list(title_examples), TITLE_WEIGHTS_FILE.name, {})


if __name__ == "__main__":
    main()
