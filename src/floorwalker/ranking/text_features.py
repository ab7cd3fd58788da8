"""The reranker's inputs. They need only the term matches and doc values that both index back ends return."""

from functools import cache
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.embeddings.vocabulary import FIRST_ENTRY_ROW, FIRST_UNKNOWN_WORD_ID
from floorwalker.extraction.fields import ATTRIBUTE, BRAND, CATEGORY, DESCRIPTION, FEATURE, TITLE, TITLE_HEAD
from floorwalker.ranking.phrase_analysis import Slot
from floorwalker.ranking.text_query import TextQuery
from floorwalker.taxonomy.type_model import load_type_model

_ANY_TITLE, _ANY_FIELD = TITLE | TITLE_HEAD, 0xFF
# Each is a feature: whether the listing matches the word in this slot and in one of these fields.
_SLOTS, _MASKS = map(np.array, zip(
    (Slot.STEM, _ANY_TITLE), (Slot.VARIANT, _ANY_TITLE | CATEGORY), (Slot.STEM, _ANY_FIELD), (Slot.VARIANT, _ANY_FIELD),
    (Slot.PAIR, _ANY_TITLE), (Slot.PAIR, _ANY_FIELD), (Slot.STEM, BRAND), (Slot.STEM, TITLE_HEAD),
    (Slot.STEM, CATEGORY), (Slot.STEM, ATTRIBUTE), (Slot.STEM, FEATURE), (Slot.STEM, DESCRIPTION),
    (Slot.DENIAL, _ANY_FIELD),
    strict=True,
))  # fmt: skip
_NUMBER, _FOR, _WITH = 1, 2, 3
_SIMILAR_COSINE, _MAX_ACCESSORY_COUNT = 0.7, 3


class RerankerInputs(NamedTuple):
    matches: Array  # [features, words, candidates]
    words: Array  # [words, features]
    candidates: Array  # [candidates, features]
    request: Array  # [features]


class _Tables(NamedTuple):
    word_classes: Array  # by word id
    inverse_norms: Array
    importances: Array
    accessory_of: Array  # [types + 1, _MAX_ACCESSORY_COUNT]
    type_vectors: Array


@cache
def _build_tables(language: str) -> _Tables:
    model = load_type_model(language)
    taxonomy, vocabulary, table = model.taxonomy, model.embeddings.vocabulary, model.embeddings.table
    classes = np.zeros(vocabulary.row_count, np.int8)
    classes[FIRST_ENTRY_ROW:][: len(vocabulary.entries)] = [entry[0].isdecimal() for entry in vocabulary.entries]
    for word_class, words in ((_FOR, ("for", "fits", "compatible")), (_WITH, ("with", "w", "includes"))):
        classes[list(map(vocabulary.get_word_id, words))] = word_class
    norms = np.sqrt(np.einsum("ij,ij->i", table, table, dtype=np.int32)).astype(np.float32)
    accessory_of = np.full((len(taxonomy) + 1, _MAX_ACCESSORY_COUNT), len(taxonomy))
    for row, product_type in zip(accessory_of, taxonomy.values(), strict=False):
        indices = [taxonomy.index_by_id[each] for each in product_type.accessory_of[:_MAX_ACCESSORY_COUNT]]
        row[: len(indices)] = indices
    return _Tables(classes, 1 / (norms + 1e-6), norms * model.embeddings.scales, accessory_of, model.vectors)


class _Titles:
    """The candidates' title words, and their cosines with the query's. Matrices are [candidates, positions]."""

    def __init__(self, query: TextQuery, doc_values: Array) -> None:
        tables, embeddings = _build_tables(query.language), load_type_model(query.language).embeddings
        ids = doc_values["title_words"]
        ids = ids[:, : max(np.count_nonzero(ids.any(axis=0)), 2)]
        self.ids = ids * (ids != embeddings.vocabulary.get_word_id(BREAK))
        distinct_ids, self.indices = np.unique(self.ids, return_inverse=True)
        is_unknown = distinct_ids >= FIRST_UNKNOWN_WORD_ID
        rows = distinct_ids * ~is_unknown
        cosines = query.word_vectors @ embeddings.table.take(rows, axis=0).astype(np.float32).T
        cosines *= tables.inverse_norms.take(rows)
        cosines[query.word_ids[:, None] == distinct_ids] = 1
        self.cosines = cosines.take(self.indices, axis=1)  # [words, candidates, positions]
        self.coverage = (np.maximum(cosines.max(axis=0) - 0.3, 0) / 0.7).take(self.indices)
        self.classes = tables.word_classes.take(rows).take(self.indices)
        self.importances = (tables.importances.take(rows) + is_unknown).take(self.indices)
        self.unknown_counts = is_unknown.take(self.indices).sum(axis=1)
        self.heads, self.rows = doc_values["title_head"], np.arange(len(ids))
        self.head_cosines = self.cosines[:, self.rows, self.heads] * (self.heads >= 0)


