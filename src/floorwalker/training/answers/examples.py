"""Turns labelled documents into the network's examples, with variations of the question and of the document."""

import random
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from floorwalker.answering.scoring.analysis import AnalyzedPassage, analyze_passages, analyze_question
from floorwalker.answering.scoring.features import Features, build_features
from floorwalker.answering.scoring.passage_index import PassageIndex
from floorwalker.answering.scoring.topic_model import TopicModel
from floorwalker.training.answers.corpus import Document

_PRONOUN = re.compile(r"\b(?:it|this|they|these|them)\b")
_MAX_TITLE_PART_LENGTH, _SYNTHETIC_TITLE_COUNT, _TITLE_REPEAT_COUNT = 70, 2, 6
_OPENINGS = (
    "quick question, ", "sorry, ", "before i buy, ", "just checking ", "great. ", "one more thing: ", "hmm ",
    "i live in texas, ", "i can't tell from the photos. ", "it's for my daughter's birthday. ", "i'm new to all this, ",
    "my last one was useless. ", "we move house next month and ", "the description confuses me... ",
)  # fmt: skip
_ENDINGS = (" by any chance", ", just curious", "? it's a present", " roughly", " at all", "? need to know today")


class Example(NamedTuple):
    group: str
    is_listing: bool
    is_original: bool  # neither its question nor its document is varied
    features: Features
    labels: list[bool]  # for each candidate
    is_answerable: bool  # retrieval may have missed the answer


def build_examples(documents: Sequence[Document], topic_model: TopicModel, seed: int) -> Iterator[Example]:
    generator = random.Random(seed)
    for document in documents:
        passages = analyze_passages(document.passages, topic_model)
        name_keys = passages[0].text.keys if document.is_listing else None
        whole_index = PassageIndex(passages, name_keys)
        for text, answers in document.answers.items():
            question = analyze_question(text, topic_model)
            varied = analyze_question(_vary_question(text, document, generator), topic_model)
            subsets = _sample_subsets(passages, answers, generator, is_listing=document.is_listing)
            for number, subset in enumerate([range(len(passages)), *subsets]):
                index = PassageIndex([passages[i] for i in subset], name_keys) if number else whole_index
                features = build_features(varied if number % 2 else question, index)
                labels = [subset[candidate] in answers for candidate in features.candidates]
                is_answerable = not answers.isdisjoint(subset)
                yield Example(document.group, document.is_listing, number == 0, features, labels, is_answerable)


def build_title_examples(documents: Sequence[Document], topic_model: TopicModel, seed: int) -> Iterator[Example]:
    """Yield examples with one candidate each. A longer listing gives titles that end in some of its short passages."""
    generator = random.Random(seed)
    for document in (document for document in documents if document.is_listing):
        title, *others = document.passages
        short = [index for index, passage in enumerate(others, 1) if len(passage.text) <= _MAX_TITLE_PART_LENGTH]
        for text, answers in document.answers.items():
            for number in range(_SYNTHETIC_TITLE_COUNT if others else _TITLE_REPEAT_COUNT):
                indices = generator.sample(short, min(len(short), generator.randint(1, 3)))
                indices += sorted(answers.intersection(short).difference(indices))[: number % 2]
                parts = [title.text, *(document.passages[index].text for index in indices)]
                passages = analyze_passages([title._replace(text=", ".join(parts).replace(":", ""))], topic_model)
                question = analyze_question(_vary_question(text, document, generator) if number else text, topic_model)
                features = build_features(question, PassageIndex(passages, passages[0].text.keys))
                label = not answers.isdisjoint([0, *indices])
                yield Example(document.group, True, number == 0, features, [label], label)


def _vary_question(text: str, document: Document, generator: random.Random) -> str:
    if document.is_listing and generator.random() < 0.5:
        name = generator.choice(document.passages[0].text.split())
        text = _PRONOUN.sub(lambda _: f"the {name}", text, count=1)
    opening, ending = generator.choice(_OPENINGS), generator.choice(_ENDINGS)
    return opening * (generator.random() < 0.35) + text + ending * (generator.random() < 0.25)


def _sample_subsets(
    passages: Sequence[AnalyzedPassage], answers: set[int], generator: random.Random, *, is_listing: bool
) -> list[list[int]]:
    """Return a part of the document with the answer, and the whole without it, which teaches abstention."""
    blocks = [analyzed.passage.block for analyzed in passages]
    answer_blocks = {blocks[index] for index in answers}
    others = sorted(set(blocks) - answer_blocks)
    sample = set(generator.sample(others, generator.randint(1, len(others))))
    selections = [sample | answer_blocks, set(others)] if answers else [sample]
    if is_listing:
        selections += [
            {0, generator.choice(others), *answer_blocks},
            {0, *generator.sample(others, min(len(others), 2))},
        ]
    return [[index for index, block in enumerate(blocks) if block in selection] for selection in selections]
