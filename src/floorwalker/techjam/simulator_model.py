"""A model of the simulator: the targets that are consistent with its messages, and its next answer for each."""

from math import log
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.policy import MAX_CANDIDATE_COUNT, AnswerPrediction
from floorwalker.ranking.posterior import Posterior, compute_probabilities
from floorwalker.techjam.attribute_table import HASH_BITS, QUESTIONS, SLOT_BITS, AttributeTable
from floorwalker.techjam.simulator_attributes import SLOT_COUNT
from floorwalker.techjam.templates import Act

OPENING_PROBABILITIES: dict[Act, float] = {"browsing": 0.45, "buying": 0.4, "intent_override": 0.15}
_GAIN_NATS_WITH_OPEN_QUESTIONS, _GAIN_NATS_WITHOUT_OPEN_QUESTIONS = 4.0, 2.0
_HASH_MULTIPLIER = 31
_MASK_COUNT, _FIRST_SLOT, _HARD_SLOTS, _SOFT_SLOTS = 1 << SLOT_COUNT, 0b0001, 0b0011, 0b1100
# An answer discloses the first two slots of a mask. These tables are indexed by mask.
_ANSWER_SLOTS = [[slot for slot in range(SLOT_COUNT) if mask >> slot & 1][:2] for mask in range(_MASK_COUNT)]
_ANSWER_MASKS = np.array([sum(1 << slot for slot in slots) for slots in _ANSWER_SLOTS], np.uint8)
_HASH_FACTORS = np.array(
    [
        [1 << HASH_BITS * slots.index(slot) if slot in slots else 0 for slots in _ANSWER_SLOTS]
        for slot in range(SLOT_COUNT)
    ]
)


class TargetPrior(NamedTuple):
    """The prior over targets, which are drawn by popularity without replacement.

    Attributes:
        exponent: Of the popularity.
        saturation: The popularity at which the prior levels off.
        price_log_odds: Added for a listing that has a price.
    """

    exponent: float = 0.8
    saturation: float = 5000
    price_log_odds: float = 0.0

    def compute_logits(self, table: AttributeTable, rows: Array) -> Array:
        """Return the unnormalized log prior of `rows` of `table`."""
        weights = table.popularity[rows] + 1
        logits: Array = self.exponent * np.log(weights / (1 + weights / self.saturation))
        return logits + self.price_log_odds * table.has_price[rows] if self.price_log_odds else logits


class Hypotheses(NamedTuple):
    """Possible targets, each with the state that the simulator would have for it."""

    rows: Array
    logits: Array
    disclosed_masks: Array  # of slots
    awaits_override: Array  # if so, a hit does not count yet

    def select_subset(self, selection: Array) -> Hypotheses:
        """Return the hypotheses at `selection`, which holds indices or booleans."""
        return Hypotheses(
            self.rows[selection],
            self.logits[selection],
            self.disclosed_masks[selection],
            self.awaits_override[selection],
        )

    def disclose_slots(self, table: AttributeTable, masks: Array) -> Hypotheses:
        """Return the hypotheses with the slots in `masks` disclosed, including a repeat of the first attribute."""
        attribute_ids, disclosed = table.attribute_ids.take(self.rows, axis=0), self.disclosed_masks | masks
        repeats = (attribute_ids == attribute_ids[:, :1]) @ SLOT_BITS
        return self._replace(disclosed_masks=disclosed | repeats * (disclosed & repeats > 0))

    def predict_slots(self, table: AttributeTable, topic: str | None) -> Array:
        """Return, for each hypothesis, the mask of the slots that a question on `topic` would disclose."""
        if topic not in QUESTIONS:
            return np.zeros(len(self.rows), np.uint8)
        masks: Array = _ANSWER_MASKS[table.question_masks[self.rows, QUESTIONS.index(topic)] & ~self.disclosed_masks]
        return masks


def create_hypotheses(table: AttributeTable, rows: Array, act: Act, prior: TargetPrior) -> tuple[Hypotheses, Array]:
    """Return a hypothesis for each of `rows` under the opening `act`, and the mask of the slot that it quotes."""
    count, is_override = len(rows), act == "intent_override"
    logits = prior.compute_logits(table, rows) + log(OPENING_PROBABILITIES[act])
    hypotheses = Hypotheses(rows, logits, np.zeros(count, np.uint8), np.full(count, is_override))
    if is_override:  # quotes the last used slot
        return hypotheses, (table.question_masks[rows, 0] + 1) >> 1
    return hypotheses, np.full(count, act == "buying", np.uint8)


def compute_quote_codes(table: AttributeTable, rows: Array, masks: Array) -> Array:
    """Return, for each of `rows`, the combined hash of the one or two attributes that its entry of `masks` selects."""
    hashes = table.hashes.take(table.attribute_ids.take(rows, axis=0))
    codes: Array = np.einsum("rs,sr->r", hashes, _HASH_FACTORS.take(masks, axis=1))
    return codes


def predict_answers(
    table: AttributeTable, hypotheses: Hypotheses, questions: slice
) -> tuple[Posterior, AnswerPrediction]:
    """Return the posterior of the most probable `hypotheses`, and their answers to `QUESTIONS[questions]`.

    Hypotheses that await an override are left out, unless all do.
    """
    if 0 < np.count_nonzero(hypotheses.awaits_override) < len(hypotheses.rows):
        hypotheses = hypotheses.select_subset(~hypotheses.awaits_override)
    order = (-hypotheses.logits).argsort(kind="stable")
    probabilities, _ = compute_probabilities(hypotheses.logits[order])
    rows, _, disclosed_masks, awaits_override = hypotheses.select_subset(order[:MAX_CANDIDATE_COUNT])
    codes = table.hashes.take(table.attribute_ids.take(rows, axis=0)) @ _HASH_FACTORS  # [rows, masks]
    masks = _ANSWER_MASKS.take(table.question_masks.take(rows, axis=0).T[questions] & ~disclosed_masks)
    answers = codes.take(masks + np.arange(0, codes.size, _MASK_COUNT))
    if awaits_override[0]:
        answers += codes[:, _FIRST_SLOT] * _HASH_MULTIPLIER  # the override discloses it whatever is asked
    duplicate_keys = codes[:, _HARD_SLOTS] * _HASH_MULTIPLIER + codes[:, _SOFT_SLOTS]
    next_gain_nats = _GAIN_NATS_WITH_OPEN_QUESTIONS if questions.start == 0 else _GAIN_NATS_WITHOUT_OPEN_QUESTIONS
    posterior = Posterior(table.product_keys[rows], probabilities[:MAX_CANDIDATE_COUNT], 0)
    return posterior, AnswerPrediction(answers, next_gain_nats, duplicate_keys=duplicate_keys)