def compute_type_matches(query: TextQuery, types: Array) -> Array:
    """Return the probability that each of `types` is a kind of what `query` asks for."""
    probabilities: Array = query.type_probabilities.take(load_type_model().taxonomy.lineage_matrix[types]).sum(axis=-1)
    return probabilities


def build_inputs(query: TextQuery, doc_values: Array, slot_matches: Array, first_scores: Array) -> RerankerInputs:
    """Return the inputs for the candidates that have `doc_values`, which are in descending order of `first_scores`.

    Args:
        slot_matches: [words, Slot, candidates]: the fields in which each candidate matches.
    """
    titles, vectors = _Titles(query, doc_values), normalize_rows(doc_values["vector"].astype(np.float32))
    flags = slot_matches.transpose(1, 0, 2)[_SLOTS] & _MASKS.astype(np.uint8)[:, None, None] > 0
    title_features, is_similar = _compute_title_matches(query, titles)
    in_title = flags[0] | flags[1] | is_similar
    anywhere = in_title | flags[2] | flags[3]
    next_pairs = np.roll(flags[4:6], -1, axis=1)
    matches = np.concatenate(
        [flags, next_pairs, title_features, [anywhere, query.word_vectors @ vectors.T]], dtype="f4"
    )

    # Pseudo-relevance feedback: the first pass's best candidates show what the request is about.
    votes = _compute_softmax(first_scores)
    similarities = vectors @ vectors.T
    np.fill_diagonal(similarities, 0)
    shares, cosines = query.importances / (query.importances.sum() + 1e-6), vectors @ query.vector
    is_minor, is_follow_up = (shares < 0.02)[:, None], query.is_follow_up[:, None]
    coverage = [
        shares @ in_title,
        shares @ anywhere,
        (in_title | is_minor).all(axis=0),
        (anywhere | is_minor).all(axis=0),
        shares @ flags[8],
        (flags[8] | is_minor | is_follow_up).all(axis=0),  # the request may be the name of the listing's category
    ]
    log_lengths = np.log1p(doc_values["length"]) / 3
    candidates = np.array([
        *coverage, cosines, cosines - cosines.max(), log_lengths, np.log1p(titles.rows) / 3,
        *_compute_type_features(query, doc_values, vectors),
        *_compute_title_features(titles),
        *_compute_feedback_features(doc_values["likeliest_type"], titles, similarities, first_scores),
        *_compute_category_votes(doc_values["category_hash"], first_scores),
        *(each - each.max() for each in coverage[:2]), np.log1p(first_scores[0] - first_scores),
    ], np.float32).T  # fmt: skip
    by_word = np.array([in_title, anywhere, flags[4], flags[6], titles.head_cosines], np.float32)
    words = np.column_stack(
        [query.word_features, shares, *(by_word @ votes), *by_word[:2].mean(axis=2), in_title.any(axis=1)]
    )
    request = [
        np.log(len(shares)), query.type_probabilities.max(), cosines.max(), votes @ -np.log(votes + 1e-9) / 3,
        log_lengths.mean(), query.is_number.any(), coverage[0].max(), np.log1p(coverage[3].sum()) / 3,
        is_follow_up.any(), coverage[5].mean(),
    ]  # fmt: skip
    return RerankerInputs(matches, words.astype(np.float32), candidates, np.array(request, np.float32))


def _compute_title_matches(query: TextQuery, titles: _Titles) -> tuple[Array, Array]:
    """Return the features of each query word's most similar title word, and whether that is similar enough."""
    positions, best = titles.cosines.argmax(axis=2), titles.cosines.max(axis=2)
    is_similar = best > _SIMILAR_COSINE
    has_other_number = np.zeros(best.shape, bool)  # "24 inch" against "36 inch"
    for index in np.flatnonzero(query.is_number[:-1]).tolist():
        is_other = (titles.classes[:, :-1] == _NUMBER) & (titles.cosines[index, :, :-1] < 0.99)
        has_other_number[index] = (is_other & (titles.cosines[index + 1, :, 1:] > 0.6)).any(axis=1)
    proximity = np.zeros(best.shape, np.float32)
    proximity[1:] = (is_similar[1:] & is_similar[:-1]) / (np.abs(positions[1:] - positions[:-1] - 0.9) + 0.9)
    follows = [positions > _find_first(titles.classes == word_class) for word_class in (_FOR, _WITH)]
    follows_head = (positions > titles.heads) & (titles.heads >= 0)
    placement = np.array([1 / (1 + positions / 3), positions == 0, *follows, follows_head], np.float32) * is_similar
    strength = [best, np.maximum(2 * best - 1, 0), best > 0.999, titles.head_cosines, has_other_number, proximity]
    return np.concatenate([np.array(strength, np.float32), placement]), is_similar


