"""A conditional logit: the weights that maximize the probability of each target among its candidates."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse

from floorwalker.arrays import Array, compute_offsets, factorize_items
from floorwalker.ranking.feature_matrix import build_weight_tensor
from floorwalker.ranking.schema import COLUMNS, DOC_FEATURE_NAMES, FEATURE_NAMES, FIELD_GROUPS, FeatureType
from floorwalker.ranking.weights import Scorer

# The L2 penalty on the distance of each kind of weight from its initial value.
_L2_BIAS, _L2_COVARIATE, _L2_COLUMN, _L2_COLUMN_COVARIATE, _L2_NAME, _L2_DOC_FEATURE = 10, 100, 100, 1000, 3, 1
_ITERATIONS = 80
_NEGLIGIBLE = 0.02


class Example(NamedTuple):
    """One turn of a conversation. The first candidate is the target."""

    feature_types: Array  # [features]
    covariates: Array  # [features, covariates]
    names: list[list[str]]  # by feature
    strengths: Array  # [features]
    columns: Array  # [candidates, features, 1 or 2]: indices in COLUMNS; -1 where the feature does not count
    doc_features: Array  # [candidates, DOC_FEATURE_NAMES]
    popularity: Array  # [candidates]
    offsets: Array  # [candidates]: the part of each logit that is not fitted, and the log of its sampling weight
    set_index: int


class Fit(NamedTuple):
    scorer: Scorer
    popularity: list[float]  # by training set, so that how its targets were sampled stays out of the likelihood


def fit_logit(examples: Sequence[Example], anchor: Scorer) -> Fit:
    """Fit a scorer to `examples`, with an L2 penalty on its distance from `anchor`."""
    problem = _Problem(examples, anchor)
    scale = 1 / np.sqrt(problem.estimate_curvature())

    def evaluate_step(step: Array) -> tuple[float, Array]:
        loss, gradient = problem.compute_loss(problem.start + step * scale)
        return loss, gradient * scale

    result = optimize.minimize(
        evaluate_step, np.zeros(len(scale)), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS}
    )
    table, names, facts = problem.split_weights(problem.start + result.x * scale)
    scorer = Scorer(
        table={
            FEATURE_NAMES[feature_type]: {
                c: row.round(3).tolist() for c, row in zip(COLUMNS, rows, strict=False) if row.any()
            }
            for feature_type, rows in enumerate(table)
        },
        names=anchor.names
        | {n: round(w, 2) for n, w in zip(problem.names, names.tolist(), strict=True) if abs(w) > _NEGLIGIBLE},
        facts=dict(zip(DOC_FEATURE_NAMES, facts.round(3).tolist(), strict=False)),
    )
    return Fit(scorer, facts[len(DOC_FEATURE_NAMES) :].tolist())


class _Problem:
    """The features of all examples, ordered by type, so that each type's values are one matrix product."""

    def __init__(self, examples: Sequence[Example], anchor: Scorer) -> None:
        feature_types = np.concatenate([each.feature_types for each in examples])
        order = feature_types.argsort(kind="stable")
        sorted_index = order.argsort().astype(np.int32)
        self.bounds = feature_types[order].searchsorted(np.arange(len(FeatureType) + 1))
        self.covariates = np.concatenate([each.covariates for each in examples])[order]
        self.width = len(COLUMNS) if examples[0].columns.shape[2] > 1 else 1

        names = [each for example in examples for each in example.names]
        self.names, numbers = factorize_items([name for each in names for name in each])
        naming = (np.ones(len(numbers), np.float32), numbers, compute_offsets([len(each) for each in names]))
        self.naming = sparse.csr_array(naming, shape=(len(names), len(self.names)))[order]

        cells, strengths, counts = [], [], []
        for example, first in zip(
            examples, compute_offsets([len(each.feature_types) for each in examples]), strict=False
        ):
            applies = example.columns >= 0
            features = applies.nonzero()[1]
            cells.append(sorted_index[first + features] * self.width + example.columns[applies])
            strengths.append(example.strengths[features])
            counts.append(applies.sum(axis=(1, 2)))
        offsets = compute_offsets(np.concatenate(counts)).astype(np.int32)
        shape = (len(offsets) - 1, len(feature_types) * self.width)
        self.matches = sparse.csr_array((np.concatenate(strengths), np.concatenate(cells), offsets), shape=shape)

        sizes = [len(each.doc_features) for each in examples]
        training_sets = np.repeat([each.set_index for each in examples], sizes)
        by_set = np.concatenate([each.popularity for each in examples])[:, None] * (
            training_sets[:, None] == np.arange(training_sets.max() + 1)
        )
        self.doc_features = np.column_stack([np.concatenate([each.doc_features for each in examples]), by_set]).astype(
            np.float32
        )
        self.offsets = np.concatenate([each.offsets for each in examples])
        self.firsts, self.sizes = compute_offsets(sizes)[:-1], np.array(sizes)

        table = build_weight_tensor(anchor)[:, : self.width, : self.covariates.shape[1]]
        self.shape = table.shape
        facts = [anchor.facts.get(name, 0) for name in DOC_FEATURE_NAMES] + [0] * by_set.shape[1]
        self.start = np.concatenate([table.ravel(), [anchor.names.get(name, 0) for name in self.names], facts])
        penalties = np.full(self.shape, _L2_COLUMN_COVARIATE)
        penalties[:, :, 0], penalties[:, 0], penalties[:, 0, 0] = _L2_COLUMN, _L2_COVARIATE, _L2_BIAS
        self.penalties = np.concatenate(
            [penalties.ravel(), np.full(len(self.names), _L2_NAME), np.full(len(facts), _L2_DOC_FEATURE)]
        )

    def split_weights(self, weights: Array) -> tuple[Array, Array, Array]:
        table, names, facts = np.split(weights, np.cumsum([np.prod(self.shape), len(self.names)]))
        return table.reshape(self.shape), names, facts

    def compute_loss(self, weights: Array) -> tuple[float, Array]:
        errors = self._compute_probabilities(weights)
        moved = weights - self.start
        loss = -np.log(errors[self.firsts] + 1e-30).sum(dtype=np.float64) + self.penalties @ moved**2 / 2
        errors[self.firsts] -= 1
        return float(loss), self._backpropagate(
            self.matches.T @ errors, self.covariates, errors @ self.doc_features
        ) + self.penalties * moved

    def estimate_curvature(self) -> Array:
        """Roughly the loss's second derivative in each weight. Scaling by it makes the search many times shorter."""
        probabilities = self._compute_probabilities(self.start)
        shares = np.clip(self.matches.T @ probabilities, 0, 1)
        centred = self.doc_features - np.add.reduceat(self.doc_features * probabilities[:, None], self.firsts).repeat(
            self.sizes, axis=0
        )
        return np.asarray(
            self._backpropagate(shares * (1 - shares), self.covariates**2, probabilities @ centred**2) + self.penalties
        )

    def _compute_probabilities(self, weights: Array) -> Array:
        table, names, facts = self.split_weights(weights.astype(np.float32))
        values = np.concatenate(
            [
                covariates @ rows.T
                for covariates, rows in zip(np.split(self.covariates, self.bounds[1:-1]), table, strict=True)
            ]
        )
        values[:, 0] += self.naming @ names
        if self.width > 1:
            values[:, 1 : 1 + len(FIELD_GROUPS)] += values[:, :1]  # ANYWHERE counts in every field group
        logits = self.matches @ values.ravel() + self.doc_features @ facts + self.offsets
        mass = np.exp(logits - np.maximum.reduceat(logits, self.firsts).repeat(self.sizes))
        probabilities: Array = mass / np.add.reduceat(mass, self.firsts).repeat(self.sizes)
        return probabilities

    def _backpropagate(self, by_cell: Array, covariates: Array, by_doc_feature: Array) -> Array:
        by_feature = by_cell.reshape(-1, self.width)
        if self.width > 1:
            by_feature[:, 0] = by_feature[:, 1 : 1 + len(FIELD_GROUPS)].sum(axis=1)
        parts = zip(np.split(by_feature, self.bounds[1:-1]), np.split(covariates, self.bounds[1:-1]), strict=True)
        return np.concatenate(
            [
                *((features.T @ rows).ravel() for features, rows in parts),
                self.naming.T @ by_feature[:, 0],
                by_doc_feature,
            ]
        )
