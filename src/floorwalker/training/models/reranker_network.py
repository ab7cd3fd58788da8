"""The reranker in PyTorch. `floorwalker.ranking.reranker.Network` computes the same in numpy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from floorwalker.arrays import Array
from floorwalker.ranking.reranker import CENTERING_COUNT, RERANK_DEPTH, Network
from floorwalker.training.models.reranker_examples import RankingExample

_INPUT_NAMES = ("words", "candidates", "request")


class RerankerConfig(NamedTuple):
    member_count: int = 3
    word_size: int = 24
    match_size: int = 16
    hidden_size: int = 40
    epoch_count: int = 5
    batch_size: int = 24
    learning_rate: float = 6e-3
    weight_decay: float = 0.15
    dropout: float = 0.12
    pairwise_weight: float = 1.5  # of LambdaRank, which only graded judgments get, against the log loss


class _Batch(NamedTuple):
    matches: Tensor  # [words of all examples, candidates, features]
    words: Tensor
    membership: Tensor  # [examples, words of all examples]
    candidates: Tensor
    request: Tensor
    gated: Tensor
    fixed: Tensor
    gains: Tensor
    ideal_dcg: Tensor
    is_graded: Tensor


class _Member(nn.Module):
    def __init__(self, batch: _Batch, config: RerankerConfig) -> None:
        super().__init__()
        self.config = config
        self.word = nn.Linear(batch.words.shape[-1], config.word_size)
        self.word_output = nn.Linear(config.word_size, config.match_size + 2)
        self.match = nn.Linear(batch.matches.shape[-1], config.match_size, bias=False)
        self.pooled = nn.Linear(2 * config.match_size, config.hidden_size, bias=False)
        self.candidate = nn.Linear(batch.candidates.shape[-1], config.hidden_size, bias=False)
        self.request = nn.Linear(batch.request.shape[-1], config.hidden_size + 1)
        self.output = nn.Linear(config.hidden_size, 1, bias=False)
        with torch.no_grad():
            self.match.weight *= 2
            self.pooled.weight *= 2
            self.output.weight[0, 0] = 1
            self.request.weight[-1], self.request.bias[-1] = 0, -1

    def forward(self, batch: _Batch) -> Tensor:
        words = self.word_output(self._drop_units(self.word(batch.words).relu()))
        hidden = (self.match(batch.matches.float()) + words[:, None, :-2]).relu()
        attention = batch.membership[:, None] * (functional.softplus(words[:, -2:]).T + 1e-6)
        attention = attention / attention.sum(2, keepdim=True) ** torch.tensor([[1], [0.5]])
        pooled = (attention.flatten(0, 1) @ hidden.flatten(1)).view(len(attention), 2, RERANK_DEPTH, -1)
        pooled = pooled.permute(0, 2, 3, 1).flatten(2)
        pooled = pooled - pooled[:, :CENTERING_COUNT].mean(1, keepdim=True)
        request = self.request(batch.request)
        layer = self.pooled(pooled) + self.candidate(self._drop_units(batch.candidates, 0.4)) + request[:, None, :-1]
        layer = torch.cat([layer[:, :, :1], self._drop_units(layer[:, :, 1:].relu())], 2)
        return self.output(layer)[:, :, 0] + functional.softplus(request[:, -1:]) * batch.gated + batch.fixed

    def _drop_units(self, values: Tensor, factor: float = 1) -> Tensor:
        """Dropout with one mask for all the candidates of an example, so that it does not reorder them at random."""
        shape = (len(values), *[1] * (values.dim() - 2), values.shape[-1])
        return values * functional.dropout(torch.ones(shape), factor * self.config.dropout, self.training)


def train_network(examples: Sequence[RankingExample], config: RerankerConfig) -> Network:
    """Return an ensemble trained on `examples`."""
    examples = [example for example in examples if example.gains.any() for _ in range(example.repeat_count)]
    sample = [example.inputs for example in examples[:: len(examples) // 1000 + 1]]
    stacked = {name: np.vstack([getattr(inputs, name) for inputs in sample]) for name in _INPUT_NAMES}
    moments = {name: (values.mean(0), values.std(0) + 0.05) for name, values in stacked.items()}
    members = []
    for seed in range(config.member_count):
        torch.manual_seed(seed)
        groups = np.array_split(torch.randperm(len(examples)).numpy(), len(examples) // config.batch_size)
        batches = [_collate_examples([examples[index] for index in group], moments) for group in groups]
        members.append(_export_member(_train_member(batches, config), moments))
    return Network(*(np.array(arrays, np.float32) for arrays in zip(*members, strict=True)))


def _train_member(batches: Sequence[_Batch], config: RerankerConfig) -> _Member:
    member = _Member(batches[0], config)
    optimizer = torch.optim.AdamW(member.parameters(), weight_decay=config.weight_decay, fused=True)
    step_count = config.epoch_count * len(batches)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, config.learning_rate, step_count, pct_start=0.1)
    for _ in range(config.epoch_count):
        for index in torch.randperm(len(batches)).tolist():
            optimizer.zero_grad()
            _compute_loss(member(batches[index]), batches[index], config).backward()
            optimizer.step()
            schedule.step()
    return member


def _compute_loss(logits: Tensor, batch: _Batch, config: RerankerConfig) -> Tensor:
    targets = functional.normalize(batch.gains**2, p=1)
    log_losses = functional.cross_entropy(logits, targets, reduction="none")
    logits, gains = logits[batch.is_graded], batch.gains[batch.is_graded]
    ranks = logits.detach().argsort(1, descending=True).argsort(1)
    discounts = (ranks < 15) / torch.log2(ranks + 2.0)
    swaps = (gains[:, :, None] - gains[:, None]).relu() * (discounts[:, :, None] - discounts[:, None]).abs()
    swaps /= batch.ideal_dcg[batch.is_graded, None, None]
    pair_losses = (swaps * functional.softplus(logits[:, None] - logits[:, :, None])).sum((1, 2))
    pair_loss = (pair_losses / (swaps.sum((1, 2)) + 1e-3).sqrt()).sum()
    return ((log_losses * torch.where(batch.is_graded, 0.4, 1)).sum() + config.pairwise_weight * pair_loss) / len(
        targets
    )


def _collate_examples(examples: Sequence[RankingExample], moments: dict[str, tuple[Array, Array]]) -> _Batch:
    def standardize_input(name: str) -> list[Array]:
        return [(getattr(example.inputs, name) - moments[name][0]) / moments[name][1] for example in examples]

    word_counts = [len(example.inputs.words) for example in examples]
    arrays = (
        np.concatenate([example.inputs.matches.transpose(1, 2, 0) for example in examples]),
        np.concatenate(standardize_input("words")),
        np.eye(len(examples), dtype=np.float32).repeat(word_counts, axis=1),
        np.array(standardize_input("candidates"), np.float32),
        np.array(standardize_input("request")),
        *(
            np.array([getattr(e, name) for e in examples], np.float32)
            for name in ("gated", "fixed", "gains", "ideal_dcg")
        ),
        np.array([example.is_graded for example in examples]),
    )
    return _Batch(*map(torch.from_numpy, arrays))


def _export_member(member: _Member, moments: dict[str, tuple[Array, Array]]) -> tuple[Array, ...]:
    """Return the fields of `Network`, with the standardization of the inputs folded into the first layers."""
    state = {name: tensor.numpy().T for name, tensor in ((n, p.detach()) for n, p in member.named_parameters())}
    weights, shifts = {}, {}
    for name, layer in zip(_INPUT_NAMES, ("word", "candidate", "request"), strict=True):
        weights[name] = state[f"{layer}.weight"] / moments[name][1][:, None]
        shifts[name] = moments[name][0] @ weights[name]
    return (
        weights["words"],
        (state["word.bias"] - shifts["words"])[None],
        state["word_output.weight"],
        state["word_output.bias"][None],
        state["match.weight"].T,
        state["pooled.weight"],
        weights["candidates"],
        weights["request"],
        state["request.bias"] - shifts["request"] - np.pad(shifts["candidates"], (0, 1)),
        state["output.weight"],
    )
