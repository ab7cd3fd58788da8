"""Fits the topic classifiers by L2-regularized logistic regression."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from floorwalker.answering.scoring.terms import FUNCTION_WORDS, get_topic_features, get_topic_stem, split_terms
from floorwalker.answering.scoring.topic_model import PASSAGE_SIDE, QUESTION_SIDE, TopicModel, embed_words
from floorwalker.arrays import Array
from floorwalker.training.answers.corpus import Topic

_KEYWORD_COUNT, _ITERATION_COUNT = 24, 80
_PENALTIES = {QUESTION_SIDE: 0.4, PASSAGE_SIDE: 0.2}
_OTHER_SIDE_WEIGHT = 0.4  # of a statement for the question classifier, and the reverse
_MIXTURE_COUNT = 2500  # passages that join statements of several topics, as real sentences do
_FUNCTION_STEMS = frozenset(map(get_topic_stem, FUNCTION_WORDS))

type Example = tuple[list[str], list[int], float]  # words, topic indices and weight


def fit_topic_model(topics: Sequence[Topic]) -> dict[str, Array]:
    """Return the arrays of a TopicModel for `topics`."""
    questions = [(split_terms(text), index) for index, topic in enumerate(topics) for text in topic.questions]
    statements = [(split_terms(text), index) for index, topic in enumerate(topics) for text in topic.statements]
    arrays = _build_structure([topic.name for topic in topics], questions + statements)
    model, generator = TopicModel(arrays), random.Random(0)
    scales = np.repeat(
        list(map(_get_scale, arrays["features"].tobytes().decode().split("\n"))), np.diff(arrays["offsets"])
    )
    mixtures = [generator.sample(statements, generator.randint(2, 3)) for _ in range(_MIXTURE_COUNT)]
    for side, own, other in ((QUESTION_SIDE, questions, statements), (PASSAGE_SIDE, statements, questions)):
        examples: list[Example] = [(words, [index], 1) for words, index in own]
        examples += [(words, [index], _OTHER_SIDE_WEIGHT) for words, index in other]
        examples += [(_drop_words(words, generator), [index], 0.7) for words, index in own * 2]
        if side == PASSAGE_SIDE:
            examples += [([w for words, _ in parts for w in words], [i for _, i in parts], 0.5) for parts in mixtures]
        weights, biases, similarity_weights = _fit_side(model, examples, scales, side)
        arrays["weights"][side], arrays["biases"][side] = weights, biases
        arrays["similarity_weights"][side] = similarity_weights
    return arrays


def _build_structure(names: list[str], texts: list[tuple[list[str], int]]) -> dict[str, Array]:
    """A feature has a weight only for the topics in which it occurs."""
    columns, word_counts = defaultdict[str, set[int]](set), defaultdict[int, Counter[str]](Counter)
    for words, index in texts:
        word_counts[index].update(word for word in words if word not in FUNCTION_WORDS and word.isalpha())
        for feature in get_topic_features(words):
            columns[feature].add(index)
    totals, features = sum(word_counts.values(), Counter[str]()), sorted(columns)
    keywords = [
        " ".join(sorted(counts, key=lambda word: -(counts[word] ** 2) / (totals[word] + 1))[:_KEYWORD_COUNT])
        for _, counts in sorted(word_counts.items())
    ]
    flat_columns = [index for feature in features for index in sorted(columns[feature])]
    return {
        "topics": _encode_lines(names),
        "keywords": _encode_lines(keywords),
        "features": _encode_lines(features),
        "offsets": np.cumsum([0, *(len(columns[feature]) for feature in features)]).astype(np.int32),
        "columns": np.array(flat_columns, np.int16),
        "weights": np.zeros((2, len(flat_columns)), np.float16),
        "biases": np.zeros((2, len(names)), np.float32),
        "similarity_weights": np.zeros((2, 2), np.float32),
    }


def _drop_words(words: list[str], generator: random.Random) -> list[str]:
    """Keep about half of the content words, so that a topic does not rest on a few of its words."""
    retained = generator.choice([word for word in words if word not in FUNCTION_WORDS] or words)
    return [word for word in words if word == retained or generator.random() < (0.8 if word in FUNCTION_WORDS else 0.5)]


def _get_scale(feature: str) -> float:
    """Content words generalize best, and pairs of function words such as "is it" worst."""
    stems = feature.split()
    content_count = sum(stem not in _FUNCTION_STEMS and stem != "0" for stem in stems)
    return 0.35 if content_count == 0 else 1.5 if len(stems) == 1 else 0.7


def _encode_lines(lines: Iterable[str]) -> Array:
    return np.frombuffer("\n".join(lines).encode(), np.uint8)


def _fit_side(model: TopicModel, examples: list[Example], scales: Array, side: int) -> list[Array]:
    """Each weight is its parameter times its entry of `scales`, so a large scale is a small penalty."""
    weight_count = len(scales)
    texts = [words for words, _, _ in examples]
    entries, cells = model.find_entries(texts)
    similarities = model.compute_similarities(*embed_words(texts))
    targets = np.zeros(similarities.shape[1:], np.float32)
    for row, (_, indices, _) in enumerate(examples):
        targets[row, indices] = 1
    example_weights = np.array([weight for _, _, weight in examples], np.float32)[:, None]
    boundaries = [weight_count, weight_count + len(model.topics)]

    def compute_loss(parameters: Array) -> tuple[float, Array]:
        weights, biases, similarity_weights = np.split(parameters.astype(np.float32), boundaries)
        logits = np.bincount(cells, (scales * weights)[entries], targets.size).reshape(targets.shape).astype(np.float32)
        logits += biases + np.tensordot(similarity_weights, similarities, 1)
        if side == QUESTION_SIDE:
            log_probabilities = log_softmax(logits, axis=1)
            losses, errors = -targets * log_probabilities, np.exp(log_probabilities) - targets
        else:
            losses, errors = np.log1p(np.exp(np.minimum(logits, 60))) - targets * logits, expit(logits) - targets
        errors *= example_weights
        weight_gradient = (
            scales * np.bincount(entries, errors.ravel()[cells], weight_count) + _PENALTIES[side] * weights
        )
        loss = (example_weights * losses).sum(dtype=np.float64) + _PENALTIES[side] / 2 * weights @ weights
        return loss, np.concatenate([weight_gradient, errors.sum(axis=0), np.tensordot(similarities, errors, 2)])

    initial = np.concatenate([np.zeros(weight_count), np.full(len(model.topics), -7.0), [4, 2]])
    result = minimize(compute_loss, initial, jac=True, method="L-BFGS-B", options={"maxiter": _ITERATION_COUNT})
    weights, *others = np.split(result.x, boundaries)
    return [scales * weights, *others]
