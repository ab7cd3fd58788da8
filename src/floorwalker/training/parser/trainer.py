"""Fine-tunes the teacher, and trains the student on the labels and the teacher's predictions."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count
from multiprocessing import get_context
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.nlu.learned.decoding import INTENTS, TAG_COUNT
from floorwalker.nlu.learned.parser import LABELS
from floorwalker.nlu.learned.tokenizer import tokenize_message
from floorwalker.training.parser.corpus import LABELLED, LABELLED_NEEDS, Corpus
from floorwalker.training.parser.examples import Examples, compute_type_name_hashes, sample_examples
from floorwalker.training.parser.student import Student, unpack_bits
from floorwalker.training.parser.teacher import DEFAULT_TEACHER, Teacher
from floorwalker.training.parser.weight_conversion import export_weights, import_weights

type Batch = Examples[Tensor]
type Logits = tuple[Tensor, Tensor]  # of tags and of intents

VOCABULARY_SIZE = 38_000
_MESSAGE_OVERHEAD = 6  # in tokens; keeps batches of very short messages small
_LABEL_WEIGHT = 0.5  # of the labels in the student's target; the teacher has the rest
_INTENT_WEIGHT = 1.5
_NEIGHBOR_COUNT, _PERTURBED_BATCH_INTERVAL, _PERTURBED_WORD_SHARE = 12, 3, 0.15
logger = logging.getLogger(__name__)


class TrainingConfig(NamedTuple):
    message_count: int = 1_700_000
    teacher_name: str = DEFAULT_TEACHER
    teacher_step_count: int = 0  # with 0, the teacher only initializes the word embeddings; more needs a GPU
    student_step_count: int = 13_400
    batch_token_count: int = 2_000
    process_count: int = 2  # that sample messages; the result depends on it
    seed: int = 0
    learning_rate: float = 5e-3  # of the student
    initial_weights: str = ""  # the path of a weights file to continue from


def train_parser(corpus: Corpus, config: TrainingConfig) -> dict[str, Array]:
    """Return the arrays of a weights file, trained on `corpus`."""
    torch.manual_seed(config.seed)
    vocabulary = build_vocabulary(corpus)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it compiles a kernel for each shape
    words, batches = sample_batches(corpus, vocabulary, config, device)
    teacher = Teacher(config.teacher_name, words).to(device)
    vectors = teacher.compute_word_vectors(len(vocabulary))
    teacher_logits: Sequence[Logits | None] = [None] * len(batches)
    if config.teacher_step_count:
        fit_model(teacher, batches, teacher_logits, config.teacher_step_count, learning_rate=2e-4)
        batches += _perturb_batches(batches[::_PERTURBED_BATCH_INTERVAL], vectors)
        with torch.no_grad():
            teacher_logits = [teacher(batch.word_ids, batch.features, batch.stage_indices) for batch in batches]
    student = Student(words, vectors.cpu())
    if config.initial_weights:
        with np.load(config.initial_weights) as weights:
            import_weights(student, dict(weights))
    fit_model(student.to(device), batches, teacher_logits, config.student_step_count, config.learning_rate)
    return export_parser(student, corpus)


def export_parser(student: Student, corpus: Corpus) -> dict[str, Array]:
    """Return the arrays of a weights file for `student`, which was trained on `corpus`."""
    type_name_hashes = np.array(sorted(compute_type_name_hashes(corpus)), np.uint32)
    return {**export_weights(student), "labels": np.array(LABELS), "type_name_hashes": type_name_hashes}


def build_vocabulary(corpus: Corpus) -> list[str]:
    """Return the commonest words of `corpus`. A word that occurs once, and may be a typo, comes last."""
    counts: Counter[str] = Counter()
    for source, messages in corpus.messages.items():
        for message in messages:
            words = [token.word for token in tokenize_message(message.text)]
            counts.update(words * (2 if source in (LABELLED, LABELLED_NEEDS, "needs", "cards") else 1))
    counts.update(token.word for each in corpus.phrases.values() for text in each for token in tokenize_message(text))
    is_rare_number = {word for word, word_count in counts.items() if word[:1].isdigit() and word_count < 20}
    return [word for word, _ in counts.most_common() if word not in is_rare_number][:VOCABULARY_SIZE]


def compute_loss(logits: Logits, batch: Batch, teacher_logits: Logits | None) -> Tensor:
    """Return the summed cross-entropy of `logits` against what is known of `batch`.

    Where labels leave a choice, the target follows `teacher_logits`. Without them it follows `logits`, which gives
    the gradient of the marginal likelihood of the allowed labels.
    """
    tag_prior, intent_prior = (each.detach() for each in teacher_logits or logits)
    tag_target = tag_prior.masked_fill(~unpack_bits(batch.allowed_tag_masks, TAG_COUNT), -torch.inf).softmax(dim=-1)
    intents, optional = (
        unpack_bits(masks, len(INTENTS)) for masks in (batch.intent_masks, batch.optional_intent_masks)
    )
    intent_target = torch.where(optional, intent_prior.sigmoid(), intents.float())
    if teacher_logits:
        tag_target = tag_prior.softmax(dim=-1).lerp(tag_target, _LABEL_WEIGHT)
        intent_target = intent_prior.sigmoid().lerp(intent_target, _LABEL_WEIGHT)
    intent_loss = functional.binary_cross_entropy_with_logits(logits[1], intent_target, reduction="sum")
    return _INTENT_WEIGHT * intent_loss - (tag_target * logits[0].log_softmax(dim=-1)).sum()


def sample_batches(
    corpus: Corpus, vocabulary: Sequence[str], config: TrainingConfig, device: str
) -> tuple[list[str], list[Batch]]:
    """Return all words sampled from `corpus`, starting with `vocabulary`, and the batches on `device`."""
    word_ids: dict[str, int] = defaultdict(count(len(vocabulary)).__next__, zip(vocabulary, count()))
    parts_by_length = defaultdict(list)
    sample = partial(sample_examples, corpus, config.message_count // config.process_count, vocabulary=set(vocabulary))
    seeds = range(config.seed * config.process_count, (config.seed + 1) * config.process_count)
    with ProcessPoolExecutor(config.process_count, get_context("spawn")) as executor:
        for words, groups in executor.map(sample, seeds):
            new_ids = np.array([word_ids[word] for word in words])
            for group in groups:
                parts_by_length[group.word_ids.shape[1]].append(group._replace(word_ids=new_ids[group.word_ids]))
    merged = [Examples(*map(np.concatenate, zip(*parts, strict=True))) for parts in parts_by_length.values()]
    batches = [batch for group in merged for batch in _split_group(group, config.batch_token_count, device)]
    logger.info("Sampled %d batches with %d distinct words", len(batches), len(word_ids))
    return list(word_ids), batches


def _split_group(group: Examples[Array], token_count: int, device: str) -> Iterable[Batch]:
    message_count, length = group.word_ids.shape
    batch_count = -(-message_count * (length + _MESSAGE_OVERHEAD) // token_count)
    columns = (torch.from_numpy(column).to(device).chunk(batch_count) for column in group)
    return map(Examples._make, zip(*columns, strict=True))


def _perturb_batches(batches: Iterable[Batch], vectors: Tensor) -> list[Batch]:
    """Return `batches` without labels, and with some words replaced by ones that have similar `vectors`."""
    neighbors = torch.cat([(part @ vectors.T).topk(_NEIGHBOR_COUNT).indices for part in vectors.split(2048)])
    perturbed = []
    for word_ids, features, tag_masks, stage_indices, intent_masks, _ in batches:
        is_replaced = (torch.rand_like(word_ids.float()) < _PERTURBED_WORD_SHARE) & (word_ids < len(vectors))
        replacements = neighbors[word_ids * is_replaced, torch.randint_like(word_ids, _NEIGHBOR_COUNT)]
        any_tags, any_intents = torch.full_like(tag_masks, -1), torch.full_like(intent_masks, -1)
        new_ids = torch.where(is_replaced, replacements, word_ids)
        perturbed.append(Examples(new_ids, features, any_tags, stage_indices, intent_masks, any_intents))
    return perturbed


def fit_model(
    model: nn.Module,
    batches: Sequence[Batch],
    teacher_logits: Sequence[Logits | None],
    step_count: int,
    learning_rate: float,
) -> None:
    """Train `model` for `step_count` of `batches`, each with its `teacher_logits` or None."""
    optimizer = torch.optim.AdamW(model.parameters(), learning_rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.05 * step_count), 1 - step / step_count)
    )
    order = torch.cat([torch.randperm(len(batches)) for _ in range(step_count // len(batches) + 1)])
    token_count = max(batch.word_ids.numel() for batch in batches)
    model.train()
    for step, index in enumerate(order[:step_count].tolist()):
        batch = batches[index]
        logits = model(batch.word_ids, batch.features, batch.stage_indices)
        loss = compute_loss(logits, batch, teacher_logits[index]) / token_count
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % 1000 == 0:
            logger.info("%s: step %d of %d", type(model).__name__, step, step_count)
    model.eval()
