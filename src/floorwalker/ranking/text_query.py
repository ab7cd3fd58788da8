"""The text of a request as weighted terms, an embedding and a distribution over product types."""

from collections.abc import Mapping, Sequence
from math import log
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from floorwalker.arrays import Array
from floorwalker.constraints import Constraint
from floorwalker.constraints.relations import find_product_type
from floorwalker.embeddings.static_model import normalize_rows
from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.extraction.type_extractor import get_type_term_ids
from floorwalker.index import Query
from floorwalker.linking import LinkingContext
from floorwalker.ranking.needs import expand_needs
from floorwalker.ranking.phrase_analysis import MAX_WORD_COUNT, AnalyzedPhrase, Slot, analyze_phrase
from floorwalker.ranking.query_words import ROLE_BITS, Phrase, QueryWord, collect_phrases, collect_word_roles
from floorwalker.taxonomy.name_matcher import NameMatch, select_head

_CACHE_SIZE = 2_000
_NEED_WEIGHT = 0.5  # of a need's words against those that describe the product
_RETRIEVED_TYPE_COUNT, _MIN_TYPE_PROBABILITY, _TYPE_WEIGHT, _DENIAL_WEIGHT = 6, 0.03, 3.0, 2.0
_NEED_TYPE_WEIGHT = 10.0
_LENGTH_BOOSTS = {"length": -0.5, "title_length": -1.0}


_SLOT_WEIGHTS = np.array([0.8, 0.7, 0.5, 0.3, 0], np.float32)
_SLOT_BONUS_SHARES = np.array([0.5, 0.5, 0.3, 0, 0], np.float32)


class Balance(NamedTuple):
    """How the text weighs against the constraints' gated features until the reranker has scored them."""

    text: float
    retrieval_gate: float
    first_pass_gate: float


# The linear model was fitted on conversations, and is the better guide once there has been a second message.
_FIRST_MESSAGE, _CONVERSATION = Balance(1.0, 0.6, 0.3), Balance(0.5, 1.0, 1.0)


class TextQuery(NamedTuple):
    # One row for each word:
    word_ids: Array
    word_vectors: Array
    word_features: Array
    is_number: Array
    is_follow_up: Array
    is_inferred: Array
    is_requested: Array  # it describes the product, and is not of a need, negated or filler
    importances: Array  # a rough weight, for retrieval and the first pass
    slot_weights: Array  # [words, Slot]
    slot_bonuses: Array | None  # the same shape: each slot's part of its phrase's `bonus`

    balance: Balance
    vector: Array
    language: str  # of the catalog, whose embeddings give the word ids
    is_need_only: bool  # the request names no type, so its need decides the type
    type_probabilities: Array  # for each type of the taxonomy, and 0 for no type
    term_ids: Array
    term_slots: Array
    term_weights: Array

    def extend_query(self, query: Query) -> Query:
        """Return `query` with this one's terms. Their slots come last: one for the types, then those of each word."""
        scale = self.balance.text**2
        boosts = {name: query.static_boosts.get(name, 0) + scale * weight for name, weight in _LENGTH_BOOSTS.items()}
        return replace(
            query,
            term_ranges=np.concatenate([query.term_ranges, self.term_ids[:, None].repeat(2, axis=1)]),
            weights=np.concatenate([query.weights, scale * self.term_weights]),
            slots=np.concatenate([query.slots, self.term_slots + query.slot_count]),
            slot_count=query.slot_count + 1 + self.slot_weights.size,
            static_boosts={**query.static_boosts, **boosts},
        )


