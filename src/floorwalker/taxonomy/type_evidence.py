"""The candidate types of each listing, and the features by which the classifier chooses among them."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array, compute_lengths, factorize_items
from floorwalker.catalog import Product
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.locales import ENGLISH
from floorwalker.taxonomy.name_matcher import NameMatch, select_head
from floorwalker.taxonomy.type_model import TypeModel

# A type's logit is a weighted sum of cosines with its vector and of the scores of its names.
_TITLE_COSINE, _CATEGORY_COSINE, _ANCESTOR_COSINE, _TEXT_COSINE = 17.0, 8.0, 6.0, 9.0
_TITLE_NAME, _CATEGORY_NAME, _TEXT_NAME = 7.0, 6.2, 2.5
_FOREIGN_TITLE_NAME = 10.0  # the embeddings of other languages are less exact
_CATALOG_PRIOR, _CATEGORY_PRIOR = 0.5, 1.0  # on the log of how many other listings have the type
_CATALOG_COSINE = 20.0
_NO_TYPE_LOGIT = 8.5
_DECISIVE_NAME_SCORE, _MAX_TEXT_LENGTH = 0.55, 240
_CANDIDATE_COUNT, _CHUNK_SIZE = 8, 256


class TypeEvidence(NamedTuple):
    """One row for each listing. Types are indices in the taxonomy."""

    candidates: Array  # [listings, candidates]
    logits: Array  # [listings, candidates]: the log odds against having no type
    features: Array  # [listings, candidates, features]
    vectors: Array  # the embedding of the title and the category
    title_heads: Array  # the position in the title's tokens of the head of the best name, or -1


class _Categories(NamedTuple):
    """One row for each category path."""

    vectors: Array  # of the last category and its parent
    ancestor_vectors: Array  # of all but the last
    matches: list[list[NameMatch]]
    features: Array


def collect_evidence(products: Sequence[Product], title_tokens: Sequence[list[str]], model: TypeModel) -> TypeEvidence:
    """Return the evidence for `products`, whose titles have `title_tokens`. Each listing's depends on the others."""
    paths, path_indices = factorize_items(tuple(product.categories) for product in products)
    categories = _analyze_categories(paths, model)
    chunks = (slice(start, start + _CHUNK_SIZE) for start in range(0, len(products), _CHUNK_SIZE))
    parts = [_score_chunk(products[c], title_tokens[c], path_indices[c], categories, model) for c in chunks]
    own = TypeEvidence(*map(np.concatenate, zip(*parts, strict=True)))

    candidates, probabilities = own.candidates, compute_probabilities(own.logits)
    # In a specialist shop the mean type vector is long, and favors that trade's sense of "glove" or "board".
    type_shares = np.bincount(candidates.ravel(), probabilities.ravel(), len(model.vectors)) / (len(products) + 10)
    leaf_indices = factorize_items(path[-2:] for path in paths)[1][path_indices]
    priors = np.array([
        _CATALOG_PRIOR * _compute_log_counts(candidates, probabilities, np.zeros_like(path_indices)),
        _CATALOG_COSINE * (model.vectors @ (type_shares @ model.vectors))[candidates],
        _CATEGORY_PRIOR * _compute_log_counts(candidates, probabilities, leaf_indices),
    ], np.float32)  # fmt: skip
    priors[2, compute_lengths(paths)[path_indices] == 0] = 0
    # The priors choose among the candidates. They do not make a listing likelier to have a type at all.
    priors -= (np.vecdot(priors, probabilities) / (probabilities.sum(axis=1) + 1e-9))[:, :, None]
    features = np.concatenate([own.features, priors.transpose(1, 2, 0) / 3], axis=2)
    return own._replace(logits=own.logits + priors.sum(axis=0), features=features)


def compute_probabilities(logits: Array) -> Array:
    """Return the probability of each candidate, given its `logits` against having no type."""
    odds = np.exp(np.minimum(logits, 80))
    probabilities: Array = odds / (1 + odds.sum(axis=1, keepdims=True))
    return probabilities


def _analyze_categories(paths: Sequence[tuple[str, ...]], model: TypeModel) -> _Categories:
    conjunction = f" {max(model.taxonomy.locale.words['and'])} "
    texts = ("".join(path[-1:]).replace("&", conjunction).replace(BREAK, conjunction) for path in paths)
    leaves = list(map(model.split_tokens, texts))
    parents = model.embeddings.encode_texts(["".join(path[-2:-1]) for path in paths])
    vectors = normalize_rows(model.embeddings.encode_tokens(leaves) + parents / 2)
    matches = [model.matcher.find_matches(leaf) for leaf in leaves]
    features = [_describe_head(leaf, select_head(each), model) for leaf, each in zip(leaves, matches, strict=True)]
    ancestors = model.embeddings.encode_texts([", ".join(path[:-1]) for path in paths])
    return _Categories(vectors, ancestors, matches, np.array(features, np.float32))


def _locate_head(name: NameMatch | None, model: TypeModel) -> int:
    """Return the position of the head noun of a title whose best name is `name`, or -1."""
    if name is None or not model.taxonomy.locale.is_head_initial:
        return name.end - 1 if name else -1
    return name.start if name.score >= _DECISIVE_NAME_SCORE else 0  # "masa de pizza" is no pizza


