"""Trains the static embeddings and a vector for each product type, with five objectives at once.

1. Texts point where the teacher's embeddings do, and queries rank titles as the teacher does.
2. A type's names, needs and listing terms are classified as that type.
3. Titles are classified as the teacher and the name matcher together classify them.
4. Judged queries rank their relevant titles first.
5. A word's character n-grams add up to its vector.
"""

import random
from collections.abc import Mapping, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import DIMENSION_COUNT, StaticModel, quantize_rows
from floorwalker.embeddings.tokenizer import split_tokens
from floorwalker.embeddings.vocabulary import FIRST_ENTRY_ROW, compute_ngram_rows, pad_rows
from floorwalker.taxonomy import Taxonomy
from floorwalker.taxonomy.name_matcher import NameMatcher
from floorwalker.training.models.corpus import Corpus
from floorwalker.training.models.teacher import Teacher
from floorwalker.training.models.vocabulary_builder import build_vocabulary

_SCALE = 20.0  # from cosines to logits
_MAX_ROW_COUNT, _MAX_LEVEL, _SPANS_PER_TITLE, _LABEL_COUNT, _CLUSTER_SIZE = 56, 31, 2, 4, 16


class DistillationConfig(NamedTuple):
    """Hyperparameters. A weight multiplies an objective's loss."""

    step_count: int = 1500
    batch_size: int = 1024
    learning_rate: float = 0.01
    cosine_weight: float = 3.0
    taxonomy_weight: float = 0.25
    title_type_weight: float = 0.25
    judgment_weight: float = 0.02
    own_title_logit: float = 4.0  # added to the teacher's for the title that a span, category or sentence came from
    dropout: float = 0.25  # of a labelled text's rows


class _Texts(NamedTuple):
    rows: Tensor
    teacher_vectors: Tensor


