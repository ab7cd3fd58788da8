"""Trains the parser of another language from the English one. It needs no data directory."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
import torch

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import quantize_rows
from floorwalker.locales import ENGLISH
from floorwalker.nlu.learned.features import hash_text
from floorwalker.nlu.learned.network import Network
from floorwalker.nlu.learned.parser import get_weights_path
from floorwalker.nlu.learned.tokenizer import tokenize_message
from floorwalker.training.dictionary import Dictionary
from floorwalker.training.parser.corpus import ENGLISH_LABELLED, TYPE_NAMES, Corpus
from floorwalker.training.parser.grammar import list_plurals, transliterate_text
from floorwalker.training.parser.student import Student
from floorwalker.training.parser.trainer import TrainingConfig, export_parser, fit_model, sample_batches
from floorwalker.training.parser.weight_conversion import import_weights

TRANSFER_CONFIG = TrainingConfig(message_count=250_000, student_step_count=1_800, process_count=1, learning_rate=2.5e-3)
_VOCABULARY_SIZE, _MIN_ENGLISH_WORD_COUNT = 40_000, 4
_TEACHER_SCALE = 6
# Fewer levels than int8 has compress better.
_MAX_LEVELS = {"words": 11} | dict.fromkeys(("ngrams", "lstm0", "lstm0_input", "lstm1", "lstm1_input"), 31)


def transfer_parser(corpus: Corpus, config: TrainingConfig) -> dict[str, Array]:
    """Return the arrays of a weights file, fine-tuned on `corpus` from `config.initial_weights` or the English ones.

    Each word starts with the embedding of its English translation.
    """
    torch.manual_seed(config.seed)
    with np.load(config.initial_weights or get_weights_path(ENGLISH)) as stored:
        english_weights = dict(stored)
    network, dictionary = Network(english_weights), Dictionary(corpus.locale)
    vocabulary = _build_vocabulary(corpus, dictionary.common_words)
    vectors = dictionary.project_words(
        vocabulary, lambda words: network.embed_word(words[-1]) if network.has_word(words[-1]) else None
    )
    inputs = np.concatenate([vectors / vectors.std(), _TEACHER_SCALE * dictionary.encode_words(vocabulary)], axis=1)
    words, batches = sample_batches(corpus, vocabulary, config, "cpu")
    student = Student(words, torch.from_numpy(inputs))
    word_hashes = np.array(list(map(hash_text, vocabulary)), np.uint32)
    import_weights(
        student, english_weights | {"word_hashes": word_hashes, "words": vectors, "words_scales": np.ones(1)}
    )
    fit_model(student, batches, [None] * len(batches), config.student_step_count, config.learning_rate)
    weights = export_parser(student, corpus)
    for name, max_level in _MAX_LEVELS.items():
        matrix, scales = weights[name], weights[f"{name}_scales"]
        levels, factors = quantize_rows(matrix.reshape(scales.size, -1).astype(np.float32), max_level)
        weights[name] = levels.reshape(matrix.shape)
        weights[f"{name}_scales"] = (scales * factors.reshape(scales.shape)).astype(np.float16)
    return weights


def _build_vocabulary(corpus: Corpus, common_words: Sequence[str]) -> list[str]:
    """Return the words of `corpus`, the commoner ones of its English messages, and then `common_words`."""

    def count_words(texts: Sequence[str]) -> Counter[str]:
        return Counter(token.word for text in texts for token in tokenize_message(text))

    texts = {source: [message.text for message in messages] for source, messages in corpus.messages.items()}
    english_counts = count_words(texts.pop(ENGLISH_LABELLED))
    plurals = [plural for name in corpus.phrases[TYPE_NAMES] for plural in list_plurals(name, corpus.locale)]
    native = [*chain(*texts.values(), *corpus.phrases.values())]
    counts = count_words([*native, *(transliterate_text(text, corpus.locale) for text in native), *plurals])
    counts.update({word: count for word, count in english_counts.items() if count >= _MIN_ENGLISH_WORD_COUNT})
    words = [word for word, count in counts.items() if not word[:1].isdigit() or count >= 10]
    return list(dict.fromkeys([*words, *common_words]))[:_VOCABULARY_SIZE]
