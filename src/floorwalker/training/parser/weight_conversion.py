"""Converts between a `Student` and the arrays that `floorwalker.nlu.learned.network` reads."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.nlu.learned.features import NGRAM_BUCKET_COUNT, hash_text
from floorwalker.training.parser.student import Student

_RIDGE_PENALTY = 10


@torch.no_grad()
def export_weights(student: Student) -> dict[str, Array]:
    """Return the arrays of `student` for `Network`. The large ones are quantized to int8."""
    student = student.cpu().eval()
    word_hashes, word_ids = np.unique(np.array(list(map(hash_text, student.vocabulary)), np.uint32), return_index=True)
    exact = _get_plain_parameters(student)
    quantized = {name: exact.pop(name) for name in ("ngrams", "input")}
    quantized["words"] = student.embed_words(torch.from_numpy(word_ids))
    for index, layer in enumerate(student.layers):
        quantized[f"lstm{index}_input"] = _stack_directions(layer, "weight_ih").flatten(0, 1).T
        quantized[f"lstm{index}"] = _stack_directions(layer, "weight_hh").mT
        exact[f"lstm{index}_bias"] = (_stack_directions(layer, "bias_ih") + _stack_directions(layer, "bias_hh")).ravel()
    for name, matrix in quantized.items():
        scales = (matrix.abs().amax(dim=-1) / 127).clamp(min=1e-6).half()
        exact[name], exact[f"{name}_scales"] = (matrix / scales[..., None]).round().clamp(-127, 127).char(), scales
    return {"word_hashes": word_hashes} | {name: array.detach().contiguous().numpy() for name, array in exact.items()}


@torch.no_grad()
def import_weights(student: Student, weights: Mapping[str, Array]) -> None:
    """Set `student`, which is on the CPU, to the exported `weights`. Its vocabulary may differ from theirs."""

    def dequantize_array(name: str) -> Tensor:
        scales = weights.get(f"{name}_scales", np.ones(1))
        return torch.from_numpy(weights[name] * scales.astype(np.float32)[..., None]).view(weights[name].shape)

    for name, parameter in _get_plain_parameters(student).items():
        parameter.copy_(dequantize_array(name))
    for index, layer in enumerate(student.layers):
        biases = dequantize_array(f"lstm{index}_bias").view(2, -1)
        _unstack_directions(layer, "weight_ih", dequantize_array(f"lstm{index}_input").T.unflatten(0, (2, -1)))
        _unstack_directions(layer, "weight_hh", dequantize_array(f"lstm{index}").mT)
        _unstack_directions(layer, "bias_ih", biases)
        _unstack_directions(layer, "bias_hh", torch.zeros_like(biases))
    # The projection is fitted to the shared words by ridge regression, so that it also places the new ones.
    word_hashes = np.array(list(map(hash_text, student.vocabulary)), np.uint32)
    _, word_ids, rows = map(torch.tensor, np.intersect1d(word_hashes, weights["word_hashes"], return_indices=True))
    targets = dequantize_array("words")[rows] - student.ngrams(student.ngram_rows[word_ids])
    inputs = functional.pad(student.pretrained_vectors[word_ids], (0, 1), value=1)
    solution = torch.linalg.solve(inputs.T @ inputs + _RIDGE_PENALTY * torch.eye(inputs.shape[1]), inputs.T @ targets)
    student.projection.weight.copy_(solution[:-1].T)
    student.projection.bias.copy_(solution[-1])
    student.offsets[word_ids] = targets - inputs @ solution


def _get_plain_parameters(student: Student) -> dict[str, Tensor]:
    """Return views of the parameters that are exported as they are, by their names in the weights file."""
    return {
        "ngrams": student.ngrams.weight[:NGRAM_BUCKET_COUNT],
        "input": student.input.weight.T,
        "features": student.features.weight.T,
        "stages": student.stages.weight,
        "tags": student.tags.weight.T,
        "tags_bias": student.tags.bias,
        "intents": student.intents.weight.T,
        "intents_bias": student.intents.bias,
    }


def _stack_directions(layer: nn.Module, name: str) -> Tensor:
    """Return the parameter `name` of both directions, with the gates ordered and scaled as `Network` expects."""
    both = torch.stack([layer.get_parameter(f"{name}_l0"), layer.get_parameter(f"{name}_l0_reverse")])
    input_gate, forget_gate, candidate, output_gate = both.chunk(4, dim=1)
    return torch.cat([input_gate / 2, forget_gate / 2, output_gate / 2, candidate], dim=1)


def _unstack_directions(layer: nn.Module, name: str, both: Tensor) -> None:
    input_gate, forget_gate, output_gate, candidate = both.chunk(4, dim=1)
    forward, backward = torch.cat([2 * input_gate, 2 * forget_gate, candidate, 2 * output_gate], dim=1)
    layer.get_parameter(f"{name}_l0").copy_(forward)
    layer.get_parameter(f"{name}_l0_reverse").copy_(backward)