class Distillation:
    """Encodes `corpus`, `taxonomy` and `needs` (sentences by type id) with `teacher`, ready for `train_model`."""

    def __init__(
        self, corpus: Corpus, taxonomy: Taxonomy, needs: Mapping[str, Sequence[str]], teacher: Teacher
    ) -> None:
        generator = random.Random(0)
        sentences = [sentence for type_id in taxonomy for sentence in needs.get(type_id, ())]
        self._vocabulary = build_vocabulary(corpus, taxonomy, sentences)
        titles, categories, _ = map(list, zip(*corpus.listings, strict=True))
        entries = list(self._vocabulary.entries)
        labelled, labels = zip(*_generate_labelled_texts(taxonomy, needs, generator), strict=True)
        others = sorted({*sentences, *entries})
        contexts = [
            generator.choice([text for text in texts if text] or [_sample_span(title, generator)])
            for title, *texts in corpus.listings
        ]

        self._teacher, self._center = teacher, teacher.encode_texts(titles[::10]).mean(0) / 2
        spans = [_sample_span(title, generator) for title in titles for _ in range(_SPANS_PER_TITLE)]
        self._titles = _Texts(self._look_up_rows(titles), self._encode_texts(titles))
        self._spans, self._contexts, self._queries, self._others, self._entries = (
            _Texts(self._look_up_rows(texts), self._encode_texts(texts))
            for texts in (spans, contexts, corpus.queries, others, entries)
        )
        sample = torch.cat([self._titles.teacher_vectors[::4], self._others.teacher_vectors[::4]])
        self._projection = torch.linalg.eigh(sample.T @ sample).eigenvectors[:, -DIMENSION_COUNT:]

        self._labelled_rows, self._labels = self._look_up_rows(labelled), torch.tensor(labels)
        self._teacher_types = self._encode_types(taxonomy)
        self._title_labels, self._title_label_weights = self._label_titles(titles, categories, taxonomy)
        shuffled = torch.randperm(len(titles), generator=torch.Generator().manual_seed(0))
        self._titles_by_type = shuffled[self._title_labels[shuffled, 0].argsort(stable=True)]
        words = [entry for entry in entries if " " not in entry]
        self._word_rows = self._look_up_rows(words), torch.from_numpy(pad_rows(map(compute_ngram_rows, words), 12))
        self._set_judgments(corpus.judgments)

    def _set_judgments(self, judgments: Sequence[tuple[str, Sequence[tuple[str, float]]]]) -> None:
        width = max(len(titles) for _, titles in judgments)
        pairs = [pair for _, titles in judgments for pair in [*titles, *[("", 0.0)] * (width - len(titles))]]
        self._judged_queries = self._look_up_rows([query for query, _ in judgments])
        self._judged_titles = self._look_up_rows([title for title, _ in pairs]).unflatten(0, (-1, width))
        self._gains = torch.tensor([gain for _, gain in pairs]).view(-1, width) ** 2

    def train_model(self, config: DistillationConfig) -> tuple[StaticModel, Array]:
        """Return the quantized model, and a unit vector for each type of the taxonomy."""
        torch.manual_seed(0)
        self._table = self._initialize_table().requires_grad_()
        self._types = functional.normalize(self._teacher_types @ self._projection).requires_grad_()
        self._table.grad = torch.zeros_like(self._table)  # the sparse gradients are added to it
        groups = [{"params": [self._table]}, {"params": [self._types], "lr": config.learning_rate / 5}]
        # A large epsilon keeps the rows of rare words from taking full-size steps on faint gradients.
        optimizer = torch.optim.Adam(groups, config.learning_rate, eps=1e-6, fused=True)
        schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.01, config.step_count)
        for _ in range(config.step_count):
            optimizer.zero_grad(set_to_none=False)
            self._compute_loss(config).backward()
            optimizer.step()
            schedule.step()
        levels, scales = quantize_rows(self._table.detach().numpy(), _MAX_LEVEL)
        return StaticModel(self._vocabulary, levels, scales), functional.normalize(self._types.detach()).numpy()

    def _compute_loss(self, config: DistillationConfig) -> Tensor:
        size, types = config.batch_size, functional.normalize(self._types)
        title_batch = self._sample_titles(size)
        span_batch = title_batch * _SPANS_PER_TITLE + torch.randint_like(title_batch, _SPANS_PER_TITLE)
        batches = [
            (self._titles, title_batch),
            (self._spans, span_batch[::2]),
            (self._contexts, title_batch[1::2]),
            (self._queries, _sample_indices(self._queries.rows, size // 4)),
            (self._others, _sample_indices(self._others.rows, size // 2)),
        ]
        students = [self._embed_rows(texts.rows[batch]) for texts, batch in batches]
        teachers = [texts.teacher_vectors[batch] for texts, batch in batches]
        cosines = functional.cosine_similarity(torch.cat(students), torch.cat(teachers) @ self._projection)
        target = _SCALE * torch.cat(teachers[1:]) @ teachers[0].T
        positions = torch.arange(size)
        target[positions, torch.cat([positions[::2], positions[1::2]])] += config.own_title_logit
        loss = functional.cross_entropy(_SCALE * torch.cat(students[1:]) @ students[0].T, target.softmax(1))
        loss += config.cosine_weight * (1 - cosines.mean())

        batch = _sample_indices(self._labels, size)
        logits = _SCALE * self._embed_rows(self._labelled_rows[batch], config.dropout) @ types.T
        loss += config.taxonomy_weight * functional.cross_entropy(logits, self._labels[batch])
        logits = _SCALE * self._embed_rows(self._titles.rows[title_batch], config.dropout) @ types.T
        likelihoods = logits.log_softmax(1).gather(1, self._title_labels[title_batch])
        loss -= config.title_type_weight * (likelihoods * self._title_label_weights[title_batch]).sum(1).mean()
        loss += config.judgment_weight * self._compute_judgment_loss(students[0], size // 32, config.dropout)
        return loss + self._compute_ngram_loss(size)

    def _compute_judgment_loss(self, negative_vectors: Tensor, size: int, dropout: float) -> Tensor:
        batch = _sample_indices(self._gains, size)
        queries, gains = self._embed_rows(self._judged_queries[batch], dropout), self._gains[batch]
        titles = self._embed_rows(self._judged_titles[batch].flatten(0, 1)).unflatten(0, gains.shape)
        logits = _SCALE * torch.cat([(titles * queries[:, None]).sum(2), queries @ negative_vectors.T], 1)
        return -(logits.log_softmax(1)[:, : gains.shape[1]] * gains / gains.sum(1, keepdim=True)).sum(1).mean()

    def _compute_ngram_loss(self, size: int) -> Tensor:
        """Fits the character n-grams to the words' rows, which it leaves alone."""
        word_rows, ngram_rows = self._word_rows
        batch = _sample_indices(word_rows, size)
        target = _sum_rows(word_rows[batch], self._table.detach())
        errors = (_sum_rows(ngram_rows[batch], self._table) - target).square().sum(1) / (target.square().sum(1) + 0.1)
        return 0.1 * errors.clamp(max=10).mean()

    def _embed_rows(self, rows: Tensor, dropout: float = 0) -> Tensor:
        if dropout:
            retained = rows * (torch.rand(rows.shape) > dropout)
            rows = torch.where(retained.any(1, keepdim=True), retained, rows)
        return functional.normalize(_sum_rows(rows, self._table))

    def _sample_titles(self, size: int) -> Tensor:
        """Titles come in clusters of one type, so that each has hard negatives."""
        order = self._titles_by_type
        starts = _sample_indices(order, size // _CLUSTER_SIZE)
        return order[(starts[:, None] + torch.arange(_CLUSTER_SIZE)).flatten() % len(order)]

    def _initialize_table(self) -> Tensor:
        """A word starts at the teacher's embedding of it, weighted by its rarity. Other rows start at zero."""
        table = torch.zeros(self._vocabulary.row_count, DIMENSION_COUNT)
        counts = torch.bincount(torch.cat([self._titles.rows.flatten(), self._others.rows.flatten()]))
        rows = self._word_rows[0][:, 0].long()
        weights = 1 / (1 + counts[rows] / len(self._titles.rows) * 30)
        vectors = self._entries.teacher_vectors[rows - FIRST_ENTRY_ROW] @ self._projection
        table[rows] = functional.normalize(vectors - vectors.mean(0)) * weights[:, None]
        return table

    def _encode_types(self, taxonomy: Taxonomy) -> Tensor:
        descriptions = [
            [each.name for each in taxonomy.values()],
            [", ".join(each.names) for each in taxonomy.values()],
            [f"{each.name}: {', '.join(each.listing_terms)}" for each in taxonomy.values()],
        ]
        return functional.normalize(sum(self._encode_texts(texts) for texts in descriptions))

    def _label_titles(self, titles: list[str], categories: list[str], taxonomy: Taxonomy) -> tuple[Tensor, Tensor]:
        """Return each title's likeliest types, and their probabilities times the confidence in the first."""
        matcher, results = NameMatcher(taxonomy), []

        def score_names(texts: Sequence[str]) -> Tensor:
            scores = np.zeros((len(texts), len(taxonomy)), np.float32)
            matcher.list_scores([matcher.find_matches(split_tokens(text)) for text in texts]).add_to(scores, 1)
            return torch.from_numpy(scores)

        paths = {path: index for index, path in enumerate(dict.fromkeys(categories))}
        path_logits = 10 * self._encode_texts(list(paths)) @ self._teacher_types.T
        path_logits += 3 * score_names([path.rpartition(">")[2] for path in paths])
        path_logits *= torch.tensor([bool(path) for path in paths])[:, None]
        for batch in map(list, batched(range(len(titles)), 8192)):  # noqa: B911
            logits = 25 * self._titles.teacher_vectors[batch] @ self._teacher_types.T
            logits += 7 * score_names([titles[i] for i in batch]) + path_logits[[paths[categories[i]] for i in batch]]
            results.append(logits.softmax(1).topk(_LABEL_COUNT))
        probabilities, labels = (torch.cat(parts) for parts in zip(*results, strict=True))
        return labels, probabilities * probabilities[:, :1]

    def _look_up_rows(self, texts: Sequence[str]) -> Tensor:
        return torch.from_numpy(
            pad_rows((self._vocabulary.get_rows(split_tokens(text)) for text in texts), _MAX_ROW_COUNT)
        )

    def _encode_texts(self, texts: Sequence[str]) -> Tensor:
        return functional.normalize(torch.from_numpy(self._teacher.encode_texts(texts) - self._center))


def _generate_labelled_texts(
    taxonomy: Taxonomy, needs: Mapping[str, Sequence[str]], generator: random.Random
) -> list[tuple[str, int]]:
    labelled = []
    for index, (type_id, product_type) in enumerate(taxonomy.items()):
        names, terms = product_type.names, product_type.listing_terms
        texts = [*names, *(name.removesuffix("s") + "s" for name in names), *needs.get(type_id, ())]
        for _ in range(12):
            sample = generator.sample(terms, min(len(terms), generator.randint(2, 4)))
            texts.append(", ".join([generator.choice(names), *sample[1:]] if generator.random() < 0.6 else sample))
        labelled += [(text, index) for text in texts]
    return labelled


def _sample_span(title: str, generator: random.Random) -> str:
    """Return a query-like part of `title`: one run of words, or two."""
    words, selected = title.split(), set[int]()
    for _ in range(generator.choice((1, 2, 2))):
        start = int(generator.random() ** 1.3 * len(words))
        selected.update(range(start, start + generator.choice((1, 2, 2, 3))))
    return " ".join(word for index, word in enumerate(words) if index in selected)


def _sum_rows(rows: Tensor, table: Tensor) -> Tensor:
    return functional.embedding_bag(rows, table, mode="sum", padding_idx=0, sparse=True)


def _sample_indices(population: Tensor, size: int) -> Tensor:
    return torch.randint(len(population), (size,))
