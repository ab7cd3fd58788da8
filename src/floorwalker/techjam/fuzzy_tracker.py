"""State tracking for perturbed messages: reworded, without case and punctuation, or with truncated attributes.

It uses no list of paraphrases. Each hypothesis predicts attributes, and is scored by the words that they explain.
"""

from collections.abc import Iterator, Set
from math import log

import numpy as np

from floorwalker.arrays import Array
from floorwalker.extraction import term_ids
from floorwalker.techjam.attribute_table import PREFIX_WORD_COUNT, QUESTIONS, SLOT_BITS, AttributeTable
from floorwalker.techjam.rules import OVERRIDE_TURNS
from floorwalker.techjam.simulator_model import OPENING_PROBABILITIES, Hypotheses, TargetPrior, create_hypotheses
from floorwalker.techjam.templates import TEMPLATE_WORDS, Act, split_plain_words

# Terms of the log odds that a message is from the simulator and not from a person.
_QUOTED_WORD_SCORE, _UNEXPLAINED_CONTENT_WORD_SCORE, _UNEXPLAINED_WORD_SCORE = 1.0, -2.5, -0.1
_MISSING_ATTRIBUTE_SCORE, _TRUNCATED_ATTRIBUTE_SCORE, _ALTERED_ATTRIBUTE_SCORE = -7.0, -1.5, -2.0
_WRONG_MODALITY_SCORE = -2.0
_MAX_CONTENT_WORDS_IN_DECLINE = 0.7  # "no preference" has unlimited paraphrases, so its penalty is capped
_BEAM_WIDTH = 14.0  # hypotheses that score this much below the best are pruned
_MAX_CATEGORY_WORD_COUNT = 12
_DECLINE_LOG_PROBABILITY = log(1 / 9)  # that a user who opens by browsing declines the first question
_REQUIREMENT_WORDS = frozenset({"must", "requirement", "required", "essential", "has", "needs", "crucial", "mandatory"})
_HEDGE_WORDS = frozenset({"ideally", "preferably", "maybe", "perhaps", "prefer", "possibly"})
# A purchase opens with a hard attribute, and an override with a soft one.
_CONTRARY_WORDS: dict[Act, frozenset[str]] = {"buying": _HEDGE_WORDS, "intent_override": _REQUIREMENT_WORDS}


