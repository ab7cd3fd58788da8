"""Turns logits into probabilities, with a share for the products that were not retrieved."""

from math import exp, inf, log

import numpy as np
from msgspec import Struct

from floorwalker.arrays import Array
from floorwalker.index import CandidateSet


class Posterior(Struct):
    """The probability that each candidate is the target, likeliest first. With the unretrieved they sum to 1."""

    product_keys: Array
    probabilities: Array
    unretrieved_probability: float


def compute_probabilities(logits: Array, unretrieved_logit: float = -inf) -> tuple[Array, float]:
    """Return the softmax of `logits`, which are in descending order, and of `unretrieved_logit`."""
    if not len(logits):
        return np.zeros(0), 1.0
    mass = np.exp(logits - logits[0], dtype=np.float64)
    unretrieved_mass = exp(min(unretrieved_logit - logits[0], 50))
    total = mass.sum() + unretrieved_mass
    return mass / total, float(unretrieved_mass / total)


def estimate_unretrieved_logit(candidates: CandidateSet, logits: Array, coefficients: tuple[float, float]) -> float:
    """Return the log mass of the products outside `candidates`. `coefficients` are `Weights.outside`."""
    if not candidates.unretrieved_count:
        return -inf
    (total, tail), (intercept, slope) = compute_tail_mass(candidates, logits), coefficients
    return min(total + intercept + slope * (tail - total), tail + log(candidates.unretrieved_count * 3 / len(logits)))


def compute_tail_mass(candidates: CandidateSet, logits: Array) -> tuple[float, float]:
    """Return the log mass of `candidates`, and of the third with the lowest retrieval scores."""
    top = logits.max()
    mass = np.exp(logits - top, dtype=np.float64)
    tail = mass[candidates.scores.argsort(kind="stable")[: len(mass) // 3]]
    return float(top + np.log(mass.sum())), float(top + np.log(tail.sum() + 1e-30))