class TextQueryBuilder:
    """Builds the text queries of one shop. Phrases are cached, since each turn repeats those of the last."""

    def __init__(self, context: LinkingContext) -> None:
        self._context = context
        self._phrases: dict[Phrase, AnalyzedPhrase] = {}
        self._last_query: tuple[object, TextQuery | None] = None, None

    def build_query(self, constraints: Sequence[Constraint]) -> TextQuery | None:
        """Return the query for the text of `constraints`, or None if they have no word to search for."""
        product_type = find_product_type(constraints)
        type_ids = product_type.type_ids if product_type and not product_type.is_inferred else None
        key = collect_phrases(constraints), collect_word_roles(constraints), type_ids
        last = self._last_query
        if key != last[0]:  # a turn may search twice
            last = self._last_query = key, self._compute_query(*key)
        return last[1]

    def _analyze_phrase(self, phrase: Phrase) -> AnalyzedPhrase:
        cached = self._phrases = self._phrases if len(self._phrases) < _CACHE_SIZE else {}
        if phrase not in cached:
            cached[phrase] = analyze_phrase(phrase, self._context)
        return cached[phrase]

    def _compute_query(
        self, phrases: tuple[Phrase, ...], word_roles: Mapping[str, int], type_ids: tuple[str, ...] | None
    ) -> TextQuery | None:
        need_probabilities, phrases = expand_needs(phrases, type_ids, self._context)
        parts = _limit_word_count([part for part in map(self._analyze_phrase, phrases) if part.words])
        if not parts:
            return None
        words, resolver = [word for part in parts for word in part.words], self._context.types
        tokens = [token for part in parts if not part.words[0].phrase.is_need for token in (*part.tokens, BREAK)]
        matches = resolver.model.matcher.find_matches(tokens)
        weights = np.array([w.phrase.weight * (_NEED_WEIGHT if w.phrase.is_need else 1) for w in words], np.float32)
        firsts = np.cumsum([0] + [len(part.words) for part in parts[:-1]])
        vector = normalize_rows(weights[firsts] @ np.array([part.sums[0] for part in parts]))
        sums = np.concatenate([part.sums[1:] for part in parts])
        norms, word_vectors = np.sqrt(np.vecdot(sums, sums)), normalize_rows(sums)

        terms = np.concatenate(
            [part.terms + np.array([first, 0, 0, 0]) for part, first in zip(parts, firsts, strict=True)]
        )
        slots, product_count = terms[:, 0] * len(Slot) + terms[:, 1], self._context.index.statistics.product_count
        counts = np.bincount(slots, terms[:, 3], len(words) * len(Slot)).reshape(-1, len(Slot))[:, : Slot.DENIAL]
        idf = np.log((product_count + 1) / (np.minimum(counts, product_count) + 0.5))
        shares = counts[:, 1:] / (counts[:, :1] + 1)
        own, roles = np.array([row for part in parts for row in part.features]), _find_roles(words, tokens, matches)
        is_negated, is_filler, is_number = own[:, :3].T
        importances = np.minimum(np.maximum(idf[:, Slot.STEM], 0.5), 7) ** 0.7 * (0.6 + 0.4 * np.sqrt(shares[:, 0]))
        importances *= weights * (1 - 0.8 * is_filler) * (1 - is_negated) * (1 + 0.3 * roles[:, 0])
        slot_weights = (importances[:, None] * _SLOT_WEIGHTS).astype(np.float32)
        slot_weights[:, Slot.DENIAL] = _DENIAL_WEIGHT * is_negated
        columns = [
            weights,
            norms,
            norms / (norms.max() + 1e-6),
            word_vectors @ vector,
            np.full(len(words), log(len(words))),
            np.array([[word_roles.get(word.stem, 0)] for word in words]) & ROLE_BITS > 0,
        ]
        features = np.column_stack([own, roles, idf / log(product_count + 1), counts == 0, shares[:, ::2], *columns])

        is_need_only = need_probabilities is not None
        probabilities = (
            resolver.compute_probabilities(vector, matches) if need_probabilities is None else need_probabilities
        )
        type_weight = _NEED_TYPE_WEIGHT if is_need_only else _TYPE_WEIGHT
        types = np.flatnonzero((probabilities > _MIN_TYPE_PROBABILITY) & resolver.is_sold)
        types = types[(-probabilities[types]).argsort(kind="stable")[:_RETRIEVED_TYPE_COUNT]]
        has_follow_up = any(phrase.is_follow_up for phrase in phrases)
        return TextQuery(
            word_ids=np.array([word_id for part in parts for word_id in part.word_ids], np.int32),
            word_vectors=word_vectors,
            word_features=features.astype(np.float32),
            is_number=is_number > 0,
            is_follow_up=np.array([word.phrase.is_follow_up for word in words]),
            is_inferred=np.array([word.phrase.is_inferred for word in words]),
            is_requested=np.array([not word.phrase.is_need for word in words]) & (is_negated + is_filler == 0),
            importances=importances.astype(np.float32),
            slot_weights=slot_weights,
            slot_bonuses=_compute_slot_bonuses(parts, idf[:, Slot.STEM]),
            balance=_CONVERSATION if has_follow_up else _FIRST_MESSAGE,
            vector=vector,
            language=self._context.locale.language,
            is_need_only=is_need_only,
            type_probabilities=np.concatenate([probabilities, np.zeros(1, np.float32)]),
            term_ids=np.concatenate([terms[:, 2], get_type_term_ids()[types]]),
            term_slots=np.concatenate([slots + 1, np.zeros(len(types), np.intp)]),
            term_weights=np.concatenate([slot_weights.take(slots), type_weight * np.sqrt(probabilities[types])]),
        )


def _compute_slot_bonuses(parts: Sequence[AnalyzedPhrase], idf: Array) -> Array | None:
    """Share each phrase's bonus among its words by their `idf`. Of "sugar free", only the denial counts."""
    if not any(part.words[0].phrase.bonus for part in parts):
        return None
    bonuses, start = np.zeros((len(idf), len(Slot)), np.float32), 0
    for part in parts:
        rows, bonus = slice(start, start := start + len(part.words)), part.words[0].phrase.bonus
        if any(is_negated := [word.is_negated for word in part.words]):
            bonuses[rows, Slot.DENIAL] = bonus * np.array(is_negated) / sum(is_negated)
        else:
            shares = np.maximum(idf[rows], 0.5)
            bonuses[rows] = bonus * (shares / shares.sum())[:, None] * _SLOT_BONUS_SHARES
    return bonuses


def _limit_word_count(parts: list[AnalyzedPhrase]) -> list[AnalyzedPhrase]:
    """Return the first of `parts`, which usually names the product, and as many of the latest as fit."""
    retained, word_count = [], len(parts[0].words) if parts else 0
    for part in parts[:0:-1]:
        if word_count + len(part.words) <= MAX_WORD_COUNT:
            retained.append(part)
            word_count += len(part.words)
    return parts[:1] + retained[::-1]


def _find_roles(words: Sequence[QueryWord], tokens: Sequence[str], matches: Sequence[NameMatch]) -> Array:
    """Return, for each word, whether it is in the head type name, is its last word, and is in any type name."""
    head = select_head(matches)
    head_words = tokens[head.start : head.end] if head else []
    name_words = {token for match in matches for token in tokens[match.start : match.end]}
    return np.array([(w.text in head_words, w.text in head_words[-1:], w.text in name_words) for w in words], float)
