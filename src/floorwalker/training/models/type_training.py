"""Trains the network that corrects and calibrates the type classifier, on model-labelled listings."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
import torch
from msgspec.structs import replace

from floorwalker.arrays import Array
from floorwalker.catalog import ReadOptions, read_catalog
from floorwalker.taxonomy.classifier import TYPE_NETWORK_PATH, TypeNetwork, select_types
from floorwalker.taxonomy.model import Taxonomy
from floorwalker.taxonomy.type_evidence import TypeEvidence, collect_evidence
from floorwalker.taxonomy.type_model import TypeModel, load_type_model

_LABELS_PATH = Path("training_data/listing_types.csv")
_SAMPLE_SIZE, _MIN_TITLE_LENGTH, _FOLD_COUNT = 4000, 6, 5
_HIDDEN_SIZE, _STEP_COUNT, _LEARNING_RATE, _L2_WEIGHT = 24, 300, 0.02, 1.5e-3
# The credit for a prediction that is not the label.
_ANCESTOR_CREDIT, _DESCENDANT_CREDIT, _NO_TYPE_CREDIT = 0.3, 0.1, 0.01


class TypeExamples(NamedTuple):
    evidence: TypeEvidence
    labels: Array  # indices in the taxonomy, and its length for no type
    folds: Array
    is_original: Array  # False for a copy of a listing with less evidence

    def select_rows(self, mask: Array) -> TypeExamples:
        return TypeExamples(TypeEvidence(*(each[mask] for each in self.evidence)), *(each[mask] for each in self[1:]))


def train_types(data_directory: Path) -> dict[str, float]:
    """Replace the shipped network, and return its cross-validated metrics."""
    examples, taxonomy = build_examples(data_directory), load_type_model().taxonomy
    np.savez_compressed(TYPE_NETWORK_PATH, allow_pickle=False, **fit_network(examples, taxonomy)._asdict())
    predictions = []
    for fold in range(_FOLD_COUNT):
        network = fit_network(examples.select_rows(examples.folds != fold), taxonomy)
        held_out = examples.select_rows((examples.folds == fold) & examples.is_original)
        predictions.append((held_out.labels, *select_types(held_out.evidence, network, taxonomy)[:2]))
    labels, types, confidences = map(np.concatenate, zip(*predictions, strict=True))
    return measure_predictions(labels, types, confidences, taxonomy)


def measure_predictions(labels: Array, types: Array, confidences: Array, taxonomy: Taxonomy) -> dict[str, float]:
    """Return the shares of `types` that equal `labels`, are broader, are missing or are wrong, and the calibration."""
    is_typed = types < len(taxonomy)
    is_true = (taxonomy.lineage_matrix[labels] == types[:, None]).any(axis=1) & is_typed
    bins = np.minimum(confidences * 10, 9).astype(int)
    return {
        "correct": float(np.mean(types == labels)),
        "broader": float(np.mean(is_true & (types != labels))),
        "missing": float(np.mean(~is_typed & (types != labels))),
        "wrong": float(np.mean(is_typed & ~is_true)),
        "calibration_error": float(np.abs(np.bincount(bins, confidences - is_true)).sum() / is_typed.sum()),
    }


def build_examples(data_directory: Path) -> TypeExamples:
    """Return the labelled listings, each classified together with a sample of its catalog."""
    labels: dict[str, dict[str, str]] = {}
    with _LABELS_PATH.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            labels.setdefault(row["catalog"], {})[row["product_id"]] = row["type"]
    parts = [part for name, by_id in labels.items() for part in _generate_examples(data_directory / name, by_id)]
    evidence, *others = zip(*parts, strict=True)
    return TypeExamples(TypeEvidence(*map(np.concatenate, zip(*evidence, strict=True))), *map(np.concatenate, others))


def fit_network(examples: TypeExamples, taxonomy: Taxonomy) -> TypeNetwork:
    """Return the network that maximizes the log of the expected credit on `examples`."""
    torch.manual_seed(0)
    features, logits = torch.from_numpy(examples.evidence.features), torch.from_numpy(examples.evidence.logits)
    credits, mean = torch.from_numpy(_compute_credits(examples, taxonomy)), features.mean((0, 1))
    hidden, output = torch.nn.Linear(len(mean), _HIDDEN_SIZE), torch.zeros(_HIDDEN_SIZE, requires_grad=True)
    scale = torch.tensor(0.5, requires_grad=True)
    optimizer = torch.optim.Adam([*hidden.parameters(), output, scale], _LEARNING_RATE)
    features = features - mean
    for _ in range(_STEP_COUNT):
        corrected = torch.nn.functional.pad(scale * logits + hidden(features).relu() @ output, (0, 1))
        loss = -(corrected.log_softmax(1) + credits.log()).logsumexp(1).mean()
        optimizer.zero_grad()
        (loss + _L2_WEIGHT * (hidden.weight.square().sum() + output.square().sum())).backward()
        optimizer.step()
    arrays = hidden.weight.T, hidden.bias - hidden.weight @ mean, output, scale
    return TypeNetwork(*(each.detach().numpy() for each in arrays))


def _generate_examples(path: Path, labels: dict[str, str]) -> Iterator[TypeExamples]:
    model, products = load_type_model(), read_catalog(path, ReadOptions()).products
    products = sorted(products, key=lambda each: (each.id not in labels, crc32(each.id.encode())))[:_SAMPLE_SIZE]
    titles, labelled = [model.split_tokens(each.title) for each in products], products[: len(labels)]
    indices = np.array(
        [model.taxonomy.index_by_id[labels[p.id]] if labels[p.id] else len(model.taxonomy) for p in labelled]
    )
    folds, rows = np.array([crc32(each.id.encode()) % _FOLD_COUNT for each in labelled]), np.arange(len(labelled))
    evidence = collect_evidence(products, titles, model)
    yield TypeExamples(evidence, indices, folds, rows >= 0).select_rows(rows)
    # Many shops have no categories, and a long title names its product without them.
    is_long = [bool(each.categories) and len(each.title.split()) >= _MIN_TITLE_LENGTH for each in labelled]
    evidence = collect_evidence([replace(each, categories=[]) for each in products], titles, model)
    yield TypeExamples(evidence, indices, folds, rows < 0).select_rows(rows[is_long])
    # Others have a model's name for a title, and a category that names the type. A title's first word stands in.
    categories = ["".join(each.categories[-1:]) for each in labelled]
    is_named = [_is_type_name(text, int(index), model) for text, index in zip(categories, indices, strict=True)]
    first_words = [tokens[:1] for tokens in titles]
    evidence = collect_evidence([replace(p, categories=p.categories[-1:]) for p in products], first_words, model)
    yield TypeExamples(evidence, indices, folds, rows < 0).select_rows(rows[is_named])
    # Or only the text names it.
    described = [replace(each, categories=[], description=[each.title]) for each in products]
    evidence = collect_evidence(described, first_words, model)
    yield TypeExamples(evidence, indices, folds, rows < 0).select_rows(rows[is_named])


def _is_type_name(text: str, type_index: int, model: TypeModel) -> bool:
    tokens = model.split_tokens(text)
    matches = [match for match in model.matcher.find_matches(tokens) if match.end - match.start == len(tokens)]
    return any(type_index in model.matcher.types_by_name[match.name_index] for match in matches)


def _compute_credits(examples: TypeExamples, taxonomy: Taxonomy) -> Array:
    """Return the credit for predicting each candidate, and in the last column for predicting no type."""
    candidates, labels, lineages = examples.evidence.candidates, examples.labels[:, None], taxonomy.lineage_matrix
    is_ancestor = (lineages[labels] == candidates[:, :, None]).any(axis=2)
    is_descendant = (lineages[candidates] == labels[:, :, None]).any(axis=2) & (labels < len(taxonomy))
    credits = np.select([candidates == labels, is_ancestor, is_descendant], [1, _ANCESTOR_CREDIT, _DESCENDANT_CREDIT])
    no_type = np.where((candidates == labels).any(axis=1), _NO_TYPE_CREDIT, np.where(is_ancestor.any(axis=1), 0.1, 1))
    return np.column_stack([credits, no_type]).astype(np.float32)