class MessageScorer:
    """Scores the hypotheses in `table` against the message `text`, in which `filler_words` need no explanation."""

    def __init__(self, table: AttributeTable, text: str, filler_words: Set[str]) -> None:
        self._table, self._text, self._filler_words = table, text, filler_words
        self._words = split_plain_words(text)
        self._plain_text = f" {' '.join(self._words)} "
        self._ngram_hashes = term_ids.hash_texts(self._iterate_ngrams(PREFIX_WORD_COUNT))

    def score_opening(self, prior: TargetPrior) -> tuple[Hypotheses, float] | None:
        """Return the hypotheses under `prior` and the simulator's log odds, or None if no category is named."""
        table, groups = self._table, []
        categories = table.categories_by_plain_text
        for category in sorted(categories.keys() & set(self._iterate_ngrams(_MAX_CATEGORY_WORD_COUNT))):
            ranges = [table.categories[label] for label in categories[category]]
            rows = np.concatenate([np.arange(span.start, span.stop) for span in ranges])
            for act in OPENING_PROBABILITIES:
                hypotheses, masks = create_hypotheses(table, rows, act, prior)
                has_wrong_modality = not _CONTRARY_WORDS.get(act, frozenset()).isdisjoint(self._words)
                scores = self._score_rows(rows, masks, category) + _WRONG_MODALITY_SCORE * has_wrong_modality
                disclosed = hypotheses if act == "intent_override" else hypotheses.disclose_slots(table, masks)
                groups.append((disclosed, scores))
        return _merge_and_prune(groups) if groups else None

    def score_answer(self, hypotheses: Hypotheses, topic: str | None, turn: int) -> tuple[Hypotheses, float]:
        """Return the updated `hypotheses` and the simulator's log odds, for an answer on `topic` at `turn`."""
        table, groups = self._table, []
        if turn in OVERRIDE_TURNS and hypotheses.awaits_override.any():
            overriding = hypotheses.select_subset(hypotheses.awaits_override)
            masks = np.ones_like(overriding.disclosed_masks)
            overriding = overriding._replace(awaits_override=~overriding.awaits_override).disclose_slots(table, masks)
            groups.append((overriding, self._score_rows(overriding.rows, masks)))
        if turn >= OVERRIDE_TURNS[-1]:
            hypotheses = hypotheses.select_subset(~hypotheses.awaits_override)
        masks = hypotheses.predict_slots(table, topic)
        groups.append((hypotheses.disclose_slots(table, masks), self._score_rows(hypotheses.rows, masks)))
        if turn == 2:
            is_browsing = (hypotheses.disclosed_masks == 0) & ~hypotheses.awaits_override
            declining = hypotheses.select_subset(is_browsing & (masks > 0))
            declining = declining._replace(logits=declining.logits + _DECLINE_LOG_PROBABILITY)
            groups.append((declining, self._score_rows(declining.rows, declining.disclosed_masks)))
        return _merge_and_prune(groups)

    def _iterate_ngrams(self, max_size: int) -> Iterator[str]:
        words = self._words
        for size in range(1, max_size + 1):
            yield from (" ".join(words[start : start + size]) for start in range(len(words) - size + 1))

    def _score_rows(self, rows: Array, masks: Array, category: str = "") -> Array:
        """Each distinct pair of attributes whose prefixes occur in the message is scored once."""
        expected_ids = self._table.attribute_ids[rows] * (masks[:, None] & SLOT_BITS > 0)
        is_present = np.isin(self._table.prefix_hashes[expected_ids], self._ngram_hashes) & (expected_ids > 0)
        present_ids = np.sort(expected_ids * is_present, axis=1)[:, -2:].astype(np.int64)
        pairs, inverse = np.unique(present_ids[:, 0] << 32 | present_ids[:, 1], return_inverse=True)
        pair_scores = [
            self._score_attributes(category, list(map(self._table.get_text, filter(None, divmod(pair, 1 << 32)))))
            for pair in pairs.tolist()
        ]
        missing_counts = ((expected_ids > 0) & ~is_present).sum(axis=1)
        scores: Array = np.array(pair_scores)[inverse] + _MISSING_ATTRIBUTE_SCORE * missing_counts
        return scores

    def _score_attributes(self, category: str, attributes: list[str]) -> float:
        remainder = self._plain_text.replace(f" {category} ", " | ", 1) if category else self._plain_text
        score = 0.0
        for attribute in sorted(attributes, key=len, reverse=True):
            remainder, attribute_score = self._consume_attribute(remainder, attribute)
            score += attribute_score
        unexplained = [word for word in remainder.split() if word != "|"]
        content_word_count: float = sum(word not in self._filler_words for word in unexplained)
        if not (category or attributes):
            content_word_count = min(content_word_count, _MAX_CONTENT_WORDS_IN_DECLINE)
        return (
            score
            + _QUOTED_WORD_SCORE * (len(self._words) - len(unexplained))
            + _UNEXPLAINED_CONTENT_WORD_SCORE * content_word_count
            + _UNEXPLAINED_WORD_SCORE * len(unexplained)
        )

    def _consume_attribute(self, text: str, attribute: str) -> tuple[str, float]:
        """Return `text` with its longest prefix of `attribute` replaced by "|", and the score of that match."""
        words = split_plain_words(attribute)
        count = min(len(words), PREFIX_WORD_COUNT)
        if f" {' '.join(words[:count])} " not in text:
            return text, _MISSING_ATTRIBUTE_SCORE
        while count < len(words) and f" {' '.join(words[: count + 1])} " in text:
            count += 1
        remainder = text.replace(f" {' '.join(words[:count])} ", " | ", 1)
        if count < len(words):
            keeps_half = 2 * count >= len(words) - PREFIX_WORD_COUNT
            return remainder, _TRUNCATED_ATTRIBUTE_SCORE * (1 if keeps_half else 2)
        is_altered = attribute not in self._text and not self._text.islower()
        return remainder, _ALTERED_ATTRIBUTE_SCORE if is_altered else 0


def build_filler_words(common_words: Set[str]) -> frozenset[str]:
    """Return the words that may surround an attribute without being part of it, including `common_words`."""
    topic_words = split_plain_words(" ".join((*QUESTIONS, "category brand")))
    return TEMPLATE_WORDS.union(common_words, _REQUIREMENT_WORDS, _HEDGE_WORDS, topic_words)


def _merge_and_prune(groups: list[tuple[Hypotheses, Array]]) -> tuple[Hypotheses, float]:
    merged = Hypotheses(*map(np.concatenate, zip(*(hypotheses for hypotheses, _ in groups), strict=True)))
    scores = np.concatenate([scores for _, scores in groups])
    best_score = float(scores.max(initial=-np.inf))
    return merged._replace(logits=merged.logits + scores).select_subset(scores > best_score - _BEAM_WIDTH), best_score
