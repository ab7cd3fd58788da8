"""Gives each listing a product type, from its title, its category, its text and the rest of the catalog."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache
from typing import NamedTuple

import numpy as np

from floorwalker.arrays import Array
from floorwalker.catalog import Product
from floorwalker.errors import CatalogError
from floorwalker.locales import ENGLISH
from floorwalker.taxonomy.model import DATA_DIRECTORY, Taxonomy
from floorwalker.taxonomy.type_evidence import TypeEvidence, collect_evidence, compute_probabilities
from floorwalker.taxonomy.type_model import TypeModel

MIN_CONFIDENCE = 0.4  # below this a listing has no type
TYPE_NETWORK_PATH = DATA_DIRECTORY / "type_network.npz"


class TypeNetwork(NamedTuple):
    """One hidden layer that corrects each candidate's logit. training/models/type_training.py mirrors it."""

    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    logit_scale: Array

    def compute_logits(self, evidence: TypeEvidence) -> Array:
        hidden = evidence.features.reshape(-1, len(self.hidden_weights)) @ self.hidden_weights
        hidden += self.hidden_bias
        corrections = np.maximum(hidden, 0, out=hidden) @ self.output_weights
        logits: Array = self.logit_scale * evidence.logits + corrections.reshape(evidence.logits.shape)
        return logits


@cache
def load_type_network() -> TypeNetwork:
    """Return the shipped network."""
    with np.load(TYPE_NETWORK_PATH) as arrays:
        return TypeNetwork(**arrays)


class Classification(NamedTuple):
    """One row for each listing. Types are indices in the taxonomy, and `len(taxonomy)` stands for none."""

    types: Array  # the most specific type of at least `MIN_CONFIDENCE`
    confidences: Array  # the probability of that type, its descendants included
    likeliest_types: Array  # whatever its probability
    vectors: Array  # the embedding of the title and the category
    title_tokens: list[list[str]]
    title_heads: Array  # the position in `title_tokens` of the head of the best name, or -1


def classify_listings(products: Sequence[Product], model: TypeModel) -> Classification:
    """Return the type of each of `products`. They should be a random sample of the catalog, or all of it.

    Raises:
        CatalogError: A product's `product_type` is not in the taxonomy.
    """
    title_tokens = [model.split_tokens(product.title) for product in products]
    evidence = collect_evidence(products, title_tokens, model)
    types, confidences, likeliest = select_types(evidence, load_type_network(), model.taxonomy)
    for row, product in enumerate(products):
        if product.product_type is not None:
            types[row], confidences[row] = _get_type_index(product.product_type, model.taxonomy), 1
            likeliest[row] = types[row] if product.product_type else likeliest[row]
    return Classification(types, confidences, likeliest, evidence.vectors, title_tokens, evidence.title_heads)


def select_types(evidence: TypeEvidence, network: TypeNetwork, taxonomy: Taxonomy) -> tuple[Array, Array, Array]:
    """Return the `types`, `confidences` and `likeliest_types` of a `Classification`. `network` is for English."""
    logits = network.compute_logits(evidence) if taxonomy.locale is ENGLISH else evidence.logits
    candidates, probabilities = evidence.candidates, compute_probabilities(logits)
    likeliest = candidates[np.arange(len(candidates)), probabilities.argmax(axis=1)]
    return *_back_off(candidates, probabilities, likeliest, taxonomy), likeliest


def _get_type_index(type_id: str, taxonomy: Taxonomy) -> int:
    if type_id and type_id not in taxonomy:
        suggestions = ", ".join(get_close_matches(type_id.casefold().replace(" ", "_"), taxonomy.ids, cutoff=0))
        raise CatalogError(f"[types] has the unknown type id {type_id!r}; the closest are {suggestions}.")
    return taxonomy.index_by_id.get(type_id, len(taxonomy))


def _back_off(candidates: Array, probabilities: Array, likeliest: Array, taxonomy: Taxonomy) -> tuple[Array, Array]:
    """Return the first type in the lineage of `likeliest` that is probable enough, and its probability."""
    lineages, no_type = taxonomy.lineage_matrix, len(taxonomy)
    types, confidences = np.full(len(candidates), no_type), np.zeros(len(candidates), np.float32)
    candidate_lineages = lineages[candidates]
    for ancestors in lineages[likeliest].T[::-1]:
        mass = ((candidate_lineages == ancestors[:, None, None]).any(axis=2) * probabilities).sum(axis=1)
        is_confident = (mass >= MIN_CONFIDENCE) & (ancestors != no_type)
        types[is_confident], confidences[is_confident] = ancestors[is_confident], mass[is_confident]
    return types, confidences
