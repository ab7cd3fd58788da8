"""Maps a shopper's words to the product types that one shop sells."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.embeddings.tokenizer import BREAK
from floorwalker.locales import DEFAULT_LANGUAGE
from floorwalker.taxonomy.model import Taxonomy, load_taxonomy
from floorwalker.taxonomy.name_matcher import NameMatch, select_head
from floorwalker.taxonomy.need_model import load_need_model
from floorwalker.taxonomy.type_model import TypeModel, load_type_model

# A type's logit is a weighted sum of the cosine with its vector, the score of its names and its log listing count.
_COSINE, _NAME, _LOG_COUNT = 18.0, 6.0, 0.3
_UNSOLD_LOGIT, _NO_TYPE_LOGIT = -4.0, 6.0
_MIN_PROBABILITY, _MAX_TYPE_COUNT = 0.02, 8
_NEED_LOG_COUNT, _INHERITED_SHARE = 0.15, 0.5
_MIN_PHRASE_PROBABILITY, _MAX_PHRASE_COUNT = 0.06, 3
_ENSEMBLE_EXPONENT = 0.7  # two need models are not independent

type NeedScorer = Callable[[str], Array]


class ResolvedNeed(NamedTuple):
    type_probabilities: Array  # for each type of the taxonomy; 0 for one that the shop does not sell
    phrases: dict[str, float]  # that a fitting listing is likely to have, in English, with their probabilities


class TypeResolver:
    """Resolves text to a shop's types. The models are loaded on first use.

    Args:
        type_counts: By type id, how many of the shop's listings have the type or one of its descendants.
        language: Of the texts.
        score_need: A second need model, which returns a logit for each type. It gets only English text.
    """

    def __init__(
        self, type_counts: Mapping[str, int], language: str = DEFAULT_LANGUAGE, score_need: NeedScorer | None = None
    ) -> None:
        self.type_counts, self._language, self.score_need = type_counts, language, score_need

    @property
    def taxonomy(self) -> Taxonomy:
        return load_taxonomy(self._language)

    @property
    def model(self) -> TypeModel:
        return load_type_model(self._language)

    def resolve_types(self, text: str) -> list[tuple[str, float]]:
        """Return the shop's types that `text` asks for, as `(type_id, probability)`, likeliest first.

        The probabilities sum to less than 1 by the probability that `text` means no type that the shop sells.

        Args:
            text: A name ("board") or a query ("case for my phone").
        """
        tokens = self.model.split_tokens(text)
        matches = self.model.matcher.find_matches(tokens)
        return self.list_likeliest(
            self.compute_probabilities(self.model.embeddings.encode_tokens([tokens])[0], matches)
        )

    def resolve_need(self, text: str, type_ids: Sequence[str] = ()) -> ResolvedNeed:
        """Return what serves the need `text`. The products that it names are circumstances: "my laptop gets hot".

        Args:
            type_ids: The requested types, if any. The phrases are for the first, or else for the likeliest type.
        """
        model = load_need_model()
        vectors = model.encode_need(self.model.split_words(text) or [BREAK], self._language, self.model.embeddings)
        probabilities = _compute_softmax(model.score_types(vectors) + self._need_log_prior)
        # A listing that the classifier calls a dress may be the sundress that is needed.
        parents = self.taxonomy.lineage_matrix[:-1, 1]
        inherited = np.bincount(parents, probabilities * ~self.is_sold, len(parents) + 1)[:-1]
        probabilities = (probabilities + _INHERITED_SHARE * inherited).astype(np.float32) * self.is_sold
        if self.score_need and self._language == DEFAULT_LANGUAGE and (total := float(probabilities.sum())):
            odds = (probabilities * np.exp(self.score_need(text))) ** _ENSEMBLE_EXPONENT
            probabilities = odds * (total / (float(odds.sum()) or 1))
        type_index = self.taxonomy.index_by_id.get(type_ids[0] if type_ids else "", int(probabilities.argmax()))
        phrase_probabilities = _compute_softmax(model.score_phrases(vectors, type_index))
        best = (-phrase_probabilities).argsort()[:_MAX_PHRASE_COUNT].tolist()
        phrases = {
            model.phrases[i]: p for i in best if (p := float(phrase_probabilities[i])) >= _MIN_PHRASE_PROBABILITY
        }
        return ResolvedNeed(probabilities, phrases)

    def list_likeliest(self, probabilities: Array) -> list[tuple[str, float]]:
        """Return the sold types that have the highest `probabilities`, as `(type_id, probability)`."""
        probabilities = probabilities * self.is_sold
        best = (-probabilities).argsort(kind="stable")[:_MAX_TYPE_COUNT].tolist()
        return [(self.taxonomy.ids[i], float(probabilities[i])) for i in best if probabilities[i] >= _MIN_PROBABILITY]

    def find_named_types(self, text: str) -> list[str]:
        """Return the types, sold here or not, whose name is the head of `text`: "red rain boots" names rain boots.

        Sold types come first. If none of them is in `type_counts`, `text` names something that the shop does not sell.
        """
        return self._rank_types(select_head(self.model.matcher.find_matches(self.model.split_tokens(text))))

    def find_exact_types(self, text: str) -> list[str]:
        """As `find_named_types`, if the whole of `text` is a name."""
        matcher, tokens = self.model.matcher, self.model.split_tokens(text)
        matches = matcher.find_matches(tokens)
        is_compound = len(tokens) == 1 and len(matcher.split_head(tokens[0])) > 1
        is_whole = len(matches) == 1 and not is_compound and (matches[0].start, matches[0].end) == (0, len(tokens))
        return self._rank_types(matches[0]) if is_whole else []

    def _rank_types(self, match: NameMatch | None) -> list[str]:
        factors = self.model.matcher.types_by_name[match.name_index] if match else {}
        ranked = sorted(factors, key=lambda index: (not self.is_sold[index], -factors[index]))
        return [self.taxonomy.ids[index] for index in ranked]

    def compute_probabilities(self, vector: Array, matches: Sequence[NameMatch]) -> Array:
        """Return the probability of every type, given a text's embedding `vector` and its name `matches`."""
        logits = self.model.vectors @ (_COSINE * vector) + self._log_prior
        self.model.matcher.list_scores([matches]).add_to(logits, _NAME)
        odds = np.exp(logits - _NO_TYPE_LOGIT)
        probabilities: Array = odds / (1 + odds.sum())
        return probabilities

    @cached_property
    def is_sold(self) -> Array:
        """For each type of the taxonomy, whether the shop has a listing of it."""
        return np.array([type_id in self.type_counts for type_id in self.taxonomy])

    @cached_property
    def _log_prior(self) -> Array:
        counts = np.array([self.type_counts.get(type_id, 0) for type_id in self.taxonomy], np.float32)
        # A parent does not gain from its children's listings, or a request would tend to resolve to a department.
        child_counts = np.bincount(self.taxonomy.lineage_matrix[:-1, 1], counts, len(counts) + 1)[:-1]
        own_counts = np.maximum(counts - child_counts, 1)
        return np.where(counts > 0, _LOG_COUNT * np.log(own_counts), _UNSOLD_LOGIT).astype(np.float32)

    @cached_property
    def _need_log_prior(self) -> Array:
        log_prior: Array = np.where(self.is_sold, self._log_prior * _NEED_LOG_COUNT / _LOG_COUNT, _UNSOLD_LOGIT)
        return log_prior


def _compute_softmax(logits: Array) -> Array:
    odds: Array = np.exp(logits - logits.max())
    return odds / float(odds.sum())