def _describe_head(tokens: list[str], head: NameMatch | None, model: TypeModel) -> tuple[float, ...]:
    """Return features of the text `tokens`, and of `head`, which is its best name."""
    words = model.taxonomy.locale.words
    is_part, has_tokens = not words["part_markers"].isdisjoint(tokens), bool(tokens)
    if not head:
        return is_part, has_tokens, 0, 0, 0, 0, 0
    following = tokens[head.end : head.end + 2]
    is_final = not following or following[0] == BREAK or following[0] in words["prepositions"]
    precedes_noun = not is_final and any(map(model.matcher.is_last_word, following))  # "refrigerator magnet"
    length = head.end - head.start
    return is_part, has_tokens, head.score, length > 1, length == len(tokens), is_final, precedes_noun


def _score_chunk(
    products: Sequence[Product], titles: Sequence[list[str]], paths: Array, categories: _Categories, model: TypeModel
) -> TypeEvidence:
    """Return the evidence of each listing alone. `paths` are its rows in `categories`."""
    matcher, title_vectors = model.matcher, model.embeddings.encode_tokens(titles)
    title_matches = [matcher.find_matches(tokens) for tokens in titles]
    category_vectors, category_matches = categories.vectors[paths], [categories.matches[i] for i in paths.tolist()]
    # Beside a category that names a type, a title of a word or two is often a model's name: "Ruler", "Mint".
    title_weights = np.minimum(0.4 + 0.2 * compute_lengths(titles), 1).astype(np.float32)[:, None]
    title_weights[compute_lengths(category_matches) == 0] = 1

    # The text is read only where the title names no type, which keeps indexing quick.
    heads = list(map(select_head, title_matches))
    rows = [row for row, head in enumerate(heads) if not head or head.score < _DECISIVE_NAME_SCORE]
    text_tokens, text_vectors = (
        [model.split_tokens(_get_text(products[row])) for row in rows],
        np.zeros_like(title_vectors),
    )
    text_vectors[rows] = model.embeddings.encode_tokens(text_tokens)
    weighted = _TITLE_COSINE * title_weights * title_vectors + _CATEGORY_COSINE * category_vectors
    logits = (
        weighted + _ANCESTOR_COSINE * categories.ancestor_vectors[paths] + _TEXT_COSINE * text_vectors
    ) @ model.vectors.T
    title_scores, category_scores = matcher.list_scores(title_matches), matcher.list_scores(category_matches)
    title_scores.add_to(logits, _TITLE_NAME if model.taxonomy.locale is ENGLISH else _FOREIGN_TITLE_NAME)
    category_scores.add_to(logits, _CATEGORY_NAME)
    logits[rows] += _TEXT_NAME * model.score_names(text_tokens)
    candidates, logits = _select_candidates(logits)

    texts = np.stack([title_vectors, category_vectors, categories.ancestor_vectors[paths], text_vectors], axis=2)
    cosines = model.vectors[candidates] @ texts
    listing_features = np.column_stack([
        [_describe_head(tokens, head, model) for tokens, head in zip(titles, heads, strict=True)],
        categories.features[paths], title_weights, texts.any(axis=1)[:, 2:],
    ])  # fmt: skip
    columns = [
        title_scores.get_scores(candidates),
        category_scores.get_scores(candidates),
        (logits - logits[:, :1]) / 5,
    ]
    features = [
        3 * cosines,
        3 * (cosines - cosines.max(axis=1, keepdims=True)),
        np.stack(columns, axis=2),
        model.type_features[candidates],
        listing_features[:, None].repeat(_CANDIDATE_COUNT, axis=1),
    ]
    return TypeEvidence(
        candidates,
        logits - _NO_TYPE_LOGIT,
        np.concatenate(features, axis=2, dtype=np.float32),
        normalize_rows(title_vectors + 0.4 * category_vectors),
        np.array([_locate_head(head, model) for head in heads]),
    )


def _select_candidates(logits: Array) -> tuple[Array, Array]:
    """Return the best columns of each row of `logits`, which is overwritten, and their values."""
    rows = np.arange(len(logits))
    candidates = np.empty((len(logits), _CANDIDATE_COUNT), np.intp)
    values = np.empty(candidates.shape, np.float32)
    for rank in range(_CANDIDATE_COUNT):  # several times quicker than argpartition
        candidates[:, rank] = best = logits.argmax(axis=1)
        values[:, rank] = logits[rows, best]
        logits[rows, best] = -np.inf
    return candidates, values


def _get_text(product: Product) -> str:
    lines = chain(product.description[:2], product.features[:4], product.tags[:8])
    return "; ".join(line[:_MAX_TEXT_LENGTH] for line in lines)[:_MAX_TEXT_LENGTH]


def _compute_log_counts(candidates: Array, probabilities: Array, groups: Array) -> Array:
    """Return the smoothed log of how many other listings in the same group have each candidate type."""
    _, cells = np.unique(groups[:, None].astype(np.int64) << 16 | candidates, return_inverse=True)
    counts = np.bincount(cells.ravel(), probabilities.ravel())[cells]
    log_counts: Array = np.log(np.maximum(counts - probabilities, 0) + 0.3)
    return log_counts