def _compute_title_features(titles: _Titles) -> list[Array]:
    lengths, total = np.count_nonzero(titles.ids, axis=1), titles.importances.sum(axis=1) + 1e-6
    covered, is_number, has_head = (
        np.vecdot(titles.coverage, titles.importances),
        titles.classes == _NUMBER,
        titles.heads >= 0,
    )
    counts = [lengths, total, np.maximum(total - covered, 0), is_number.sum(axis=1), titles.unknown_counts]
    return [
        *np.log1p([*counts, (is_number & (titles.coverage < 0.99)).sum(axis=1)]) / 2,
        covered / total,
        titles.coverage[:, 0],
        titles.coverage[titles.rows, titles.heads] * has_head,
        has_head,
        np.where(has_head, titles.heads / (lengths + 1), 1),
        (titles.classes == _FOR).any(axis=1),
    ]


def _compute_type_features(query: TextQuery, doc_values: Array, vectors: Array) -> list[Array]:
    tables, lineages, types = (
        _build_tables(query.language),
        load_type_model().taxonomy.lineage_matrix,
        doc_values["likeliest_type"],
    )
    likely = np.flatnonzero(query.type_probabilities > 1e-3)
    probabilities = query.type_probabilities[likely]
    # The probability that the request is for each type or for a descendant.
    subtrees = np.bincount(lineages[likely].ravel(), probabilities.repeat(lineages.shape[1]), len(lineages))
    subtrees[-1] = 0
    matches, main_types = compute_type_matches(query, types), tables.accessory_of[types]
    type_vectors, requested = tables.type_vectors[types], probabilities @ tables.type_vectors[likely]
    return [
        matches,
        np.sqrt(matches),
        np.log(matches + 1e-3) / 4,
        subtrees[types] - query.type_probabilities[types],
        subtrees[lineages[types, 1]],
        subtrees[main_types].max(axis=1),
        compute_type_matches(query, main_types).max(axis=1),
        type_vectors @ requested,
        type_vectors @ query.vector,
        vectors @ requested,
        doc_values["type_confidence"],
    ]


def _compute_feedback_features(types: Array, titles: _Titles, similarities: Array, first_scores: Array) -> list[Array]:
    """Return how much each candidate resembles the best of the others."""
    votes, flat_votes = _compute_softmax(first_scores), _compute_softmax(first_scores / 2.5)
    both = np.column_stack([votes, flat_votes])
    is_same_type, is_same_brand = (each[:, None] == each for each in (types, titles.ids[:, 0]))
    type_votes, centroid_cosines = (
        ((is_same_type @ both - both) / (1.001 - both)).T,
        (similarities @ both / (1.001 - both)).T,
    )
    is_word, indices = titles.ids > 0, titles.indices.ravel()
    word_votes = np.bincount(indices, (is_word * votes[:, None]).ravel()).take(titles.indices)
    word_votes = np.minimum((word_votes - votes[:, None]) / (1.001 - votes[:, None]), 1)
    lift = np.maximum(word_votes - (np.bincount(indices) / len(votes)).take(titles.indices), 0)
    return [
        *type_votes,
        *centroid_cosines,
        *(centroid_cosines - centroid_cosines.max(axis=1, keepdims=True)),
        (is_same_brand @ votes - votes) / (1.001 - votes),
        np.vecdot(word_votes, titles.importances) / (titles.importances.sum(axis=1) + 1e-6),
        np.log1p(np.vecdot(lift * (1 - titles.coverage), titles.importances).clip(0)),
        np.log1p((similarities > 0.85).sum(axis=1)) / 2,
        np.log1p((similarities > 0.6) @ flat_votes * 20),
        similarities[:, :10].max(axis=1),
    ]


def _compute_category_votes(categories: Array, first_scores: Array) -> list[Array]:
    """Return the share of the best of the other candidates that are in each candidate's category."""
    votes, has_category = _compute_softmax(first_scores / 2.5), categories != 0
    return [((categories[:, None] == categories) @ votes - votes) / (1.001 - votes) * has_category, has_category]


def _find_first(mask: Array) -> Array:
    """Return the first True position of each row of `mask`, or the row's length."""
    return np.where(mask.any(axis=1), mask.argmax(axis=1), mask.shape[1])


def _compute_softmax(logits: Array) -> Array:
    odds = np.exp(logits - logits.max(), dtype=np.float32)
    probabilities: Array = odds / odds.sum()
    return probabilities
