"""Fits each other language's word vectors in the space of the English static embeddings, which stay as they are."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from floorwalker.arrays import Array
from floorwalker.embeddings.native_model import FILE_NAME, NativeVocabulary, save_native_rows
from floorwalker.embeddings.static_model import MAX_ROW_COUNT, load_static_model, normalize_rows
from floorwalker.embeddings.tokenizer import BREAK, split_tokens, split_words
from floorwalker.embeddings.vocabulary import pad_rows
from floorwalker.locales import DEFAULT_LANGUAGE, LANGUAGES, Locale, load_locale
from floorwalker.taxonomy.type_model import load_type_model
from floorwalker.training.dictionary import Dictionary
from floorwalker.training.models.data_files import read_json_lines
from floorwalker.training.needs.corpus import measure_need_accuracy

_ROW_COUNT, _MAX_BIGRAM_COUNT = 24_000, 4_000
_CATEGORY_WEIGHT = 0.5  # of a translated category, against a phrase of the locale
_WORD_PENALTY, _BIGRAM_PENALTY = 0.6, 0.8  # on the squared distance of a row from where it starts
_TYPE_VECTOR_SHARE = 0.5  # in the target of a type's name
_ITERATION_COUNT = 40


def train_native_embeddings(data_directory: Path) -> dict[str, float]:
    """Replace the shipped rows of every language but English, and return their accuracy on its needs."""
    categories = list(read_json_lines(data_directory / "language/shopify-taxonomy.jsonl.gz"))
    metrics = {}
    for language in sorted(set(LANGUAGES) - {DEFAULT_LANGUAGE}):
        locale = load_locale(language)
        pairs = [(each[language], each["en"].rpartition(" > ")[2]) for each in categories if each.get(language)]
        save_native_rows(locale.directory / FILE_NAME, *fit_native_rows(locale, Dictionary(locale), pairs))
        metrics[f"{language}_need_top_5"] = measure_need_accuracy(language)
    return metrics


def fit_native_rows(
    locale: Locale, dictionary: Dictionary, category_pairs: Sequence[tuple[str, str]]
) -> tuple[list[str], Array]:
    """Return the keys and vectors of the rows of `locale`.

    A word starts at the projection by `dictionary`. Ridge regression then makes the sum of a phrase's rows equal the
    English embedding of its translation, for the dictionary's pairs and for `category_pairs`.
    """
    english, pairs = load_static_model(), [*dictionary.pairs, *category_pairs]
    token_lists = [split_tokens(locale.expand_elisions(phrase)) for phrase, _ in pairs]
    word_by_key, bigram_keys = _select_entries(token_lists, dictionary, locale)

    def embed_english(words: Sequence[str]) -> Array | None:
        return english.sum_vectors([words])[0] if all(word in english.vocabulary for word in words) else None

    word_vectors = dictionary.project_words(list(word_by_key.values()), embed_english)
    keys, initial = [*word_by_key, *bigram_keys], np.pad(word_vectors, ((0, len(bigram_keys)), (0, 0)))
    table = np.concatenate([english.table * english.scales[:, None], initial])
    rows = pad_rows(map(NativeVocabulary(keys, locale).get_rows, token_lists), MAX_ROW_COUNT)
    counts = sparse.csr_array(
        ((rows > 0).ravel(), (np.indices(rows.shape)[0].ravel(), rows.ravel())), (len(rows), len(table)), "f4"
    )
    counts.eliminate_zeros()
    weights = np.repeat([1, _CATEGORY_WEIGHT], [len(dictionary.pairs), len(category_pairs)])
    weights /= np.maximum(np.count_nonzero(rows, axis=1), 1) ** 0.5
    native_counts = counts[:, -len(keys) :]
    weighted = native_counts.T @ sparse.diags_array(weights)
    penalties = np.repeat([_WORD_PENALTY, _BIGRAM_PENALTY], [len(word_by_key), len(bigram_keys)])
    gram = (weighted @ native_counts + sparse.diags_array(penalties)).tocsr()
    errors = weighted @ (_embed_targets([text for _, text in pairs]) - counts @ table)
    preconditioner = sparse.diags_array(1 / gram.diagonal())
    offsets = [cg(gram, column, maxiter=_ITERATION_COUNT, M=preconditioner)[0] for column in errors.T]
    return keys, initial + np.transpose(offsets)


def _select_entries(
    token_lists: Sequence[Sequence[str]], dictionary: Dictionary, locale: Locale
) -> tuple[dict[str, str], list[str]]:
    """Return a word for each key, and the bigram keys. `token_lists` start with those of the dictionary's pairs.

    A loanword keeps its English row, and a rare compound is left to be split.
    """
    vocabulary, listed = NativeVocabulary([], locale), token_lists[: len(dictionary.pairs)]
    word_counts = Counter(word for tokens in (*listed, *token_lists) for word in tokens)
    repeated = [word for word, count in word_counts.most_common() if count > 1 or not locale.has_compounds]
    bigram_counts = Counter(key for tokens in (*listed, *token_lists) for key in vocabulary.list_bigram_keys(tokens))
    bigram_keys = [key for key, count in bigram_counts.most_common(_MAX_BIGRAM_COUNT) if count > 1 and BREAK not in key]
    word_by_key: dict[str, str] = {}
    for word in (*repeated, *dictionary.common_words):
        is_english = word in vocabulary and dictionary.translate_word(word) == [word]
        if split_words(word) == [word] and word.isalpha() and not is_english and word not in locale.stop_words:
            word_by_key.setdefault(vocabulary.get_key(word), word)
        if len(word_by_key) + len(bigram_keys) == _ROW_COUNT:
            break
    return word_by_key, bigram_keys


def _embed_targets(texts: Sequence[str]) -> Array:
    """Return the English sums of `texts`. That of a type's display name is turned towards the type's vector."""
    model = load_type_model()
    sums = model.embeddings.sum_vectors(list(map(split_tokens, texts)))
    vector_by_name = {each.name: vector for each, vector in zip(model.taxonomy.values(), model.vectors, strict=True)}
    type_vectors = np.array([vector_by_name.get(text, 0 * sums[0]) for text in texts])
    directions = normalize_rows((1 - _TYPE_VECTOR_SHARE) * normalize_rows(sums) + _TYPE_VECTOR_SHARE * type_vectors)
    targets: Array = directions * np.linalg.norm(sums, axis=1, keepdims=True)
    return targets
